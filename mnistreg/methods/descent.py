"""The updates of a run, by any method, and nothing else."""

import time
from copy import copy
from importlib import import_module
from typing import Self

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.methods.own import OwnRule
from mnistreg.methods.updates import Updates
from mnistreg.objective import Objective
from mnistreg.settings import Settings


def updates_of(settings: Settings) -> type[Updates]:
    if settings.has_own_rule:
        return OwnRule
    compiled: type[Updates] = import_module(f"mnistreg.methods.{settings.method}").Compiled
    return compiled


class Descent:
    """A run in progress. Its iterates do not depend on how it is cut into calls of `advance`."""

    def __init__(
        self, objective: Objective, settings: Settings, start: Floats | None = None
    ) -> None:
        self.objective, self.settings = objective, settings
        self.batch_size = settings.batch(objective.n)
        self.n_steps = settings.n_steps(objective.n)
        self.step = 0
        self.seconds = 0.0  # in the updates so far
        # Laying the examples out is no part of a step, so it is done before any is timed.
        _ = objective.sweeper if self.batch_size == objective.n else objective.rows
        start = np.zeros(objective.shape) if start is None else start
        self.updates = updates_of(settings)(objective, settings, start)
        self._epoch, self._order = -1, np.arange(0)
        self._no_history = np.empty((0, *objective.shape))

    @property
    def theta(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.updates.theta

    def fork(self) -> Self:
        """A copy that goes its own way from here. A user's rule cannot be forked."""
        twin = copy(self)
        twin.updates = self.updates.copy()
        return twin

    def finish(self, stop: int | None = None) -> Floats:
        """Go on to step `stop` or the end, in pieces short enough for Ctrl-C, and return theta."""
        stop = self.n_steps if stop is None else stop
        while self.step < stop:
            self.advance(min(self.stride, stop - self.step))
        return self.theta

    @property
    def stride(self) -> int:
        """A number of steps that takes a small fraction of a second."""
        rows, width = self.objective.shape
        return max(1, min(2**16, 2**28 // (self.batch_size * rows * width)))

    def advance(self, steps: int, history: Floats | None = None) -> None:
        """Take so many steps, and write each new iterate to `history`."""
        n, size = self.objective.n, self.batch_size
        per_epoch, done = self.settings.steps_per_epoch(n), 0
        started = time.perf_counter()
        with np.errstate(all="ignore"):  # a run that blows up is reported, not warned of
            while done < steps:
                epoch, place = divmod(self.step, per_epoch)
                if epoch != self._epoch:
                    self._epoch, self._order = epoch, self.settings.order(n, epoch)
                    self.updates.begin_epoch()
                count = min(steps - done, per_epoch - place)
                self.updates.take(
                    self.step,
                    self._order[place * size : (place + count) * size],
                    self._step_sizes(count),
                    self._no_history if history is None else history[done : done + count],
                )
                self.step += count
                done += count
        self.seconds += time.perf_counter() - started

    def _step_sizes(self, count: int) -> Floats:
        """Of so many next steps, in a column for each run."""
        return self.settings.step_sizes(self.objective.n, self.step, self.step + count)[:, None]
