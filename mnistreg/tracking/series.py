"""This module measures every iterate of a run, on all threads and in bounded memory.

Iterates are measured a stretch at a time. They come in one of three ways:

- If the updates are cheap, a first pass takes them alone, to time them. After any such pass, the
  threads take turns to take a stretch's steps again, and each then measures its own.
- Otherwise one thread takes the steps, a round at a time, and all threads measure them.
- Without an optimum, the distances are to the last iterate, which must be known first. If the
  updates are costly and the whole run fits in memory, it is kept instead of being taken twice.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.batching import even_marks
from mnistreg.kernels import counting, threads
from mnistreg.kernels.layout import aligned
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.tracking.scoring import AnyScorer, scorer_for

_FEWEST_CHECKPOINTS = 100  # after the start
SHARING_A_PASS = 16  # checkpoints whose losses are found together

MEMORY = 2**27  # bytes of iterates held at once
_SHORTEST = 32  # steps of a stretch that is worth a thread
_TURNS = 16  # for each thread in a round, so that the threads end together
_UPDATES_SHARE = 0.25  # of a run's time, roughly, for a pass without tracking
_CHEAP_BATCH = 128  # below this, taking a step again costs less than keeping its result


def _checkpoint_steps(last: int) -> Ints:
    """Return step 0, and enough further steps, spaced both evenly and logarithmically."""
    if last <= _FEWEST_CHECKPOINTS:
        return np.arange(last + 1)
    count, steps = _FEWEST_CHECKPOINTS // 2, np.arange(0)
    while len(steps) <= _FEWEST_CHECKPOINTS:  # the two kinds share some steps
        logarithmic = np.geomspace(1, last, count).round().astype(np.int64)
        steps = np.union1d(even_marks(last, count), logarithmic)
        count += 1
    return steps


class _Stretch(NamedTuple):
    last_step: int
    series: dict[str, Floats]
    checkpoints: Floats  # the iterates at which the objective is measured
    has_diverged: bool


Progress = Callable[[float], None]


class Meter:
    """A Meter measures stretches of iterates on any thread, and joins them to a run's series."""

    def __init__(
        self, f: Objective, scorer: AnyScorer, reference: Floats, checkpoints: Ints, radius: float
    ) -> None:
        self.f, self._scorer, self._reference = f, scorer, reference
        self._checkpoints, self._radius = checkpoints, radius
        self._pieces = defaultdict[str, list[Floats]](list)
        self.waiting = list[Floats]()  # the iterates whose losses are still to be found
        self.add(self.measure(np.zeros((1, *f.shape)), -1))

    def measure(self, history: Floats, done: int) -> _Stretch:
        """Measure the iterates that follow step `done`, up to one that is beyond the radius."""
        squares, norm = distances_within(history, self._reference, self._radius)
        bounded, last = history[: len(squares)], done + len(squares)
        series = {
            "test_accuracy": self._scorer.count(bounded, norm) / self._scorer.size,
            "distance_w": np.sqrt(squares[:, 0]),
            "distance_b": np.sqrt(squares[:, 1]),
        }
        due = self._checkpoints[(done < self._checkpoints) & (self._checkpoints <= last)]
        return _Stretch(last, series, bounded[due - (done + 1)], len(bounded) < len(history))

    def measure_on_threads(self, history: Floats, done: int) -> list[_Stretch]:
        """Measure recorded iterates in stretches, which are shortened to give each thread one."""
        size = min(stretch_length(self.f), max(_SHORTEST, -(-len(history) // threads.count())))
        firsts = range(0, len(history), size)
        return threads.spread(lambda at: self.measure(history[at:][:size], done + at), firsts)

    def add(self, stretch: _Stretch) -> None:
        """Take the next stretch in the order of the steps."""
        self.last_step = stretch.last_step
        for name, values in stretch.series.items():
            self._pieces[name].append(values)
        self.waiting.extend(stretch.checkpoints)
        self._find_losses(SHARING_A_PASS)

    def series(self) -> dict[str, Floats]:
        """Return the series, by their names in `Run`."""
        self._find_losses(1)
        return {name: np.concatenate(values) for name, values in self._pieces.items()}

    def _find_losses(self, fewest: int) -> None:
        while len(self.waiting) >= fewest:
            iterates = np.array(self.waiting[:SHARING_A_PASS])
            del self.waiting[:SHARING_A_PASS]
            self._pieces["objective"].append(self.f.values(iterates))
            self._pieces["test_loss"].append(self.f.test_losses(iterates))


class Track(NamedTuple):
    """A Track is what `track_descent` measured, and the descents that it took."""

    last_step: int
    series: dict[str, Floats]  # by their names in `Run`
    objective_steps: Ints
    followed: Descent  # has taken the steps, and counted their examples
    timed: Descent  # has the seconds of the updates


def track_descent(
    f: Objective, settings: Settings, reference: Floats | None, steps: int, progress: Progress
) -> Track:
    """Measure the run up to step `steps`. If it diverges before, only `last_step` is of use."""
    descent, scorer = Descent(f, settings), scorer_for(f.data, settings, settings.batch(f.n))
    checkpoints, radius = _checkpoint_steps(steps), descent.updates.escape_radius
    kept = None
    is_cheap = descent.batching.largest < _CHEAP_BATCH and not settings.has_own_rule
    if reference is None and not is_cheap and steps <= _capacity(f):
        kept = blank_history(f, steps)
        descent.advance(steps, kept)
    elif reference is None or is_cheap:
        while descent.step < steps:
            descent.advance(min(descent.stride, steps - descent.step))
            progress(_UPDATES_SHARE * descent.step / steps)
    reference = descent.theta if reference is None else reference
    work_done = _UPDATES_SHARE if descent.step else 0.0
    meter = Meter(f, scorer, reference, checkpoints, radius)

    measured: Iterable[_Stretch]
    if kept is not None:
        followed, measured = descent, meter.measure_on_threads(kept, 0)
    else:
        followed = Descent(f, settings) if descent.step else descent
        is_timed = followed is not descent and not settings.has_own_rule
        measured = (_take_turns if is_timed else _follow)(meter, followed, steps)
    for stretch in measured:
        meter.add(stretch)
        if stretch.has_diverged:
            break
        progress(work_done + (1 - work_done) * (stretch.last_step / steps))
    return Track(meter.last_step, meter.series(), checkpoints, followed, descent)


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


def round_length(f: Objective) -> int:
    """Return how many iterates all threads together measure at a time."""
    return min(_capacity(f), stretch_length(f) * threads.count())


def blank_history(f: Objective, steps: int) -> Floats:
    history: Floats = aligned((steps, *f.shape), zeroed=False)
    history[:] = 0  # the system hands memory over at first use, which must not be timed as updates
    return history


def _capacity(f: Objective) -> int:
    """Return how many iterates may be held at once."""
    return max(1, MEMORY // (8 * f.shape[0] * f.shape[1]))


def _follow(meter: Meter, descent: Descent, stop: int) -> Iterator[_Stretch]:
    """Go on to step `stop` in rounds: one thread takes a round's steps, and all measure them."""
    buffer = blank_history(meter.f, min(stop, round_length(meter.f)))
    while (done := descent.step) < stop:
        history = buffer[: stop - done]
        descent.advance(len(history), history)
        yield from meter.measure_on_threads(history, done)


def _take_turns(meter: Meter, descent: Descent, stop: int) -> Iterator[_Stretch]:
    """Go on to step `stop`. A thread takes the next stretch's steps, and then measures them."""
    f, turn, buffers = descent.objective, threading.Lock(), threading.local()
    size = min(stretch_length(f), stop // threads.count() + 1)

    def take_turn(_: int) -> tuple[int, _Stretch]:
        if not hasattr(buffers, "history"):
            buffers.history = blank_history(f, size)
        with turn:
            done = descent.step
            history = buffers.history[: stop - done]
            descent.advance(len(history), history)
        return done, meter.measure(history, done)

    while descent.step < stop:
        turns = range(descent.step, stop, size)[: _TURNS * threads.count()]
        yield from (stretch for _, stretch in sorted(threads.spread(take_turn, turns)))
