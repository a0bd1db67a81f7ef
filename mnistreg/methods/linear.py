"""The compiled form of any rule that is linear in theta, one more array and the gradient.

Such a method only says what a step does, in NumPy. Applied to unit vectors, that gives the
coefficients with which `kernels.pairs` takes the step.
"""

from abc import abstractmethod
from typing import TypeAlias

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import pairs
from mnistreg.kernels.rows import aligned
from mnistreg.methods.updates import KernelUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings

ThetaAndState: TypeAlias = tuple[Floats, Floats]

_UNITS = np.eye(3)[:, :, None]


class LinearUpdates(KernelUpdates):
    renews = False  # see `RememberingUpdates`, which also fills the table

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self.arrays, self.mix = aligned((2, *f.shape)), np.eye(2)  # see `kernels.pairs`
        self.arrays[0] = start
        self.table = np.empty((0, f.shape[1]))
        self._done = 0

    @abstractmethod
    def update(
        self, theta: Floats, state: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        """theta and the state after step t, which counts from 1. The state starts at zero."""

    def tracked(self, theta: Floats, state: Floats, /, t: Floats) -> Floats:
        """What is tracked and returned after step t."""
        return theta

    @property
    def theta(self) -> Floats:
        theta = np.empty(self.f.shape)
        weights = self.tracked(_UNITS[0], _UNITS[1], np.array([self._done])).ravel()
        pairs.combine(self.arrays, self.mix, weights[0], weights[1], theta)
        return theta

    def small_steps(self, done: int, order: Ints, step_sizes: Floats, history: Floats) -> None:
        f, t = self.f, np.arange(done + 1.0, done + 1 + len(step_sizes))
        theta, state, loss_gradient = _UNITS
        plan = np.empty((3, 3, len(t)))
        plan[0], plan[1] = self.update(theta, state, loss_gradient + f.l2 * theta, step_sizes, t)
        plan[2] = self.tracked(theta, state, t)
        held = self.arrays, self.mix, self.table, self.renews
        scratch = aligned((2, self.batch_size, f.shape[1])), aligned(f.shape)
        pairs.take_steps(
            f.rows, order, done, plan, f.gain, f.n_classes, *held, *scratch, history, f.lanes
        )
        self._done = done + len(t)

    def large_step(self, done: int, batch: Ints, step_size: float) -> None:
        self.apply(self.gradient(self.arrays[0], batch), step_size, done + 1)

    def apply(self, g: Floats, step_size: float, t: int) -> None:
        """One step on the whole arrays. Runs of large batches keep `mix` the identity."""
        theta, state = self.arrays
        self.arrays[:] = self.update(theta, state, g, np.array(step_size), np.array(t))
        self._done = t
