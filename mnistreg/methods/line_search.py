"""This method backtracks along the gradient (Armijo 1966) of each batch (Vaswani et al. 2019)."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import lines
from mnistreg.kernels.layout import aligned
from mnistreg.kernels.steps import Steps
from mnistreg.methods.plain import Batches, Gradient, SizedIterates
from mnistreg.methods.updates import Ledger, Updates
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


class SearchingUpdates(Updates):
    """This is the base of the methods that size their own steps, by Armijo's backtracking."""

    decrease: float  # a step a must give f(theta + a d) <= f(theta) + decrease * a * g.d
    shares_passes = False
    ledger: Ledger

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self.ledger = Ledger(settings.n_steps(f.n))
        f.examples(f.paths.block)  # even a full batch needs these, and they must not be timed

    def promised(self, g: Floats, direction: Floats) -> float:
        """Return the change of f that a step must reach, for each unit of its size."""
        return self.decrease * float(np.sum(g * direction))

    def backtrack(self, batch: Ints, g: Floats, direction: Floats, a: float) -> float:
        """Return a, halved until the step is good enough. That takes one pass over the batch."""
        f, theta, promised = self.f, self.stored[0], self.promised(g, direction)
        line = f.score_line(theta, batch, direction)
        return lines.backtrack(line, batch, f.l2, theta, direction, promised, a)


class Compiled(SearchingUpdates):
    decrease = 0.5

    @staticmethod
    def likely_step_size(f: Objective, settings: Settings) -> float:
        """Start high on exact gradients. On a batch, a long first try would fit the noise."""
        of_sgd = SearchingUpdates.likely_step_size(f, settings)
        return 16 * of_sgd if settings.is_full_batch(f.n) else of_sgd

    def small_steps(self, steps: Steps) -> None:
        f, theta, chosen = self.f, self.stored[0], np.empty(len(steps.shares))
        line, direction = lines.blank_line(self.buffers, self.batch_size), aligned(f.shape)
        lines.take_steps(self.buffers, steps, f.l2, self.decrease, theta, direction, line, chosen)
        self.ledger.note(steps.done, 2 * np.diff(steps.starts), chosen / steps.shares)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        batch = np.arange(self.f.n) if self.is_swept else batch
        g = self.gradient(batch)
        a = self.backtrack(batch, g, -g, float(share * step_size[0]))
        self.stored[0] -= a * g
        self.ledger.note(done, 2 * len(batch), a / share)
