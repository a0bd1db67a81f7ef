"""This module forecasts the time that the rest of a build will take."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..support import terminal
from ..support.outcome import PAGES

_PAGES_SECONDS = 5
_TRUST = 10  # seconds of work, after which the pace so far counts as much as the expected one


class Part(NamedTuple):
    stage: str  # the title of the stage that does this work
    asked: object  # its `repr` identifies the work, which an earlier build may have done
    seconds: float  # as expected


class Forecast:
    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._ahead = defaultdict[str, float](float, {PAGES: _PAGES_SECONDS})  # seconds, by stage
        for stage, _, seconds in parts:
            self._ahead[stage] += seconds
        self._taken = self._expected = float(_TRUST)  # seconds of the stages so far

    @property
    def seconds(self) -> float:
        return sum(self._ahead.values())

    def skip(self, stage: str) -> None:
        """Drop a stage from the forecast, because its results were in the cache after all."""
        self._ahead.pop(stage, 0)

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Callable[..., None]]:
        """Show a stage's progress as `terminal.progress` does, with the whole build's time left."""
        started, expected = time.monotonic(), self._ahead.pop(title, 0)

        def left(done: float) -> float:
            taken = time.monotonic() - started
            if not expected:  # an unforeseen stage is judged by its own progress alone
                rest = taken * (1 - done) / done if done else 0
                return rest + self._taken / self._expected * self.seconds
            pace = (self._taken + taken) / (self._expected + done * expected)
            return pace * ((1 - done) * expected + self.seconds)

        with terminal.progress(title, total, left) as show:
            yield show
        if expected:
            self._taken += time.monotonic() - started
            self._expected += expected
