"""This is RMSProp (Tieleman and Hinton 2012), in the form of `torch.optim.RMSprop`."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.kernels.steps import Decay
from mnistreg.methods import adam
from mnistreg.methods.plain import Batches, Gradient, Iterates


def rmsprop(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    square = np.zeros_like(theta)
    for batch, step_size in batches:
        g = gradient(theta, batch)
        square = 0.99 * square + 0.01 * g**2
        theta = theta - step_size * g / (np.sqrt(square) + 1e-8)
        yield theta


class Compiled(adam.Compiled):
    decay = Decay(mean=0.0, square=0.99, corrects_bias=False)
