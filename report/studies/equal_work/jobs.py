"""This module runs a search of step sizes for each batch size."""

from dataclasses import dataclass, replace

from mnistreg import Optimum, Settings
from mnistreg.method_traits import traits_of
from mnistreg.studies.batch_rule import step_limits
from mnistreg.studies.results import DistancePath, EqualWorkTrials, Sharpness

from ...runs.experiments import RECOMMENDED, Results, timing
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ..study import measure_sharpness
from .keys import Keys

_TITLE = "Equal work"
_FIRST_TRIALS, _FURTHER_TRIALS = (
    6,
    2.7,
)  # the expected cost of the first and a further seed, in runs
_HOPELESS = 16  # times the limit; a run with a longer step would only swamp the figure


@dataclass(frozen=True)
class Measured:
    keys: Keys
    optimum: Optimum
    trials: dict[Settings, EqualWorkTrials]  # the settings' own step size is a placeholder
    seconds: dict[Settings, float]  # of the run with the best step size, by itself
    sharpness: Sharpness
    at_one_ratio: dict[Settings, DistancePath]  # with the smallest batch's step size per example


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    searches = study.searches(costs.data)
    trials = {run: _FIRST_TRIALS + _FURTHER_TRIALS * (seeds - 1) for run, seeds in searches.items()}
    likely_choice = [*searches][len(searches) // 3]
    return {
        _TITLE: sum(costs.trials(run, count) for run, count in trials.items()),
        RECOMMENDED: costs.run(likely_choice),
    }


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    optimum = results.optimum(study.problem(results.data), runner)
    n, jobs = optimum.train_size, {}
    for settings, seeds in study.searches(results.data).items():
        jobs[settings] = Job(
            f"equal work: batch {settings.batch_size}",
            "mnistreg.studies.equal_work:try_step_sizes",
            EqualWorkTrials,
            {"optimum": optimum, "settings": settings, "seeds": seeds},
            alone=settings.has_own_rule,
        )
    trials = runner.all(_TITLE, jobs)
    timings = {
        run: timing("equal work", replace(run, step_size=found.best_step_size), run.n_steps(n))
        for run, found in trials.items()
    }
    seconds = {run: timed.seconds for run, timed in runner.all("Times", timings).items()}
    sharpness = measure_sharpness(optimum, runner)
    paths = runner.all("One ratio", _at_one_ratio(trials, optimum, sharpness))
    return Measured(study, optimum, trials, seconds, sharpness, paths)


def _at_one_ratio(
    trials: dict[Settings, EqualWorkTrials], optimum: Optimum, sharpness: Sharpness
) -> dict[Settings, Job[DistancePath]]:
    """Return a job for each batch size, with the smallest batch's best step size per example."""
    smallest, found = next(iter(trials.items()))
    if not traits_of(smallest.method).stable_below:
        return {}
    ratio = found.best_step_size / int(smallest.batch_size)
    runs = [replace(run, step_size=ratio * int(run.batch_size)) for run in trials]
    longest = _HOPELESS * max(step_limits(sharpness, smallest))
    return {
        run: Job(
            f"equal work: batch {run.batch_size}, step size {run.step_size:g}",
            "mnistreg.studies.equal_work:distance_path",
            DistancePath,
            {"optimum": optimum, "settings": run},
            alone=False,
        )
        for place, run in enumerate(runs)
        if place < 2 or run.step_size <= longest
    }
