"""SAGA (Defazio, Bach and Lacoste-Julien 2014) remembers each example's last residual."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.methods.linear import RememberingUpdates
from mnistreg.methods.plain import Batches, Gradient, Iterates


def saga(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    table, mean = np.zeros((gradient.n, len(theta))), np.zeros_like(theta)
    for batch, step_size in batches:
        x, residuals = gradient.inputs(batch), gradient.residuals(theta, batch)
        correction = mean - table[batch].T @ x / len(batch)
        theta = theta - step_size * (gradient(theta, batch) + batches.share * correction)
        _, once = np.unique(batch, return_index=True)  # an example may be drawn twice
        mean = mean + (residuals - table[batch])[once].T @ x[once] / gradient.n
        table[batch] = residuals
        yield theta


class Compiled(RememberingUpdates):
    renews = True
