"""How several runs end, in one sentence on their accuracy and one on their distance."""

from collections.abc import Iterator

import pandas as pd

from ...findings.base import Finding, finding
from ...findings.groups import (
    Groups,
    compared_groups,
    distinct_names,
    parts,
    runs_of,
    shared_optimum,
)
from ...findings.runs import ARRIVED
from ...findings.trends import final_trend
from ...tables import ResultTables, RunRow

_NEARLY_AS_GOOD, _STILL_FAR = 0.02, 0.1  # in accuracy, and as a share of the distance at the start


def overviews(tables: ResultTables) -> Iterator[Finding]:
    """For each experiment's gradient descents, for its other runs, and if it has both, for all."""
    settings = tables.frames["groups"]
    for name, runs in tables.by_experiment().items():
        own = settings[settings["experiment"] == name]
        for key, members in parts(runs):
            groups = compared_groups(tables, members)
            if left_out := [run for run in members if run.group not in groups]:
                yield finding("left_out", key, "diverged", names=distinct_names(left_out, runs))
            if groups:
                rows = own[own["name"].isin(groups)]
                yield _accuracies(key, rows)
                yield _distances(key, rows, tables, groups)
        if shared_optimum(tables, runs) and (own["status"] == "ok").all():
            yield from _lag(name, own, tables.series[runs[0].id]["distance"].iloc[0])


def _lag(name: str, rows: pd.DataFrame, start: float) -> Iterator[Finding]:
    """Only if every setting has nearly the optimum's accuracy, and is still far from it."""
    shortfall = (rows["optimum_accuracy"] - rows["test_accuracy"]).abs().max()
    share = rows["distance"].min() / start if start else 0
    if shortfall <= _NEARLY_AS_GOOD and _STILL_FAR <= share < 1:
        evidence = {"shortfall": shortfall, "share": share, "count": len(rows)}
        yield finding(
            "lag", name, "accuracy first", title=rows["experiment_title"].iloc[0], **evidence
        )


def _accuracies(subject: str, rows: pd.DataFrame) -> Finding:
    optima = rows["optimum_accuracy"]
    return finding(
        "final_accuracy",
        subject,
        "one" if len(rows) == 1 else "several",
        low=rows["test_accuracy"].min(),
        high=rows["test_accuracy"].max(),
        steps=rows["steps"].max(),
        seeds=rows["seeds"].max(),
        optimum=optima.iloc[0] if optima.notna().all() and optima.nunique() == 1 else None,
    )


def _distances(subject: str, rows: pd.DataFrame, tables: ResultTables, groups: Groups) -> Finding:
    runs = runs_of(groups)
    if all(run.l2 == 0 for run in runs):
        return finding("final_distance", subject, "no optimum")
    if shared_optimum(tables, runs) is None:
        return finding("final_distance", subject, "different problems")
    trends = {name: _trend(tables, seeds) for name, seeds in groups.items()}
    kinds = set(trends.values())
    return finding(
        "final_distance",
        subject,
        kinds.pop() if len(kinds) == 1 else "mixed",
        count=len(rows),
        start=tables.series[runs[0].id]["distance"].iloc[0],
        low=rows["distance"].min(),
        high=rows["distance"].max(),
        bound=2 * rows["distance_bound"].max(),
        closing=[name for name, trend in trends.items() if trend == "closing"],
        arrived=[name for name, trend in trends.items() if trend == "arrived"],
    )


def _trend(tables: ResultTables, seeds: list[RunRow]) -> str:
    if all(run.distance < ARRIVED for run in seeds):
        return "arrived"
    return "closing" if final_trend(tables, seeds).verdict == "closing" else "stalled"
