"""This module runs the trials of a search for the batch size, and keeps how each one ends."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.descent import Pack, in_packs
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.settings import Settings
from mnistreg.studies.results import Trials
from mnistreg.tracking.scoring import accuracies

Cell = tuple[int, float]  # a batch size and a step size

_POINTS = 41  # checkpoints of a trial for the map
_USUAL_TRIALS = 20


class _Trial(NamedTuple):
    """A _Trial has one entry of each of the arrays of `Trials` with these names."""

    path_steps: Ints
    path_examples: Ints
    paths: Floats
    train_seconds: float
    unstable: bool
    distance: float = math.inf
    test_accuracy: float = math.nan
    balanced_accuracy: float = math.nan
    test_loss: float = math.nan
    gap: float = math.nan


class TrialBook:
    """A TrialBook runs no trial twice. Only for a map does it measure their paths and losses."""

    def __init__(
        self,
        f: Objective,
        optimum: Optimum,
        settings: Settings,
        for_map: bool,
        progress: Callable[[float], None] | None,
    ) -> None:
        self._f, self._optimum, self._settings = f, optimum, settings
        self._for_map, self._progress = for_map, progress or (lambda done: None)
        self.trials: dict[Cell, list[_Trial]] = {}  # under the seeds 0, 1, 2 and so on

    def distances(self, cell: Cell) -> list[float]:
        return [trial.distance for trial in self.trials[cell]]

    def mean(self, cell: Cell) -> float:
        return sum(self.distances(cell)) / len(self.trials[cell])

    def scatter(self) -> float:
        """Return the usual share by which one seed's distance strays from the mean, or else 0."""
        repeated = (cell for cell, trials in self.trials.items() if trials[1:])
        finite = [cell for cell in repeated if 0 < self.mean(cell) < math.inf]
        shares = [np.std(self.distances(cell), ddof=1) / self.mean(cell) for cell in finite]
        return float(np.mean(shares)) if shares else 0.0

    def run(self, cells: Iterable[Cell], seeds: int = 1) -> bool:
        """Bring these cells up to so many seeds, and return whether that took any trial."""
        missing = sorted(
            (size, seed, step_size)  # in this order, neighbours can share their passes
            for size, step_size in cells
            for seed in range(len(self.trials.get((size, step_size), ())), seeds)
            if size < self._f.n or seed == 0  # a full batch draws no random numbers
        )
        runs = [
            replace(self._settings, batch_size=size, seed=seed, step_size=step_size)
            for size, seed, step_size in missing
        ]
        ended = in_packs(self._f, runs, self._finish)
        for (size, _, step_size), trial in zip(missing, ended, strict=True):
            self.trials.setdefault((size, step_size), []).append(trial)
        count = sum(map(len, self.trials.values()))
        self._progress(count / (count + _USUAL_TRIALS / 2))
        return bool(missing)

    def record(self, small_batch: int, best: dict[int, float]) -> Trials:
        """Return all trials. `best` has the best step size of each batch size that was tuned."""
        rows = [
            (size, step_size, seed, step_size == best.get(size), *trial)
            for (size, step_size), trials in sorted(self.trials.items())
            for seed, trial in enumerate(trials)
        ]
        names = "batch_size", "step_size", "seed", "best", *_Trial._fields
        columns = map(np.array, zip(*rows, strict=True))
        return Trials(small_batch, **dict(zip(names, columns, strict=True)))

    def _finish(self, pack: Pack) -> Iterator[_Trial]:
        f, optimum = self._f, self._optimum
        shares = np.linspace(0, 1, _POINTS) if self._for_map else np.ones(1)
        steps = (shares * pack.n_steps).round().astype(int)
        paths = pack.distances(steps, f.pack(optimum.weights, optimum.bias))
        examples, seconds = pack.updates.examples(steps), pack.seconds / len(paths)
        for path, theta in zip(paths, pack.thetas(pack.step), strict=True):
            is_stable = (path[steps > pack.n_steps / 4] <= 1.05 * optimum.norm).all()
            ends: dict[str, float] = {}
            if np.isfinite(path[-1]):
                ends["distance"] = float(path[-1])
                plain, balanced = accuracies(f.data, pack.settings, theta)
                ends.update(test_accuracy=plain, balanced_accuracy=balanced)
                if self._for_map:
                    gap = f.value(theta) - optimum.objective
                    ends.update(test_loss=f.test_loss(theta), gap=gap)
            yield _Trial(steps, examples, path, seconds, not is_stable, **ends)
