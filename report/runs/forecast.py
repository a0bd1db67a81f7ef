"""This module forecasts the time and the disk that a build needs, and the time that is left."""

import math
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mnistreg import Dataset, Settings
from mnistreg.kernels.paths import paths_for
from mnistreg.method_traits import traits_of

from ..config.planning import PlannedRun
from ..config.reading import refuse
from ..support import terminal
from ..support.outcome import PAGES
from ..support.project import Project

_PAGES_SECONDS = 5
_TRUST = 10  # seconds of work, after which the pace so far counts as much as the expected one

_TERM = 0.29e-9  # seconds in a gradient for one non-zero feature and one class
_EXAMPLE = 50e-9  # the other seconds in a gradient for one example
_FULL_PASS = 0.4  # a full pass takes this share of the time of its examples one by one
_IN_BLAS = 0.4  # and a dense batch this share
_SCORE, _STEP = 3.5e-12, 3e-6  # seconds of tracking for each term of the test scores, and each step
_OBJECTIVES = 25  # measuring a run's objective costs so many full passes, on both cores
_TRIALS = 4.6  # "auto" tries so many step sizes on average

MAX_TOTAL_STEPS = 500_000_000

_SITE_BYTES = 7e6  # for a site with no steps; most of it is the explorer's library
_SITE_BYTES_A_STEP = 70  # a line of CSV, and the explorer's copy
_CACHE_BYTES_A_STEP = 40
_LONG_BUILD = 10  # from so many seconds on, the time is announced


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
    def only(self, parts: Iterable[Part]) -> Iterator[None]:
        """Expect the stages to do only these parts for now, and their other work later."""
        now, later = defaultdict[str, float](float), self._ahead
        for stage, _, seconds in parts:
            now[stage] += (taken := min(seconds, later[stage]))
            later[stage] -= taken
        now["later"], self._ahead = sum(later.values()), now
        yield
        self._ahead = later

    @contextmanager
    def stage(self, title: str, total: float, summary: str) -> Iterator[Callable[..., None]]:
        """Show a stage's progress, with the whole build's time left, and at its end a line."""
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
        terminal.log(f"{title}: {summary}, {terminal.duration(time.monotonic() - started)}")
        if expected:
            self._taken += time.monotonic() - started
            self._expected += expected


class Costs:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._paths = paths_for(data)
        non_zero = self._paths.density * data.n_features
        padded_classes = 4 * math.ceil(data.n_classes / 4)  # the kernels take four at a time
        self._row = _TERM * non_zero * padded_classes + _EXAMPLE
        self._score = _SCORE * non_zero * data.n_classes

    def example(self, batch_size: int) -> float:
        """Return the seconds of one example's gradient in such a batch, on one core."""
        return self._row * (_IN_BLAS if self._paths.dense_batches(batch_size) else 1)

    def full_pass(self, n: int) -> float:
        """Return the seconds of a full gradient over `n` examples, on one core."""
        return _FULL_PASS * n * self._row

    def updates(self, settings: Settings) -> float:
        """Return the seconds of a run's updates, on one core."""
        size = settings.batch(n := settings.n_train(self.data))
        epoch = self.full_pass(n) if settings.is_full_batch(n) else n * self.example(size)
        return settings.epochs * epoch * (1.5 if traits_of(settings.method).costs_double else 1)

    def tracking(self, n_test: int) -> float:
        """Return the seconds that it takes to measure one step."""
        return _STEP + self._score * n_test

    def run(self, settings: Settings) -> float:
        n = settings.n_train(self.data)
        tracking = settings.n_steps(n) * self.tracking(settings.n_test(self.data))
        if settings.is_full_batch(n):
            return self.updates(settings) / 2 + tracking
        return self.updates(settings) + tracking + _OBJECTIVES * self.full_pass(n)

    def trials(self, settings: Settings, count: float = _TRIALS) -> float:
        return count * self.updates(settings) / 2


def announce(project: Project, planned: list[PlannedRun], data: Dataset, seconds: float) -> None:
    """Print the size of the build, warn if the disk is too small, and refuse too many steps."""
    steps = sum(run.settings.n_steps(run.settings.n_train(data)) for run in planned)
    site = _SITE_BYTES + _SITE_BYTES_A_STEP * steps
    runs = "1 run" if len(planned) == 1 else f"{len(planned):,} runs"
    if steps > MAX_TOTAL_STEPS:
        mistake = (
            f"the {runs} have {steps:,} steps together, and the limit is {MAX_TOTAL_STEPS:,}. "
            f"The site would take about {_size(site)}. "
            "Shorten a list, lower the epochs or raise the batch sizes."
        )
        refuse(project.config_file, [mistake])
    terminal.log(f"{runs}, {steps:,} steps in all; the site will take about {_size(site)}")
    if seconds >= _LONG_BUILD:
        terminal.log(f"On two cores, this build takes about {terminal.duration(seconds)}")
    needed, free = site + _CACHE_BYTES_A_STEP * steps, shutil.disk_usage(project.folder).free
    if needed > free:
        terminal.complain(
            f"The site and the cache need about {_size(needed)}, and only {_size(free)} is free."
        )


def _size(n_bytes: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9)):
        if n_bytes >= length:
            return f"{n_bytes / length:,.1f} {unit}"
    return f"{n_bytes / 1e6:.0f} MB"
