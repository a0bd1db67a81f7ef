"""The objective along a run. It costs a pass over the examples, so only some steps get it."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.objective import Objective
from mnistreg.tracking.marks import even_and_logarithmic_marks

MARKS = 100  # steps after the start, at least
_WAITING = 16  # iterates that are worth a pass


class Objectives:
    """Is given the iterates at `steps` in order, and holds only a few of them at a time."""

    def __init__(self, f: Objective, steps: int) -> None:
        self.steps = even_and_logarithmic_marks(steps, MARKS)
        self._f, self._values, self._waiting = f, list[float](), list[Floats]()

    def marked(self, history: Floats, done: int) -> Floats:
        """A copy of the wanted ones among the iterates that follow step `done`."""
        first, stop = np.searchsorted(self.steps, [done + 1, done + 1 + len(history)])
        return history[self.steps[first:stop] - (done + 1)]

    def add(self, iterates: Floats) -> None:
        self._waiting.extend(iterates)
        if len(self._waiting) >= _WAITING:
            self._evaluate()

    def values(self) -> Floats:
        self._evaluate()
        return np.array(self._values)

    def _evaluate(self) -> None:
        self._values.extend(self._f.values(np.array(self._waiting)))
        self._waiting.clear()
