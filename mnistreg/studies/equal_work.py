"""This study gives every batch size the same epochs, and the step size that then ends nearest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.batching import even_marks
from mnistreg.data import Dataset
from mnistreg.methods.descent import Pack, in_packs, updates_of
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.settings import Settings
from mnistreg.step_search import search
from mnistreg.studies.results import DistancePath, EqualWorkTrials
from mnistreg.tracking.scoring import scorer_for
from mnistreg.tracking.warmup import warm_up

_POINTS = 40  # checkpoints of each trial
_FINE_POINTS = 200  # checkpoints of a run that others are compared with, at steps of their own
_BELOW, _ABOVE = 2, 5  # the most powers of two around the best step size that the map shows


@dataclass(frozen=True)
class _Trial:
    path: Floats  # the distance at each checkpoint; NaN once the run has blown up
    examples: Ints  # at each checkpoint
    gap: float
    test_loss: float
    test_accuracy: float
    seconds: float  # its share of its pack's time

    @property
    def distance(self) -> float:
        return float(np.nan_to_num(self.path[-1], nan=math.inf))

    @property
    def unstable(self) -> bool:
        """Return whether, after its first quarter, it is ever further off than at its start."""
        return not (self.path[len(self.path) // 4 + 1 :] <= 1.05 * self.path[0]).all()


def try_step_sizes(
    data: Dataset, optimum: Optimum, settings: Settings, seeds: int
) -> EqualWorkTrials:
    """Tune the step size of `settings` in powers of two, by the mean distance over the seeds.

    The best has both its neighbours under every seed. Step sizes further out only fill the map, so
    they get the first seed alone, and end with the first that is unstable.
    """
    warm_up(data, "steps", "trials", method=settings.method)
    f = Objective(data, settings)
    checkpoints = even_marks(settings.n_steps(f.n), _POINTS + 1)
    trials: dict[tuple[float, int], _Trial] = {}  # by step size and seed

    def run(n_seeds: int, step_sizes: list[float], _: object = None) -> list[list[_Trial]]:
        """Return each step size's trials under the first `n_seeds` seeds, running none twice."""
        cells = [(step_size, seed) for seed in range(n_seeds) for step_size in step_sizes]
        missing = [cell for cell in cells if cell not in trials]
        runs = [replace(settings, step_size=step_size, seed=seed) for step_size, seed in missing]
        done = in_packs(f, runs, partial(_trials, f, optimum, checkpoints))
        trials.update(zip(missing, done, strict=True))
        return [[trials[step_size, seed] for seed in range(n_seeds)] for step_size in step_sizes]

    def mean_distance(over_seeds: list[_Trial]) -> float:
        mean = float(np.mean([trial.distance for trial in over_seeds]))
        return max(mean, optimum.distance_bound)

    best = updates_of(settings).likely_step_size(f, settings)
    for n_seeds in sorted({1, seeds}):  # one seed finds the neighbourhood cheaply
        best = search(best, partial(run, n_seeds), mean_distance).best
    run(1, [best / 2**power for power in range(1, _BELOW + 1)])
    for power in range(1, _ABOVE + 1):
        [[larger]] = run(1, [best * 2**power])
        if larger.unstable:
            break

    cells = sorted(trials)
    rows = [trials[cell] for cell in cells]
    return EqualWorkTrials(
        best_step_size=best,
        step_size=np.array([step_size for step_size, _ in cells]),
        seed=np.array([seed for _, seed in cells]),
        gap=np.array([row.gap for row in rows]),
        test_loss=np.array([row.test_loss for row in rows]),
        test_accuracy=np.array([row.test_accuracy for row in rows]),
        train_seconds=np.array([row.seconds for row in rows]),
        unstable=np.array([row.unstable for row in rows]),
        path_steps=checkpoints,
        paths=np.array([row.path for row in rows]),
        path_examples=np.array([row.examples for row in rows]),
    )


def distance_path(data: Dataset, optimum: Optimum, settings: Settings) -> DistancePath:
    f = Objective(data, settings)
    checkpoints = even_marks(settings.n_steps(f.n), _FINE_POINTS + 1)
    [path] = Pack(f, [settings]).distances(checkpoints, f.pack(optimum.weights, optimum.bias))
    return DistancePath(checkpoints, path)


def _trials(f: Objective, optimum: Optimum, checkpoints: Ints, pack: Pack) -> Iterator[_Trial]:
    paths = pack.distances(checkpoints, f.pack(optimum.weights, optimum.bias))
    examples, seconds = pack.updates.examples(checkpoints), pack.seconds / len(paths)
    for path, theta in zip(paths, pack.thetas(pack.step), strict=True):
        if np.isnan(path[-1]):
            yield _Trial(path, examples, math.nan, math.nan, math.nan, seconds)
        else:
            accuracy = scorer_for(f.data, pack.settings).accuracy(theta)
            gap = f.value(theta) - optimum.objective
            yield _Trial(path, examples, gap, f.test_loss(theta), accuracy, seconds)
