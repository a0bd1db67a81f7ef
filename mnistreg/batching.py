"""This module cuts a run's epochs into batches, and spaces checkpoints along its steps."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints


class Stage(NamedTuple):
    """A Stage is some consecutive epochs with one batch size."""

    first_epoch: int
    first_step: int
    first_example: int
    epochs: int
    batch_size: int
    short_batch: int  # the size of an epoch's last batch if it is short and takes a step, or else 0
    steps_per_epoch: int
    examples_per_epoch: int

    @property
    def stop(self) -> int:
        """Return the first step after this stage."""
        return self.first_step + self.epochs * self.steps_per_epoch


@dataclass(frozen=True, eq=False)
class Batching:
    n: int
    stages: list[Stage]

    @property
    def n_steps(self) -> int:
        return self.stages[-1].stop

    @property
    def smallest(self) -> int:
        return min(self.stages[0].batch_size, self.stages[-1].batch_size)

    @property
    def largest(self) -> int:
        return max(self.stages[0].batch_size, self.stages[-1].batch_size)

    def at_epoch(self, epoch: int) -> Stage:
        return self.stages[bisect_right(self.stages, epoch, key=lambda one: one.first_epoch) - 1]

    def at_step(self, step: int) -> Stage:
        return self.stages[bisect_right(self.stages, step, key=lambda one: one.first_step) - 1]

    def examples(self, steps: Ints) -> Ints:
        """Return how many examples the batches of so many steps hold."""
        stage, epochs, rest = self._located(steps)
        return np.asarray(stage.first_example + epochs * stage.examples_per_epoch + rest)

    def epochs(self, steps: Ints) -> Floats:
        """Return how many passes over the training set the batches of so many steps add up to."""
        stage, epochs, rest = self._located(steps)
        return np.asarray(stage.first_epoch + epochs + rest / self.n)

    def _located(self, steps: Ints) -> tuple[Stage, Ints, Ints]:
        """Return each step's stage, the whole epochs since its start, and the examples beyond."""
        stage = self.stages[0]
        if self.stages[1:]:  # each field becomes an array
            places = np.searchsorted([one.first_step for one in self.stages], steps, "right") - 1
            stage = Stage(*np.array(self.stages)[places].T)
        epochs, rest = np.divmod(steps - stage.first_step, stage.steps_per_epoch)
        return stage, epochs, rest * stage.batch_size


@lru_cache(maxsize=256)
def batching(n: int, first: int, final: int, epochs: int, drops_short: bool) -> Batching:
    """Let the batch size go geometrically from `first` to `final` (Smith et al. 2018)."""
    stages, epoch, step, example = [], 0, 0, 0
    for size, count in _sizes(first, final, epochs):
        short = 0 if drops_short else n % size
        per_epoch, examples = n // size + bool(short), n - n % size + short
        stages.append(Stage(epoch, step, example, count, size, short, per_epoch, examples))
        epoch, step, example = epoch + count, stages[-1].stop, example + count * examples
    return Batching(n, stages)


def _sizes(first: int, final: int, epochs: int) -> list[tuple[int, int]]:
    """Return each batch size in turn, with its number of epochs."""
    if first == final or epochs == 1:
        return [(first, epochs)]
    each = np.round(first * (final / first) ** (np.arange(epochs) / (epochs - 1))).astype(int)
    sizes, counts = np.unique(each, return_counts=True)
    return sorted(zip(sizes.tolist(), counts.tolist(), strict=True), reverse=final < first)


def even_marks(last: int, count: int) -> Ints:
    """Return at most `count` evenly spaced steps, from 0 to `last`."""
    return np.unique(np.linspace(0, last, count).round().astype(np.int64))
