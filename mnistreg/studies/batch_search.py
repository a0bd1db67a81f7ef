"""This module searches for the largest batch that ends about as near the optimum as any.

It first tunes a small batch, from which `batch_rule` predicts the answer. It goes down from that
prediction with single untuned runs, until one ends near enough. From there it tunes batch sizes,
until one that is near enough lies next to one that is not. All that takes one seed. Further seeds
go to the trials that could change the answer, until they settle it or cost too much.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mnistreg.data import Dataset
from mnistreg.method_traits import traits_of
from mnistreg.methods.descent import updates_of
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.settings import MAX_STEPS, Settings
from mnistreg.step_search import search
from mnistreg.studies import batch_rule
from mnistreg.studies.batch_rule import Estimates, batch_limits, largest_near, near_limit
from mnistreg.studies.results import Sharpness, Trials
from mnistreg.studies.trials import Cell, TrialBook
from mnistreg.tracking.warmup import warm_up

_TINY = 2**22  # examples times parameters, of an epoch that takes about a millisecond
_TIE = 1e-9  # the share by which two distances may differ and still be the same
_ENOUGH = 8  # the first step size times the steps times l2. Beyond it, a run gains mostly noise
_BELOW, _ABOVE = 2, 5  # the most powers of two around the best step size that the map shows

_USUAL_SEEDS, _MOST_SEEDS = 12, 24  # on a small table, and where those leave the answer open
_AVERAGED = 500  # seeds times weights, which measure a mean distance to within about 4%
_AFFORDABLE = 1.3e10  # multiplications for all the seeds of one trial, which take about a second
_EXAMPLE, _PYTHON_STEP = 700, 4e5  # the fixed costs of these, counted in multiplications
_LEAST_MARGIN = 1.1  # within this factor, a further seed may always change the order of two trials


def try_batch_sizes(
    data: Dataset,
    optimum: Optimum,
    sharpness: Sharpness,
    settings: Settings,
    listed: Sequence[int] = (),
    seeds: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Trials:
    """Run the search, and return its trials. It ignores the two sizes in `settings`.

    The `listed` batch sizes are tried too, and if there are any, so are the step sizes that fill a
    map. With a number of `seeds`, every batch size gets just so many.
    """
    warm_up(data, "steps", "trials", method=settings.method)
    f = Objective(data, settings)
    book = TrialBook(f, optimum, settings, bool(listed), progress)
    found = _Search(book, f, optimum, settings, batch_rule.step_limits(sharpness, settings))
    small = found.begin()
    passed_over = sorted({size for size, _ in book.trials} - found.best.keys())
    for size in [*listed, *passed_over] if listed else ():  # a map has a best in each column
        found.tune(size)
    for count in [seeds] if seeds else _seed_counts(f, settings, small):
        found.repeat(count, everywhere=bool(seeds) or found.is_tiny)
        low, high = found.also_good()
        if low == high:
            break
    if listed:
        found.fill_map()
    return book.record(small, found.best)


def _seed_counts(f: Objective, settings: Settings, small: int) -> Iterator[int]:
    """Yield growing numbers of seeds. With fewer weights, one seed's distance strays more."""
    weights = f.shape[0] * (f.n_classes - 1)
    cost: float = settings.epochs * f.n * (f.shape[0] * f.n_classes + _EXAMPLE)
    if not traits_of(settings.method).has_kernel:
        cost += _PYTHON_STEP * replace(settings, batch_size=small).n_steps(f.n)
    most = int(np.clip(_AFFORDABLE / cost, 1, _MOST_SEEDS))
    count = int(np.clip(_AVERAGED / weights, 2, _USUAL_SEEDS))
    while count < most:
        yield count
        count *= 2
    yield most


