"""This study finds the batch size and step size for each of some budgets and methods."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

import pandas as pd
from pydantic import Field

from mnistreg import Advice, Dataset, Settings
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.rule_file import RuleFile, with_rule_read
from mnistreg.settings import VALID
from mnistreg.studies.results import AdviceTrials

from ...config.keys import Count, ProblemTable, Several, key
from ...runs.experiments import Results, problem_columns
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ...tables import Frames
from ..study import Method, Study, TuningKeys, limit_columns, measure_sharpness, method_columns
from . import figures, findings

_TITLE = "Advice"
_TRIALS = 10  # the expected cost of a search, in runs
_MOST_EPOCHS = 1_000_000  # with more, hardly a batch size has few enough steps
_MOST_SEARCHES = 300


class Keys(TuningKeys):
    epochs: Several[Annotated[Count, Field(le=_MOST_EPOCHS)]] = key(
        f"a list of budgets, each a whole number from 1 to {_MOST_EPOCHS:,}", [1, 3, 10, 30]
    )
    method: Several[Method] = key(
        f"a list of methods, each {VALID['method'].wanted}", [DEFAULT_METHOD, "momentum"]
    )

    def methods(self) -> list[str | RuleFile]:
        return list(dict.fromkeys(self.method))

    def completed(self, problem: ProblemTable, folder: Path) -> Self:
        methods = [with_rule_read(method, folder) for method in self.method]
        return super().completed(problem, folder).model_copy(update={"method": methods})

    def searches(self, data: Dataset) -> list[Settings]:
        """Return the settings of each search. Their batch size and step size are placeholders."""
        common = {"batch_size": 1, "schedule": "linear", **vars(self.problem(data))}
        return [
            self.settings(method=method, epochs=epochs, **common).resolved(data)
            for method in self.methods()
            for epochs in sorted(set(self.epochs))
        ]

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        if len(self.methods()) * len(set(self.epochs)) > _MOST_SEARCHES:
            yield f"{table} has more than {_MOST_SEARCHES} searches. Shorten its epochs."


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    return {_TITLE: sum(costs.trials(run, _TRIALS) for run in study.searches(costs.data))}


def measure(study: Keys, results: Results, runner: Runner) -> Frames:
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

    rows = [_row(one) | limit_columns(sharpness, one.settings) for one in advice]
    trials = pd.concat([_trials(one, optimum.train_size) for one in advice], ignore_index=True)
    distances = {"start": optimum.norm, "distance_bound": optimum.distance_bound}
    return {
        "advice": pd.DataFrame(rows).replace(math.inf, math.nan),
        "advice_trials": trials.replace(math.inf, math.nan),
        "advice_setup": pd.DataFrame([problem_columns(optimum) | distances]),
    }


def _row(advice: Advice) -> dict[str, object]:
    return {
        **method_columns(advice.settings),
        "epochs": advice.settings.epochs,
        "batch_size": advice.batch_size,
        "step_size": advice.step_size,
        "distance": advice.distance,
        "least_distance": advice.least_distance,
        "rule_start": advice.rule.start,
        "rule_optimum": advice.rule.optimum,
        "trials": advice.trials,
    }


def _trials(advice: Advice, n: int) -> pd.DataFrame:
    frame, settings = advice.to_frame(), advice.settings
    frame.insert(0, "epochs", settings.epochs)
    frame.insert(0, "method", settings.method_name)
    steps = [replace(settings, batch_size=size).n_steps(n) for size in frame["batch_size"]]
    return frame.assign(steps=steps)


STUDY = Study(Keys, expected, measure, findings.find, {"advice": figures.advice})
