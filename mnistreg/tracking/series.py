"""This module measures every iterate of a run, on all threads and in bounded memory.

Iterates are measured a stretch at a time. They come in one of three ways:

- If the updates are cheap, a first pass takes them alone and leaves forks along the way. Each
  thread then takes the steps after a fork again, and measures them.
- Otherwise one thread takes the steps, a round at a time, and all threads measure them.
- Without an optimum, the distances are to the last iterate, which must be known first. If the
  updates are costly and the whole run fits in memory, it is kept instead of being taken twice.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.batching import even_marks
from mnistreg.kernels import counting, threads
from mnistreg.kernels.layout import aligned
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.tracking.scoring import scorer_for

_FEWEST_CHECKPOINTS = 100  # after the start
_WAITING = 16  # iterates that are worth a pass

MEMORY = 2**27  # bytes of iterates held at once
_SHORTEST = 32  # steps of a stretch that is worth a thread
_FORKS = 16  # for each thread in a round, so that the threads end together
_MOST_FORKS = 128
_UPDATES_SHARE = 0.25  # of a run's time, roughly, for a pass without tracking
_CHEAP_BATCH = 128  # below this, taking a step again costs less than keeping its result


class Objectives:
    """This takes the iterates at `steps` in order, and holds only a few of them at a time."""

    def __init__(self, f: Objective, steps: int) -> None:
        self.steps = _checkpoint_steps(steps, _FEWEST_CHECKPOINTS)
        self._waiting = list[Floats]()
        self._measures = {"objective": f.values, "test_loss": f.test_losses}
        self._values = {name: list[float]() for name in self._measures}

    def checkpoints(self, history: Floats, done: int) -> Floats:
        """Return a copy of the checkpoints among the iterates that follow step `done`."""
        first, stop = np.searchsorted(self.steps, [done + 1, done + 1 + len(history)])
        return history[self.steps[first:stop] - (done + 1)]

    def add(self, iterates: Floats) -> None:
        self._waiting.extend(iterates)
        if len(self._waiting) >= _WAITING:
            self._evaluate()

    def values(self) -> dict[str, Floats]:
        """Return the measured series, by their names in `Run`."""
        if self._waiting:
            self._evaluate()
        return {name: np.array(values) for name, values in self._values.items()}

    def _evaluate(self) -> None:
        iterates = np.array(self._waiting)
        for name, measure in self._measures.items():
            self._values[name].extend(measure(iterates))
        self._waiting.clear()


def _checkpoint_steps(last: int, fewest: int) -> Ints:
    """Return step 0, and at least `fewest` more, spaced both evenly and logarithmically."""
    if last <= fewest:
        return np.arange(last + 1)
    count, steps = fewest // 2, np.arange(0)
    while len(steps) <= fewest:  # the two kinds share some steps
        logarithmic = np.geomspace(1, last, count).round().astype(np.int64)
        steps = np.union1d(even_marks(last, count), logarithmic)
        count += 1
    return steps


class _Stretch(NamedTuple):
    series: dict[str, Floats]
    checkpoints: Floats  # the iterates at which the objective is measured
    has_diverged: bool


Progress = Callable[[float], None]
_Measure = Callable[[Floats, int], _Stretch]  # takes iterates, and the number of steps before them


@dataclass(frozen=True)
class Track:
    """A Track is what `track` measured, and the descents that it took."""

    series: dict[str, Floats]  # by their names in `Run`
    objectives: Objectives
    followed: Descent  # has taken the steps, and counted their examples
    timed: Descent  # has the seconds of the updates

    @property
    def last_step(self) -> int:
        return len(self.series["test_accuracy"]) - 1


def track(
    f: Objective, settings: Settings, reference: Floats | None, steps: int, progress: Progress
) -> Track:
    """Measure the run from step 0 to `steps`, or to the last iterate before it diverges."""
    descent, scorer = Descent(f, settings), scorer_for(f.data, settings)
    objectives, radius = Objectives(f, steps), descent.updates.escape_radius
    kept, forks = None, list[Descent]()
    is_cheap = descent.batching.largest < _CHEAP_BATCH and not settings.has_own_rule
    if reference is None and not is_cheap and steps <= _capacity(f):
        kept = blank_history(f, steps)
        descent.advance(steps, kept)
    elif reference is None or is_cheap:
        forks = _take_untracked(descent, steps, progress)
    reference = descent.theta if reference is None else reference
    work_done = _UPDATES_SHARE if descent.step else 0.0

    def measure(history: Floats, done: int) -> _Stretch:
        squares, norm = distances_within(history, reference, radius)
        bounded = history[: len(squares)]
        series = {
            "test_accuracy": scorer.count(bounded, norm) / scorer.size,
            "distance_w": np.sqrt(squares[:, 0]),
            "distance_b": np.sqrt(squares[:, 1]),
        }
        return _Stretch(series, objectives.checkpoints(bounded, done), len(bounded) < len(history))

    measured: Iterable[_Stretch]
    followed = descent
    if kept is not None:
        measured = _measure_on_threads(measure, f, kept, 0)
    elif forks:
        measured = _replay(measure, forks, steps)
    else:
        followed = Descent(f, settings) if descent.step else descent
        measured = _follow(measure, followed, steps)
    start = measure(np.zeros((1, *f.shape)), -1)
    pieces, done = [start.series], 0
    objectives.add(start.checkpoints)
    for stretch in measured:
        pieces.append(stretch.series)
        if stretch.has_diverged:
            break
        objectives.add(stretch.checkpoints)
        done += len(stretch.series["test_accuracy"])
        progress(work_done + (1 - work_done) * (done / steps))
    series = {name: np.concatenate([piece[name] for piece in pieces]) for name in start.series}
    return Track(series, objectives, followed, descent)


def distances_within(history: Floats, reference: Floats, radius: float) -> tuple[Floats, float]:
    """Return the squared distances of W and b for each iterate, and the iterates' largest norm.

    Both stop before the first iterate whose norm is beyond `radius`.
    """
    out = np.empty((len(history), 3))
    counting.distances(history, reference, out)
    norms = np.sqrt(out[:, 0])
    within = np.logical_and.accumulate(norms <= radius)
    return out[within, 1:], float(norms[within].max(initial=0))


def stretch_length(f: Objective) -> int:
    """Return how many iterates a thread measures at a time."""
    return max(1, min(counting.STRETCH, _capacity(f) // threads.count()))


def blank_history(f: Objective, steps: int) -> Floats:
    history: Floats = aligned((steps, *f.shape), zeroed=False)
    history[:] = 0  # the system hands memory over at first use, which must not be timed as updates
    return history


def _capacity(f: Objective) -> int:
    """Return how many iterates may be held at once."""
    return max(1, MEMORY // (8 * f.shape[0] * f.shape[1]))


def _take_untracked(descent: Descent, steps: int, progress: Progress) -> list[Descent]:
    """Take the updates alone. Return forks from along the way, if they are cheap to make."""
    f, forks = descent.objective, []
    most = max(1, min(_MOST_FORKS, _capacity(f) // 8))  # each has up to four arrays
    stretch = min(stretch_length(f), steps // threads.count() + 1)
    spacing = stretch * (steps // (stretch * most) + 1)
    while descent.step < steps:
        if descent.updates.cheap_to_copy and descent.step % spacing == 0:
            forks.append(descent.fork())
        descent.advance(min(descent.stride, spacing - descent.step % spacing, steps - descent.step))
        progress(_UPDATES_SHARE * descent.step / steps)
    return forks


def _measure_on_threads(
    measure: _Measure, f: Objective, history: Floats, done: int
) -> list[_Stretch]:
    """Measure recorded iterates in stretches, which are shortened to give each thread one."""
    size = min(stretch_length(f), max(_SHORTEST, -(-len(history) // threads.count())))
    firsts = range(0, len(history), size)
    return threads.spread(lambda first: measure(history[first:][:size], done + first), firsts)


def _follow(measure: _Measure, descent: Descent, stop: int) -> Iterator[_Stretch]:
    """Go on to step `stop` in rounds: one thread takes a round's steps, and all measure them."""
    f = descent.objective
    buffer = blank_history(f, min(stop, _capacity(f), stretch_length(f) * threads.count()))
    while (done := descent.step) < stop:
        history = buffer[: stop - done]
        descent.advance(len(history), history)
        yield from _measure_on_threads(measure, f, history, done)


def _replay(measure: _Measure, forks: Sequence[Descent], stop: int) -> Iterator[_Stretch]:
    """Let each thread take a fork, and measure it up to the next fork, or else to step `stop`."""
    f, buffers = forks[0].objective, threading.local()

    def measured(leg: tuple[Descent, int]) -> list[_Stretch]:
        (fork, end), found = leg, []
        if not hasattr(buffers, "history"):
            buffers.history = blank_history(f, min(stop, stretch_length(f)))
        while (done := fork.step) < end:
            history = buffers.history[: end - done]
            fork.advance(len(history), history)
            found.append(measure(history, done))
        return found

    ends = [*(fork.step for fork in forks[1:]), stop]
    legs, size = list(zip(forks, ends, strict=True)), _FORKS * threads.count()
    for first in range(0, len(legs), size):
        yield from chain.from_iterable(threads.spread(measured, legs[first : first + size]))
