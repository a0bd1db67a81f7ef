"""These findings compare the curves of the runs within one experiment."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from mnistreg.method_traits import METHODS, traits_of

from ..tables import ResultTables, RunRow
from .base import TIE, Finding, finding, warning
from .contests import Entry, cost_contest, ratio_contest
from .groups import (
    Groups,
    batch_sizes,
    compared_groups,
    least_work,
    progress_after,
    runs_of,
    shared_optimum,
    with_one_batch_size,
)
from .trends import Steadiness, more_jitter

_BELOW_BEST = 0.03  # the race is to an accuracy this far below the best, rounded down
_ALIKE = 1.1  # distances within this factor count as equal
_CHECKPOINTS = np.linspace(0.1, 1, 10)  # the shares of the shortest run at which curves must agree
_OTHER_SETTINGS = (
    "step_size", "epochs", "l2", "sampling", "schedule", "pixel_scale", "train_size", "test_size",
    "method", "momentum", "average_from", "last_batch", "warmup", "final_batch_size", "options",
)  # fmt: skip


def each_experiment(tables: ResultTables, commonest: float) -> Iterator[Finding]:
    """Yield the findings. `commonest` is the accuracy of always naming the commonest class."""
    for name, runs in tables.by_experiment().items():
        if diverged := [run for run in runs if run.status != "ok"]:
            yield warning(
                f"diverged:{name}",
                "all" if diverged == runs else "some",
                runs=[run.name for run in diverged],
                title=runs[0].experiment_title,
                untunable=[run.name for run in diverged if run.tuned],  # at every step size tried
                has_own_rule=any(run.method not in METHODS for run in diverged),
            )
        if groups := compared_groups(tables, runs):
            yield _closest(tables, name, groups)
            yield from _coinciding(tables, name, groups)
        if len(groups) > 1 and len({run.test_size for run in runs}) == 1:
            yield from _races(tables, name, groups, commonest)
        if len(batch_sizes(fixed := with_one_batch_size(runs_of(groups)))) > 1:
            yield _oscillation(tables, name, fixed)
        if len(batch_sizes(runs_of(groups))) > 1:
            yield _design(name, runs)


def first_reach(tables: ResultTables, level: float, cost: str, run: RunRow) -> float:
    """Return the steps, examples or seconds until the run first has that accuracy, or infinity."""
    series = tables.series[run.id]
    reached = series[cost].to_numpy()[series["test_accuracy"].to_numpy() >= level - 1e-12]
    return float(reached[0]) if len(reached) else math.inf


def _entries(groups: Groups, value: Callable[[RunRow], float]) -> list[Entry[str]]:
    return [Entry(group, tuple(map(value, seeds))) for group, seeds in groups.items()]


def _closest(tables: ResultTables, name: str, groups: Groups) -> Finding:
    """Compare the distances after as many examples as the shortest run has seen."""
    runs = runs_of(groups)
    if all(run.l2 == 0 for run in runs):
        return finding(f"closest:{name}", "no optimum")
    if (optimum := shared_optimum(tables, runs)) is None:
        return finding(f"closest:{name}", "different problems")
    examples, is_equal = least_work(tables, runs)
    progress = {group: progress_after(examples, tables, seeds) for group, seeds in groups.items()}
    entries = [Entry(group, distances) for group, (_, distances) in progress.items()]
    result = ratio_contest(entries, _ALIKE, least=2 * optimum.distance_bound + 1e-12)
    return finding(
        f"closest:{name}",
        result.verdict if is_equal or len(entries) == 1 else "unequal work",
        **result.evidence(),
        is_open=result.verdict == TIE,
        epochs=examples / optimum.train_size,
    )


def _coinciding(tables: ResultTables, name: str, groups: Groups) -> Iterator[Finding]:
    """Find, for each axis, the largest family of batch sizes whose distances lie on one curve.

    Against examples, small batches coincide if they share step size / batch size. Against steps,
    large ones do if they share the step size.
    """
    runs = with_one_batch_size(seeds[0] for seeds in groups.values())
    plain = [run for run in runs if run.is_constant and traits_of(run.method).is_plain]
    for axis in ("examples", "step"):
        families: dict[object, dict[int, RunRow]] = {}
        for run in plain:
            if run.distance_to == "optimum":
                key = f"{_shared_value(run, axis):.6g}", run.l2, run.pixel_scale, run.train_size
                families.setdefault(key, {}).setdefault(run.batch_size, run)
        for family in sorted(families.values(), key=len, reverse=True):
            members = list(family.values())
            if len(members) > 1 and _furthest_apart(tables, members, axis) <= _ALIKE:
                names, value = [run.group for run in members], _shared_value(members[0], axis)
                is_power_of_two = math.frexp(value)[0] == 0.5
                value = value if is_power_of_two else float(f"{value:.4g}")
                yield finding(f"coincide:{name}:{axis}", axis, names=names, value=value)
                break


def _shared_value(run: RunRow, axis: str) -> float:
    return run.step_size / run.batch_size if axis == "examples" else run.step_size


def _furthest_apart(tables: ResultTables, runs: list[RunRow], axis: str) -> float:
    """Return the greatest factor between the runs' distances at any checkpoint."""
    checkpoints = _CHECKPOINTS * min(tables.series[run.id][axis].iloc[-1] for run in runs)
    distances = []
    for run in runs:
        series = tables.series[run.id]
        distances.append(np.interp(checkpoints, series[axis], series["distance"]).clip(1e-300))
    return float((np.max(distances, axis=0) / np.min(distances, axis=0)).max())


