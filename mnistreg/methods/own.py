"""Runs a user's rule, and says where in their file it went wrong."""

import inspect
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.rows import Cut
from mnistreg.methods.plain import Batches, Gradient
from mnistreg.methods.updates import Updates, has_overflowed
from mnistreg.objective import Objective
from mnistreg.rule_file import Rule, RuleError, RuleFile, blame, wanted_settings
from mnistreg.settings import Settings

_END = object()


class OwnRule(Updates):
    """The rule draws its own batches, and is asked for one iterate a step."""

    cheap_to_copy = False

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        method = settings.method
        source = RuleFile.read(method, Path()) if isinstance(method, str) else method
        rule = source.load() if isinstance(source, RuleFile) else source
        self._path, self._line = _place(source)
        self._theta, self._gradient = start.copy(), Gradient(f)
        self._n_steps = settings.n_steps(f.n)
        self._examples = np.zeros(self._n_steps + 1, np.int64)
        self._diverged = False

        resolved = settings.resolved(f.data)
        known = {field.name: getattr(resolved, field.name) for field in fields(settings)}
        wanted = {name: known[name] for name in wanted_settings(source) if name in known}
        theta = start[:, : f.n_classes].T.copy()
        try:
            self._iterates = rule(theta, self._gradient, Batches(settings, f.n), **wanted)
        except (Exception, SystemExit) as error:
            raise blame(error, self._path, self._line) from error
        if not isinstance(self._iterates, Iterator):
            raise self.mistake("the rule must `yield theta` after each batch, and not return it")

    @property
    def theta(self) -> Floats:
        return self._theta.copy()

    def take(self, done: int, batches: Cut, step_sizes: Floats, history: Floats) -> None:
        for place in range(len(step_sizes)):
            if not self._diverged:  # what the rule would make of NaN is of no interest
                self._step(done + place + 1)
            if len(history):
                history[place] = self._theta

    def examples(self, steps: Ints) -> Ints:
        return np.maximum.accumulate(self._examples)[steps]  # none is added once it has diverged

    def copy(self) -> Self:
        raise TypeError("A generator cannot be copied. Start the rule again.")

    def mistake(self, what: str) -> RuleError:
        """Told at the `yield` where the rule stands, or else at its `def`."""
        frame = getattr(self._iterates, "gi_frame", None)
        inside = frame is not None and frame.f_code.co_filename == self._path
        line = frame.f_lineno if frame and inside else self._line
        return RuleError(f"{self._path}, line {line}: {what}.")

    def _step(self, step: int) -> None:
        theta, wanted = self._next(), (self.f.n_classes, self.f.shape[0])
        once = f"Yield theta once for each of the {self._n_steps:,} batches"
        if theta is _END:
            raise self.mistake(f"the rule ended after {step - 1:,} yields. {once}")
        if not isinstance(theta, np.ndarray) or theta.dtype.kind not in "fiu":
            raise self.mistake(f"the rule must yield an array of real numbers, not {theta!r:.60}")
        if theta.shape != wanted:
            raise self.mistake(f"the rule must yield the shape {wanted}, not {theta.shape}")
        self._theta[:, : self.f.n_classes] = theta.T
        self._examples[step] = self._gradient.examples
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
