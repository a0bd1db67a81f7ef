"""The compiled form of rules that divide each weight's step by the size of its recent gradients."""

import math

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import adaptive
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.methods.updates import KernelUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.valid import TO_ZERO


class AdaptiveUpdates(KernelUpdates):
    memory: adaptive.Memory

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self._state = aligned((4, *f.shape))
        self._state[0] = start

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """A step moves every weight by about the step size, whatever the gradient's length."""
        steps = settings.n_steps(f.n)
        if settings.schedule in TO_ZERO:  # the decay takes back the noise of a longer one
            return 0.5 / math.sqrt(steps)
        return min(0.5, 4 / steps)

    @property
    def theta(self) -> Floats:
        theta: Floats = self._state[0].copy()
        return theta

    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        f, scratch = self.f, aligned(self.f.shape[1:])
        problem, held = (f.l2, f.gain, f.columns), (self.memory, done, self._state)
        adaptive.take_steps(f.rows, batches, step_sizes, shares, *problem, *held, scratch, history)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        self._state[3] = share * self.gradient(self._state[0], batch)
        of_runs = step_size[: self.f.columns.n_runs]
        adaptive.update(self._state, 1.0, 0.0, self.memory, of_runs, done + 1)
