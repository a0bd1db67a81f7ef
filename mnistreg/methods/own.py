"""Runs a user's rule, and says where in their file it went wrong."""

import inspect
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.kernels.rows import Cut
from mnistreg.methods.plain import Batches, Gradient
from mnistreg.methods.updates import Ledger, Updates, has_overflowed
from mnistreg.objective import Objective
from mnistreg.rule_file import Rule, RuleError, RuleFile, blame, parameters_of
from mnistreg.settings import Settings

_END = object()


class OwnRule(Updates):
    """The rule draws its own batches, and is asked for one iterate a step."""

    cheap_to_copy = shares_passes = False
    ledger: Ledger

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        method = settings.method
        source = RuleFile.read(method, Path()) if isinstance(method, str) else method
        rule = source.load() if isinstance(source, RuleFile) else source
        self._path, self._line = _place(source)
        self._theta, self._gradient = start.copy(), Gradient(f)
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

    @property
    def theta(self) -> Floats:
        return self._theta.copy()

    def take(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None:
        for place, step_size in enumerate(step_sizes[:, 0]):
            if not self._diverged:  # what the rule would make of NaN is of no interest
                self._step(done + place + 1, step_size)
            if len(history):
                history[place] = self._theta

    def copy(self) -> Self:
        raise TypeError("A generator cannot be copied. Start the rule again.")

    def mistake(self, what: str) -> RuleError:
        """Told at the `yield` where the rule stands, or else at its `def`."""
        frame = getattr(self._iterates, "gi_frame", None)
        inside = frame is not None and frame.f_code.co_filename == self._path
        line = frame.f_lineno if frame and inside else self._line
        return RuleError(f"{self._path}, line {line}: {what}.")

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
        self._theta[:, : self.f.n_classes] = theta.T
        self.ledger.examples[step - 1], self._gradient.examples = self._gradient.examples, 0
        self.ledger.step_sizes[step - 1] = step_size
        self._diverged = has_overflowed(self._theta)
        if step == self._n_steps and not self._diverged and self._next() is not _END:
            raise self.mistake(f"the rule yields too often. {once}, and not before the first")

    def _next(self) -> Any:
        try:
            return next(self._iterates, _END)
        except (Exception, SystemExit) as error:
            raise blame(error, self._path, self._line) from error


def _place(rule: Rule | RuleFile) -> tuple[str, int]:
    """The file and the line where a rule is defined."""
    if isinstance(rule, RuleFile):
        return rule.path, rule.line
    function = inspect.unwrap(getattr(rule, "func", rule))  # `func`: of a functools.partial
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (repr(rule), 1)
