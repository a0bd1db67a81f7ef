"""These findings say how the settings of an experiment end, over all their seeds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy.special import ndtri

from ..tables import ResultTables, RunRow
from .base import CLEAR_LEAD, HALF_POINT, SIGNIFICANCE, Finding, finding
from .contests import Standing, contest, distance_contest, threshold
from .groups import (
    Groups,
    compared_groups,
    distinct_names,
    do_equal_work,
    parts,
    runs_of,
    shared_optimum,
)
from .trends import ARRIVED, final_trend

_NEARLY_AS_GOOD = 0.02  # in accuracy
_STILL_FAR = 0.1  # as a share of the distance at the start


def find(tables: ResultTables) -> Iterator[Finding]:
    groups, comparisons = tables.frames["groups"], tables.rows("comparisons")
    for name, runs in tables.by_experiment().items():
        settings = groups[groups["experiment"] == name]
        tests = [test for test in comparisons if test.experiment == name]
        stable = settings[settings["status"] == "ok"]
        is_fair = len(stable) < 2 or do_equal_work(runs)
        accuracy = _best_accuracy(name, tests, settings.set_index("name"))
        for found in (accuracy, *_closest(tables, name, runs)):
            yield found if is_fair else replace(found, verdict="unequal work")
        yield from _ranges(tables, runs, settings)
        if shared_optimum(tables, runs) and (settings["status"] == "ok").all():
            yield from _lag(name, settings, tables.series[runs[0].id]["distance"].iloc[0])
    yield from map(_learning, tables.rows("baseline"))


def _best_accuracy(experiment: str, tests: list[Any], settings: pd.DataFrame) -> Finding:
    """Say which setting ends with the highest accuracy, by paired tests against the best."""
    if not tests:
        return finding(f"best_accuracy:{experiment}", "none")
    best, *others = tests  # they are in the order of their accuracies
    standings = {test.second: _standing(test, len(tests)) for test in others}
    rivals = settings.loc[[name for name in standings if standings[name] != "behind"]]
    is_always_lower = (
        (rivals["seeds"] > 1)
        & (rivals["test_size"] == settings["test_size"][best.second])
        & (rivals["test_accuracy_high"] < settings["test_accuracy_low"][best.second])
    )
    return contest(
        f"best_accuracy:{experiment}",
        {test.second: test.test_accuracy for test in tests},
        standings,
        seeds=max(test.seeds for test in tests),
        spread=best.spread,
        test_size=best.test_size,
        shortened=bool(best.test_size < settings["test_size"].max()),
        always_lower=rivals.index[is_always_lower].tolist(),
    )


def _closest(tables: ResultTables, experiment: str, runs: list[RunRow]) -> Iterator[Finding]:
    """Say which setting ends nearest the optimum."""
    if not (groups := compared_groups(tables, runs)):
        return
    name, runs, ends = f"closest:{experiment}", runs_of(groups), tables.frames["endings"]
    if optimum := shared_optimum(tables, runs):
        distances = ends[ends["experiment"] == experiment].groupby("name")["distance"]
        of_groups = {group: distances.get_group(group).tolist() for group in groups}
        yield distance_contest(name, of_groups, least=2 * optimum.distance_bound + 1e-12)
    else:
        yield finding(name, "different problems" if any(run.l2 for run in runs) else "no optimum")


def _standing(test: Any, settings: int) -> Standing:
    """Call a setting level if it is less than half a point behind, with 95% confidence."""
    if test.p < threshold(settings):
        return "behind"
    at_worst = abs(test.difference) - float(ndtri(SIGNIFICANCE)) * test.standard_error
    return "level" if at_worst < HALF_POINT else "open"


def _learning(test: Any) -> Finding:
    """Say whether the optimum beats always naming the commonest class."""
    to_be_gained = round(test.test_size * (1 - test.commonest_accuracy))
    p_if_faultless = 2 * 0.5**to_be_gained
    if test.difference > 0 and test.p < SIGNIFICANCE:
        verdict = "learns"
    elif test.difference >= CLEAR_LEAD or p_if_faultless >= SIGNIFICANCE:
        verdict = "too few"
    else:
        verdict = "nothing"
    return finding(
        "learning",
        verdict,
        optimum_accuracy=test.optimum_accuracy,
        commonest_accuracy=test.commonest_accuracy,
        test_size=test.test_size,
        p=test.p,
    )


def _ranges(tables: ResultTables, runs: list[RunRow], settings: pd.DataFrame) -> Iterator[Finding]:
    """Give the range of the final accuracies and distances in each part of an experiment."""
    for key, members in parts(runs):
        groups = compared_groups(tables, members)
        if left_out := [run for run in members if run.group not in groups]:
            yield finding(f"left_out:{key}", "diverged", names=distinct_names(left_out, runs))
        if groups:
            rows = settings[settings["name"].isin(groups)]
            yield _accuracies(key, rows)
            yield _distances(key, rows, tables, groups)


def _lag(name: str, rows: pd.DataFrame, start: float) -> Iterator[Finding]:
    """Say so if every setting has nearly the optimum's accuracy, and is still far from it."""
    shortfall = (rows["optimum_accuracy"] - rows["test_accuracy"]).abs().max()
    share = rows["distance"].min() / start if start else 0
    if shortfall <= _NEARLY_AS_GOOD and _STILL_FAR <= share < 1:
        evidence = {"shortfall": shortfall, "share": share, "count": len(rows)}
        title = rows["experiment_title"].iloc[0]
        yield finding(f"lag:{name}", "accuracy first", title=title, **evidence)


def _accuracies(subject: str, rows: pd.DataFrame) -> Finding:
    optima = rows["optimum_accuracy"]
    return finding(
        f"final_accuracy:{subject}",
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
        return finding(f"final_distance:{subject}", "no optimum")
    if shared_optimum(tables, runs) is None:
        return finding(f"final_distance:{subject}", "different problems")
    trends = {name: _trend(tables, seeds) for name, seeds in groups.items()}
    kinds = set(trends.values())
    return finding(
        f"final_distance:{subject}",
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
