"""This module measures how each run ends, and repeats the first experiment under further seeds.

The repeats are not tracked: only their last iterates are measured. `[studies.comparison]` sets the
number of seeds.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mnistreg import Run, Settings
from mnistreg.arrays import Ints
from mnistreg.studies.baseline import commonest_class
from mnistreg.studies.predictions import Model, right_answers
from mnistreg.studies.results import LastIterate

from ..config.grouping import first_experiment
from ..config.planning import PlannedRun
from .costs import Costs
from .experiments import Results, optimum_key
from .forecast import Part
from .jobs import Job
from .runner import Runner

Right = NDArray[np.bool_]  # whether a model gets each test example right

_TITLE = "Seeds"


@dataclass(frozen=True)
class Ending:
    """An Ending describes the last iterate of a run, or of its repeat under another seed."""

    run_id: str
    seed: int
    tracked: bool
    right: Right
    rows: slice | Ints  # the run's own test examples
    distance: float  # NaN without an optimum, like the gap
    gap: float
    diverged: bool
    distance_bound: float  # the optimum's precision
    test_loss: float


@dataclass(frozen=True)
class Endings:
    """Endings holds every ending, and the answers of the models that they are compared with."""

    endings: list[Ending]
    optima: dict[str, Right]  # by the run's id, on its test examples
    first_optimum: Right | None
    commonest: Right  # of always naming the commonest class


def part(planned: list[PlannedRun], seeds: int, costs: Costs) -> Part:
    """Return the time that the repeats are expected to take."""
    return Part(_TITLE, seeds, sum(costs.trials(run, 1) for _, run in _repeats(planned, seeds)))


def measure(results: Results, seeds: int, runner: Runner) -> Endings:
    data, jobs = results.data, {}
    for plan, settings in _repeats(results.planned, seeds):
        label = f"the end of {plan.experiment}: batch {settings.batch_size}, seed {settings.seed}"
        function, arguments = "mnistreg.studies.repeats:last_iterate", {"settings": settings}
        alone = settings.has_own_rule
        jobs[plan, settings.seed] = Job(label, function, LastIterate, arguments, alone=alone)
    repeats = runner.all(_TITLE, jobs)
    ends = {(plan, plan.settings.seed): _end(results.runs[plan.id]) for plan in results.planned}
    ends |= repeats

    def models() -> Iterator[Model]:
        for optimum in results.optima.values():
            yield optimum.weights / optimum.pixel_scale, optimum.bias
        for (plan, _), end in ends.items():
            yield end.weights / plan.settings.scale(data), end.bias

    answers = right_answers(data, models())
    of_optima = {problem: next(answers) for problem in results.optima}
    endings, optima = [], {}
    for ((plan, seed), end), right in zip(ends.items(), answers, strict=True):
        rows, distance, gap = plan.settings.test_rows(data), math.nan, math.nan
        diverged, problem = math.isnan(end.train_loss), optimum_key(plan.settings)
        if optimum := results.optima.get(problem):
            optima[plan.id] = of_optima[problem][rows]
            if not diverged:
                error = np.column_stack([end.weights - optimum.weights, end.bias - optimum.bias])
                distance, gap = float(np.linalg.norm(error)), end.train_loss - optimum.objective
        tracked = (plan, seed) not in repeats
        bound = optimum.distance_bound if optimum else math.nan
        results_of_run = right, rows, distance, gap, diverged, bound, end.test_loss
        endings.append(Ending(plan.id, seed, tracked, *results_of_run))
    first_optimum = next(iter(of_optima.values()), None)
    return Endings(endings, optima, first_optimum, data.test_y == commonest_class(data))


def _end(run: Run) -> LastIterate:
    if run.status == "diverged":
        return LastIterate(np.zeros_like(run.weights), np.zeros_like(run.bias), math.nan, math.nan)
    return LastIterate(run.weights, run.bias, run.train_loss, run.test_loss[-1])


def _repeats(planned: list[PlannedRun], seeds: int) -> Iterator[tuple[PlannedRun, Settings]]:
    """Yield the runs that bring each random setting of the first experiment up to so many seeds."""
    families: dict[Settings, list[PlannedRun]] = {}
    for plan in first_experiment(planned):
        settings = plan.settings
        if settings.sampling != "in-order" and not plan.is_full_batch:
            families.setdefault(replace(plan.asked, seed=0), []).append(plan)
    for first, *others in families.values():
        taken = {plan.settings.seed for plan in (first, *others)}
        free = [seed for seed in range(seeds) if seed not in taken]
        for seed in free[: max(0, seeds - len(taken))]:
            yield first, replace(first.settings, seed=seed)
