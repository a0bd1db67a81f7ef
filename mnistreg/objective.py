"""The objective of one problem, evaluated by the kernels."""

import hashlib
from collections.abc import Callable
from functools import cached_property

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.data import Dataset
from mnistreg.kernels import lines, passes, steps, threads, tiny
from mnistreg.kernels.columns import columns_for
from mnistreg.kernels.prepared import prepared
from mnistreg.kernels.rows import Rows, aligned, compress
from mnistreg.kernels.sweeps import Sweeper
from mnistreg.settings import Problem

BLOCK = 1024  # the fewest examples that are worth handing to a thread
_TOGETHER = 16  # iterates that share a pass over the examples
_REMEMBERED = 2048  # losses


class Objective:
    """f and its derivatives, as functions of `theta` (see `mnistreg.kernels`).

    A theta of several runs has batch gradients, but no full passes.
    """

    def __init__(self, data: Dataset, problem: Problem, n_runs: int = 1) -> None:
        self.data = data
        self.n = problem.n_train(data)
        self.l2 = float(problem.l2)
        self._problem = problem
        self.gain = 1 / problem.scale(data)
        self.n_classes = data.n_classes
        self.columns = columns_for(data.n_classes, n_runs)
        self.shape = data.n_features + 1, len(self.columns.classes)
        self.is_tiny = tiny.is_tiny(data, self.n)
        self._gains = np.append(np.full(data.n_features, self.gain), 1.0)[:, None]
        self.x, self.y = prepared(data, "training set", self.n, self._training_set)
        self._losses: dict[bytes, float] = {}  # that gradients gave on the way, by theta's digest

    def _training_set(self) -> tuple[Numbers, Ints]:
        chosen = self._problem.train_rows(self.data)
        return self.data.train_x[chosen], self.data.train_y[chosen]

    @cached_property
    def rows(self) -> Rows:
        """The examples one by one, for batches."""
        return prepared(self.data, "rows", self.n, lambda: compress(self.x, self.y))

    @cached_property
    def sweeper(self) -> Sweeper | tiny.TinySweeper:
        """The examples all together, for full passes."""
        return self._sweeper("training", self.x, self.y)

    def _sweeper(self, part: str, x: Numbers, y: Ints) -> Sweeper | tiny.TinySweeper:
        kind = tiny.TinySweeper if tiny.is_tiny(self.data, len(y)) else Sweeper
        name = f"{kind.__name__} of the {part} set"
        return prepared(self.data, name, len(y), lambda: kind(x, y, self.n_classes))

    def is_swept(self, batch_size: int) -> bool:
        """Whether a step with such a batch takes a full pass."""
        return batch_size == self.n and not self.is_tiny

    @cached_property
    def squared_lengths(self) -> Floats:
        """|x|^2 + 1 for each example."""
        x = self.x
        squares = prepared(
            self.data, "|x|", self.n, lambda: np.einsum("ij,ij->i", x, x, dtype=float)
        )
        return np.asarray(squares * self.gain * self.gain + 1)

    def pack(self, weights: Floats, bias: Floats) -> Floats:
        theta = aligned(self.shape)
        theta[:-1, : self.n_classes] = weights.T
        theta[-1, : self.n_classes] = bias
        return theta

    def unpack(self, theta: Floats) -> tuple[Floats, Floats]:
        return theta[:-1, : self.n_classes].T.copy(), theta[-1, : self.n_classes].copy()

    def by_column(self, numbers: Floats) -> Floats:
        """From a number for each run, or for each of four lanes, in the last axis."""
        return np.tile(numbers, self.shape[1] // numbers.shape[-1])

    def inputs(self, examples: Ints) -> Floats:
        """The dense rows [x, 1] of some examples."""
        rows = np.ones((len(examples), self.shape[0]))
        np.multiply(self.x[examples], self.gain, out=rows[:, :-1], dtype=float)
        return rows

    def value(self, theta: Floats) -> float:
        return float(self.values(theta[None])[0])

    def values(self, thetas: Floats) -> Floats:
        """f at each of `thetas`, to a few roundings. A value does not depend on its neighbours.

        One whose gradient was lately taken costs no pass.
        """
        digests = list(map(_digest, thetas))
        losses = np.array([self._losses.get(digest, np.nan) for digest in digests])
        unknown = np.flatnonzero(np.isnan(losses))
        with np.errstate(all="ignore"):
            for first in range(0, len(unknown), _TOGETHER):
                some = unknown[first : first + _TOGETHER]
                losses[some] = self.sweeper.losses(self._table(thetas[some]))
            return np.asarray(losses / self.n + list(map(self._penalty, thetas)))

    def test_losses(self, thetas: Floats) -> Floats:
        """The mean cross-entropy on the test set at each of `thetas`, without the penalty."""
        chosen = self._problem.test_rows(self.data)
        x, y = self.data.test_x[chosen], self.data.test_y[chosen]
        with np.errstate(all="ignore"):
            return self._sweeper("test", x, y).losses(self._table(thetas)) / len(y)

    def test_loss(self, theta: Floats) -> float:
        return float(self.test_losses(theta[None])[0])

    def gradient(self, theta: Floats, p: Floats | None = None) -> Floats:
        """The probabilities go to `p`, which is the sweeper's `room`."""
        return self.value_and_gradient(theta, p)[1]

    def value_and_gradient(self, theta: Floats, p: Floats | None = None) -> tuple[float, Floats]:
        mean, loss = self._mean(passes.GRADIENT, theta, p)
        if len(self._losses) >= _REMEMBERED:
            self._losses.clear()
        self._losses[_digest(theta)] = loss
        return loss / self.n + self._penalty(theta), mean + self.l2 * theta

    def gradient_and_probabilities(self, theta: Floats) -> tuple[Floats, Floats]:
        """From one pass. The probabilities have a row for each example."""
        p = self.sweeper.room()
        return self.gradient(theta, p), self.sweeper.restore(p)

    def batch_gradient(self, theta: Floats, batch: Ints) -> Floats:
        rows, table = self.rows, aligned(self.shape)
        table[:] = theta

        def partial_sum(part: slice) -> Floats:
            out, scratch = aligned(self.shape), aligned(self.shape[1:])
            steps.add_gradients(rows, batch[part], table, self.gain, self.columns, out, scratch)
            return out

        total = threads.total(partial_sum, threads.blocks(len(batch), BLOCK))
        return total / len(batch) + self.l2 * theta

    def batch_value(self, theta: Floats, batch: Ints) -> float:
        line = self.score_line(theta, batch)
        loss = lines.mean_loss(line, 0.0, self.rows.labels, batch, self.columns.classes)
        return loss + self._penalty(theta)

    def score_line(
        self, theta: Floats, batch: Ints, direction: Floats | None = None
    ) -> lines.ScoreLine:
        """The batch's scores from theta along a direction. Left out, that is zero."""
        rows, (start, slope) = self.rows, aligned((2, len(batch), self.shape[1]))

        def fill(part: slice) -> None:
            lines.score(rows, batch[part], theta, self.gain, self.columns, start[part])
            if direction is not None:
                lines.score(rows, batch[part], direction, self.gain, self.columns, slope[part])

        threads.spread(fill, threads.blocks(len(batch), BLOCK))
        return lines.ScoreLine(start, slope, aligned(self.shape[1:]))

    def hessian(self, p: Floats) -> Callable[[Floats], Floats]:
        """The function that multiplies by the Hessian where the probabilities are `p`."""
        given = self.sweeper.arrange(p)
        return lambda direction: (
            self._mean(passes.CURVATURE, direction, given)[0] + self.l2 * direction
        )

    def residuals(self, p: Floats) -> Floats:
        """p - onehot(y). An example's gradient is the outer product of [x, 1] with its row."""
        residuals = p.copy()
        residuals[np.arange(self.n), self.y] -= 1
        return residuals

    def mean_outer(self, vectors: Floats) -> Floats:
        """The mean over examples of the outer product of [x, 1] with that example's vector.

        Each vector must sum to zero, as residuals do.
        """
        return self._mean(passes.OUTER, np.zeros(self.shape), self.sweeper.arrange(vectors))[0]

    def _penalty(self, theta: Floats) -> float:
        return float(self.l2 / 2 * np.sum(theta**2))

    def _table(self, theta: Floats) -> Floats:
        """What raw pixels are multiplied by. Its shape is checked here, as kernels check none."""
        table = np.empty((*theta.shape[:-2], *self.shape))
        np.multiply(theta, self._gains, out=table)
        return table

    def _mean(self, task: int, theta: Floats, given: Floats | None) -> tuple[Floats, float]:
        """And the sum of the losses, for a gradient."""
        mean = np.zeros(self.shape)
        total, loss = self.sweeper.run(task, self._table(theta), given)
        mean[:, : self.n_classes] = total * self._gains / self.n
        return mean, loss


def _digest(theta: Floats) -> bytes:
    without_negative_zeros = np.add(theta, 0.0, order="C")
    return hashlib.sha256(without_negative_zeros.data).digest()
