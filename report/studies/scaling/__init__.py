"""This study finds the fewest steps to a target accuracy, for each batch size at its best step."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from mnistreg import Dataset, Settings
from mnistreg.settings import MAX_STEPS
from mnistreg.studies import design
from mnistreg.studies.results import FewestSteps

from ...config.keys import COUNT, FRACTION, MAX_RUNS, Batch, Count, Several, key
from ...runs.experiments import Results, problem_columns, timing
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ...tables import Frames
from ..study import MethodKeys, Study, method_columns, resolved
from . import figures, findings

_FIRST_SEED, _FURTHER_SEEDS = "Scaling", "Scaling, further seeds"
_LIKELY_EXAMPLES, _LIKELY_STEPS = 10_000, 150  # to the target: whichever lasts longer
_LIKELY_RUNS = 4.5  # in a search, counting the second run of its winner
_LEAST_STEPS, _LEAST_EXAMPLES = 500, 100_000  # each step size is allowed whichever lasts longer
_MOST_EPOCHS = 400  # which a small training set gets in place of those examples

_Case = tuple[int, int]  # a batch size and a seed


class Keys(MethodKeys):
    batch_sizes: Several[Batch] = key(
        f'a list of batch sizes, each {COUNT}, or "full"', [1, 4, 16, 64, 256, 1024, 4096, "full"]
    )
    target_accuracy: Annotated[float, Field(gt=0, le=1)] | None = key(FRACTION)
    validation_size: Count | None = key(COUNT)
    seeds: Count = key("the number of seeds, 1 or more", 3)
    max_steps: Annotated[Count, Field(le=MAX_STEPS)] | None = key(
        f"a whole number from 1 to {MAX_STEPS:,}"
    )

    def held_out(self, total: int) -> int:
        return self.validation_size or max(1, total // 6)

    def limit(self, size: int, n: int) -> int:
        """Return the steps that each step size is allowed."""
        examples = max(min(_LEAST_EXAMPLES, _MOST_EPOCHS * n), 2 * n)
        return self.max_steps or max(_LEAST_STEPS, min(examples // size, MAX_STEPS))

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n = self.problem(data).n_train(data)
        if (self.validation_size or 1) >= n:
            yield (
                f"{table}.validation_size leaves none of the {n:,} training examples to "
                "train on. Lower it, or leave it out to use a sixth of them."
            )
        if len(self.batch_sizes) * self.seeds > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer seeds."


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    searches = _search_seconds(study, costs)
    with_seeds = list(searches.values())[: -1 if "full" in study.batch_sizes else None]
    return {
        _FIRST_SEED: sum(searches.values()),
        _FURTHER_SEEDS: (study.seeds - 1) * sum(with_seeds),
    }


def _search_seconds(study: Keys, costs: Costs) -> dict[int, float]:
    """Return the expected time of the search for each batch size."""
    total = study.problem(costs.data).n_train(costs.data)
    n = total - study.held_out(total)

    def seconds(size: int) -> float:
        step = costs.full_pass(n) if size == n else size * costs.example(size)
        steps = max(_LIKELY_EXAMPLES / size, _LIKELY_STEPS)
        return _LIKELY_RUNS * steps * (step / 2 + costs.tracking(total - n))

    return {size: seconds(size) for size in resolved(study.batch_sizes, n)}


def measure(study: Keys, results: Results, runner: Runner) -> Frames:
    data = results.data
    problem = study.problem(data)
    total = problem.n_train(data)
    held = study.held_out(total)
    n, split = total - held, (total, held)
    problem = replace(problem, train_size=n, test_size=held)
    target, attainable = study.target_accuracy, None
    if target is None:
        function = "mnistreg.studies.scaling:attainable_accuracy"
        job = Job("scaling: the target", function, float, {"problem": problem}, split)
        attainable = runner.one("Target", job)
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
    timings = {}
    for cell, found in searches.items():
        if found.steps:
            epochs = -(-found.limit // trial(*cell).steps_per_epoch(n))
            winner = replace(trial(*cell), step_size=found.step_size, epochs=epochs)
            timings[cell] = timing("scaling", winner, found.steps, split)
    seconds = runner.all("Times", timings)
    labels = data.train_y[study.problem(data).train_rows(data)]
    setup = {
        **problem_columns(problem),  # its `train_size` leaves out the validation examples
        **method_columns(trial(1, 0)),
        "validation_size": held,
        "target": target,
        "attainable": attainable,
        "commonest": np.bincount(labels).max() / total,
    }
    return _tables(searches, seconds, setup)


def _tables(
    searches: dict[_Case, FewestSteps], seconds: dict[_Case, float], setup: dict[str, object]
) -> Frames:
    rows, scales = [], []
    for (size, seed), search in searches.items():
        found = {k: getattr(search, k) for k in ("step_size", "steps", "examples")}
        found["train_seconds"] = seconds.get((size, seed))
        found = {key: np.nan if value is None else value for key, value in found.items()}
        tried = {"least_tried": search.tried[0], "greatest_tried": search.tried[-1]}
        rows.append({"batch_size": size, "seed": seed, **found, **tried, "limit": search.limit})
        scales += [
            (size, seed, *at) for at in zip(search.noise_steps, search.noise_scales, strict=True)
        ]
    table = pd.DataFrame(rows)
    return {
        "scaling": table,
        "scaling_best": _by_batch_size(table),
        "scaling_setup": pd.DataFrame([setup]),
        "noise_scale": pd.DataFrame(scales, columns=["batch_size", "seed", "step", "noise_scale"]),
    }


def _by_batch_size(searches: pd.DataFrame) -> pd.DataFrame:
    """Average over the seeds. A batch size that misses the target under any has no results."""
    seeds = searches.groupby("batch_size")
    costs = seeds[["steps", "examples", "train_seconds"]].mean(skipna=False)
    median = seeds["step_size"].quantile(0.5, interpolation="lower")
    costs.insert(0, "step_size", median.where(costs["steps"].notna()))
    return costs.round({"steps": 0, "examples": 0}).reset_index()


_FIGURES = {"scaling": figures.scaling, "noise_scale": figures.noise_scale}
STUDY = Study(expected, measure, findings.find, _FIGURES)
