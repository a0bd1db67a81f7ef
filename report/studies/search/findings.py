"""These findings say which batch size the search recommends, why, and what would change that."""

import math
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.method_traits import traits_of
from mnistreg.results import CERTIFIED
from mnistreg.studies.batch_rule import near_limit

from ...findings import warnings
from ...findings.base import HALF_POINT, NOTHING, SHORTEST_TIME, Finding, finding, no_progress
from ...tables import ResultTables
from . import flattening
from .tables import SearchRow

_TIMING = 1.5  # the factor by which two short times can differ by chance
_LITTLE_MORE, _UNNOTICED = 2, 0.1  # solving may take this factor longer, and so many seconds more
_ALIKE = 1.15  # the mean factor between two curves of distance that coincide
_CLEARLY_FURTHER = 2  # times the answer's distance
_STILL_FAR = 1 / 3  # of the distance at the start
_OF_ANSWER = (
    "method", "momentum", "epochs", "schedule", "train_size", "batch_size", "least_batch_size",
    "greatest_batch_size", "step_size", "distance", "least_distance", "test_accuracy", "seeds",
)  # fmt: skip


def find(tables: ResultTables) -> Iterator[Finding]:
    (answer,), sizes = tables.records("equal_work_setup", SearchRow), tables.rows("equal_work_best")
    yield from warnings.of_study(answer.study, answer, [one.batch_size for one in sizes])
    yield from (tests := list(flattening.find(tables)))
    advice, plain = tables.records("advice", SearchRow), tables.records("flattening", SearchRow)[:1]
    for study, rows in ("advice", advice), ("flattening", plain):
        if keys := list(dict.fromkeys(key for row in rows for key in row.unlike(answer))):
            yield finding(f"unlike:{study}", "settings", differing=keys)
    if answer.has_answer:
        is_tested = any(row.method == answer.method and not row.unlike(answer) for row in plain)
        yield from _of_answer(answer, sizes, tests if is_tested else [])
    else:
        yield no_progress(answer.start, answer.least_distance, answer.epochs)
    if "one_ratio" in tables.frames:
        yield _one_ratio(tables.frames["one_ratio"], answer)
    for method in dict.fromkeys(row.method for row in advice):
        yield _trend(method, [row for row in advice if row.method == method and row.has_answer])


def _of_answer(answer: SearchRow, sizes: list[Any], tests: list[Finding]) -> Iterator[Finding]:
    """Yield the findings on the answer. `sizes` are the rows of `equal_work_best`."""
    chosen = next(one for one in sizes if one.batch_size == answer.batch_size)
    larger = [one for one in sizes if one.batch_size > answer.batch_size]
    enough = near_limit(answer.least_distance, answer.distance_bound)
    near = [one for one in sizes if one.distance <= enough]
    yield finding(
        "recommendation",
        "recommended",
        **{name: getattr(answer, name) for name in _OF_ANSWER},
        steps=chosen.steps,
        smallest_steps=sizes[0].steps,
        seconds=chosen.train_seconds,
    )
    yield finding(
        "equal_work",
        "middle" if larger else "largest",
        batch_size=answer.batch_size,
        distance=answer.distance,
        is_plain=traits_of(answer.method).is_plain,
        near=[one.batch_size for one in near],
        near_distances=[one.distance for one in near],
        larger_distances=[one.distance for one in larger if pd.notna(one.distance)],
        train_size=answer.train_size,
    )
    yield _criterion(chosen, larger)
    yield _reason(answer, larger, tests)
    is_quick = answer.optimum_seconds <= _LITTLE_MORE * chosen.train_seconds + _UNNOTICED
    if is_quick and answer.distance_bound < CERTIFIED:
        shown = "optimum_seconds", "optimum_accuracy", "test_accuracy"
        evidence = {name: getattr(answer, name) for name in shown}
        yield finding("solving", "as quick", **evidence, seconds=chosen.train_seconds)
    if chosen is not sizes[0]:
        yield _seconds(chosen, sizes, answer.train_size)


def _criterion(chosen: Any, larger: list[Any]) -> Finding:
    """Say whether the accuracy overlooks the first batch size that ends clearly further away."""
    for one in larger:
        if one.distance >= _CLEARLY_FURTHER * chosen.distance:
            loss = chosen.test_accuracy - one.test_accuracy
            if loss >= HALF_POINT:
                break
            times, further = one.batch_size / chosen.batch_size, one.distance / chosen.distance
            return finding(
                "criterion", "accuracy is blind", times=times, further=further, loss=loss
            )
    return finding("criterion", "distance is exact")


def _reason(answer: SearchRow, larger: list[Any], tests: list[Finding]) -> Finding:
    """Say why the next larger batch falls behind. Flattening can prove the cause, or refute it."""
    if not larger:
        return finding("reason", "no limit")
    size, tests = larger[0].batch_size, [one for one in tests if one.kind == "flattening"]
    if proof := flattening.proof(tests):
        shown = {name: proof.evidence[name] for name in ("directions", "fall", "growth")}
        return finding("reason", "proved", **shown)
    is_refuted = any(one.verdict == "grows less" for one in tests)
    in_proportion = answer.step_size * size / answer.batch_size
    if in_proportion > (answer.step_limit_optimum or math.inf) and not is_refuted:
        return finding("reason", "curvature")
    return finding(
        "reason", "last batch" if warnings.is_handicapped(answer, size) else "fewer steps"
    )


def _seconds(chosen: Any, sizes: list[Any], train_size: int) -> Finding:
    """Say whether the answer saves time against the smallest batch: in NumPy, if that was timed."""
    smallest, largest, in_numpy = sizes[0], sizes[-1], pd.notna(chosen.numpy_seconds)
    compiled = smallest.train_seconds / chosen.train_seconds
    factor = smallest.numpy_seconds / chosen.numpy_seconds if in_numpy else compiled
    is_measured = chosen.train_seconds >= SHORTEST_TIME
    full_is_faster = _TIMING * largest.train_seconds < chosen.train_seconds
    return finding(
        "equal_work_seconds",
        "faster" if factor > _TIMING else "no faster",
        batch_size=chosen.batch_size,
        smallest=smallest.batch_size,
        factor=factor,
        in_numpy=in_numpy,
        compiled_gains_less=_TIMING * compiled < factor,
        full_is_faster=is_measured and full_is_faster and largest.batch_size == train_size,
        train_size=train_size,
    )


def _one_ratio(paths: pd.DataFrame, answer: SearchRow) -> Finding:
    """Say up to which batch size the runs that share step size / batch size take one course."""
    floor = 2 * answer.distance_bound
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
        ratio=first["step_size"].iloc[0] / smallest,
        sizes=[smallest, *alike],
        within=max((factors[size] - 1 for size in alike), default=None),
        departs=next((size for size in factors if size not in alike), None),
        train_size=answer.train_size,
    )


def _trend(method: str, rows: list[SearchRow]) -> Finding:
    """Say how one method's batch size moves as the budget grows."""
    if not rows:
        return finding(f"advice:{method}", NOTHING, method=method)
    sizes = [row.batch_size for row in rows]
    if len(set(sizes)) == 1:
        verdict = "level"
    else:
        verdict = "grows" if all(before <= after for before, after in pairwise(sizes)) else "uneven"
    return finding(
        f"advice:{method}",
        verdict,
        method=method,
        epochs=[row.epochs for row in rows],
        sizes=sizes,
        starts_far=sizes[0] > min(sizes) and rows[0].least_distance > _STILL_FAR * rows[0].start,
    )
