"""Findings about one run at a time, and about the optimum."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mnistreg.method_traits import traits_of

from ..tables import ResultTables, RunRow
from .base import POINTS, Finding, finding, warning
from .steadiness import steadiness
from .trends import Trend, final_trend, last_quarter

ARRIVED = 1e-6


def each_run(tables: ResultTables) -> Iterator[Finding]:
    runs, seeds = tables.runs(), dict[tuple[str, str], list[RunRow]]()
    for run in runs:
        if run.status == "ok":
            seeds.setdefault((run.experiment, run.group), []).append(run)
    trends = {group: final_trend(tables, members) for group, members in seeds.items()}
    for run in runs:
        if run.status == "diverged":
            step, product = int(run.diverged_at), run.step_size * run.l2
            overshoots = product > 2 and bool(traits_of(run.method).summed_gradients)
            evidence = {"step": step, "product": product, "overshoots": overshoots}
            yield finding("accuracy", run.id, "diverged", **evidence)
            continue
        series = tables.series[run.id]
        yield _accuracy(run, steadiness(series))
        yield _approach(run, series, trends[run.experiment, run.group])


def _accuracy(run: RunRow, steady: dict[str, Any]) -> Finding:
    if not steady["last_dip"]:
        verdict = "steady"
    elif steady["deepest_jitter"] > POINTS:
        verdict = "unsteady"
    else:
        verdict = "declines" if steady["last_dip"] == run.steps else "settles"
    return finding("accuracy", run.id, verdict, final=run.test_accuracy, steps=run.steps, **steady)


def _approach(run: RunRow, series: pd.DataFrame, trend: Trend) -> Finding:
    verdict: str = trend.verdict
    if run.distance_to != "optimum":
        verdict = "last-iterate"
    elif run.distance < ARRIVED:
        verdict = "arrived"
    late, end = last_quarter(series["distance"].to_numpy()), series.iloc[-1]
    return finding(
        "approach",
        run.id,
        verdict,
        start=series["distance"].iloc[0],
        final=run.distance,
        change=trend.change,
        distance_w=end["distance_w"],
        distance_b=end["distance_b"],
        low=late.min(),
        high=late.max(),
    )


def optima(tables: ResultTables) -> Iterator[Finding]:
    for place, row in enumerate(tables.optima(), 1):
        same_l2 = (tables.frames["optimum"]["l2"] == row.l2).sum() > 1
        if row.certified:
            yield finding("optimum", place, "certified", **row._asdict(), same_l2=same_l2)
        else:
            yield warning("optimum", place, "uncertified", **row._asdict(), same_l2=same_l2)
    for place, row in enumerate(tables.rows("witness"), 1):
        yield finding("no_optimum", place, "proved" if row.pairs else "unknown", **row._asdict())
