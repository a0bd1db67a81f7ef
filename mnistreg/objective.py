"""This module evaluates one problem's objective f and its derivatives, through the kernels."""

import hashlib
from collections.abc import Callable
from functools import cached_property

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.data import Dataset
from mnistreg.kernels import layout, lines, passes, steps, threads
from mnistreg.kernels.layout import Examples, aligned, theta_width
from mnistreg.kernels.paths import paths_for
from mnistreg.kernels.prepared import prepared
from mnistreg.kernels.tiny import TinySweeper
from mnistreg.settings import Problem

NO_TABLE = np.empty((0, 0))  # for the methods that keep no residuals
_CACHED_LOSSES = 2048
_BUFFERED = 128  # examples of a batch that stay in the cache between its two products


class Objective:
    """An Objective has f and its derivatives as functions of `theta` (see `mnistreg.kernels`).

    With several runs side by side in theta, it gives batch gradients, but no full passes.
    """

    def __init__(self, data: Dataset, problem: Problem, n_runs: int = 1) -> None:
        self.data = data
        self.n = problem.n_train(data)
        self.l2 = float(problem.l2)
        self._problem = problem
        self.gain = 1 / problem.scale(data)
        self.n_classes, self.n_runs = data.n_classes, n_runs
        self.shape = data.n_features + 1, theta_width(data.n_classes, n_runs)
        self.paths = paths_for(data)
        self.is_tiny = self.paths.is_tiny(self.n)
        self._gains = np.append(np.full(data.n_features, self.gain), 1.0)[:, None]
        self.x, self.y = prepared(data, "training set", self.n, self._training_set)
        self._losses: dict[bytes, float] = {}  # by-products of gradients, by theta's digest

    def _training_set(self) -> tuple[Numbers, Ints]:
        chosen = self._problem.train_rows(self.data)
        return self.data.train_x[chosen], self.data.train_y[chosen]

    def examples(self, size: int) -> Examples:
        """Return the training set, with new buffers for one thread's batches up to that size."""
        rows = self._dense_rows if self.paths.dense_rows(size) else self._sparse_rows
        at_once = self.paths.at_once(size, self.n_runs)
        return layout.examples_for(rows, self.gain, self.n_classes, self.n_runs, size, at_once)

    @cached_property
    def _sparse_rows(self) -> layout.Rows:
        return prepared(self.data, "rows", self.n, lambda: layout.compress(self.x, self.y))

    @cached_property
    def _dense_rows(self) -> layout.Rows:
        return prepared(self.data, "dense rows", self.n, lambda: layout.dense_rows(self.x, self.y))

    @cached_property
    def sweeper(self) -> passes.Sweeper | TinySweeper:
        """Return the training set laid out for full passes."""
        return self._sweeper("training", self.x, self.y)

    @cached_property
    def _test_sweeper(self) -> passes.Sweeper | TinySweeper:
        chosen = self._problem.test_rows(self.data)
        return self._sweeper("test", self.data.test_x[chosen], self.data.test_y[chosen])

    def _sweeper(self, part: str, x: Numbers, y: Ints) -> passes.Sweeper | TinySweeper:
        kind = TinySweeper if self.paths.is_tiny(len(y)) else passes.Sweeper
        name = f"{kind.__name__} of the {part} set"
        return prepared(self.data, name, len(y), lambda: kind(x, y, self.n_classes))

    def is_swept(self, batch_size: int) -> bool:
        """Return whether a step with this batch size goes through the kernels for full passes."""
        return batch_size == self.n and not self.is_tiny

    @cached_property
    def squared_lengths(self) -> Floats:
        """Return |x|^2 + 1 for each example."""
        squares = np.einsum("ij,ij->i", self.x, self.x, dtype=float)
        return np.asarray(squares * self.gain * self.gain + 1)

    def pack(self, weights: Floats, bias: Floats) -> Floats:
        """Return W and b as a theta."""
        theta = aligned(self.shape)
        theta[:-1, : self.n_classes] = weights.T
        theta[-1, : self.n_classes] = bias
        return theta

    def unpack(self, theta: Floats) -> tuple[Floats, Floats]:
        return theta[:-1, : self.n_classes].T.copy(), theta[-1, : self.n_classes].copy()

    def by_column(self, numbers: Floats) -> Floats:
        """Repeat a number for each run, or for each of four lanes, along theta's columns."""
        return np.tile(numbers, self.shape[1] // numbers.shape[-1])

    def inputs(self, examples: Ints) -> Floats:
        """Return the dense rows [x, 1] of some examples."""
        rows = np.ones((len(examples), self.shape[0]))
        np.multiply(self.x[examples], self.gain, out=rows[:, :-1], dtype=float)
        return rows

    def value(self, theta: Floats) -> float:
        return float(self.values(theta[None])[0])

    def values(self, thetas: Floats) -> Floats:
        """Return f at each of `thetas`. A value does not depend on which others come with it.

        They share one pass over the examples, and a theta whose gradient is recent needs none.
        """
        losses = np.array([self._losses.get(_digest(theta), np.nan) for theta in thetas])
        with np.errstate(all="ignore"):
            if (unknown := np.isnan(losses)).any():
                losses[unknown] = self.sweeper.losses(self._table(thetas[unknown]))
            return np.asarray(losses / self.n + list(map(self._penalty, thetas)))

    def test_losses(self, thetas: Floats) -> Floats:
        """Return the mean cross-entropy on the test set at each of `thetas`."""
        with np.errstate(all="ignore"):
            return self._test_sweeper.losses(self._table(thetas)) / self._problem.n_test(self.data)

    def test_loss(self, theta: Floats) -> float:
        return float(self.test_losses(theta[None])[0])

    def gradient(self, theta: Floats) -> Floats:
        return self.value_and_gradient(theta)[1]

    def value_and_gradient(self, theta: Floats, p: Floats | None = None) -> tuple[float, Floats]:
        """Return f and its gradient. `p` may be a `sweeper.blank()`, to get the probabilities."""
        mean, loss = self._mean(passes.GRADIENT, theta, p)
        if len(self._losses) >= _CACHED_LOSSES:
            self._losses.clear()
        self._losses[_digest(theta)] = loss
        return float(loss / self.n + self._penalty(theta)), mean + self.l2 * theta

    def evaluate(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return f, its gradient, and a row of class probabilities for each example."""
        p = self.sweeper.blank()
        value, gradient = self.value_and_gradient(theta, p)
        return value, gradient, self.sweeper.restore(p)

    def batch_gradient(self, theta: Floats, batch: Ints) -> Floats:
        return self.gradient_sum(theta, batch) / len(batch) + self.l2 * theta

    def gradient_sum(
        self, theta: Floats, batch: Ints, table: Floats = NO_TABLE, renew: bool = False
    ) -> Floats:
        """Return what `steps.add_gradients` sums. To `renew`, no example may come twice."""
        checked = aligned(self.shape)
        checked[:] = theta

        def partial_sum(part: slice) -> Floats:
            examples, out = self.examples(min(len(batch) or 1, _BUFFERED)), aligned(self.shape)
            steps.add_gradients(examples, batch[part], checked, table, renew, out)
            return out

        return threads.total(partial_sum, threads.blocks(len(batch), self.paths.block))

    def batch_value(self, theta: Floats, batch: Ints) -> float:
        return lines.mean_loss(self.score_line(theta, batch), batch, 0.0) + self._penalty(theta)

    def score_line(
        self, theta: Floats, batch: Ints, direction: Floats | None = None
    ) -> lines.ScoreLine:
        """Return the batch's scores at theta, and their slopes along the direction if given."""
        size = min(len(batch), _BUFFERED)
        line = lines.blank_line(self.examples(size), len(batch))

        def fill(part: slice) -> None:
            examples = self.examples(size)
            lines.score(examples, batch[part], theta, line.start[part])
            if direction is not None:
                lines.score(examples, batch[part], direction, line.slope[part])

        threads.spread(fill, threads.blocks(len(batch), self.paths.block))
        return line

    def hessian(self, p: Floats) -> Callable[[Floats], Floats]:
        """Return the function that multiplies by the Hessian where the probabilities are `p`."""
        p = self.sweeper.arrange(p)
        return lambda vector: self._mean(passes.CURVATURE, vector, p)[0] + self.l2 * vector

    def residuals(self, p: Floats) -> Floats:
        """Return p - onehot(y). An example's gradient is outer([x, 1], its row)."""
        residuals = p.copy()
        residuals[np.arange(self.n), self.y] -= 1
        return residuals

    def mean_outer(self, vectors: Floats) -> Floats:
        """Return the mean over the examples of the outer product of [x, 1] and its vector.

        Each vector must sum to zero, as residuals do.
        """
        return self._mean(passes.OUTER, np.zeros(self.shape), self.sweeper.arrange(vectors))[0]

    def _penalty(self, theta: Floats) -> float:
        return float(self.l2 / 2 * np.sum(theta**2))

    def _table(self, theta: Floats) -> Floats:
        """Return the weights of unscaled features. This checks their shape, as kernels do not."""
        table = np.empty((*theta.shape[:-2], *self.shape))
        return np.asarray(np.multiply(theta, self._gains, out=table))

    def _mean(self, task: int, theta: Floats, vectors: Floats | None) -> tuple[Floats, float]:
        """Do a task of `passes.sweep`. Return the mean over the examples, and the summed loss."""
        mean = np.zeros(self.shape)
        total, loss = self.sweeper.run(task, self._table(theta), vectors)
        mean[:, : self.n_classes] = total * self._gains / self.n
        return mean, loss


def _digest(theta: Floats) -> bytes:
    without_negative_zeros = np.add(theta, 0.0, order="C")
    return hashlib.sha256(without_negative_zeros.data).digest()
