"""The Hessian at the optimum, runs that settle around it, and a descent that shows its rate."""

from dataclasses import dataclass, replace

from mnistreg import Dataset, Optimum, Run, Settings
from mnistreg.method_traits import traits_of
from mnistreg.studies import design
from mnistreg.studies.results import Curvature, Floor
from mnistreg.valid import Sampling

from ...config.planning import PlannedRun
from ...runs.costs import Costs
from ...runs.experiments import Results, optimum_key, training
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys

_TITLE, _CURVATURE = "Noise floor", "Curvature"
_LIKELY_PASSES = 200  # for the curvature
_LIKELY_RATIOS = [0.0015] * 6  # of step size to batch size, in the default pairs
_RATE_STEPS = 100, 300  # the fewest of a run that shows a rate, and those of one made for it


@dataclass(frozen=True)
class Measured:
    optimum: Optimum
    curvature: Curvature
    floors: dict[Settings, Floor]
    descent: tuple[Settings, Run]


def expected(study: Keys, _: list[PlannedRun], costs: Costs) -> dict[str, float]:
    problem = study.problem(costs.data)
    ratios = [pair.step_size / pair.batch_size for pair in study.pairs or ()] or _LIKELY_RATIOS
    # A run sees as many examples as batch 1 takes steps at the same ratio.
    examples = [design.settling_steps(costs.data, 1, ratio, problem.l2) for ratio in ratios]
    return {
        _CURVATURE: _LIKELY_PASSES * costs.full_pass(problem.n_train(costs.data)) / 2,
        _TITLE: (examples[0] + sum(examples)) * costs.example,  # twice each, and on two cores
    }


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    optimum = results.optimum(study.problem(results.data), runner)
    module, n = "mnistreg.studies.floor", optimum.train_size
    job = Job("noise floor: the Hessian", f"{module}:curvature", Curvature, {"optimum": optimum})
    curvature = runner.one(_CURVATURE, job)
    pairs = [(pair.batch_size, pair.step_size) for pair in study.pairs or ()]
    some = results.data.train_x[:: -(-n // 500)].astype(float) / optimum.pixel_scale
    samplings: tuple[Sampling, ...] = "replacement", "reshuffle"
    plans = [
        Settings(
            batch_size=size,
            step_size=step,
            sampling=sampling,
            last_batch=study.last_batch,
            **vars(optimum.problem),
            seed=2 * size,
        )  # shared random numbers would make batch sizes agree too well
        for size, step in pairs or design.default_pairs(curvature, n, some)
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
    return Measured(optimum, curvature, floors, _descent(results, optimum, curvature, runner))


def _examples(run: Settings, data: Dataset) -> float:
    """A decaying run first settles."""
    size = int(run.batch_size)
    settling = size * design.settling_steps(data, size, run.step_size, run.l2)
    return settling if run.schedule == "constant" else 2 * settling


def _descent(
    results: Results, optimum: Optimum, curvature: Curvature, runner: Runner
) -> tuple[Settings, Run]:
    """The longest stable gradient descent among the experiments' runs, or else one made for it."""
    n = optimum.train_size
    descents = [
        (s, run_id)
        for s, run_id in ((plan.settings, plan.id) for plan in results.planned)
        if optimum_key(s) == optimum.problem
        and traits_of(s.method).is_plain
        and s.is_full_batch(n)
        and s.is_constant
        and s.epochs >= _RATE_STEPS[0]
        and s.step_size * curvature.largest < 2
        and results.runs[run_id].status == "ok"
    ]
    if descents:
        longest, run_id = max(descents, key=lambda one: one[0].epochs * one[0].step_size)
        return longest, results.runs[run_id]
    step = float(f"{1 / curvature.largest:.2g}")
    own = Settings(batch_size=n, step_size=step, epochs=_RATE_STEPS[1], **vars(optimum.problem))
    return own, runner.one("Rate", training("noise floor", own, optimum))
