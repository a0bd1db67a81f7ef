"""What would make a report mislead: what a setting did to the data, and runs that learn nothing.

Each fault is one warning, however many runs share it. `mends.toml` names the mends.
"""

import math
from collections.abc import Iterator

import numpy as np

from mnistreg import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import traits_of

from ..config.grouping import is_published
from ..tables import OptimumRow, ResultTables, RunRow
from .base import Finding, finding, sampling_error, warning
from .groups import distinct_names, parts
from .runs import ARRIVED
from .trends import last_quarter

_UNLIKE = 100  # the ratio of two features' standard deviations
_FEWEST_TESTS = 100  # below this, one example is worth more than a point
_HARDLY = 0.1  # of the fall in the loss that was to be had
_HARDLY_WITHOUT_OPTIMUM = 0.01  # of the loss at the start
_SWING = 0.05  # of accuracy
_BEND = 1e-4  # of the distance
_FEWEST_BENDS = 6
_ROUNDING = 1e-9


def of_data(data: Dataset) -> Iterator[Finding]:
    for place, doubt in enumerate(data.doubts, 1):
        losses = [
            {"name": name, "lost": lost, "had": had}
            for name, (lost, had) in zip(doubt.rivals, doubt.counts, strict=True)
        ]
        yield warning("imbalance", place, "dropped", losses=losses)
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
            yield warning(
                "scales", "", "unlike", ratio=ratio, greatest=names[greatest], least=names[least]
            )


def of_runs(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    every = tables.runs()
    if (size := min(run.test_size for run in every)) < _FEWEST_TESTS:
        verdict = "data" if len(data.test_y) < _FEWEST_TESTS else "setting"
        yield warning("small_test", "", verdict, size=size, worth=1 / size, fewest=_FEWEST_TESTS)

    if borrowed := [run for run in every if run.borrowed]:
        titles = list(dict.fromkeys(run.experiment_title for run in borrowed))
        yield warning("borrowed", "", "published", experiments=titles, count=len(borrowed))
    # A publication's runs are what they are: there is nothing in them to mend.
    own = [run for run in every if run.status == "ok" and not is_published(run)]

    commonest = np.bincount(data.train_y).argmax()

    def is_no_better(row: RunRow | OptimumRow) -> bool:
        labels = data.test_y[fair_sample(data.test_y, row.test_size)]
        return bool(row.test_accuracy <= np.mean(labels == commonest))

    optima = tables.optima()
    is_hopeless = bool(optima) and all(map(is_no_better, optima))
    # Near its start a run's accuracy swings on next to nothing, and a lower step is no mend.
    stuck = [run for run in own if _hardly_moves(run, data)]
    untuned = [run for run in own if not (run.tuned or _hardly_moves(run, data))]
    swinging = [run for run in untuned if _swings(run, tables)]
    bouncing = [run for run in untuned if run not in swinging and _bounces(run, tables, data)]
    faults = {
        ("no_better", "optimum too" if is_hopeless else "runs"): filter(is_no_better, own),
        ("hardly_moves", "runs"): stuck,
        ("swinging", "runs"): swinging,
        ("bouncing", "runs"): bouncing,
    }
    for (kind, verdict), chosen in faults.items():
        if runs := list(chosen):
            yield warning(
                kind,
                "",
                verdict,
                runs=distinct_names(runs, every),
                ids=[run.id for run in runs],
                are_all=len(runs) == len(every) > 1,
                are_tuned=all(run.tuned for run in runs),
                can_standardise=not (data.standardised or data.image_shape),
                commonest=data.class_names[commonest],
            )


def of_tuned_runs(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    """A tuned step that does not settle is a result and no mistake, so its chapter tells of it."""
    for runs in tables.by_experiment().values():
        tuned = [run for run in runs if run.tuned and run.status == "ok"]
        moving = [run for run in tuned if not _hardly_moves(run, data)]
        unsettled = {
            run.id for run in moving if _swings(run, tables) or _bounces(run, tables, data)
        }
        for key, members in parts(runs):
            if names := distinct_names([run for run in members if run.id in unsettled], runs):
                yield finding("unsettled", key, "tuned", names=names)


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


def _swings(run: RunRow, tables: ResultTables) -> bool:
    """With exact gradients, its distance ends in a zigzag that does not die down."""
    if traits_of(run.method).sizes_steps:  # it zigzags, but its loss falls at every step
        return False
    if not run.full_batch or run.distance_to != "optimum" or run.distance < ARRIVED:
        return False
    bends = np.diff(last_quarter(tables.series[run.id]["distance"].to_numpy()), 2)
    if len(bends) < _FEWEST_BENDS:
        return False
    alternates = np.mean(bends[1:] * bends[:-1] < 0) > 0.9
    first, last = np.abs(bends[:2]).max(), np.abs(bends[-2:]).max()
    return bool(alternates and last > max(first / 2, _BEND * run.distance))
