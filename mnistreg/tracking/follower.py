"""Shows every iterate of a descent to a measurement, on all threads and in bounded memory."""

import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from mnistreg.arrays import Floats
from mnistreg.kernels import threads
from mnistreg.kernels.rows import aligned
from mnistreg.kernels.stretches import STRETCH
from mnistreg.methods.descent import Descent

R = TypeVar("R")
Measure = Callable[[Floats, int], R]  # is given iterates, and the steps taken before them

MEMORY = 2**27  # bytes of iterates held at once
CHEAP_BATCH = 128  # below this, taking a step again costs less than keeping its result
_SHORTEST = 32  # steps of a stretch that is worth a thread


class Follower:
    """Advances a descent in rounds. Threads measure a round's iterates, a stretch each."""

    def __init__(self, descent: Descent) -> None:
        self.descent = descent
        shape = descent.objective.shape
        room = max(1, MEMORY // (8 * shape[0] * shape[1]))
        self._replayed = descent.batch_size < CHEAP_BATCH and descent.updates.cheap_to_copy
        self._stretch = max(1, min(STRETCH, room // threads.count()))
        self._round_steps = min(room, self._stretch * threads.count())
        if self._replayed:
            self._round_steps = self._stretch * min(room, 16 * threads.count())
        self._buffers = threading.local()

    def measure_until(self, measure: Measure[R], stop: int) -> Iterator[list[R]]:
        """Go on to step `stop`. For each round, what `measure` says of each of its stretches."""
        descent = self.descent

        def replay(piece: tuple[Descent, int]) -> R:
            fork, steps = piece
            history, done = self._buffer(self._stretch)[:steps], fork.step
            fork.advance(steps, history)
            return measure(history, done)

        while descent.step < stop:
            steps = min(self._round_steps, stop - descent.step)
            if self._replayed:
                forks = []
                for stretch in self._cut(steps):
                    forks.append((descent.fork(), len(stretch)))
                    descent.advance(len(stretch))
                yield threads.spread(replay, forks)
            else:
                history = self._buffer(self._round_steps)[:steps]
                self.record(history)
                yield self.measure_all(measure, history)

    def record(self, history: Floats) -> None:
        """Fill `history` with the next iterates."""
        history[:] = 0  # the system hands memory over at first use, which is no part of an update
        stride = self.descent.stride
        for first in range(0, len(history), stride):
            piece = history[first : first + stride]
            self.descent.advance(len(piece), piece)

    def measure_all(self, measure: Measure[R], history: Floats) -> list[R]:
        """Of the `history` that was last recorded."""
        done = self.descent.step - len(history)

        def measured(stretch: range) -> R:
            return measure(history[stretch.start : stretch.stop], done + stretch.start)

        return threads.spread(measured, self._cut(len(history)))

    def _cut(self, steps: int) -> list[range]:
        """Into stretches, which are shorter if that gives each thread one."""
        size = min(self._stretch, max(_SHORTEST, -(-steps // threads.count())))
        return [range(first, min(first + size, steps)) for first in range(0, steps, size)]

    def _buffer(self, steps: int) -> Floats:
        if not hasattr(self._buffers, "history"):
            self._buffers.history = aligned((steps, *self.descent.objective.shape), zeroed=False)
        history: Floats = self._buffers.history
        return history
