"""Shows every iterate of a descent to a measurement, on all threads and in bounded memory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from mnistreg.arrays import Floats
from mnistreg.kernels import threads
from mnistreg.kernels.rows import aligned
from mnistreg.kernels.stretches import STRETCH
from mnistreg.methods.descent import Descent

R = TypeVar("R")
Measure = Callable[[Floats, int], R]  # is given iterates, and the steps taken before them

MEMORY = 2**27  # bytes of iterates held at once
_SHORTEST = 32  # steps of a stretch that is worth a thread
_FORKS = 16  # for each thread in a round, so that the threads end together


def room(shape: tuple[int, int]) -> int:
    """The iterates of that shape that may be held at once."""
    return max(1, MEMORY // (8 * shape[0] * shape[1]))


def stretch(shape: tuple[int, int]) -> int:
    """The iterates that a thread measures at a time."""
    return max(1, min(STRETCH, room(shape) // threads.count()))


def record(descent: Descent, history: Floats) -> None:
    """Fill `history` with the next iterates."""
    for first in range(0, len(history), descent.stride):
        piece = history[first : first + descent.stride]
        descent.advance(len(piece), piece)


def blank_history(descent: Descent, steps: int) -> Floats:
    history: Floats = aligned((steps, *descent.objective.shape), zeroed=False)
    history[:] = 0  # the system hands memory over at first use, which is no part of an update
    return history


def measure_recorded(measure: Measure[R], history: Floats, done: int) -> list[R]:
    """In stretches, which are shorter if that gives each thread one."""
    _, rows, width = history.shape
    size = min(stretch((rows, width)), max(_SHORTEST, -(-len(history) // threads.count())))

    def measured(first: int) -> R:
        return measure(history[first : first + size], done + first)

    return threads.spread(measured, range(0, len(history), size))


def follow(measure: Measure[R], descent: Descent, stop: int) -> Iterator[R]:
    """Go on to step `stop` in rounds: one thread takes a round's steps, and all measure them."""
    shape = descent.objective.shape
    buffer = blank_history(descent, min(stop, room(shape), stretch(shape) * threads.count()))
    while (done := descent.step) < stop:
        record(descent, history := buffer[: stop - done])
        yield from measure_recorded(measure, history, done)


def replay(measure: Measure[R], forks: Sequence[Descent], stop: int) -> Iterator[R]:
    """Each thread takes a fork, and goes on with it up to the next, or else to step `stop`."""
    buffers = threading.local()

    def measured(leg: tuple[Descent, int]) -> list[R]:
        (fork, end), found = leg, []
        if not hasattr(buffers, "history"):
            buffers.history = blank_history(fork, min(stop, stretch(fork.objective.shape)))
        while (done := fork.step) < end:
            record(fork, history := buffers.history[: end - done])
            found.append(measure(history, done))
        return found

    ends = [*(fork.step for fork in forks[1:]), stop]
    legs, size = list(zip(forks, ends, strict=False)), _FORKS * threads.count()
    for first in range(0, len(legs), size):
        yield from chain.from_iterable(threads.spread(measured, legs[first : first + size]))
