"""Backtracking along the gradient (Armijo 1966), on each batch's own loss (Vaswani et al. 2019)."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.kernels import lines
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.methods.plain import Batches, Gradient, SizedIterates
from mnistreg.methods.searching import SearchingUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings


def line_search(theta: Floats, gradient: Gradient, batches: Batches) -> SizedIterates:
    for batch, a in batches:
        g, value = gradient(theta, batch), gradient.value(theta, batch)
        for _ in range(50):
            if gradient.value(theta - a * g, batch) <= value - a * np.sum(g * g) / 2:
                break
            a = a / 2
        else:
            a = 0.0
        theta = theta - a * g
        yield theta, a


class Compiled(SearchingUpdates):
    decrease = 0.5

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """On exact gradients a long first try does no harm. On a batch it would fit the noise."""
        of_sgd = SearchingUpdates.likely_step_size(f, settings)
        return 16 * of_sgd if settings.is_full_batch(f.n) else of_sgd

    def direction(self, theta: Floats, g: Floats) -> Floats:
        return -g

    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        f, chosen = self.f, step_sizes[:, 0] * shares
        start, slope = aligned((2, self.batch_size, f.shape[1]))
        line = lines.ScoreLine(start, slope, aligned(f.shape[1:]))
        problem, held = (f.l2, f.gain, f.columns), (self._theta, aligned(f.shape), line)
        lines.take_steps(f.rows, batches, chosen, *problem, self.decrease, *held, history)
        self.ledger.note(done, 2 * np.diff(batches.starts), chosen / shares)
