"""These findings say whether the rule predicts the advice, and how the advice moves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from mnistreg.method_traits import traits_of

from ...findings.base import NOTHING, Finding, finding
from ...findings.batch_choice import Answer, Candidate, choose, gets_far
from ...tables import ResultTables, SearchSetup, as_records

_HOLDS = 2  # the factor between neighbouring batch sizes, within which the rule cannot be faulted
_STILL_FAR = 1 / 3  # of the distance at the start


@dataclass(frozen=True)
class AdviceRow(SearchSetup):
    """An AdviceRow is a row of the table `advice`, with the set-up of its search."""

    batch_size: int
    step_size: float
    distance: float
    least_distance: float  # of any trial; NaN if all diverged
    rule_start: float  # the batch size that the rule predicts from the curvature at the start
    rule_optimum: float
    trials: int


def advice_rows(tables: ResultTables) -> list[AdviceRow]:
    if "advice" not in tables.frames:
        return []
    rows = tables.frames["advice"].merge(tables.frames["advice_setup"], how="cross")
    return as_records(rows.assign(schedule="linear", seeds=1), AdviceRow)


def usable_rows(tables: ResultTables) -> list[AdviceRow]:
    """Return the rows of the advice in which some batch size gets far enough to choose by."""
    rows = advice_rows(tables)
    return [row for row in rows if gets_far(row.least_distance, row.start) and row.train_size > 1]


def advised_sizes(tables: ResultTables, case: Mapping[str, object]) -> pd.DataFrame:
    """Return the best trial of each batch size, for the `method` and `epochs` of `case`."""
    trials = tables.frames["advice_trials"]
    is_of_case = (trials["method"] == case["method"]) & (trials["epochs"] == case["epochs"])
    best: pd.DataFrame = trials[is_of_case & trials["best"]]
    return best


def answer(tables: ResultTables, row: AdviceRow) -> Answer:
    candidates = [
        Candidate(one["batch_size"], one["step_size"], one["steps"], (one["distance"],))
        for one in advised_sizes(tables, vars(row)).to_dict("records")
    ]
    return Answer("advice", row, choose(candidates, row.start, row.distance_bound))


def predicted(row: AdviceRow, n: int) -> tuple[float, float]:
    """Return the range of batch sizes that the rule predicts, clipped to lie from 1 to n."""
    low, high = sorted(min(max(size, 1), n) for size in (row.rule_start, row.rule_optimum))
    return low, high


def find(tables: ResultTables) -> Iterator[Finding]:
    usable, methods = usable_rows(tables), tables.frames["advice"]["method"].unique()
    if any(traits_of(method).is_plain for method in methods):
        yield _rule([row for row in usable if traits_of(row.method).is_plain])
    else:
        yield finding("rule", "no SGD")
    by_method = {method: [row for row in usable if row.method == method] for method in methods}
    for method, rows in by_method.items():
        yield _trend(method, rows)
        if method != methods[0]:
            yield from _gain(rows, by_method[methods[0]])


def _rule(rows: list[AdviceRow]) -> Finding:
    """Say whether plain SGD's advice lies in or near the rule's range, for every budget."""
    if not rows:
        return finding("rule", "no progress")
    n = rows[0].train_size

    def miss(row: AdviceRow) -> float:
        low, high = predicted(row, n)
        return float(max(1, low / row.batch_size, row.batch_size / high))

    worst, missed = max(rows, key=miss), [row.epochs for row in rows if miss(row) > _HOLDS]
    low, high = predicted(worst, n)
    ranges = [predicted(row, n) for row in rows]
    return finding(
        "rule",
        "misses" if missed else "holds",
        factor=miss(worst),
        epochs=worst.epochs,
        batch_size=worst.batch_size,
        low=low,
        high=high,
        budgets=len(rows),
        missed=missed,
        width=max(top / bottom for bottom, top in ranges),
    )


def _trend(method: str, rows: list[AdviceRow]) -> Finding:
    """Say how one method's batch size moves as the budget grows."""
    if not rows:
        return finding(f"advice:{method}", NOTHING, method=method)
    sizes = [row.batch_size for row in rows]
    if len(rows) == 1:
        verdict = "one budget"
    elif len(set(sizes)) == 1:
        verdict = "level"
    elif all(before <= after for before, after in pairwise(sizes)):
        verdict = "grows"
    else:
        verdict = "uneven"
    return finding(
        f"advice:{method}",
        verdict,
        method=method,
        epochs=[row.epochs for row in rows],
        sizes=sizes,
        starts_far=sizes[0] > min(sizes) and rows[0].least_distance > _STILL_FAR * rows[0].start,
    )


def _gain(rows: list[AdviceRow], of_first: list[AdviceRow]) -> Iterator[Finding]:
    """Compare a method's batch sizes with those of the study's first method, budget by budget."""
    theirs = {row.epochs: row.batch_size for row in of_first}
    factors = [row.batch_size / theirs[row.epochs] for row in rows if row.epochs in theirs]
    if not factors:
        return
    if min(factors) > 1:
        verdict = "larger"
    elif max(factors) > 1:
        verdict = "mixed"
    else:
        verdict = "no larger"
    method, other = rows[0].method, of_first[0].method
    rounded = [float(f"{factor:.2g}") for factor in factors]
    yield finding(f"advice_gain:{method}", verdict, method=method, other=other, factors=rounded)
