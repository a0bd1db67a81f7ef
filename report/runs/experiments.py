"""This module decides which jobs the experiments need, and gathers their results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mnistreg import Dataset, Optimum, Run, Settings
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.results import Tuning, Witness
from mnistreg.settings import Problem
from mnistreg.studies.results import Timing

from ..config.planning import PlannedRun
from ..support.lazy import Lazy
from .costs import Costs
from .forecast import Part
from .jobs import Job
from .runner import Runner

TUNING, RUNS, RECOMMENDED = "Step sizes", "Runs", "The recommended run"  # titles of stages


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
    return Job(label, "mnistreg.studies.timing:time_steps", Timing, arguments, validation)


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
    return Job(
        f"the optimum for l2 = {problem.l2:g}", "mnistreg.optimum.newton:solve", Optimum, arguments
    )


def _witness(train_size: int) -> Job[Witness]:
    label = f"the search for a witness in {train_size:,} examples"
    arguments = {"train_size": train_size}
    return Job(label, "mnistreg.optimum.witness:witness", Witness, arguments, alone=False)
