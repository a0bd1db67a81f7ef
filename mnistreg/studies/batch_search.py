"""This module searches for the largest batch that ends about as near the optimum as any.

It first tunes a small batch, from which `batch_rule` predicts the answer. It goes down from that
prediction with single untuned runs, until one ends near enough. From there it tunes batch sizes,
until one that is near enough lies next to one that is not.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from mnistreg.data import Dataset
from mnistreg.method_traits import traits_of
from mnistreg.methods.descent import Pack, in_packs, updates_of
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.settings import MAX_STEPS, Settings
from mnistreg.step_search import search
from mnistreg.studies.batch_rule import Estimates, batch_limits, largest_near, step_limits
from mnistreg.studies.results import AdviceTrials, Sharpness
from mnistreg.tracking.warmup import warm_up

_USUAL_TRIALS, _MOST_TRIALS = 14, 30
_FEWEST_TRIALS = 3  # of one batch size
_SMALL_STEPS = 4096  # the most steps in an epoch of the first batch size, since steps cost time
_TINY = 2**22  # examples times parameters, of an epoch that takes about a millisecond
_TIE = 1e-9  # the share by which two distances may differ and still be the same
_ENOUGH = 8  # the first step size times the steps times l2. Beyond it, a run gains mostly noise


def try_batch_sizes(
    data: Dataset,
    optimum: Optimum,
    sharpness: Sharpness,
    settings: Settings,
    progress: Callable[[float], None] | None = None,
) -> AdviceTrials:
    """Run the search, and return its trials. It ignores the two sizes in `settings`."""
    warm_up(data, "steps", "trials", method=settings.method)
    f, limits = Objective(data, settings), step_limits(sharpness, settings)
    tried = _Trials(f, optimum, settings, limits, progress or (lambda done: None))
    sizes = _sizes(settings, f.n)

    small = next(size for size in sizes if f.n <= _SMALL_STEPS * size)
    step_size = tried.tune(small)
    while step_size > limits.start and small > sizes[0]:  # the limit may have held it down
        small = max(sizes[0], small // 4)
        step_size = tried.tune(small)
    if math.isinf(tried.distances()[small]):
        return tried.record(small)

    if f.n * math.prod(f.shape) < _TINY:  # with so few numbers, chance can favour any batch size
        for size in sizes[sizes.index(small) :]:
            if size not in tried.distances():
                tried.tune(size)
        return tried.record(small)

    by_the_rule = batch_limits(limits, step_size / small).optimum
    lowest, highest = max(tried.distances()), math.sqrt(2) * by_the_rule
    likely = [size for size in reversed(sizes) if lowest < size <= highest]
    wanted = next(filter(tried.keeps_up, likely), None) or tried.next_size(sizes)
    while wanted:
        tried.tune(wanted, most=max(_FEWEST_TRIALS, _MOST_TRIALS - tried.count))
        wanted = tried.next_size(sizes) if tried.count + _FEWEST_TRIALS <= _MOST_TRIALS else None
    return tried.record(small)


def _sizes(settings: Settings, n: int) -> list[int]:
    """Return the powers of two below n, and n, except those that take too many steps to track."""
    sizes = [*(2**power for power in range((n - 1).bit_length())), n]
    return [size for size in sizes if replace(settings, batch_size=size).n_steps(n) <= MAX_STEPS]


class _Trials:
    """This runs trials, and keeps where each ended and each tuned batch size's best step size."""

    def __init__(
        self,
        f: Objective,
        optimum: Optimum,
        settings: Settings,
        limits: Estimates,
        progress: Callable[[float], None],
    ) -> None:
        self._f, self._settings, self._limits, self._progress = f, settings, limits, progress
        self._star = f.pack(optimum.weights, optimum.bias)
        self._start, self._bound = optimum.norm, optimum.distance_bound
        self._ends: dict[tuple[int, float], float] = {}  # by batch size and step size
        self._best: dict[int, float] = {}

    @property
    def count(self) -> int:
        return len(self._ends)

    def distances(self) -> dict[int, float]:
        return {size: self._ends[size, step_size] for size, step_size in self._best.items()}

    def tune(self, size: int, most: int = 2 * _MOST_TRIALS) -> float:
        """Search for that batch size's best step size, and return it."""
        first = self._likely_step_size(size)

        def score(step_size: float) -> float:
            """Let the guess win a tie, so the search ends for a rule that ignores its step size."""
            detour = abs(math.log2(step_size / first))
            return max(self._ends[size, step_size], self._bound) * (1 + _TIE * detour)

        def run(step_sizes: list[float], _: object) -> list[float]:
            self._run(size, step_sizes)
            return step_sizes

        def gets_nowhere(step_sizes: Iterable[float]) -> bool:
            return min(self._ends[size, one] for one in step_sizes) > self._start + self._bound

        self._best[size] = search(first, run, score, most=most, may_lie_lower=gets_nowhere).best
        return self._best[size]

    def keeps_up(self, size: int) -> bool:
        """Return whether that batch size ends near enough even without tuning."""
        step_size = 2.0 ** round(math.log2(self._likely_step_size(size)))
        self._run(size, [step_size])
        distances = self.distances() | {size: self._ends[size, step_size]}
        return largest_near(distances, self._bound) == size

    def next_size(self, sizes: list[int]) -> int | None:
        """Return the next batch size to tune, or None once the answer is bracketed."""
        distances = self.distances()
        chosen = largest_near(distances, self._bound)
        larger = min((size for size in sizes if size > chosen), default=chosen)
        if larger not in distances:
            return larger
        nearest = min(distances, key=distances.__getitem__)
        if nearest == min(distances) != chosen:  # small batches are all alike
            return None
        smaller = max((size for size in sizes if size < nearest), default=nearest)
        return None if smaller in distances else smaller

    def record(self, small: int) -> AdviceTrials:
        rows = [
            (size, step_size, distance, step_size == self._best.get(size))
            for (size, step_size), distance in sorted(self._ends.items())
        ]
        return AdviceTrials(small, *map(np.array, zip(*rows, strict=True)))

    def _run(self, size: int, step_sizes: list[float]) -> None:
        """Run those of the trials that have not been run yet."""
        new = [step_size for step_size in step_sizes if (size, step_size) not in self._ends]
        runs = [replace(self._settings, batch_size=size, step_size=step_size) for step_size in new]
        for step_size, distance in zip(new, in_packs(self._f, runs, self._finish), strict=True):
            self._ends[size, step_size] = distance
        self._progress(self.count / max(_USUAL_TRIALS, self.count + _FEWEST_TRIALS))

    def _finish(self, pack: Pack) -> Iterable[float]:
        distances = pack.distances(np.array([pack.n_steps]), self._star)[:, 0]
        return map(float, np.nan_to_num(distances, nan=math.inf))

    def _likely_step_size(self, size: int) -> float:
        best, traits = self._best, traits_of(self._settings.method)
        if not best:
            is_noisy = traits.stable_below and not traits.cancels_noise
            return min(self._guess(size), self._enough(size) if is_noisy else math.inf)
        near = min(best, key=lambda tuned: abs(math.log(tuned / size)))
        if not traits.stable_below:  # `batch_rule` does not hold for this method
            return best[near] * self._guess(size) / self._guess(near)
        return min(best[near] * size / near, max(self._limits.optimum, 2 * best[near]))

    def _guess(self, size: int) -> float:
        settings = replace(self._settings, batch_size=size)
        return updates_of(settings).likely_step_size(self._f, settings)

    def _enough(self, size: int) -> float:
        """Return the step size that takes a run nearly all the way along the flattest direction."""
        settings = replace(self._settings, batch_size=size)
        step_size = _ENOUGH / (settings.n_steps(self._f.n) * settings.l2)
        return step_size * (1 - settings.momentum) if settings.reads("momentum") else step_size