class _Search:
    """This decides which trials to run, and keeps each tuned batch size's best step size."""

    def __init__(
        self, book: TrialBook, f: Objective, optimum: Optimum, settings: Settings, limits: Estimates
    ) -> None:
        self._book, self._f, self._settings, self._limits = book, f, settings, limits
        self._start, self._bound = optimum.norm, optimum.distance_bound
        self._sizes = [  # the powers of two below n, and n, unless they take too many steps
            size
            for size in (*(2**power for power in range((f.n - 1).bit_length())), f.n)
            if replace(settings, batch_size=size).n_steps(f.n) <= MAX_STEPS
        ]
        self.is_tiny = f.n * math.prod(f.shape) < _TINY  # then chance can favour any batch size
        self.best: dict[int, float] = {}

    def begin(self) -> int:
        """Find the answer under one seed, and return the small batch that the rule starts from."""
        sizes, n = self._sizes, self._f.n
        small = next(size for size in sizes if size >= self._settings.least_cheap_batch(n))
        while self.tune(small) > self._limits.start and small > sizes[0]:  # it may be held down
            small = max(sizes[0], small // 4)
        if math.isinf(self._means()[small]):
            return small
        if self.is_tiny:
            wanted = sizes[sizes.index(small) :]
        else:
            by_the_rule = batch_limits(self._limits, self.best[small] / small).optimum
            lowest, highest = max(self.best), math.sqrt(2) * by_the_rule
            likely = (size for size in reversed(sizes) if lowest < size <= highest)
            wanted = [next(filter(self._keeps_up, likely), small)]
        for size in wanted:
            self.tune(size)
        self._bracket()
        return small

    def tune(self, size: int) -> float:
        """Search for that batch size's best step size, by the mean over its seeds so far."""
        book, first = self._book, self.best.get(size) or self._likely_step_size(size)

        def score(step_size: float) -> float:
            """Let the guess win a tie, so the search ends for a rule that ignores its step size."""
            detour = abs(math.log2(step_size / first))
            return max(book.mean((size, step_size)), self._bound) * (1 + _TIE * detour)

        def run(step_sizes: list[float], _: object) -> Iterable[float]:
            book.run((size, step_size) for step_size in step_sizes)
            return map(score, step_sizes)

        def gets_nowhere(step_sizes: Iterable[float]) -> bool:
            return min(book.mean((size, one)) for one in step_sizes) > self._start + self._bound

        reach = 3 if self.is_tiny else 1  # near the edge of stability, there can be a second dip
        self.best[size], _ = search(first, run, reach=reach, may_lie_lower=gets_nowhere)
        return self.best[size]

    def repeat(self, seeds: int, everywhere: bool) -> None:
        """Give so many seeds to the trials that may be the best of their batch size.

        Unless that is `everywhere`, it leaves out the batch sizes that are clearly behind.
        """
        while self._book.run(self._contenders(everywhere), seeds):
            for size in list(self.best):
                self.tune(size)
            self._bracket()

    def also_good(self) -> tuple[int, int]:
        distances = {cell[0]: self._book.distances(cell) for cell in self.best.items()}
        return batch_rule.also_good(distances, self._bound)

    def fill_map(self) -> None:
        """Try shorter steps around each best one, and longer ones up to the first unstable."""
        book, cells = self._book, list(self.best.items())
        book.run((size, best / 2**power) for size, best in cells for power in range(1, _BELOW + 1))
        for _ in range(_ABOVE):
            book.run(cells := [(size, 2 * step_size) for size, step_size in cells])
            cells = [cell for cell in cells if not book.trials[cell][0].unstable]

    def _means(self) -> dict[int, float]:
        return {cell[0]: self._book.mean(cell) for cell in self.best.items()}

    def _contenders(self, everywhere: bool) -> list[Cell]:
        book, means = self._book, self._means()
        margin = max(_LEAST_MARGIN, math.exp(3 * book.scatter()))
        furthest = margin * near_limit(min(means.values()), self._bound)
        limits = {
            size: margin * mean
            for size, mean in means.items()
            if math.isfinite(mean) and (everywhere or mean <= furthest)
        }
        return [cell for cell in book.trials if book.mean(cell) <= limits.get(cell[0], -1)]

    def _keeps_up(self, size: int) -> bool:
        """Return whether that batch size ends near enough even without tuning."""
        self._book.run([cell := (size, 2.0 ** round(math.log2(self._likely_step_size(size))))])
        return largest_near(self._means() | {size: self._book.mean(cell)}, self._bound) == size

    def _bracket(self) -> None:
        """Tune batch sizes until the answer has a larger neighbour that is not near enough."""
        while True:
            means = self._means()
            chosen, nearest = largest_near(means, self._bound), min(means, key=means.__getitem__)
            wanted = [min((size for size in self._sizes if size > chosen), default=chosen)]
            if nearest > min(means) or self._smaller_may_matter(means, chosen):
                wanted += [size for size in self._sizes if size < nearest][-1:]
            if self.also_good()[0] < chosen:  # it may have to give way to the next smaller
                wanted += [size for size in self._sizes if size < chosen][-1:]
            untuned = [size for size in wanted if size not in means]
            if not untuned or math.isinf(means[nearest]):
                return
            self.tune(untuned[0])

    def _smaller_may_matter(self, means: dict[int, float], chosen: int) -> bool:
        """Tell whether an untried smaller batch could end so near that the answer would change.

        Among small batches, the distance grows about linearly with the size.
        """
        if (smallest := min(means)) == chosen:
            return True
        slope = (means[chosen] - means[smallest]) / (chosen - smallest)
        least = means[smallest] - slope * (smallest - 1)
        return largest_near(means | {0: least}, self._bound) != chosen

    def _likely_step_size(self, size: int) -> float:
        best, traits = self.best, traits_of(self._settings.method)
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
