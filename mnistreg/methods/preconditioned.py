"""This is SGD with shorter steps along the inputs' strongest directions (Ma and Belkin 2017)."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.flattening import flattening
from mnistreg.methods.plain import Batches, Gradient, Iterates
from mnistreg.methods.updates import Updates, guess_step_size
from mnistreg.objective import Objective
from mnistreg.settings import Settings


def preconditioned(
    theta: Floats, gradient: Gradient, batches: Batches, directions: int
) -> Iterates:
    x = gradient.inputs()
    vectors, values, _ = np.linalg.svd(x.T @ x / len(x), hermitian=True)
    k = min(directions, np.linalg.matrix_rank(x) - 1)
    u, cuts = vectors[:, :k], 1 - values[k] / values[:k]
    for batch, step_size in batches:
        g = gradient(theta, batch)
        theta = theta - step_size * (g - (g @ u * cuts) @ u.T)
        yield theta


class Compiled(Updates):
    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self._flattening = flattening(f.data, settings, settings.directions)

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        values = flattening(f.data, settings, settings.directions).values
        return guess_step_size(f, settings.batch(f.n), values[-1] / values[0])

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self.stored[0] -= step_size * share * self._flattening.times(self.gradient(batch))
