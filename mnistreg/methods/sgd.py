"""This is stochastic gradient descent, which with a full batch is gradient descent."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.steps import Steps, take_sgd_steps
from mnistreg.methods.plain import Batches, Gradient, Iterates
from mnistreg.methods.updates import Updates
from mnistreg.objective import Objective
from mnistreg.settings import Settings


def sgd(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)
        yield theta


class Compiled(Updates):
    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self._unscaled: Floats = self.stored[0]
        self._factors = np.ones(4)

    @property
    def theta(self) -> Floats:
        return self.f.by_column(self._factors) * self._unscaled

    def resize(self, batch_size: int) -> None:
        super().resize(batch_size)
        self._unscaled[:], self._factors[:] = self.theta, 1  # as a large step expects

    def small_steps(self, steps: Steps) -> None:
        take_sgd_steps(self.buffers, steps, self.f.l2, self._unscaled, self._factors)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self._unscaled -= step_size * share * self.gradient(batch)
