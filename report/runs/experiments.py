"""This module computes the experiments' runs, their further seeds, and how each ends.

The further seeds are not tracked: only their last iterates are measured. `[studies.comparison]`
sets their number.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mnistreg import Dataset, Optimum, Run, Settings
from mnistreg.arrays import Ints, Numbers
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.results import Tuning
from mnistreg.settings import Problem
from mnistreg.studies.predictions import Model, commonest_class, right_answers
from mnistreg.studies.results import LastIterate
from mnistreg.tracking.dense import balanced_accuracy

from ..config.keys import PROBLEM_KEYS
from ..config.planning import PlannedRun, first_experiment, run_id
from ..support.lazy import joined
from .forecast import Costs, Part
from .jobs import Job
from .runner import Runner

# These are the titles of the stages.
TUNING, RUNS, SEEDS, RECOMMENDED = "Step sizes", "Runs", "Seeds", "The recommended run"

Right = NDArray[np.bool_]  # whether a model gets each test example right


@dataclass
class Results:
    """Results holds the runs and optima. A study may add its optimum, and the recommended run."""

    data: Dataset
    planned: list[PlannedRun] = field(default_factory=list)
    runs: Mapping[str, Run] = field(default_factory=dict)  # by id; each look-up reads the cache
    optima: dict[Problem, Optimum] = field(default_factory=dict)
    witnesses: dict[int, Numbers] = field(default_factory=dict)  # masks of weights, by train_size
    cached_as: dict[str, str] = field(default_factory=dict)  # the name of each run in the cache

    def optimum(self, problem: Problem, runner: Runner) -> Optimum:
        """Return a problem's optimum. If it is new, solve it and add it to the report's optima."""
        key = optimum_key(problem)
        if key not in self.optima:
            self.optima[key] = runner.one("Optimum", _solve(key))
        return self.optima[key]

    def add_recommended(self, settings: Settings, runner: Runner) -> None:
        """Add a tracked run of these settings, as an experiment after all the others."""
        name, settings = "recommended", settings.resolved(self.data)
        while any(run.experiment == name for run in self.planned):
            name += "-run"
        plan = PlannedRun(run_id(name, settings), name, None, settings, None, recommended=True)
        job = training(name, settings, self.optimum(settings, runner))
        self.runs = joined(self.runs, runner.stored(RECOMMENDED, {plan.id: job}))
        self.planned.append(plan)
        self.cached_as[plan.id] = runner.cache.name(job)


def parts(planned: list[PlannedRun], costs: Costs) -> Iterator[Part]:
    """Yield the work that these runs need, for the forecast."""
    for settings in dict.fromkeys(run.settings for run in planned):
        yield Part(RUNS, settings, costs.run(settings))
        if settings.step_size == "auto":
            yield Part(TUNING, settings, costs.trials(settings))


def compute(data: Dataset, planned: list[PlannedRun], runner: Runner) -> Results:
    problems = [optimum_key(run.settings) for run in planned if run.settings.l2 > 0]
    optima = runner.all("Optima", {problem: _solve(problem) for problem in problems})

    sizes = [run.settings.n_train(data) for run in planned if run.settings.l2 == 0]
    witnesses = runner.all("Witnesses", {size: _witness(size) for size in sizes})

    costs, untuned = Costs(data), [run for run in planned if run.settings.step_size == "auto"]
    work = {run.id: costs.trials(run.settings) for run in untuned}
    tunings = runner.stored(TUNING, {run.id: _tuning(run) for run in untuned}, work)
    planned = [run.tuned(tunings[run.id]) if run.id in tunings else run for run in planned]

    jobs = {
        run.id: training(run.experiment, run.settings, optima.get(optimum_key(run.settings)))
        for run in planned
    }
    runs = runner.stored(RUNS, jobs, {run.id: costs.run(run.settings) for run in planned})
    cached_as = {name: runner.cache.name(job) for name, job in jobs.items()}
    return Results(data, planned, runs, optima, witnesses, cached_as)


def training(owner: str, settings: Settings, optimum: Optimum | None) -> Job[Run]:
    label = f"{_label(owner, settings)}, step size {settings.step_size:g}"
    return Job(label, "mnistreg.training:train", Run, {"settings": settings, "optimum": optimum})


def timing(
    owner: str, settings: Settings, steps: int, validation: tuple[int, int] | None = None
) -> Job[float]:
    label = f"the time of {_label(owner, settings)}"
    arguments = {"settings": settings, "steps": steps}
    return Job(label, "mnistreg.studies.untracked:time_steps", float, arguments, validation)


def problem_columns(record: object) -> dict[str, Any]:
    """Return the keys that define an optimum, from settings, an optimum or a table's row."""
    return {key: getattr(record, key) for key in PROBLEM_KEYS}


