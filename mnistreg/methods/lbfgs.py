"""Limited-memory BFGS (Liu and Nocedal 1989) learns the curvature from its last steps."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.line_search import SearchingUpdates
from mnistreg.methods.plain import Batches, Gradient, SizedIterates
from mnistreg.results import rounding_error

Pairs = list[tuple[Floats, Floats]]  # a step s, and the change y of the gradient over it

MEMORY = 10


def lbfgs(theta: Floats, gradient: Gradient, batches: Batches) -> SizedIterates:
    g = gradient(theta)
    pairs: Pairs = []
    for _, a in batches:
        d, value = -two_loop(g, pairs), gradient.value(theta)
        for _halving in range(50):
            if gradient.value(theta + a * d) <= value + 1e-4 * a * np.sum(g * d):
                break
            a = a / 2
        else:
            a = 0.0
        theta, old_g = theta + a * d, g
        g = gradient(theta)
        pairs = remembered(pairs, a * d, g - old_g)
        yield theta, a


def remembered(pairs: Pairs, s: Floats, y: Floats) -> Pairs:
    return [*pairs, (s, y)][-MEMORY:] if np.sum(s * y) > 0 else pairs


def two_loop(g: Floats, pairs: Pairs) -> Floats:
    """g times the inverse Hessian, as far as the pairs tell it."""
    shares = []
    for s, y in reversed(pairs):
        shares.append(np.sum(s * g) / np.sum(s * y))
        g = g - shares[-1] * y
    if pairs:
        s, y = pairs[-1]
        g = g * (np.sum(s * y) / np.sum(y * y))
    for s, y in pairs:
        g = g + (shares.pop() - np.sum(y * g) / np.sum(s * y)) * s
    return g


class Compiled(SearchingUpdates):
    """The first try is usually good, so the pass that tests it also gives the next gradient."""

    decrease = 1e-4
    _last: tuple[Floats, Floats, Pairs] | None = None  # theta, g and the pairs of the step before
    _evaluated: tuple[float, Floats] | None = None  # f and its gradient at theta

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        f, theta, a = self.f, self.theta, float(step_size[0])
        passes = 1 if self._evaluated else 2
        value, g = self._evaluated or f.value_and_gradient(theta)
        old_theta, old_g, pairs = self._last or (theta, g, [])
        pairs = remembered(pairs, theta - old_theta, g - old_g)
        self._last, direction = (theta, g, pairs), -two_loop(g, pairs)

        self._evaluated = f.value_and_gradient(theta + a * direction)
        enough = value + a * self.promised(g, direction) + rounding_error(value)
        if not self._evaluated[0] <= enough:  # NaN fails too
            a = self.backtrack(np.arange(f.n), g, direction, a)
            self._evaluated, passes = None, passes + 1
        self.stored[0] += a * direction
        self.ledger.note(done, passes * f.n, a)
