"""These findings warn of data and runs that would make a report mislead.

Each fault gives one warning, however many runs share it. The templates also have a fix for each.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from mnistreg import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import traits_of

from ..config.planning import is_published
from ..tables import OptimumRow, ResultTables, RunRow, StudySetup
from .base import Evidence, Finding, finding, sampling_error, warning
from .groups import distinct_names, parts
from .trends import ARRIVED, last_quarter

_UNLIKE = 100  # the ratio of two features' standard deviations
_FEWEST_TESTS = 100  # below this, one example is worth more than a point
_HARDLY = 0.1  # of the fall in the loss from the start to the optimum
_HARDLY_WITHOUT_OPTIMUM = 0.01  # of the loss at the start
_SWING = 0.05  # of accuracy
_BEND = 1e-4  # the least zigzag that counts, as a share of the distance
_FEWEST_BENDS = 6
_ROUNDING = 1e-9
_VERY_SHORT = 4  # the examples of a very short last batch weigh so many times as much as others
_NOISY = 0.15  # of the noise that an epoch's other batches have together


def of_data(data: Dataset) -> Iterator[Finding]:
    for place, doubt in enumerate(data.doubts, 1):
        losses: list[Evidence] = [
            {"name": name, "lost": lost, "had": had}
            for name, (lost, had) in zip(doubt.rivals, doubt.counts, strict=True)
        ]
        yield warning(f"imbalance:{place}", "dropped", losses=losses)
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
                "scales", "unlike", ratio=ratio, greatest=names[greatest], least=names[least]
            )


def of_runs(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    every = tables.runs()
    if (size := min(run.test_size for run in every)) < _FEWEST_TESTS:
        verdict = "data" if len(data.test_y) < _FEWEST_TESTS else "setting"
        yield warning("small_test", verdict, size=size, worth=1 / size, fewest=_FEWEST_TESTS)

    if borrowed := [run for run in every if run.borrowed]:
        titles = list(dict.fromkeys(run.experiment_title for run in borrowed))
        yield warning("borrowed", "published", experiments=titles, count=len(borrowed))
    # A publication's runs must stay as they are, so there is nothing in them to fix.
    own = [run for run in every if run.status == "ok" and not is_published(run)]

    commonest = np.bincount(data.train_y).argmax()

    def is_no_better(row: RunRow | OptimumRow) -> bool:
        labels = data.test_y[fair_sample(data.test_y, row.test_size)]
        return bool(row.test_accuracy <= np.mean(labels == commonest))

    optima = tables.optima
    is_hopeless = bool(optima) and all(map(is_no_better, optima))
    # Near the start, tiny moves make the accuracy swing, and a smaller step would not fix that.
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
                verdict,
                runs=distinct_names(runs, every),
                ids=[run.id for run in runs],
                are_all=len(runs) == len(every) > 1,
                are_tuned=all(run.tuned for run in runs),
                can_standardise=not (data.standardised or data.image_shape),
                commonest=data.class_names[commonest],
            )


def of_tuned_runs(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    """Name the tuned runs that do not settle. That is a result for their chapter, not a warning."""
    for runs in tables.by_experiment().values():
        tuned = [run for run in runs if run.tuned and run.status == "ok"]
        moving = [run for run in tuned if not _hardly_moves(run, data)]
        unsettled = {
            run.id for run in moving if _swings(run, tables) or _bounces(run, tables, data)
        }
        for key, members in parts(runs):
            if names := distinct_names([run for run in members if run.id in unsettled], runs):
                yield finding(f"unsettled:{key}", "tuned", names=names)


def _hardly_moves(run: RunRow, data: Dataset) -> bool:
    """Tell whether the loss fell by only a little of what was possible. A rise counts as a move."""
    start = math.log(data.n_classes)
    if run.distance_to != "optimum":
        return bool(0 <= start - run.train_loss < _HARDLY_WITHOUT_OPTIMUM * start)
    least = run.train_loss - run.gap
    return bool(0 <= start - run.train_loss < _HARDLY * (start - least))


def _bounces(run: RunRow, tables: ResultTables, data: Dataset) -> bool:
    """Tell whether the loss ends above its start, or the accuracy swings in the last quarter."""
    if run.distance_to == "optimum" and run.train_loss > math.log(data.n_classes) + _ROUNDING:
        return True
    accuracy = tables.series[run.id]["test_accuracy"].to_numpy()
    late = accuracy[3 * len(accuracy) // 4 :]
    falls = np.maximum.accumulate(late) - late
    rises = late - np.minimum.accumulate(late)
    swing = min(np.quantile(falls, 0.9), np.quantile(rises, 0.9))
    return bool(swing > max(_SWING, sampling_error(late.mean(), run.test_size)))


def _swings(run: RunRow, tables: ResultTables) -> bool:
    """Tell whether a full-batch run's distance ends in a zigzag that does not die down."""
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


def of_last_batches(tables: ResultTables) -> Iterator[Finding]:
    """Warn of the runs in which `last_batch = "keep"` lets a very short batch add much noise."""
    runs, cases = [], []
    for run in tables.runs():
        if _keeps_noise(run) and not is_published(run):
            own = [(size, run.train_size) for size in run.batch_sizes]
            if bad := [case for case in own if _is_very_short(*case) and _is_noisy(*case)]:
                runs.append(run)
                cases += bad
    if runs:
        names, ids = distinct_names(runs, tables.runs()), [run.id for run in runs]
        yield warning("last_batch", "runs", runs=names, ids=ids, **_shortest_last_batch(cases))


def of_study(name: str, setup: StudySetup, batch_sizes: Iterable[int]) -> Iterator[Finding]:
    """Warn of each very short last batch in a study, where a little noise can turn the choice."""
    if sizes := sorted({int(size) for size in batch_sizes if is_handicapped(setup, size)}):
        worst = _shortest_last_batch((size, setup.train_size) for size in sizes)
        yield warning(f"last_batch:{name}", "study", study=name, sizes=sizes, **worst)


def is_handicapped(setup: StudySetup, batch_size: int) -> bool:
    """Tell whether, in a study, that batch size takes a whole step on a very short last batch."""
    return _keeps_noise(setup) and _is_very_short(batch_size, setup.train_size)


def _keeps_noise(settings: RunRow | StudySetup) -> bool:
    return settings.last_batch == "keep" and not traits_of(settings.method).cancels_noise


def _is_very_short(batch_size: int, n: int) -> bool:
    return 0 < _VERY_SHORT * (n % batch_size) <= batch_size


def _is_noisy(batch_size: int, n: int) -> bool:
    """Tell whether the last batch adds much noise. A batch's variance goes as 1 / its size."""
    whole, rest = divmod(n, batch_size)
    of_last, of_others = 1 / rest, whole / batch_size
    return of_last >= _NOISY * of_others


def _shortest_last_batch(cases: Iterable[tuple[int, int]]) -> Evidence:
    """Describe the worst of these cases. Each is a batch size and a number of training examples."""
    weight, size, rest = max((size / (n % size), size, n % size) for size, n in cases)
    return {"batch_size": size, "rest": rest, "weight": weight}
