"""This is the heavy-ball method (Polyak 1964), in the form of `torch.optim.SGD`."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.methods.linear import LinearUpdates, ThetaAndState
from mnistreg.methods.plain import Batches, Gradient, Iterates


def momentum(theta: Floats, gradient: Gradient, batches: Batches, momentum: float) -> Iterates:
    velocity = np.zeros_like(theta)
    for batch, step_size in batches:
        velocity = momentum * velocity + gradient(theta, batch)
        theta = theta - step_size * velocity
        yield theta


class Compiled(LinearUpdates):
    def update(
        self, theta: Floats, velocity: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        velocity = self.settings.momentum * velocity + g
        return theta - step_size * velocity, velocity
