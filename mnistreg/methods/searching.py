"""The compiled form of any method that sizes its own steps, by Armijo's backtracking.

Such a method only says in which direction to go, and how much of the slope's promise a step must
keep. The search, the count of examples and the record of its steps are here.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import lines
from mnistreg.kernels.rows import Cut, aligned
from mnistreg.methods.updates import KernelUpdates, Ledger
from mnistreg.objective import Objective
from mnistreg.results import rounding_error
from mnistreg.settings import Settings


class _Step(NamedTuple):
    direction: Floats
    size: float
    passes: int  # over its batch


class SearchingUpdates(KernelUpdates):
    """A step takes one pass over its batch for the gradient, and one for the search."""

    decrease: float  # a step a must give f(theta + a d) <= f(theta) + decrease * a * g.d
    # For a full batch: try the first step size with the pass that gives the next gradient.
    # Where it is taken, that is the step's only pass.
    seldom_halves = False

    shares_passes = False
    ledger: Ledger

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        self.ledger, self._rows = Ledger(settings.n_steps(f.n)), f.rows
        self._theta = aligned(f.shape)
        self._theta[:] = start
        self._known: tuple[float, Floats] | None = None  # f and its gradient at theta

    @abstractmethod
    def direction(self, theta: Floats, g: Floats) -> Floats:
        """Called once for each step, in order."""

    @property
    def theta(self) -> Floats:
        return self._theta.copy()

    def compile(self) -> None:
        self._backtracked(np.zeros(1, int), self.theta, self.theta, 1.0)
        self.f.batch_gradient(self._theta, np.zeros(1, int))

    def small_steps(
        self, done: int, batches: Cut, step_sizes: Floats, shares: Floats, history: Floats
    ) -> None:
        self.one_by_one(done, batches, step_sizes, shares, history)

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        batch = np.arange(self.f.n) if self.is_swept else batch
        find = self._trying_first if self.seldom_halves else self._searching
        direction, a, passes = find(batch, float(share * step_size[0]))
        self._theta += a * direction
        self.ledger.note(done, [passes * len(batch)], [a / share])

    def _searching(self, batch: Ints, a: float) -> _Step:
        g = self.gradient(self._theta, batch)
        direction = self.direction(self.theta, g)
        return _Step(direction, self._backtracked(batch, g, direction, a), passes=2)

    def _trying_first(self, batch: Ints, a: float) -> _Step:
        f, passes = self.f, 1 if self._known else 2
        value, g = self._known or f.value_and_gradient(self._theta)
        direction = self.direction(self.theta, g)
        new_value, new_g = f.value_and_gradient(self._theta + a * direction)
        if new_value <= value + a * self._promised(g, direction) + rounding_error(value):
            self._known = new_value, new_g
            return _Step(direction, a, passes)
        self._known = None
        return _Step(direction, self._backtracked(batch, g, direction, a), passes + 1)

    def _promised(self, g: Floats, direction: Floats) -> float:
        return self.decrease * float(np.sum(g * direction))

    def _backtracked(self, batch: Ints, g: Floats, direction: Floats, a: float) -> float:
        f, theta, promised = self.f, self._theta, self._promised(g, direction)
        line = f.score_line(theta, batch, direction)
        examples = self._rows.labels, batch, f.columns.classes
        return lines.backtrack(line, *examples, f.l2, theta, direction, promised, a)
