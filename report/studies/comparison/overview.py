"""How several runs end, in one sentence on their accuracy and one on their distance."""

from collections.abc import Iterator

import pandas as pd

from ...findings.base import Finding, finding
from ...findings.groups import Groups, runs_of, shared_optimum, sound_groups
from ...findings.runs import ARRIVED
from ...findings.trends import final_trend
from ...tables import ResultTables, RunRow

_NEARLY_AS_GOOD, _STILL_FAR = 0.02, 0.1  # in accuracy, and as a share of the distance at the start


def overviews(tables: ResultTables) -> Iterator[Finding]:
    """For each experiment's gradient descents, for its other runs, and if it has both, for all."""
    settings = tables.frames["groups"].query("status == 'ok'")
    for name, runs in tables.by_experiment().items():
        full = sound_groups(run for run in runs if run.full_batch)
        stochastic = sound_groups(run for run in runs if not run.full_batch)
        parts = {"full": full, "stochastic": stochastic}
        if len({run.full_batch for run in runs}) > 1:
            parts["all"] = full | stochastic
        for part, groups in parts.items():
            rows = settings[(settings["experiment"] == name) & settings["name"].isin(groups)]
            if len(rows):
                yield _accuracies(f"{name}:{part}", rows)
                yield _distances(f"{name}:{part}", rows, tables, groups)
        if shared_optimum(tables, runs) and all(run.status == "ok" for run in runs):
            start = tables.series[runs[0].id]["distance"].iloc[0]
            yield from _lag(name, settings[settings["experiment"] == name], start)


def _lag(name: str, rows: pd.DataFrame, start: float) -> Iterator[Finding]:
    """Only if every setting has nearly the optimum's accuracy, and is still far from it."""
    shortfall = (rows["optimum_accuracy"] - rows["test_accuracy"]).abs().max()
    share = rows["distance"].min() / start if start else 0
    if shortfall <= _NEARLY_AS_GOOD and share >= _STILL_FAR:
        yield finding("lag", name, "accuracy first", shortfall=shortfall, share=share)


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
    )


def _trend(tables: ResultTables, seeds: list[RunRow]) -> str:
    if all(run.distance < ARRIVED for run in seeds):
        return "arrived"
    return "closing" if final_trend(tables, seeds).verdict == "closing" else "stalled"
