"""This module computes the experiments' runs, their further seeds, and how each ends.

The further seeds are not tracked: only their last iterates are measured. `[studies.comparison]`
sets their number.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mnistreg import Dataset, Optimum, Run, Settings
from mnistreg.arrays import Ints
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.results import Tuning, Witness
from mnistreg.settings import Problem
from mnistreg.studies.predictions import Model, commonest_class, right_answers
from mnistreg.studies.results import LastIterate, Timing

from ..config.planning import PlannedRun, first_experiment
from ..support.lazy import Lazy
from .forecast import Costs, Part
from .jobs import Job
from .runner import Runner

# These are the titles of the stages.
TUNING, RUNS, SEEDS, RECOMMENDED = "Step sizes", "Runs", "Seeds", "The recommended run"

Right = NDArray[np.bool_]  # whether a model gets each test example right


@dataclass(frozen=True)
class Results:
    data: Dataset
    planned: list[PlannedRun]
    runs: Mapping[str, Run]  # by the run's id; each look-up reads the cache, so keep none
    optima: dict[Problem, Optimum]
    witnesses: dict[int, Witness]  # by train_size
    machines: set[str]

    def optimum(self, problem: Problem, runner: Runner) -> Optimum:
        """Return a problem's optimum. If it is new, solve it and add it to the report's optima."""
        key = optimum_key(problem)
        if key not in self.optima:
            self.optima[key] = runner.one("Optimum", _solve(key))
        return self.optima[key]

    def with_run(self, plan: PlannedRun, runner: Runner) -> "Results":
        """Return these results with one more tracked run, after all the others."""
        job = training(plan.experiment, plan.settings, self.optimum(plan.settings, runner))
        added = runner.stored(RECOMMENDED, {plan.id: job})

        def load(run_id: str) -> Run:
            return added[run_id] if run_id in added else self.runs[run_id]

        return replace(self, planned=[*self.planned, plan], runs=Lazy([*self.runs, *added], load))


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
    return Results(data, planned, runs, optima, witnesses, runner.machines)


def training(owner: str, settings: Settings, optimum: Optimum | None) -> Job[Run]:
    label = f"{_label(owner, settings)}, step size {settings.step_size:g}"
    return Job(label, "mnistreg.training:train", Run, {"settings": settings, "optimum": optimum})


def timing(
    owner: str, settings: Settings, steps: int, validation: tuple[int, int] | None = None
) -> Job[Timing]:
    label = f"the time of {_label(owner, settings)}"
    arguments = {"settings": settings, "steps": steps}
    return Job(label, "mnistreg.studies.untracked:time_steps", Timing, arguments, validation)


def optimum_key(problem: Problem) -> Problem:
    """Return the problem without its test set, on which the optimum does not depend."""
    return Problem(l2=problem.l2, pixel_scale=problem.pixel_scale, train_size=problem.train_size)


def _label(owner: str, settings: Settings) -> str:
    method = "" if settings.method == DEFAULT_METHOD else f"{settings.method_name}, "
    return f"{owner}: {method}batch {settings.batch_size}"


def _tuning(run: PlannedRun) -> Job[Tuning]:
    label = f"the step size of {_label(run.experiment, run.settings)}"
    arguments, alone = {"settings": run.settings, "guess": run.guess}, run.settings.has_own_rule
    return Job(label, "mnistreg.tuning:tune", Tuning, arguments, alone=alone)


def _solve(problem: Problem) -> Job[Optimum]:
    arguments = {key: getattr(problem, key) for key in ("l2", "pixel_scale", "train_size")}
    return Job(f"the optimum for l2 = {problem.l2:g}", "mnistreg.optimum:solve", Optimum, arguments)


def _witness(train_size: int) -> Job[Witness]:
    label = f"the search for a witness in {train_size:,} examples"
    arguments = {"train_size": train_size}
    return Job(label, "mnistreg.optimum:witness", Witness, arguments, alone=False)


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
