"""What every method's compiled form has in common."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.method_traits import traits_of
from mnistreg.methods import guess
from mnistreg.objective import BLOCK, Objective
from mnistreg.settings import Settings

OVERFLOW = 1e100  # a |theta| whose square is still far from infinite


class Ledger:
    """What each step cost and how long it was, where the settings do not tell.

    A run's copies share it, as they write the same.
    """

    def __init__(self, n_steps: int) -> None:
        self.examples, self.step_sizes = np.zeros(n_steps, np.int64), np.zeros(n_steps)

    def note(self, done: int, examples: ArrayLike, step_sizes: ArrayLike) -> None:
        """Of the steps that follow `done`."""
        steps = slice(done, done + np.size(examples))
        self.examples[steps], self.step_sizes[steps] = examples, step_sizes


class Updates(ABC):
    """The state of a run, in the kernels' layout. It knows nothing of tracking."""

    cheap_to_copy = True  # if so, tracking replays copies on other threads
    heeds_epochs = False  # if not, it may be given the steps of several at once
    shares_passes = True  # it can take the steps of runs that lie side by side
    ledger: Ledger | None = None

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        self.f, self.settings, self.batching = f, settings, settings.batching(f.n)
        self.batch_size = settings.batch(f.n)  # of the epoch in progress
        self.is_swept = f.is_swept(self.batching.smallest)

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """Where a search for the step size starts."""
        batch_size: float = settings.batch(f.n)
        if settings.reads("momentum"):  # a velocity adds up the noise of 1 / (1 - momentum) batches
            batch_size *= 1 - settings.momentum
        return guess.likely_step_size(f, batch_size)

    @property
    @abstractmethod
    def theta(self) -> Floats:
        """The iterate that is tracked, as a new array."""

    @abstractmethod
    def take(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None:
        """After `done` steps, take one for each row of `step_sizes[step, run]`.

        Iterates go to `history` unless it is empty.
        """

    def begin_epoch(self) -> None:
        """If it `heeds_epochs`, this comes before the first step of each."""
        return

    def resize(self, batch_size: int) -> None:
        """Comes before the first epoch of a new batch size."""
        self.batch_size = batch_size

    def compile(self) -> None:
        """Call the kernels that a first step on a tiny batch would leave out."""
        return

    def examples(self, steps: Ints) -> Ints:
        """The passes over single examples, for a loss or a gradient, that so many steps make."""
        if self.ledger:
            return np.append(0, self.ledger.examples.cumsum())[steps]
        return self.batching.examples(steps)

    def step_sizes(self, stop: int) -> Floats:
        """Of the steps up to `stop`."""
        if self.ledger:
            return self.ledger.step_sizes[:stop]
        return self.settings.step_sizes(self.f.n, 0, stop)

    @property
    def escape_radius(self) -> float:
        """A run has diverged once |theta| is beyond this.

        A batch's gradient, without the penalty, is at most sqrt(2) max |[x, 1]| long. If those that
        a step sums are G long, it leaves |theta| at least (step l2 - 1) |theta| - step G, which
        beyond step G / (step l2 - 2) grows for ever. That needs all steps to be of one size.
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

    def copy(self) -> Self:
        """With its own copy of every array, so that a method cannot forget one."""
        twin = copy(self)
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray):
                vars(twin)[name] = aligned(array.shape, array.dtype)
                vars(twin)[name][...] = array
        return twin


class KernelUpdates(Updates):
    """Small batches go through a kernel many steps at a time; a large one is shared by threads."""

    @abstractmethod
    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        """Take steps as `take` does, with each one's gradient multiplied by its share."""

    @abstractmethod
    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        """Take one such step, with a step size for each column."""

    def compile(self) -> None:
        if not self.f.is_tiny:
            self.large_step(0, np.zeros(1, int), np.ones(self.f.shape[1]), 1.0)

    def take(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None:
        is_small = self.batch_size < 2 * BLOCK and not self.is_swept
        steps = self.small_steps if is_small else self.one_by_one
        shares = self.settings.shares(self.f.n, done, done + len(step_sizes))
        steps(done, batches, step_sizes, shares, history)

    def one_by_one(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        order, starts = batches
        for place, step_size in enumerate(self.f.by_column(step_sizes)):
            batch = order[starts[place] : starts[place + 1]]
            self.large_step(done + place, batch, step_size, shares[place])
            if len(history):
                history[place] = self.theta

    def gradient(self, theta: Floats, batch: Ints) -> Floats:
        """Of a large batch, with the penalty."""
        if self.is_swept:
            return self.f.gradient(theta)
        return self.f.batch_gradient(theta, batch)


def has_overflowed(theta: Floats) -> bool:
    """NaN counts too."""
    return not np.abs(theta).max() <= OVERFLOW
