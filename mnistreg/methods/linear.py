"""These classes compile any rule that is linear in theta, one more array and the gradient.

Such a method only says what a step does, in NumPy. Applied to unit vectors, that gives the
coefficients with which `kernels.lazy` takes the step.
"""

from abc import abstractmethod
from typing import TypeAlias

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import lazy
from mnistreg.kernels.layout import aligned
from mnistreg.kernels.steps import Steps
from mnistreg.methods.updates import Updates
from mnistreg.objective import NO_TABLE, Objective
from mnistreg.settings import Settings

ThetaAndState: TypeAlias = tuple[Floats, Floats]

UNMIXED = np.eye(2)[:, :, None].repeat(4, axis=2)  # the stored arrays are theta and the state
_UNITS = np.eye(3)[:, :, None, None]


class LinearUpdates(Updates):
    """This takes a linear rule's steps. `lazy.LazyArrays` describes the arrays that it holds."""

    n_arrays = 2
    renews = False

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self.mix, self.table = UNMIXED.copy(), NO_TABLE
        self._done = 0

    @abstractmethod
    def update(
        self, theta: Floats, state: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        """Return theta and the state after step t, counted from 1. The state starts at zero."""

    def scaled(self, g: Floats, step_size: Floats, share: Floats | float) -> tuple[Floats, Floats]:
        """Return the gradient and the step size for a batch with this share of a whole one."""
        return share * g, step_size

    def tracked(self, theta: Floats, state: Floats, /, t: Floats) -> Floats:
        """Return the iterate that is tracked after step t."""
        return theta

    @property
    def theta(self) -> Floats:
        weights = self.tracked(_UNITS[0], _UNITS[1], np.array(self._done)).ravel()
        first, second = self.f.by_column(weights[0] * self.mix[0] + weights[1] * self.mix[1])
        theta: Floats = first * self.stored[0] + second * self.stored[1]
        return theta

    def resize(self, batch_size: int) -> None:
        super().resize(batch_size)
        mix = self.f.by_column(self.mix)[:, :, None]
        self.stored[:], self.mix[:] = np.sum(mix * self.stored, axis=1), UNMIXED

    def small_steps(self, steps: Steps) -> None:
        f, self._done = self.f, steps.done + len(steps.shares)
        t = np.arange(steps.done + 1.0, self._done + 1)[:, None]
        theta, state, loss_gradient = _UNITS
        g = loss_gradient + f.l2 * theta
        g, step_sizes = self.scaled(g, steps.step_sizes, steps.shares[:, None])
        plan = np.empty((3, 3, *step_sizes.shape))
        plan[0], plan[1] = self.update(theta, state, g, step_sizes, t)
        plan[2] = self.tracked(theta, state, t)
        changes = aligned((self.batch_size, f.shape[1]))
        renews = self.renews and len(self.table) > 0
        arrays = self.stored, self.mix, self.table, renews, changes, aligned(f.shape)
        lazy.take_steps(self.buffers, steps, plan, lazy.LazyArrays(*arrays))

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self.apply(*self.scaled(self.gradient(batch), step_size, share), done + 1)

    def apply(self, g: Floats, step_size: Floats, t: int) -> None:
        """Take one step on the whole arrays. They are unmixed, as only small batches mix them."""
        theta, state = self.stored
        self.stored[:] = self.update(theta, state, g, step_size, np.array(t))
        self._done = t


class RememberingUpdates(LinearUpdates):
    """These methods cancel a batch's noise with a `table` that has each example's residual r.

    The state is the mean of r [x, 1]' over the table. The `g` of `update` is the batch's mean of
    (r_new - r) [x, 1]', plus l2 * theta. With `renews`, each step then writes r_new to the table,
    and brings the state up to date.

    A full batch has no noise to cancel. Its table would drop out of g + state, so none is kept.
    """

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        if not settings.is_full_batch(f.n):
            self.table = aligned((f.n, f.shape[1]))

    def scaled(self, g: Floats, step_size: Floats, share: Floats | float) -> tuple[Floats, Floats]:
        """Scale the step, and with it both g and the state, so that they still cancel."""
        return g, share * step_size

    def update(
        self, theta: Floats, mean: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        return theta - step_size * (g + mean), mean

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        if not len(self.table):
            super().large_step(done, batch, step_size, share)
            return
        f, theta, once, again = self.f, self.stored[0], batch, batch[:0]
        if self.renews and self.settings.sampling == "replacement":
            once, firsts = np.unique(batch, return_index=True)
            again = np.delete(batch, firsts)
        repeated = f.gradient_sum(theta, again, self.table)  # before the table is renewed
        changes = f.gradient_sum(theta, once, self.table, self.renews)
        g = (changes + repeated) / len(batch) + f.l2 * theta
        self.apply(*self.scaled(g, step_size, share), done + 1)
        if self.renews:
            self.stored[1] += changes / f.n
