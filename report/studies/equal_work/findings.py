"""These findings say up to which batch size equal work gets equally near the optimum, and why.

The last three test the steps of the rule for the best batch size.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from mnistreg.studies.batch_rule import Estimates, batch_limits

from ...findings import warnings
from ...findings.base import NOTHING, SHORTEST_TIME, Finding, finding
from ...findings.batch_choice import Answer, Candidate, Choice, choose
from ...tables import ResultTables, SearchSetup

_TIMING = 1.5  # the factor by which two short times can differ by chance
_ALIKE = 1.15  # the mean factor between two curves of distance that coincide
_GRID = 2  # the factor between the step sizes that are tried
_ABOUT = 4  # the factor within which the longest step meets the limit: a decay soon shortens it


@dataclass(frozen=True)
class RuleSetup(SearchSetup):
    """A RuleSetup is the set-up of equal work with a method whose step limits are known."""

    step_limit_start: float
    step_limit_optimum: float
    step_per_example: float  # the smallest batch's best step size / batch size


def _candidates(tables: ResultTables) -> list[Candidate]:
    runs = tables.frames["equal_work"]
    best = runs[runs["best"]].groupby(["batch_size", "step_size", "steps"], as_index=False)
    return [Candidate(*row) for row in best["distance"].agg(tuple).itertuples(index=False)]


def answer(tables: ResultTables) -> Answer:
    (setup,) = tables.records("equal_work_setup", SearchSetup)
    choice = choose(_candidates(tables), setup.start, setup.distance_bound)
    return Answer("equal_work", setup, choice)


def find(tables: ResultTables) -> Iterator[Finding]:
    found, tried = answer(tables), _candidates(tables)
    setup, choice = found.setup, found.choice
    yield finding("equal_work", choice.verdict, **found.evidence())
    yield from warnings.of_study("equal_work", setup, [one.batch_size for one in tried])
    if choice.is_made and setup.step_limit_start is not None:
        (with_limits,) = tables.records("equal_work_setup", RuleSetup)
        yield _one_ratio(tables.frames["one_ratio"], with_limits)
        yield (growth := _step_growth(tried, with_limits))
        if growth.verdict != "flat":
            yield _crossing(tried, choice, with_limits)
    if choice.verdict in ("middle", "largest"):
        yield _seconds(tables, choice, setup.train_size)


def _seconds(tables: ResultTables, choice: Choice, train_size: int) -> Finding:
    """Say whether the chosen batch size also saves time on this machine, against the smallest."""
    times = tables.frames["equal_work_best"].set_index("batch_size")["train_seconds"]
    chosen, smallest = choice.chosen, choice.smallest
    seconds, smallest_seconds = times[chosen.batch_size], times[smallest.batch_size]
    if max(seconds, smallest_seconds) < SHORTEST_TIME:
        verdict = NOTHING
    elif smallest_seconds > _TIMING * seconds:
        verdict = "faster"
    else:
        verdict = "slower" if seconds > _TIMING * smallest_seconds else "same"
    return finding(
        "equal_work_seconds",
        verdict,
        batch_size=chosen.batch_size,
        steps=chosen.steps,
        smallest=smallest.batch_size,
        smallest_steps=smallest.steps,
        seconds=seconds,
        smallest_seconds=smallest_seconds,
        train_size=train_size,
    )


def _one_ratio(paths: pd.DataFrame, setup: RuleSetup) -> Finding:
    """Say up to which batch size the runs that share step size / batch size take one course."""
    floor = 2 * setup.distance_bound
    smallest, *others = sorted(set(paths["batch_size"].tolist()))
    first, factors = paths[paths["batch_size"] == smallest], {}
    for size in others:
        later = paths[paths["batch_size"] == size][1:]  # all have one start
        there = np.interp(later["epoch"], first["epoch"], np.log(first["distance"].clip(floor)))
        gaps = np.log(later["distance"].clip(floor).to_numpy()) - there
        factors[size] = math.exp(np.abs(gaps).mean())
    alike = list(takewhile(lambda size: factors[size] <= _ALIKE, factors))
    return finding(
        "one_ratio",
        "coincide" if alike else "apart",
        ratio=setup.step_per_example,
        sizes=[smallest, *alike],
        within=max((factors[size] - 1 for size in alike), default=None),
        departs=next((size for size in factors if size not in alike), None),
        train_size=setup.train_size,
    )


def _step_growth(tried: list[Candidate], setup: RuleSetup) -> Finding:
    """Compare the longest of the best step sizes with the limit that the curvature sets."""
    first, last = tried[0], tried[-1]
    top = max(tried, key=lambda one: one.step_size)
    low, high = sorted([setup.step_limit_start, setup.step_limit_optimum])
    in_proportion = setup.step_per_example * last.batch_size
    if top.step_size == first.step_size:
        verdict = "flat"
    elif _GRID * last.step_size >= in_proportion:
        verdict = "keeps pace"
    elif top.step_size > _ABOUT * high:
        verdict = "above"
    else:
        verdict = "meets" if _ABOUT * top.step_size >= low else "below"
    return finding(
        "step_growth",
        verdict,
        smallest=first.batch_size,
        first=first.step_size,
        top=top.step_size,
        largest=last.batch_size,
        last=last.step_size,
        start=setup.step_limit_start,
        optimum=setup.step_limit_optimum,
        high=high,
        decays=setup.schedule != "constant",
        train_size=setup.train_size,
    )


def _crossing(tried: list[Candidate], choice: Choice, setup: RuleSetup) -> Finding:
    """Compare the chosen batch size with the one at which a proportional step meets the limit."""
    limits = Estimates(setup.step_limit_start, setup.step_limit_optimum)
    low, high = sorted(batch_limits(limits, setup.step_per_example))
    size, larger = choice.chosen.batch_size, choice.larger.batch_size if choice.larger else None
    if size > _GRID * high:
        verdict, factor = "beyond", size / high
    elif larger and larger < low:
        verdict, factor = "short", low / size
    else:
        verdict, factor = "near", max(1, size / high, low / size)
    half = choice.chosen.step_size / size / _GRID  # of the chosen step size per example
    later = [one for one in tried if one.batch_size > size]
    lagging = next((one for one in later if one.step_size <= half * one.batch_size), None)
    return finding(
        "crossing",
        verdict,
        low=low,
        high=high,
        factor=factor,
        batch_size=size,
        larger=larger,
        is_on_map=low <= tried[-1].batch_size and high >= tried[0].batch_size,
        lagging=lagging.batch_size if lagging else None,
        lagging_steps=lagging.steps if lagging else None,
        train_size=setup.train_size,
    )
