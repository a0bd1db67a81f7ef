"""This module runs a search of batch sizes for each method and budget."""

from dataclasses import dataclass

from mnistreg import Advice, Optimum
from mnistreg.studies.results import AdviceTrials, Sharpness

from ...runs.experiments import Results
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ..study import measure_sharpness
from .keys import Keys

_TITLE = "Advice"
_TRIALS = 10  # the expected cost of a search, in runs


@dataclass(frozen=True)
class Measured:
    optimum: Optimum
    sharpness: Sharpness
    advice: list[Advice]


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    return {_TITLE: sum(costs.trials(run, _TRIALS) for run in study.searches(costs.data))}


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    optimum = results.optimum(study.problem(results.data), runner)
    sharpness, searches = measure_sharpness(optimum, runner), study.searches(results.data)
    jobs = {
        run: Job(
            f"advice: {run.method_name}, {run.epochs} epoch{'s' if run.epochs > 1 else ''}",
            "mnistreg.studies.batch_search:try_batch_sizes",
            AdviceTrials,
            {"optimum": optimum, "sharpness": sharpness, "settings": run},
            alone=run.has_own_rule or len(searches) == 1,  # by itself, it shows its progress
        )
        for run in searches
    }
    found = runner.all(_TITLE, jobs, {run: run.epochs for run in jobs})
    advice = [Advice.of(tried, run, optimum, sharpness) for run, tried in found.items()]
    return Measured(optimum, sharpness, advice)
