"""A search of step sizes for each batch size."""

from dataclasses import dataclass, replace

from mnistreg import Optimum, Settings
from mnistreg.studies.results import EqualWorkTrials

from ...runs.experiments import Results, timing
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys

TITLE = "Equal work"


@dataclass(frozen=True)
class Measured:
    keys: Keys
    optimum: Optimum
    trials: dict[Settings, EqualWorkTrials]  # the settings' own step size means nothing
    seconds: dict[Settings, float]  # of the run with the best step size, by itself

    def batch_sizes(self) -> list[int]:
        return self.keys.sizes(self.optimum.train_size)


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    problem = study.problem(results.data)
    optimum, n = results.optimum(problem, runner), problem.n_train(results.data)
    jobs = {}
    for size in study.sizes(n):
        settings = study.settings(
            batch_size=size, epochs=study.epochs, schedule=study.schedule, **vars(problem)
        )
        seeds = study.seeds if size < n else 1  # a full batch draws no random numbers
        jobs[settings] = Job(
            f"equal work: batch {size}",
            "mnistreg.studies.equal_work:try_step_sizes",
            EqualWorkTrials,
            {"optimum": optimum, "settings": settings, "seeds": seeds},
            alone=settings.has_own_rule,
        )
    trials = runner.all(TITLE, jobs)
    timings = {
        run: timing("equal work", replace(run, step_size=found.best_step_size), run.n_steps(n))
        for run, found in trials.items()
    }
    seconds = {run: timed.seconds for run, timed in runner.all("Times", timings).items()}
    return Measured(study, optimum, trials, seconds)
