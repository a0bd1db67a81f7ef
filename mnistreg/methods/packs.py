"""Untracked runs that take the same batches, and so can share their passes over the examples."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import TypeVar

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.kernels import threads
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings

R = TypeVar("R")

_CACHED = 2**14  # weights in a pack. More gain nothing: they have to be fetched from further away


class Pack(Descent):
    """One, two or four runs side by side. They differ only in their step size and their start."""

    def __init__(
        self, f: Objective, runs: Sequence[Settings], starts: Floats | None = None
    ) -> None:
        self.runs, self._single = runs, f
        wide = Objective(f.data, runs[0], len(runs)) if len(runs) > 1 else f
        start = np.zeros(wide.shape)
        if starts is not None:
            self._by_run(start)[:] = starts[:, :, : f.n_classes]
        super().__init__(wide, runs[0], start)

    def thetas(self, stop: int | None = None) -> Floats:
        """Go on to step `stop` or the end, and give each run's theta as if it were alone."""
        f = self._single
        thetas = np.zeros((len(self.runs), *f.shape))
        thetas[:, :, : f.n_classes] = self._by_run(self.finish(stop))
        return thetas

    def _by_run(self, theta: Floats) -> Floats:
        """A view: [run, row, class]."""
        used = theta[:, : len(self.runs) * self._single.n_classes]
        return used.reshape(len(theta), -1, len(self.runs)).transpose(2, 0, 1)

    def _step_sizes(self, count: int) -> Floats:
        n, steps = self.objective.n, (self.step, self.step + count)
        return np.stack([run.step_sizes(n, *steps) for run in self.runs], axis=1)


def in_packs(
    f: Objective,
    runs: Sequence[Settings],
    results_of: Callable[[Pack], Iterable[R]],
    starts: Floats | None = None,
) -> list[R]:
    """A result for each run. Neighbours share a pack if they can, and packs share the threads."""

    def results(places: slice) -> list[R]:
        return list(results_of(Pack(f, runs[places], None if starts is None else starts[places])))

    # A user's rule need not be safe to run twice at once.
    each = map if any(run.has_own_rule for run in runs) else threads.spread
    return list(chain.from_iterable(each(results, _cut(f, runs))))


def _cut(f: Objective, runs: Sequence[Settings]) -> Iterator[slice]:
    """By the runs alone, so that no rounding depends on the number of threads."""
    first = 0
    for settings, alike in groupby(runs, lambda run: replace(run, step_size=1.0)):
        # A full pass has examples in its lanes, and leaves none empty.
        shares = not settings.has_own_rule and not f.is_swept(settings.batch(f.n))
        room = max(1, _CACHED // (f.shape[0] * f.n_classes)) if shares else 1
        stop = first + len(list(alike))
        while first < stop:
            size = next(size for size in (4, 2, 1) if size <= min(room, stop - first))
            yield slice(first, first + size)
            first += size
