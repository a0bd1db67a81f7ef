"""A search of step sizes for each batch size."""

from dataclasses import dataclass

from mnistreg import Optimum, Settings
from mnistreg.studies.results import EqualWorkTrials

from ...runs.experiments import Results
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys


@dataclass(frozen=True)
class Measured:
    keys: Keys
    optimum: Optimum
    trials: dict[Settings, EqualWorkTrials]  # the settings' own step size means nothing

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
    return Measured(study, optimum, runner.all("Equal work", jobs))
