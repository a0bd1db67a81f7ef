"""This is SGD that returns the mean of its later iterates (Polyak and Juditsky 1992)."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.methods.linear import LinearUpdates, ThetaAndState
from mnistreg.methods.plain import Batches, Gradient, Iterates


def averaged(theta: Floats, gradient: Gradient, batches: Batches, average_from: float) -> Iterates:
    skipped, total = int(average_from * len(batches)), np.zeros_like(theta)
    for t, (batch, step_size) in enumerate(batches, 1):
        theta = theta - step_size * gradient(theta, batch)
        if t <= skipped:
            yield theta
        else:
            total = total + theta
            yield total / (t - skipped)


class Compiled(LinearUpdates):
    def update(
        self, theta: Floats, total: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        theta = theta - step_size * g
        return theta, np.where(t > self._skipped, total + theta, total)

    def tracked(self, theta: Floats, total: Floats, /, t: Floats) -> Floats:
        return np.where(t > self._skipped, total / (t - self._skipped), theta)

    @property
    def _skipped(self) -> int:
        return int(self.settings.average_from * self.settings.n_steps(self.f.n))
