"""This is Nesterov's accelerated gradient (1983), in the form of `torch.optim.SGD`."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.methods.linear import LinearUpdates, ThetaAndState
from mnistreg.methods.plain import Batches, Gradient, Iterates


def nesterov(theta: Floats, gradient: Gradient, batches: Batches, momentum: float) -> Iterates:
    velocity = np.zeros_like(theta)
    for batch, step_size in batches:
        g = gradient(theta, batch)
        velocity = momentum * velocity + g
        theta = theta - step_size * (g + momentum * velocity)
        yield theta


class Compiled(LinearUpdates):
    def update(
        self, theta: Floats, velocity: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        momentum = self.settings.momentum
        velocity = momentum * velocity + g
        return theta - step_size * (g + momentum * velocity), velocity
