"""A search of step sizes for each batch size."""

from dataclasses import dataclass, replace

from mnistreg import Optimum, Settings
from mnistreg.studies.results import EqualWorkTrials

from ...config.planning import PlannedRun
from ...runs.costs import Costs
from ...runs.experiments import RECOMMENDED, Results, timing
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys

_TITLE = "Equal work"
_FIRST_TRIALS, _FURTHER_TRIALS = 6, 2.7  # what those of a seed are worth, as some share a pass


@dataclass(frozen=True)
class Measured:
    keys: Keys
    optimum: Optimum
    trials: dict[Settings, EqualWorkTrials]  # the settings' own step size means nothing
    seconds: dict[Settings, float]  # of the run with the best step size, by itself

    def batch_sizes(self) -> list[int]:
        return self.keys.sizes(self.optimum.train_size)


def expected(study: Keys, _: list[PlannedRun], costs: Costs) -> dict[str, float]:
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
    return Measured(study, optimum, trials, seconds)
