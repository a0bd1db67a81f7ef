"""This module runs a rule in plain NumPy, such as a user's own, and says where it went wrong.

A rule is given `Gradient` and `Batches`, and works on these arrays:

theta  (n_classes, n_features + 1)  W, with b as its last column
batch  (size,)                      row numbers in the training set
"""

import inspect
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mnistreg import model
from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.layout import aligned
from mnistreg.kernels.steps import add_gradients
from mnistreg.methods.updates import Ledger, Updates, has_overflowed
from mnistreg.objective import NO_TABLE, Objective
from mnistreg.rule_file import Rule, RuleError, RuleFile, blame, parameters_of
from mnistreg.settings import Settings

Iterates: TypeAlias = Iterator[Floats]
SizedIterates: TypeAlias = Iterator[tuple[Floats, float]]  # each with the step size that was chosen

_VERY_SHORT = 0.25  # of a whole batch
_END = object()


class Batches:
    """This yields a run's batches, each with its step size."""

    def __init__(self, settings: Settings, gradient: "Gradient") -> None:
        self._settings, self._gradient, self._n = settings, gradient, gradient.n
        self.per_epoch = settings.steps_per_epoch(self._n)  # of the epoch in progress
        self.share = 1.0  # r / B while a scaled last batch is in progress

    @cached_property
    def epoch_starts(self) -> frozenset[int]:
        """Return the number of each epoch's first batch, counted from 0."""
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
                self._gradient.drawn += len(batch)
                yield batch, step_size


class Gradient:
    """This is a rule's `gradient`. It checks its arguments, because the kernels check no bounds."""

    def __init__(self, f: Objective) -> None:
        self._f, self.n, self.l2 = f, f.n, f.l2
        self.examples = 0  # counts those whose gradients or losses were asked for
        self.drawn = 0  # counts those of the batches
        self.is_bypassed = False  # whether the rule has the labels, to compute gradients itself
        self.share = 1.0  # a batch's gradient and value are multiplied by this
        self.is_used_for_batches = False
        self._table, self._sum = aligned(f.shape), aligned(f.shape)
        self._buffers, self._all = lru_cache(maxsize=2)(f.examples), np.arange(f.n)

    def __call__(self, theta: Floats, batch: ArrayLike | None = None) -> Floats:
        """Return the batch's mean gradient + l2 * theta. Without a batch, use all examples."""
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
        if len(rows) >= f.paths.least_threaded:
            return f.batch_gradient(table, rows)[:, :classes].T.copy()
        self._sum.fill(0)
        add_gradients(self._buffers(len(rows)), rows, table, NO_TABLE, False, self._sum)
        return f.l2 * theta + self._sum[:, :classes].T / len(rows)

    def value(self, theta: Floats, batch: ArrayLike | None = None) -> float:
        """Return the batch's mean loss + l2 / 2 * |theta|^2. Without a batch, use all examples."""
        f, theta, rows = self._f, self._checked(theta), self._rows(batch)
        self.examples += len(rows)
        self._table[:, : f.n_classes] = theta.T
        value = f.value(self._table) if self._is_all(rows) else f.batch_value(self._table, rows)
        return value if batch is None else self.share * value

    def inputs(self, batch: ArrayLike | None = None) -> Floats:
        """Return a row [x, 1] for each example."""
        return self._f.inputs(self._rows(batch))

    def labels(self, batch: ArrayLike | None = None) -> Ints:
        """Return each example's class index."""
        self.is_bypassed = True
        return self._f.y[self._rows(batch)].astype(np.int64)

    def take_count(self) -> int:
        """Return the examples that the rule has worked on since the last call."""
        count = max(self.examples, self.drawn) if self.is_bypassed else self.examples
        self.examples = self.drawn = 0
        return count

    def residuals(self, theta: Floats, batch: ArrayLike | None = None) -> Floats:
        """Return a row p - onehot(y) for each example. Times its input, that is its gradient."""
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


class OwnRule(Updates):
    """This asks a plain rule for one iterate a step. The rule draws its own batches."""

    shares_passes = False
    ledger: Ledger

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        method = settings.method
        source = RuleFile.read(method, Path()) if isinstance(method, str) else method
        rule = source.load() if isinstance(source, RuleFile) else source
        self._path, self._line = _place(source)
        self._gradient = Gradient(f)
        self._n_steps = settings.n_steps(f.n)
        self.ledger = Ledger(self._n_steps)
        self._diverged = False

        resolved = replace(settings, method=source).resolved(f.data)
        wanted = {name: getattr(resolved, name) for name in resolved.passed_to_rule}
        wanted |= deepcopy(settings.options)  # the rule may change a list, and be run again
        if misfit := parameters_of(source).misfit(wanted):
            raise RuleError(f"{self._path}, line {self._line}: {misfit}.")
        theta = start[:, : f.n_classes].T.copy()
        try:
            self._iterates = rule(
                theta, self._gradient, Batches(settings, self._gradient), **wanted
            )
        except (Exception, SystemExit) as error:
            raise blame(error, self._path, self._line) from error
        if not isinstance(self._iterates, Iterator):
            raise self.mistake("the rule must `yield theta` after each batch, and not return it")

    def mistake(self, what: str) -> RuleError:
        """Return an error that names the rule's current `yield`, or else its `def`."""
        frame = getattr(self._iterates, "gi_frame", None)
        inside = frame is not None and frame.f_code.co_filename == self._path
        line = frame.f_lineno if frame and inside else self._line
        return RuleError(f"{self._path}, line {line}: {what}.")

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        if not self._diverged:  # what the rule would make of NaN is of no interest
            self._step(done + 1, step_size[0])

    def _step(self, step: int, step_size: float) -> None:
        theta, wanted = self._next(), (self.f.n_classes, self.f.shape[0])
        once = f"Yield theta once for each of the {self._n_steps:,} batches"
        if theta is _END:
            raise self.mistake(f"the rule ended after {step - 1:,} yields. {once}")
        if isinstance(theta, tuple) and len(theta) == 2:
            theta, step_size = theta
            if not isinstance(step_size, Real):
                raise self.mistake(f"after theta, yield only a step size, not {step_size!r:.60}")
        if not isinstance(theta, np.ndarray) or theta.dtype.kind not in "fiu":
            raise self.mistake(f"the rule must yield an array of real numbers, not {theta!r:.60}")
        if theta.shape != wanted:
            raise self.mistake(f"the rule must yield the shape {wanted}, not {theta.shape}")
        self.stored[0, :, : self.f.n_classes] = theta.T
        self.ledger.examples[step - 1] = self._gradient.take_count()
        self.ledger.step_sizes[step - 1] = step_size
        self._diverged = has_overflowed(self.stored[0])
        if step == self._n_steps and not self._diverged and self._next() is not _END:
            raise self.mistake(f"the rule yields too often. {once}, and not before the first")

    def _next(self) -> Any:
        try:
            return next(self._iterates, _END)
        except (Exception, SystemExit) as error:
            raise blame(error, self._path, self._line) from error


def _place(rule: Rule | RuleFile) -> tuple[str, int]:
    """Return the file and the line where a rule is defined."""
    if isinstance(rule, RuleFile):
        return rule.path, rule.line
    function = inspect.unwrap(getattr(rule, "func", rule))  # `func`: of a functools.partial
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (repr(rule), 1)
