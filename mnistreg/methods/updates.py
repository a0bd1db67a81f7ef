"""This module has the base class of every method's compiled form."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.layout import aligned
from mnistreg.kernels.steps import Steps
from mnistreg.method_traits import traits_of
from mnistreg.objective import Objective
from mnistreg.settings import Settings

OVERFLOW = 1e100  # a |theta| whose square is still far from infinite


class Ledger:
    """A Ledger has each step's examples and step size, where the settings do not fix them."""

    def __init__(self, n_steps: int) -> None:
        self.examples, self.step_sizes = np.zeros(n_steps, np.int64), np.zeros(n_steps)

    def note(self, done: int, examples: ArrayLike, step_sizes: ArrayLike) -> None:
        """Record the steps that follow step `done`."""
        steps = slice(done, done + np.size(examples))
        self.examples[steps], self.step_sizes[steps] = examples, step_sizes


class Updates(ABC):
    """This holds a run's state in the kernels' layout, and takes its steps."""

    n_arrays = 1  # of theta's shape, in `stored`. The first starts as theta, and the others as zero
    heeds_epochs = False  # if not, `take` may get the steps of several epochs at once
    shares_passes = True  # whether it can take the steps of runs that lie side by side
    ledger: Ledger | None = None

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        self.f, self.settings, self.batching = f, settings, settings.batching(f.n)
        self.is_swept = f.is_swept(self.batching.smallest)
        self.stored: Floats = aligned((self.n_arrays, *f.shape))
        self.stored[0] = start

    def resize(self, batch_size: int) -> None:
        """Prepare for each batch size in turn, and lay the examples out so that no step has to."""
        self.batch_size = batch_size
        if self.is_swept:
            _ = self.f.sweeper
        else:
            self.buffers = self.f.examples(min(self.batch_size, self.f.paths.least_threaded))

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """Return the step size at which a search starts."""
        batch_size: float = settings.batch(f.n)
        if settings.reads("momentum"):  # a velocity adds up the noise of 1 / (1 - momentum) batches
            batch_size *= 1 - settings.momentum
        return guess_step_size(f, batch_size)

    @property
    def theta(self) -> Floats:
        """Return the iterate that is tracked, as a new array."""
        return np.array(self.stored[0])

    def take(self, steps: Steps) -> None:
        """Take these steps, and write their iterates to their history unless it is empty."""
        if self.batch_size < self.f.paths.least_threaded and not self.is_swept:
            self.small_steps(steps)
        else:
            self._one_by_one(steps)

    def small_steps(self, steps: Steps) -> None:
        """Take steps on small batches. A method overrides this to take them all in one kernel."""
        self._one_by_one(steps)

    @abstractmethod
    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        """Take one step with `share` times the gradient, and a step size for each column."""

    def _one_by_one(self, steps: Steps) -> None:
        for place, step_size in enumerate(self.f.by_column(steps.step_sizes)):
            batch = steps.order[steps.starts[place] : steps.starts[place + 1]]
            self.large_step(steps.done + place, batch, step_size, steps.shares[place])
            if len(steps.history):
                steps.history[place] = self.theta

    def gradient(self, batch: Ints) -> Floats:
        """Return a large batch's gradient at `stored[0]`, with the penalty."""
        if self.is_swept:
            return self.f.gradient(self.stored[0])
        return self.f.batch_gradient(self.stored[0], batch)

    def begin_epoch(self) -> None:
        """Prepare for an epoch. Only a method that `heeds_epochs` is sure to get every call."""
        return

    def examples(self, steps: Ints) -> Ints:
        """Return how many examples' losses or gradients so many steps compute."""
        if self.ledger:
            return np.append(0, self.ledger.examples.cumsum())[steps]
        return self.batching.examples(steps)

    def step_sizes(self, stop: int) -> Floats:
        """Return the sizes of the steps before `stop`."""
        if self.ledger:
            return self.ledger.step_sizes[:stop]
        return self.settings.step_sizes(self.f.n, 0, stop)

    @property
    def escape_radius(self) -> float:
        """Return the |theta| beyond which the run has certainly diverged.

        A batch's gradient, without the penalty, is at most sqrt(2) max |[x, 1]| long. If those that
        a step sums are G long, it leaves |theta| at least (step l2 - 1) |theta| - step G. Beyond
        step G / (step l2 - 2), that grows for ever. The proof needs all steps to be of one size.
        """
        f, settings = self.f, self.settings
        gradients = traits_of(settings.method).summed_gradients
        excess = settings.step_size * f.l2 - 2
        if not gradients or excess <= 0 or not settings.is_constant:
            return OVERFLOW
        if settings.is_full_batch(f.n):  # nothing is corrected where there is no noise
            gradients = 1
        step = settings.step_size * gradients * math.sqrt(2 * f.squared_lengths.max())
        radius, stages = step / excess, self.batching.stages
        if settings.last_batch == "scale" and any(stage.short_batch for stage in stages):
            # A short batch multiplies what lies beyond that radius by `factor`, and takes `loss`
            # off it. The whole batches of an epoch must more than make up for both.
            share = stages[0].short_batch / stages[0].batch_size
            factor = abs(1 - share * (excess + 2))
            loss = max(0, radius * (1 - factor) + share * step)
            margin = factor - (1 + excess) ** (1 - stages[0].steps_per_epoch)
            radius += loss / margin if margin > 0 and len(stages) == 1 else math.inf
        return min(OVERFLOW, radius)


def has_overflowed(theta: Floats) -> bool:
    """Return whether any weight is huge or NaN."""
    return not np.abs(theta).max() <= OVERFLOW


def guess_step_size(f: Objective, batch_size: float, flattened_to: float = 1.0) -> float:
    """Guess SGD's step size, which grows with the batch size until the curvature limits it."""
    x = f.inputs(np.arange(0, f.n, -(-f.n // 500)))
    direction = np.abs(x).mean(axis=0)
    for _ in range(10):  # the power method, for the largest eigenvalue of the second moment
        direction = (x @ (direction / np.linalg.norm(direction))) @ x / len(x)
    noise = np.mean(np.sum(x * x, axis=1)) / batch_size
    curvature = flattened_to * np.linalg.norm(direction) / (5 * f.n_classes)
    return float(1 / (1.4 * noise + curvature + f.l2))
