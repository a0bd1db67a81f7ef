"""This study measures where SGD with a constant step settles, and the rate of gradient descent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import pandas as pd
from pydantic import Field

from mnistreg import Dataset, Optimum, Run, Settings
from mnistreg.method_traits import traits_of
from mnistreg.settings import Sampling
from mnistreg.studies import design
from mnistreg.studies.results import Curvature, Floor

from ...config.keys import COUNT, MAX_RUNS, POSITIVE, Count, Positive, TomlTable, key
from ...runs.experiments import Results, optimum_key, problem_columns, training
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ...tables import Frames
from ..study import ProblemKeys, Study
from . import figures, findings

_TITLE, _CURVATURE = "Noise floor", "Curvature"
_LIKELY_PASSES = 200  # for the curvature
_LIKELY_RATIOS = [0.0015] * 6  # of step size to batch size, in the default pairs
_FEWEST_STEPS = 100  # of an experiment's descent, if its rate is to be measured
_OWN_STEPS = 300  # of the descent that the study runs if no experiment has one


class BatchAndStep(TomlTable):
    batch_size: Count = Field(description=COUNT)
    step_size: Positive = Field(description=POSITIVE)


class Keys(ProblemKeys):
    pairs: Annotated[list[BatchAndStep], Field(min_length=1)] | None = key(
        "a list such as [{ batch_size = 10, step_size = 0.03 }]"
    )

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n, pairs = self.problem(data).n_train(data), self.pairs or []
        if max((pair.batch_size for pair in pairs), default=1) >= n:
            yield (
                f"{table} needs batches of fewer than all {n:,} training examples, "
                "because a full batch has no noise. Lower the batch_size in its pairs."
            )
        if 2 * len(pairs) > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer pairs."


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    problem = study.problem(costs.data)
    ratios = [pair.step_size / pair.batch_size for pair in study.pairs or ()] or _LIKELY_RATIOS
    # A run sees as many examples as batch 1 takes steps at the same ratio.
    examples = [design.settling_steps(costs.data, 1, ratio, problem.l2) for ratio in ratios]
    return {
        _CURVATURE: _LIKELY_PASSES * costs.full_pass(problem.n_train(costs.data)) / 2,
        _TITLE: (examples[0] + sum(examples)) * costs.example(1),  # two runs each, two cores
    }


def measure(study: Keys, results: Results, runner: Runner) -> Frames:
    optimum = results.optimum(study.problem(results.data), runner)
    module, n = "mnistreg.studies.floor", optimum.train_size
    job = Job("noise floor: the Hessian", f"{module}:curvature", Curvature, {"optimum": optimum})
    curvature = runner.one(_CURVATURE, job)
    pairs = [(pair.batch_size, pair.step_size) for pair in study.pairs or ()]
    sample = results.data.train_x[:: -(-n // 500)].astype(float) / optimum.pixel_scale
    samplings: tuple[Sampling, ...] = "replacement", "reshuffle"
    plans = [
        Settings(
            batch_size=size,
            step_size=step,
            sampling=sampling,
            last_batch=study.last_batch,
            **vars(optimum.problem),
            seed=2 * size,  # shared random numbers would make batch sizes agree too well
        )
        for size, step in pairs or design.default_pairs(curvature, n, sample)
        for sampling in samplings
    ]
    jobs = {
        s: Job(
            f"noise floor: batch {s.batch_size}, {s.schedule} step {s.step_size:g}, {s.sampling}",
            f"{module}:settle",
            Floor,
            {"optimum": optimum, "settings": s},
            alone=False,
        )
        for s in [replace(plans[0], schedule="linear"), *plans]
    }
    floors = runner.all(_TITLE, jobs, {s: _examples(s, results.data) for s in jobs})
    descent, run = _descent(results, optimum, curvature, runner)
    theory = {
        **problem_columns(optimum),
        "last_batch": study.last_batch,
        "distance_bound": optimum.distance_bound,
        **vars(curvature),
        "step_size": descent.step_size,
        "predicted_rate": design.predicted_rate(curvature, descent.step_size),
    }
    return _floor_tables(floors, curvature, n) | {
        "curvature": pd.DataFrame([theory]),
        "descent_rate": pd.DataFrame({"step": run.step, "distance": run.distance}),
    }


def _examples(run: Settings, data: Dataset) -> float:
    """Return the examples that a run sees. A decaying run first settles, and so takes double."""
    size = int(run.batch_size)
    settling = size * design.settling_steps(data, size, run.step_size, run.l2)
    return settling if run.schedule == "constant" else 2 * settling


def _descent(
    results: Results, optimum: Optimum, curvature: Curvature, runner: Runner
) -> tuple[Settings, Run]:
    """Return the longest stable gradient descent among the experiments' runs, or else run one."""
    n = optimum.train_size
    descents = [
        (s, run_id)
        for s, run_id in ((plan.settings, plan.id) for plan in results.planned)
        if optimum_key(s) == optimum.problem
        and traits_of(s.method).is_plain
        and s.is_full_batch(n)
        and s.is_constant
        and s.epochs >= _FEWEST_STEPS
        and s.step_size * curvature.largest < 2
        and results.runs[run_id].status == "ok"
    ]
    if descents:
        longest, run_id = max(descents, key=lambda one: one[0].epochs * one[0].step_size)
        return longest, results.runs[run_id]
    step = float(f"{1 / curvature.largest:.2g}")
    own = Settings(batch_size=n, step_size=step, epochs=_OWN_STEPS, **vars(optimum.problem))
    return own, runner.one("Rate", training("noise floor", own, optimum))


def _floor_tables(floors: dict[Settings, Floor], curvature: Curvature, n: int) -> Frames:
    rows, paths = [], []
    for s, floor in floors.items():
        pair = {"batch_size": s.batch_size, "step_size": s.step_size, "sampling": s.sampling}
        if s.schedule == "constant":
            predicted = design.predicted_floor(curvature, s, n)
            measured = {key: getattr(floor, key) for key in ("measured", "spread", "steps")}
            rows.append({**pair, "predicted": predicted, **measured, "settled": floor.settled})
        path = {"schedule": s.schedule, "step": floor.path_steps, "distance": floor.path_distances}
        paths.append(pd.DataFrame(pair | path))
    every_path = pd.concat(paths, ignore_index=True)
    return {"noise_floor": pd.DataFrame(rows), "noise_floor_paths": every_path}


_FIGURES = {
    "noise_floor": figures.noise_floor,
    "settling": figures.settling,
    "descent_rate": figures.descent_rate,
}
STUDY = Study(expected, measure, findings.find, _FIGURES)
