"""This module takes the steps of a run, or of several side by side, without tracking them."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import chain, groupby
from typing import TypeVar

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.batching import Stage
from mnistreg.kernels import threads
from mnistreg.kernels.steps import Steps
from mnistreg.method_traits import function_name
from mnistreg.methods.plain import OwnRule
from mnistreg.methods.updates import OVERFLOW, Updates
from mnistreg.objective import Objective
from mnistreg.settings import Settings

R = TypeVar("R")

_DRAWN = 2**14  # examples. Short epochs are drawn so many at once, to share one call of a kernel
_PACK_WEIGHTS = 2**14  # a larger pack gains nothing, as its weights no longer stay in the cache


def updates_of(settings: Settings) -> type[Updates]:
    if settings.has_own_rule:
        return OwnRule
    module = import_module(f"mnistreg.methods.{function_name(settings.method_name)}")
    compiled: type[Updates] = module.Compiled
    return compiled


class Descent:
    """A Descent is a run in progress. Its iterates do not depend on how it is cut into calls."""

    def __init__(
        self, objective: Objective, settings: Settings, start: Floats | None = None
    ) -> None:
        self.objective, self.settings = objective, settings
        self.runs: Sequence[Settings] = [settings]  # a `Pack` has several
        self.batching = settings.batching(objective.n)
        self.n_steps = self.batching.n_steps
        self.step = 0
        work = self.batching.largest * math.prod(objective.shape)
        self.stride = max(1, min(2**16, 2**28 // work))  # so many steps take well under a second
        self.seconds = 0.0  # in the updates so far
        self.stage_starts = [0.0]  # those seconds, when each batch size began
        start = np.zeros(objective.shape) if start is None else start
        self.updates = updates_of(settings)(objective, settings, start)
        self.updates.resize(settings.batch(objective.n))
        # The batches that are drawn but not yet taken, as in `Steps`.
        self._order, self._starts = np.arange(0), np.arange(1)

    @property
    def theta(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.updates.theta

    def finish(self, stop: int | None = None) -> Floats:
        """Go on to step `stop` or the end, and return theta."""
        self.advance((self.n_steps if stop is None else stop) - self.step)
        return self.theta

    @threads.one_blas_thread()
    def advance(self, steps: int, history: Floats | None = None) -> None:
        """Take so many steps, in pieces short enough for Ctrl-C, and record them in `history`."""
        n, stop, started = self.objective.n, self.step + steps, time.perf_counter()
        history = np.empty((0, *self.objective.shape)) if history is None else history
        with np.errstate(all="ignore"):  # a run that blows up is reported, not warned of
            while (first := self.step) < stop:
                wanted = min(stop - first, self.stride)
                if len(self._starts) == 1:  # no drawn batch is left
                    stage = self.batching.at_step(first)
                    if stage.batch_size != self.updates.batch_size:
                        self.stage_starts.append(self.seconds + time.perf_counter() - started)
                        self.updates.resize(stage.batch_size)
                    self._order, self._starts = self._draw(stage, wanted)
                    self.updates.begin_epoch()
                count = min(wanted, len(self._starts) - 1)
                starts, end = self._starts[: count + 1], first + count
                sizes = np.stack([run.step_sizes(n, first, end) for run in self.runs], axis=1)
                shares = self.settings.shares(n, first, end)
                self.updates.take(Steps(first, self._order, starts, sizes, shares, history[:count]))
                self.step, self._starts, history = end, self._starts[count:], history[count:]
        self.seconds += time.perf_counter() - started

    def _draw(self, stage: Stage, steps: int) -> tuple[Ints, Ints]:
        """Return the order and starts of the next epoch's batches, and perhaps of later ones."""
        if self.updates.is_swept:  # a full pass needs no order
            return np.arange(0), np.zeros(steps + 1, int)
        n, size, per_epoch = self.objective.n, stage.batch_size, stage.steps_per_epoch
        finished = (self.step - stage.first_step) // per_epoch
        most = 1 if self.updates.heeds_epochs else _DRAWN // (per_epoch * size)
        count = max(1, min(most, -(-steps // per_epoch), stage.epochs - finished))
        first = stage.first_epoch + finished
        orders = [self.settings.order(n, first + more)[: per_epoch * size] for more in range(count)]
        starts = len(orders[0]) * np.arange(count)[:, None] + size * np.arange(per_epoch)
        return np.concatenate(orders), np.append(starts, count * len(orders[0]))


class Pack(Descent):
    """A Pack has one, two or four runs that take the same batches, and so share their passes.

    The runs differ only in their step size and their start.
    """

    def __init__(
        self, f: Objective, runs: Sequence[Settings], starts: Floats | None = None
    ) -> None:
        wide = Objective(f.data, runs[0], len(runs)) if len(runs) > 1 else f
        start = np.zeros(wide.shape)
        if starts is not None:
            _by_run(start, len(runs), f.n_classes)[:] = starts[:, :, : f.n_classes]
        super().__init__(wide, runs[0], start)
        self.runs, self._single = runs, f

    def thetas(self, stop: int | None = None) -> Floats:
        """Go on to step `stop` or the end, and return each run's theta as if it were alone."""
        f = self._single
        thetas = np.zeros((len(self.runs), *f.shape))
        thetas[:, :, : f.n_classes] = _by_run(self.finish(stop), len(self.runs), f.n_classes)
        return thetas

    def distances(self, steps: Ints, reference: Floats) -> Floats:
        """Go on through `steps`, and return each run's distance from the reference at each.

        A run that diverges has NaN from there on. Once all have diverged, the pack stops.
        """
        paths = np.full((len(self.runs), len(steps)), np.nan)
        is_bounded = np.full(len(paths), True)
        with np.errstate(all="ignore"):
            for place, step in enumerate(steps.tolist()):
                distances = np.sqrt(np.sum((self.thetas(step) - reference) ** 2, axis=(1, 2)))
                is_bounded &= distances < OVERFLOW
                if not is_bounded.any():
                    break
                paths[is_bounded, place] = distances[is_bounded]
        return paths


def _by_run(theta: Floats, n_runs: int, n_classes: int) -> Floats:
    """Return a view of theta as [run, row, class]."""
    return theta[:, : n_runs * n_classes].reshape(len(theta), n_classes, n_runs).transpose(2, 0, 1)


def in_packs(
    f: Objective,
    runs: Sequence[Settings],
    results_of: Callable[[Pack], Iterable[R]],
    starts: Floats | None = None,
) -> list[R]:
    """Return a result for each run. Neighbours share a pack if they can; packs share threads."""

    def results(places: slice) -> list[R]:
        return list(results_of(Pack(f, runs[places], None if starts is None else starts[places])))

    # A user's rule need not be safe to run twice at once.
    each = map if any(run.has_own_rule for run in runs) else threads.spread
    return list(chain.from_iterable(each(results, _pack_slices(f, runs))))


def _pack_slices(f: Objective, runs: Sequence[Settings]) -> Iterator[slice]:
    """Yield the slice of `runs` that each pack takes."""
    first = 0
    for settings, alike in groupby(runs, lambda run: replace(run, step_size=1.0)):
        # A full pass fills its lanes with examples, so it has none to spare for other runs.
        is_swept = f.is_swept(settings.batching(f.n).smallest)
        can_share = updates_of(settings).shares_passes and not is_swept
        most = max(1, _PACK_WEIGHTS // (f.shape[0] * f.n_classes)) if can_share else 1
        stop = first + len(list(alike))
        while first < stop:
            size = next(size for size in (4, 2, 1) if size <= min(most, stop - first))
            yield slice(first, first + size)
            first += size