def _races(tables: ResultTables, name: str, groups: Groups, commonest: float) -> Iterator[Finding]:
    """Say which setting first reaches a good accuracy: in steps, in examples and in seconds."""
    best = max(entry.mean for entry in _entries(groups, lambda run: run.test_accuracy))
    level = math.floor(100 * (best - _BELOW_BEST) + 1e-9) / 100
    starts = [tables.series[seeds[0].id]["test_accuracy"].iloc[0] for seeds in groups.values()]
    if level <= max(commonest, *starts):
        yield finding(f"race:{name}", "no progress", level=level)
        return
    for cost in ("step", "examples", "seconds"):
        entries = _entries(groups, partial(first_reach, tables, level, cost))
        if cost == "step":
            never = [entry.name for entry in entries if math.isinf(entry.mean)]
            yield finding(f"race:{name}", "some" if never else "all", level=level, never=never)
        result = cost_contest([entry for entry in entries if math.isfinite(entry.mean)], cost)
        if len(result.ranked) > 1:
            leaders = _leaders(groups, result.tied)
            evidence = result.evidence() | {"cost": cost, "level": level, "leaders": leaders}
            yield finding(f"soonest:{name}:{cost}", result.verdict, **evidence)


def _leaders(groups: Groups, tied: list[str]) -> str:
    """Return "larger" or "smaller" if all that lead have such a batch, against all the others."""
    if not all(run.has_one_batch_size for run in runs_of(groups)):
        return ""
    ahead = [groups[name][0].batch_size for name in tied]
    others = [seeds[0].batch_size for name, seeds in groups.items() if name not in tied]
    if others and min(ahead) > max(others):
        return "larger"
    return "smaller" if others and max(ahead) < min(others) else ""


def _oscillation(tables: ResultTables, name: str, runs: list[RunRow]) -> Finding:
    """Say whether the accuracy jitters more at the smallest batch size or at the largest."""
    frame = pd.DataFrame(runs)
    frame["jitter"] = [Steadiness.of(tables.series[run.id]).jitter for run in runs]
    # For each seed, take the mean over the settings with that batch size.
    jitter = frame.groupby(["batch_size", "seed"])["jitter"].mean()
    small, large = frame["batch_size"].min(), frame["batch_size"].max()
    first, second = jitter[small].tolist(), jitter[large].tolist()
    test_size = frame["test_size"].min()
    most = max(frame["batch_size"].unique(), key=lambda size: jitter[size].mean())
    verdict = more_jitter(first, second, test_size)
    of_most = jitter[most].tolist()
    beats_both = all(more_jitter(of_most, end, test_size) == "first" for end in (first, second))
    return finding(
        f"oscillation:{name}",
        {"first": "smaller", "second": "larger"}.get(verdict, verdict),
        small=small,
        large=large,
        small_value=np.mean(first),
        large_value=np.mean(second),
        between=most if beats_both else None,  # a size that jitters more than either of these
        between_value=np.mean(of_most),
        train_size=frame["train_size"].max(),
    )


def _design(name: str, runs: list[RunRow]) -> Finding:
    """Say whether every batch size was run with the same other settings."""
    frame = pd.DataFrame(runs).fillna({"final_batch_size": 0})
    varied = [key for key in _OTHER_SETTINGS if frame[key].nunique() > 1]
    cells = frame[["batch_size", *varied]].drop_duplicates()
    others = len(cells[varied].drop_duplicates()) if varied else 1
    is_grid = len(cells) == cells["batch_size"].nunique() * others
    return finding(f"design:{name}", "controlled" if is_grid else "confounded", varied=varied)
