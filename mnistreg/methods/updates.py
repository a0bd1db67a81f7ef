"""What every method's compiled form has in common."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.method_traits import traits_of
from mnistreg.methods import guess
from mnistreg.objective import BLOCK, Objective
from mnistreg.settings import Settings

OVERFLOW = 1e100  # a |theta| whose square is still far from infinite


class Updates(ABC):
    """The state of a run, in the kernels' layout. It knows nothing of tracking."""

    cheap_to_copy = True  # if so, tracking replays copies on other threads
    heeds_epochs = False  # if not, it may be given the steps of several at once

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        self.f, self.settings, self.batch_size = f, settings, settings.batch(f.n)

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

    def examples(self, steps: Ints) -> Ints:
        """The gradients of single examples that so many steps compute."""
        return self.settings.examples_seen(self.f.n, steps)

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
        is_scaled = settings.last_batch == "scale" and settings.short_batch(f.n)
        if not gradients or excess <= 0 or settings.schedule != "constant" or is_scaled:
            return OVERFLOW
        if self.batch_size == f.n:  # nothing is corrected where there is no noise
            gradients = 1
        longest = gradients * math.sqrt(2 * f.squared_lengths.max())
        return min(OVERFLOW, settings.step_size * longest / excess)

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
    def small_steps(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None: ...

    @abstractmethod
    def large_step(self, done: int, batch: Ints, step_size: Floats) -> None:
        """With a step size for each column."""

    def take(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None:
        if self.batch_size < 2 * BLOCK and not self.f.is_swept(self.batch_size):
            self.small_steps(done, batches, step_sizes, history)
            return
        order, starts = batches
        for place, step_size in enumerate(self.f.by_column(step_sizes)):
            self.large_step(done + place, order[starts[place] : starts[place + 1]], step_size)
            if len(history):
                history[place] = self.theta

    def gradient(self, theta: Floats, batch: Ints) -> Floats:
        """Of a large batch, with the penalty."""
        if self.f.is_swept(self.batch_size):
            return self.f.gradient(theta)
        return self.f.batch_gradient(theta, batch)


def has_overflowed(theta: Floats) -> bool:
    """NaN counts too."""
    return not np.abs(theta).max() <= OVERFLOW
