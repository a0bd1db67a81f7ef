"""The time that the rest of a build will take."""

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
    stage: str  # its title
    asked: object  # its `repr` tells whether an earlier build has done it
    seconds: float  # expected


class Forecast:
    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._ahead = defaultdict[str, float](float, {PAGES: _PAGES_SECONDS})  # seconds, by stage
        for stage, _, seconds in parts:
            self._ahead[stage] += seconds
        self._taken = self._expected = float(_TRUST)  # of the stages so far

    @property
    def seconds(self) -> float:
        return sum(self._ahead.values())

    def skip(self, stage: str) -> None:
        """Its results were in the cache after all."""
        self._ahead.pop(stage, 0)

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Callable[..., None]]:
        """Like `terminal.progress`."""
        started, expected = time.monotonic(), self._ahead.pop(title, 0)

        def left(done: float) -> float:
            taken = time.monotonic() - started
            if not expected:  # then it tells nothing of the pace, and has only its own to go by
                rest = taken * (1 - done) / done if done else 0
                return rest + self._taken / self._expected * self.seconds
            pace = (self._taken + taken) / (self._expected + done * expected)
            return pace * ((1 - done) * expected + self.seconds)

        with terminal.progress(title, total, left) as show:
            yield show
        if expected:
            self._taken += time.monotonic() - started
            self._expected += expected
