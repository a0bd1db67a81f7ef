"""The compiled form of any rule that is linear in theta, one more array and the gradient.

Such a method only says what a step does, in NumPy. Applied to unit vectors, that gives the
coefficients with which `kernels.pairs` takes the step.
"""

from abc import abstractmethod
from typing import TypeAlias

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import pairs
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.methods.updates import KernelUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings

ThetaAndState: TypeAlias = tuple[Floats, Floats]

_UNITS = np.eye(3)[:, :, None, None]
_UNMIXED = np.eye(2)[:, :, None].repeat(4, axis=2)


class LinearUpdates(KernelUpdates):
    renews = False  # see `RememberingUpdates`, which also fills the table

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self.arrays = aligned((2, *f.shape))  # see `kernels.pairs`
        self.arrays[0], self._mix = start, _UNMIXED.copy()
        self.table = np.empty((0, f.shape[1]))
        self._done = 0

    @abstractmethod
    def update(
        self, theta: Floats, state: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        """theta and the state after step t, which counts from 1. The state starts at zero."""

    def scaled(self, g: Floats, step_size: Floats, share: Floats | float) -> tuple[Floats, Floats]:
        """Return the gradient and the step size for a batch with this share of a whole one."""
        return share * g, step_size

    def tracked(self, theta: Floats, state: Floats, /, t: Floats) -> Floats:
        """What is tracked and returned after step t."""
        return theta

    @property
    def theta(self) -> Floats:
        weights = self.tracked(_UNITS[0], _UNITS[1], np.array(self._done)).ravel()
        first, second = self.f.by_column(weights[0] * self._mix[0] + weights[1] * self._mix[1])
        theta: Floats = first * self.arrays[0] + second * self.arrays[1]
        return theta

    def restart(self) -> None:
        """Make the first array theta. The second then means nothing, until it is set."""
        self.arrays[0], self._mix[:] = self.theta, _UNMIXED

    def resize(self, batch_size: int) -> None:
        super().resize(batch_size)
        mix = self.f.by_column(self._mix)[:, :, None]
        self.arrays[:], self._mix[:] = np.sum(mix * self.arrays, axis=1), _UNMIXED

    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        f, t = self.f, np.arange(done + 1.0, done + 1 + len(step_sizes))[:, None]
        theta, state, loss_gradient = _UNITS
        plan = np.empty((3, 3, *step_sizes.shape))
        g, step_sizes = self.scaled(loss_gradient + f.l2 * theta, step_sizes, shares[:, None])
        plan[0], plan[1] = self.update(theta, state, g, step_sizes, t)
        plan[2] = self.tracked(theta, state, t)
        held = self.arrays, self._mix, self.table, self.renews and len(self.table) > 0
        scratch = aligned((2, self.batch_size, f.shape[1])), aligned(f.shape)
        pairs.take_steps(f.rows, batches, done, plan, f.gain, f.columns, *held, *scratch, history)
        self._done = done + len(t)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self.apply(*self.scaled(self.gradient(self.arrays[0], batch), step_size, share), done + 1)

    def apply(self, g: Floats, step_size: Floats, t: int) -> None:
        """One step on the whole arrays. They are unmixed: only small batches mix them."""
        theta, state = self.arrays
        self.arrays[:] = self.update(theta, state, g, step_size, np.array(t))
        self._done = t
