"""`step_size = "auto"`: the power of two with which a run ends at the lowest training objective."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.methods.descent import Descent, updates_of
from mnistreg.methods.updates import has_overflowed, is_large
from mnistreg.objective import Objective
from mnistreg.results import Tuning, rounding_error
from mnistreg.settings import Settings
from mnistreg.step_search import search

_CHEAP = 2**29  # examples times parameters, of a run that takes a few hundredths of a second


def tune(data: Dataset, settings: Settings) -> Tuning:
    """A trial takes the updates alone, without tracking.

    Near the edge of stability the objective can have a second dip, so where trials are cheap the
    search looks three powers to each side instead of one.
    """
    f = Objective(data, settings)
    start = math.log(f.n_classes)  # the objective before any step

    def final_objective(step_size: float) -> float:
        theta = Descent(f, replace(settings, step_size=step_size)).finish()
        if has_overflowed(theta):
            return math.inf
        return float(np.nan_to_num(f.value(theta), nan=math.inf))

    def run(step_sizes: list[float], _: object) -> Iterable[float]:
        if settings.has_own_rule or is_large(settings.batch(f.n), f.n):
            return map(final_objective, step_sizes)
        return threads.spread(final_objective, step_sizes)

    def may_lie_lower(objectives: Mapping[float, float]) -> bool:
        least = min(objectives.values())
        if not settings.has_own_rule:
            return least > start
        # The guess knows nothing of this rule's scale: go on until the step is plainly too small.
        at_smallest_step = objectives[min(objectives)]
        return not (least + start) / 2 <= at_smallest_step <= start

    is_cheap = settings.epochs * f.n * math.prod(f.shape) < _CHEAP
    found = search(
        updates_of(settings).likely_step_size(f, settings),
        run,
        score=lambda objective: objective,
        reach=3 if is_cheap else 1,
        tolerance=rounding_error,
        may_lie_lower=may_lie_lower,
    )
    return Tuning(found.best, np.array(list(found.trials)), np.array(list(found.trials.values())))
