"""A search for each batch size and seed."""

from dataclasses import dataclass, replace

import numpy as np

from mnistreg import Settings
from mnistreg.studies import design
from mnistreg.studies.results import Accuracies, FewestSteps

from ...config.planning import PlannedRun
from ...runs.costs import Costs
from ...runs.experiments import Results, timing
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys

_FIRST_SEED, _FURTHER_SEEDS = "Scaling", "Scaling, further seeds"
_LIKELY_EXAMPLES, _LIKELY_STEPS = 10_000, 150  # to the target: whichever lasts longer
_LIKELY_RUNS = 4.5  # of a search, with its winner's second run


@dataclass(frozen=True)
class Measured:
    keys: Keys
    l2: float
    pixel_scale: float
    train_size: int  # without the validation examples
    validation_size: int
    target: float
    attainable: float | None  # the optimum's validation accuracy, if the target follows from it
    commonest: float  # the share of the commonest class
    searches: dict[tuple[int, int], FewestSteps]  # by batch size and seed
    seconds: dict[tuple[int, int], float]  # of those that reached the target


def expected(study: Keys, _: list[PlannedRun], costs: Costs) -> dict[str, float]:
    searches = _search_seconds(study, costs)
    with_seeds = list(searches.values())[: -1 if "full" in study.batch_sizes else None]
    return {
        _FIRST_SEED: sum(searches.values()),
        _FURTHER_SEEDS: (study.seeds - 1) * sum(with_seeds),
    }


def _search_seconds(study: Keys, costs: Costs) -> dict[int, float]:
    """By batch size."""
    total = study.problem(costs.data).n_train(costs.data)
    n = total - study.held_out(total)

    def seconds(size: int) -> float:
        step = costs.full_pass(n) if size == n else size * costs.example
        steps = max(_LIKELY_EXAMPLES / size, _LIKELY_STEPS)
        return _LIKELY_RUNS * steps * (step / 2 + costs.tracking(total - n))

    return {size: seconds(size) for size in study.sizes(n)}


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    data = results.data
    problem = study.problem(data)
    total = problem.n_train(data)
    held = study.held_out(total)
    n, split = total - held, (total, held)
    problem = replace(problem, train_size=n, test_size=held)
    target, attainable = study.target_accuracy, None
    if target is None:
        function = "mnistreg.studies.scaling:attainable_accuracy"
        job = Job("scaling: the target", function, Accuracies, {"problem": problem}, split)
        attainable = float(runner.one("Target", job).values[0])
        target = design.default_target(attainable, data.n_classes)

    def trial(size: int, seed: int) -> Settings:
        seed = seed if size < n else 0  # a full batch draws no random numbers
        return study.settings(batch_size=size, seed=seed, **vars(problem))

    def search(size: int, seed: int, guess: float | None) -> Job[FewestSteps]:
        settings = trial(size, seed)
        arguments = {"settings": settings, "target": target, "limit": study.limit(size, n)}
        return Job(
            f"scaling: batch {size}, seed {settings.seed}",
            "mnistreg.studies.scaling:fewest_steps",
            FewestSteps,
            arguments | {"guess": guess if settings.seed else None},
            split,
            alone=settings.has_own_rule,
        )

    work = _search_seconds(study, Costs(data))
    firsts = runner.all(_FIRST_SEED, {size: search(size, 0, None) for size in work}, work)
    cells = {(size, seed): work[size] for size in work for seed in range(study.seeds)}
    jobs = {(size, seed): search(size, seed, firsts[size].step_size) for size, seed in cells}
    searches = runner.all(_FURTHER_SEEDS, jobs, cells)
    timings = {
        cell: timing("scaling", _winner(trial(*cell), found, n), found.steps, split)
        for cell, found in searches.items()
        if found.steps
    }
    seconds = {cell: timed.seconds for cell, timed in runner.all("Times", timings).items()}
    commonest = float(np.bincount(data.train_y[study.problem(data).train_rows(data)]).max() / total)
    setup = problem.l2, problem.scale(data), n, held, target, attainable, commonest
    return Measured(study, *setup, searches, seconds)


def _winner(trial: Settings, found: FewestSteps, n: int) -> Settings:
    """The run that won the search."""
    epochs = -(-found.limit // trial.steps_per_epoch(n))
    return replace(trial, step_size=found.step_size, epochs=epochs)
