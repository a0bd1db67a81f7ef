"""A search of step sizes for each batch size."""

from dataclasses import dataclass, replace

from mnistreg import Optimum, Settings
from mnistreg.studies.results import EqualWorkTrials

from ...findings.batch_choice import Candidate, choose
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

    @property
    def start(self) -> float:
        """The distance from which every run starts."""
        return float(next(iter(self.trials.values())).paths[0, 0])

    def recommended(self) -> Settings | None:
        """The choice of the finding `equal_work`, which its run needs before there are tables."""
        at_best, candidates = {}, []
        for settings, trials in self.trials.items():
            size, step_size = settings.batch(self.optimum.train_size), trials.best_step_size
            at_best[size] = replace(settings, step_size=step_size)
            distances = tuple(trials.paths[trials.step_size == step_size, -1])
            candidates.append(Candidate(size, step_size, int(trials.path_steps[-1]), distances))
        _, evidence = choose(candidates, self.start, self.optimum.distance_bound)
        return at_best.get(evidence.get("batch_size", 0))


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
