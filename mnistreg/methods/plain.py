"""What a rule in plain NumPy is given: `gradient` and `batches`.

theta  (n_classes, n_features + 1)  W, with b as its last column
batch  (size,)                      row numbers in the training set
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mnistreg import model
from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import steps
from mnistreg.kernels.rows import aligned
from mnistreg.objective import BLOCK, Objective
from mnistreg.settings import Settings

Iterates: TypeAlias = Iterator[Floats]
SizedIterates: TypeAlias = Iterator[tuple[Floats, float]]  # each with the step size that was chosen

_VERY_SHORT = 0.25  # of a whole batch


class Batches:
    """A run's batches, each with its step size."""

    def __init__(self, settings: Settings, gradient: "Gradient") -> None:
        self._settings, self._gradient, self._n = settings, gradient, gradient.n
        self.per_epoch = settings.steps_per_epoch(self._n)  # of the epoch in progress
        self.share = 1.0  # r / B while a scaled last batch is in progress

    @cached_property
    def epoch_starts(self) -> frozenset[int]:
        """The number of each epoch's first batch, counted from 0."""
        stages = self._settings.batching(self._n).stages
        starts = (range(one.first_step, one.stop, one.steps_per_epoch) for one in stages)
        return frozenset(chain.from_iterable(starts))

    def __len__(self) -> int:
        return self._settings.n_steps(self._n)

    def __iter__(self) -> Iterator[tuple[Ints, float]]:
        settings, n, stop = self._settings, self._n, 0
        for epoch in range(settings.epochs):
            order, size = settings.order(n, epoch), settings.batch(n, epoch)
            self.per_epoch = settings.steps_per_epoch(n, epoch)
            first, stop = stop, stop + self.per_epoch
            shares = settings.shares(n, first, stop)
            for place, step_size in enumerate(settings.step_sizes(n, first, stop)):
                batch, self.share = order[place * size : (place + 1) * size], shares[place]
                if self._gradient.is_used_for_batches:
                    self._gradient.share = self.share
                else:  # the rule makes its own gradients, and may carry their noise on
                    step_size *= self.share
                    if self.share < _VERY_SHORT:
                        batch = np.append(batch, order[: size - len(batch)])
                yield batch, step_size


class Gradient:
    """`gradient(theta, batch)`, and its parts. The kernels check no bounds, so this does."""

    def __init__(self, f: Objective) -> None:
        self._f, self.n, self.l2 = f, f.n, f.l2
        self.examples = 0  # whose gradients or losses were asked for
        self.share = 1.0  # that a batch's gradient and value are multiplied by
        self.is_used_for_batches = False
        self._table, self._sum = aligned(f.shape), aligned(f.shape)
        self._scratch, self._all = aligned(f.shape[1:]), np.arange(f.n)

    def __call__(self, theta: Floats, batch: ArrayLike | None = None) -> Floats:
        """The batch's mean gradient + l2 * theta. Without a batch, the full gradient."""
        if batch is None:
            return self._mean(self._checked(theta), self._all)
        self.is_used_for_batches = True
        return self.share * self._mean(self._checked(theta), self._rows(batch))

    def _mean(self, theta: Floats, rows: Ints) -> Floats:
        f = self._f
        self.examples += len(rows)
        table, classes = self._table, f.n_classes
        table[:, :classes] = theta.T
        if self._is_all(rows):
            return f.gradient(table)[:, :classes].T.copy()
        if len(rows) >= 2 * BLOCK:
            return f.batch_gradient(table, rows)[:, :classes].T.copy()
        self._sum.fill(0)
        steps.add_gradients(f.rows, rows, table, f.gain, f.columns, self._sum, self._scratch)
        return f.l2 * theta + self._sum[:, :classes].T / len(rows)

    def value(self, theta: Floats, batch: ArrayLike | None = None) -> float:
        """The batch's mean loss + l2 / 2 * |theta|^2. Without a batch, f."""
        f, theta, rows = self._f, self._checked(theta), self._rows(batch)
        self.examples += len(rows)
        self._table[:, : f.n_classes] = theta.T
        value = f.value(self._table) if self._is_all(rows) else f.batch_value(self._table, rows)
        return value if batch is None else self.share * value

    def inputs(self, batch: ArrayLike | None = None) -> Floats:
        """A row [x, 1] for each example."""
        return self._f.inputs(self._rows(batch))

    def residuals(self, theta: Floats, batch: ArrayLike | None = None) -> Floats:
        """A row p - onehot(y) for each example. Times its input, that is its loss's gradient."""
        rows = self._rows(batch)
        self.examples += len(rows)
        residuals = np.exp(model.log_softmax(self._f.inputs(rows) @ self._checked(theta).T))
        residuals[np.arange(len(rows)), self._f.y[rows]] -= 1
        return residuals

    def _is_all(self, rows: Ints) -> bool:
        return len(rows) == self.n and np.array_equal(rows, self._all)

    def _checked(self, theta: Floats) -> Floats:
        shape = self._f.n_classes, self._f.shape[0]
        if np.shape(theta) != shape:
            raise ValueError(f"theta must have the shape {shape}, not {np.shape(theta)}")
        return np.asarray(theta)

    def _rows(self, batch: ArrayLike | None) -> Ints:
        if batch is None:
            return self._all
        rows = np.atleast_1d(batch)
        whole = rows.ndim == 1 and rows.size > 0 and rows.dtype.kind in "iu"
        if not whole or rows.min() < 0 or rows.max() >= self.n:
            raise ValueError(f"a batch must be one or more row numbers from 0 to {self.n - 1}")
        return rows.astype(np.int64)