def optimum_key(problem: Problem) -> Problem:
    """Return the problem without its test set, on which the optimum does not depend."""
    return Problem(**problem_columns(problem))


def _label(owner: str, settings: Settings) -> str:
    method = "" if settings.method == DEFAULT_METHOD else f"{settings.method_name}, "
    return f"{owner}: {method}batch {settings.batch_size}"


def _tuning(run: PlannedRun) -> Job[Tuning]:
    label = f"the step size of {_label(run.experiment, run.settings)}"
    arguments, alone = {"settings": run.settings, "guess": run.guess}, run.settings.has_own_rule
    return Job(label, "mnistreg.tuning:tune", Tuning, arguments, alone=alone)


def _solve(problem: Problem) -> Job[Optimum]:
    arguments = problem_columns(problem)
    return Job(f"the optimum for l2 = {problem.l2:g}", "mnistreg.optimum:solve", Optimum, arguments)


def _witness(train_size: int) -> Job[Numbers]:
    label = f"the search for a witness in {train_size:,} examples"
    arguments = {"train_size": train_size}
    return Job(label, "mnistreg.optimum:witness", np.ndarray, arguments, alone=False)


class Ending(NamedTuple):
    """An Ending describes the last iterate of a run, or of its repeat under another seed."""

    id: str  # of the run
    seed: int
    tracked: bool
    right: Right
    rows: slice | Ints  # the run's own test examples
    test_accuracy: float  # NaN if it diverged, like the next
    balanced_accuracy: float
    test_loss: float
    distance: float = math.nan  # this and the rest need an optimum
    gap: float = math.nan
    distance_bound: float = math.nan  # the optimum's precision
    optimum_accuracy: float = math.nan  # on the run's test examples


@dataclass(frozen=True)
class Endings:
    """Endings holds every ending, and the answers of the models that they are compared with."""

    endings: list[Ending]
    first_optimum: Right | None
    commonest: Right  # of always naming the commonest class


def seeds_part(planned: list[PlannedRun], seeds: int, costs: Costs) -> Part:
    """Return the time that the repeats are expected to take."""
    return Part(SEEDS, seeds, sum(costs.trials(run, 1) for _, run in _repeats(planned, seeds)))


def measure_endings(results: Results, seeds: int, runner: Runner) -> Endings:
    data, jobs = results.data, {}
    for plan, settings in _repeats(results.planned, seeds):
        label = f"the end of {plan.experiment}: batch {settings.batch_size}, seed {settings.seed}"
        function, arguments = "mnistreg.studies.untracked:last_iterate", {"settings": settings}
        alone = settings.has_own_rule
        jobs[plan, settings.seed] = Job(label, function, LastIterate, arguments, alone=alone)
    repeats = runner.all(SEEDS, jobs)
    ends = {(plan, plan.settings.seed): _end(results.runs[plan.id]) for plan in results.planned}
    ends |= repeats

    def models() -> Iterator[Model]:
        for optimum in results.optima.values():
            yield optimum.weights / optimum.pixel_scale, optimum.bias
        for (plan, _), end in ends.items():
            yield end.weights / plan.settings.scale(data), end.bias

    answers = right_answers(data, models())
    of_optima = {problem: next(answers) for problem in results.optima}
    endings = []
    for ((plan, seed), end), right in zip(ends.items(), answers, strict=True):
        rows, problem = plan.settings.test_rows(data), optimum_key(plan.settings)
        diverged, tracked = math.isnan(end.train_loss), (plan, seed) not in repeats
        accuracy, balanced = right[rows].mean(), balanced_accuracy(right[rows], data.test_y[rows])
        if diverged:
            accuracy = balanced = math.nan
        ending = Ending(plan.id, seed, tracked, right, rows, accuracy, balanced, end.test_loss)
        if optimum := results.optima.get(problem):
            error = np.column_stack([end.weights - optimum.weights, end.bias - optimum.bias])
            ending = ending._replace(
                distance=math.nan if diverged else float(np.linalg.norm(error)),
                gap=end.train_loss - optimum.objective,
                distance_bound=optimum.distance_bound,
                optimum_accuracy=of_optima[problem][rows].mean(),
            )
        endings.append(ending)
    first_optimum = next(iter(of_optima.values()), None)
    return Endings(endings, first_optimum, data.test_y == commonest_class(data))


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
