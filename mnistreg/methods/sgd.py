"""Stochastic gradient descent, which with a full batch is gradient descent."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import steps
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.methods.plain import Batches, Gradient, Iterates
from mnistreg.methods.updates import KernelUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings


def sgd(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)
        yield theta


class Compiled(KernelUpdates):
    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self._unscaled, self._factors = aligned(f.shape), np.ones(4)
        self._unscaled[:] = start

    @property
    def theta(self) -> Floats:
        return self.f.by_column(self._factors) * self._unscaled

    def resize(self, batch_size: int) -> None:
        super().resize(batch_size)
        self._unscaled[:], self._factors[:] = self.theta, 1  # as a large step expects

    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        f, residuals = self.f, np.empty((self.batch_size, self.f.shape[1]))
        problem, held = (f.l2, f.gain, f.columns), (self._unscaled, self._factors)
        scaled = step_sizes * shares[:, None]
        steps.take_steps(f.rows, batches, scaled, *problem, *held, residuals, history)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self._unscaled -= step_size * share * self.gradient(self._unscaled, batch)
