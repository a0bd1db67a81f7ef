"""Which setting ends with the highest accuracy, and whether there is anything to learn."""

from collections.abc import Iterator
from typing import Any

from scipy.special import ndtri

from ...findings.base import CLEAR_LEAD, LEVEL, POINTS, Finding, finding
from ...findings.contests import Entry, Standing, contest
from ...tables import ResultTables
from .overview import overviews


def find(tables: ResultTables) -> Iterator[Finding]:
    comparisons, groups = tables.rows("comparisons"), tables.rows("groups")
    for name, runs in tables.by_experiment().items():
        rows = [row for row in comparisons if row.experiment == name]
        settings = {row.name: row for row in groups if row.experiment == name}
        yield _best_accuracy(name, rows, settings, max(run.test_size for run in runs))
    for row in tables.rows("baseline"):
        yield finding("learning", "", _learning(row), **row._asdict())
    yield from overviews(tables)


def _learning(test: Any) -> str:
    """A test that a clear lead fails, or that even a faultless model would, shows only its size."""
    if test.difference > 0 and test.p < LEVEL:
        return "learns"
    to_be_gained = round(test.test_size * (1 - test.commonest_accuracy))
    least_p = 2 * 0.5**to_be_gained
    return "too few" if test.difference >= CLEAR_LEAD or least_p >= LEVEL else "nothing"


def standing(test: Any, level: float) -> Standing:
    """From a paired test. As good means: less than `POINTS` behind, with 95% confidence."""
    margin = -float(ndtri(level / 2)) * test.standard_error
    if test.p < level:
        return Standing("behind", margin)
    at_worst = abs(test.difference) - float(ndtri(LEVEL)) * test.standard_error
    return Standing("level" if at_worst < POINTS else "open", margin)


def _best_accuracy(
    experiment: str, rows: list[Any], settings: dict[str, Any], largest_test: int
) -> Finding:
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
    if rows[1:]:
        best, rivals = settings[evidence["best"]], [settings[one] for one in evidence["rivals"]]
        evidence["always_lower"] = [
            rival.name
            for rival in rivals
            if rival.seeds > 1
            and rival.test_size == best.test_size
            and rival.test_accuracy_high < best.test_accuracy_low
        ]
    return finding("best_accuracy", experiment, verdict, **evidence)
