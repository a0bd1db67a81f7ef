"""Which setting ends with the highest accuracy, and whether there is anything to learn."""

from collections.abc import Iterator
from typing import Any

from scipy.special import ndtri

from ...findings.base import LEVEL, POINTS, Finding, finding
from ...findings.contests import Entry, Standing, contest
from ...tables import ResultTables
from .overview import overviews


def find(tables: ResultTables) -> Iterator[Finding]:
    comparisons = tables.rows("comparisons")
    for name, runs in tables.by_experiment().items():
        rows = [row for row in comparisons if row.experiment == name]
        yield _best_accuracy(name, rows, max(run.test_size for run in runs))
    for row in tables.rows("baseline"):
        learns = row.difference > 0 and row.p < LEVEL
        yield finding("learning", "", "learns" if learns else "nothing", **row._asdict())
    yield from overviews(tables)


def standing(test: Any, level: float) -> Standing:
    """From a paired test. As good means: less than `POINTS` behind, with 95% confidence."""
    margin = -float(ndtri(level / 2)) * test.standard_error
    if test.p < level:
        return Standing("behind", margin)
    at_worst = abs(test.difference) - float(ndtri(LEVEL)) * test.standard_error
    return Standing("level" if at_worst < POINTS else "open", margin)


def _best_accuracy(experiment: str, rows: list[Any], largest_test: int) -> Finding:
    tests = {row.second: row for row in rows}
    verdict, evidence = contest(
        [Entry(row.second, (row.test_accuracy,)) for row in rows],
        lambda _, other, level: standing(tests[other.name], level),
        highest=True,
    )
    if rows:
        evidence |= {
            "seeds": max(row.seeds for row in rows),
            "spread": tests[evidence["best"]].spread,
            "test_size": rows[0].test_size,
            "shortened": rows[0].test_size < largest_test,
        }
    return finding("best_accuracy", experiment, verdict, **evidence)
