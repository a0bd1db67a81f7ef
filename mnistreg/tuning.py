"""This module turns `step_size = "auto"` into the power of two with the lowest final objective."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.method_traits import traits_of
from mnistreg.methods.descent import Pack, in_packs, updates_of
from mnistreg.methods.updates import has_overflowed
from mnistreg.objective import Objective
from mnistreg.results import Tuning, rounding_error
from mnistreg.settings import Settings
from mnistreg.step_search import is_cheap, search

_CLEAR_LEAD = 0.01  # of the objective at the start
_LONG = 200  # steps. An eighth of so many is enough for a run to get over a bad start


def tune(data: Dataset, settings: Settings, guess: float | None = None) -> Tuning:
    """Search from `guess`, or from the method's own. A trial takes the updates alone.

    Near the edge of stability the objective can have a second dip, so where trials are cheap the
    search looks three powers to each side instead of one. Costly trials may end half way.
    """
    if natural := traits_of(settings.method).natural_step_size:
        return Tuning(natural, np.zeros(0), np.zeros(0))
    f = Objective(data, settings)
    start = math.log(f.n_classes)  # the objective before any step

    is_costly, steps = not is_cheap(settings.epochs * f.n, f.shape), settings.n_steps(f.n)
    is_steady = settings.is_constant and not settings.final_batch_size
    may_stop = is_costly and is_steady and steps >= _LONG

    def objective(theta: Floats) -> float:
        if has_overflowed(theta):
            return math.inf
        return float(np.nan_to_num(f.value(theta), nan=math.inf))

    def is_hopeless(pack: Pack) -> bool:
        """Return whether all its runs are worse than at the start, at each eighth to half way."""
        thetas = (theta for eighth in range(1, 5) for theta in pack.thetas(eighth * steps // 8))
        return all(objective(theta) > start for theta in thetas)

    def final_objectives(pack: Pack) -> list[float]:
        if may_stop and is_hopeless(pack):
            return [math.inf] * len(pack.runs)
        return list(map(objective, pack.thetas()))

    def run(step_sizes: list[float], _: object) -> list[float]:
        runs = [replace(settings, step_size=step_size) for step_size in step_sizes]
        return in_packs(f, runs, final_objectives)

    def may_lie_lower(objectives: Mapping[float, float]) -> bool:
        least = min(objectives.values())
        if not settings.has_own_rule:
            return least > start
        # The guess knows nothing of this rule's scale: go on until the step is plainly too small.
        at_smallest_step = objectives[min(objectives)]
        return not (least + start) / 2 <= at_smallest_step <= start

    best, objectives = search(
        guess or updates_of(settings).likely_step_size(f, settings),
        run,
        reach=1 if is_costly else 3,
        clear_lead=_CLEAR_LEAD * start if is_costly else math.inf,
        tolerance=rounding_error,
        may_lie_lower=may_lie_lower,
    )
    return Tuning(best, np.array(list(objectives)), np.array(list(objectives.values())))
