"""What would make a report mislead: doubtful data, and runs that learn nothing.

Each fault is one warning, however many runs share it. `warnings.toml` names the mends.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mnistreg import Dataset

from ..config.grouping import is_published
from ..tables import OptimumRow, ResultTables, RunRow
from .base import Finding, finding, sampling_error

_UNLIKE = 100  # the ratio of two features' standard deviations
_FEWEST_TESTS = 100  # below this, one example is worth more than a point
_HARDLY = 0.1  # of the fall in the loss that was to be had
_HARDLY_WITHOUT_OPTIMUM = 0.01  # of the loss at the start
_SWING = 0.05  # of accuracy
_ROUNDING = 1e-9


def of_data(data: Dataset) -> Iterator[Finding]:
    for place, doubt in enumerate(data.doubts, 1):
        taken, *others = doubt.rivals
        found = finding(
            "doubt", place, doubt.kind, taken=taken, others=others, setting=doubt.setting
        )
        yield replace(found, alarm="doubt")
    if data.image_shape or data.standardised:
        return
    deviations = data.deviations()
    varying = np.flatnonzero(deviations)
    if len(varying):
        order = varying[deviations[varying].argsort()]
        least, greatest = order[0], order[-1]
        ratio = deviations[greatest] / deviations[least]
        names = data.feature_names or [f"#{i + 1}" for i in range(data.n_features)]
        if ratio >= _UNLIKE:
            yield _warning(
                "scales", "unlike", ratio=ratio, greatest=names[greatest], least=names[least]
            )


def of_runs(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    every = tables.runs()
    if (size := min(run.test_size for run in every)) < _FEWEST_TESTS:
        verdict = "data" if len(data.test_y) < _FEWEST_TESTS else "setting"
        yield _warning("small_test", verdict, size=size, worth=1 / size, fewest=_FEWEST_TESTS)

    if borrowed := [run for run in every if run.borrowed]:
        titles = list(dict.fromkeys(run.experiment_title for run in borrowed))
        yield _warning("borrowed", "published", experiments=titles, count=len(borrowed))
    # A publication's runs are what they are: there is nothing in them to mend.
    own = [run for run in every if run.status == "ok" and not is_published(run)]

    commonest = np.bincount(data.train_y).argmax()

    def is_no_better(row: RunRow | OptimumRow) -> bool:
        return bool(row.test_accuracy <= np.mean(data.test_y[: row.test_size] == commonest))

    optima = tables.optima()
    is_hopeless = bool(optima) and all(map(is_no_better, optima))
    # Near its start a run's accuracy swings on next to nothing, and a lower step is no mend.
    stuck = [run for run in own if _hardly_moves(run, data)]
    moving = [run for run in own if not _hardly_moves(run, data)]
    faults = {
        ("no_better", "optimum too" if is_hopeless else "runs"): filter(is_no_better, own),
        ("hardly_moves", "runs"): stuck,
        ("bouncing", "runs"): (run for run in moving if _bounces(run, tables, data)),
    }
    for (kind, verdict), chosen in faults.items():
        if runs := list(chosen):
            yield _warning(
                kind,
                verdict,
                runs=_names(runs, every),
                ids=[run.id for run in runs],
                are_all=len(runs) == len(every) > 1,
                are_tuned=all(run.tuned for run in runs),
                can_standardise=not (data.standardised or data.image_shape),
                commonest=data.class_names[commonest],
            )


def _warning(kind: str, verdict: str, **evidence: Any) -> Finding:
    return replace(finding(kind, "", verdict, **evidence), alarm="warning")


def _names(runs: list[RunRow], every: list[RunRow]) -> list[str]:
    """Seeds share a name. Where there are several experiments, the name says which."""
    if len({run.experiment for run in every}) == 1:
        return list(dict.fromkeys(run.group for run in runs))
    return list(dict.fromkeys(f"{run.experiment_title}: {run.group}" for run in runs))


def _hardly_moves(run: RunRow, data: Dataset) -> bool:
    """A loss that rose has moved, and one that cannot fall far is not to blame."""
    start = math.log(data.n_classes)
    if run.distance_to != "optimum":
        return bool(0 <= start - run.train_loss < _HARDLY_WITHOUT_OPTIMUM * start)
    least = run.train_loss - run.gap
    return bool(0 <= start - run.train_loss < _HARDLY * (start - least))


def _bounces(run: RunRow, tables: ResultTables, data: Dataset) -> bool:
    """It ends worse than it began, or in its last quarter the accuracy swings both down and up."""
    if run.distance_to == "optimum" and run.train_loss > math.log(data.n_classes) + _ROUNDING:
        return True
    accuracy = tables.series[run.id]["test_accuracy"].to_numpy()
    late = accuracy[3 * len(accuracy) // 4 :]
    falls = np.maximum.accumulate(late) - late
    rises = late - np.minimum.accumulate(late)
    swing = min(np.quantile(falls, 0.9), np.quantile(rises, 0.9))
    return bool(swing > max(_SWING, sampling_error(late.mean(), run.test_size)))
