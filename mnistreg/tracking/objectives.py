"""This module measures the objective and the test loss at checkpoints, as each costs a pass."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.objective import Objective
from mnistreg.tracking.marks import even_marks

_FEWEST_CHECKPOINTS = 100  # after the start
_WAITING = 16  # iterates that are worth a pass


class Objectives:
    """This takes the iterates at `steps` in order, and holds only a few of them at a time."""

    def __init__(self, f: Objective, steps: int) -> None:
        self.steps = _checkpoint_steps(steps, _FEWEST_CHECKPOINTS)
        self._waiting = list[Floats]()
        self._measures = {"objective": f.values, "test_loss": f.test_losses}
        self._values = {name: list[float]() for name in self._measures}

    def checkpoints(self, history: Floats, done: int) -> Floats:
        """Return a copy of the checkpoints among the iterates that follow step `done`."""
        first, stop = np.searchsorted(self.steps, [done + 1, done + 1 + len(history)])
        return history[self.steps[first:stop] - (done + 1)]

    def add(self, iterates: Floats) -> None:
        self._waiting.extend(iterates)
        if len(self._waiting) >= _WAITING:
            self._evaluate()

    def values(self) -> dict[str, Floats]:
        """Return the measured series, by their names in `Run`."""
        if self._waiting:
            self._evaluate()
        return {name: np.array(values) for name, values in self._values.items()}

    def _evaluate(self) -> None:
        iterates = np.array(self._waiting)
        for name, measure in self._measures.items():
            self._values[name].extend(measure(iterates))
        self._waiting.clear()


def _checkpoint_steps(last: int, fewest: int) -> Ints:
    """Return step 0, and at least `fewest` more, spaced both evenly and logarithmically."""
    if last <= fewest:
        return np.arange(last + 1)
    count, steps = fewest // 2, np.arange(0)
    while len(steps) <= fewest:  # the two kinds share some steps
        logarithmic = np.geomspace(1, last, count).round().astype(np.int64)
        steps = np.union1d(even_marks(last, count), logarithmic)
        count += 1
    return steps
