"""This is Adam (Kingma and Ba 2015). As in `torch.optim.Adam`, the gradient has the penalty."""

import math

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.steps import Decay, Steps, adam_update, take_adam_steps
from mnistreg.methods.plain import Batches, Gradient, Iterates
from mnistreg.methods.updates import Updates
from mnistreg.objective import Objective
from mnistreg.settings import TO_ZERO, Settings


def adam(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    mean, square = np.zeros_like(theta), np.zeros_like(theta)
    for t, (batch, step_size) in enumerate(batches, 1):
        g = gradient(theta, batch)
        mean = 0.9 * mean + 0.1 * g
        square = 0.999 * square + 0.001 * g**2
        spread = np.sqrt(square / (1 - 0.999**t))
        theta = theta - step_size * mean / (1 - 0.9**t) / (spread + 1e-8)
        yield theta


class Compiled(Updates):
    decay = Decay(mean=0.9, square=0.999, corrects_bias=True)
    n_arrays = 4  # theta, the two means, and a gradient buffer

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """Guess from the number of steps, since each moves every weight by about the step size."""
        steps = settings.n_steps(f.n)
        if settings.schedule in TO_ZERO:  # the decay takes back the noise of a longer step
            return 0.5 / math.sqrt(steps)
        return min(0.5, 4 / steps)

    def small_steps(self, steps: Steps) -> None:
        take_adam_steps(self.buffers, steps, self.f.l2, self.decay, self.stored)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self.stored[3] = share * self.gradient(batch)
        adam_update(self.stored, 1.0, 0.0, self.decay, step_size[: self.f.n_runs], done + 1)
