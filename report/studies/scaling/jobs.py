"""A search for each batch size and seed."""

from dataclasses import dataclass, replace

import numpy as np

from mnistreg.settings import MAX_STEPS
from mnistreg.studies import design
from mnistreg.studies.results import Accuracies, FewestSteps

from ...runs.experiments import Results
from ...runs.jobs import Job
from ...runs.runner import Runner
from .keys import Keys

_LEAST_STEPS, _LEAST_EXAMPLES = 500, 100_000  # each step size is allowed whichever lasts longer
_MOST_EPOCHS = 400  # which a small training set gets in place of those examples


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


def measure(study: Keys, results: Results, runner: Runner) -> Measured:
    data = results.data
    problem = study.problem(data)
    total = problem.n_train(data)
    held = study.validation_size or max(1, total // 6)
    n, split = total - held, (total, held)
    problem = replace(problem, train_size=n, test_size=held)
    target, attainable = study.target_accuracy, None
    if target is None:
        function = "mnistreg.studies.scaling:attainable_accuracy"
        job = Job("scaling: the target", function, Accuracies, {"problem": problem}, split)
        attainable = float(runner.one("Target", job).values[0])
        target = design.default_target(attainable, data.n_classes)

    def search(size: int, seed: int) -> Job[FewestSteps]:
        seed = seed if size < n else 0  # a full batch draws no random numbers
        examples = max(min(_LEAST_EXAMPLES, _MOST_EPOCHS * n), 2 * n)
        limit = max(_LEAST_STEPS, min(examples // size, MAX_STEPS))
        settings = study.settings(batch_size=size, seed=seed, **vars(problem))
        return Job(
            f"scaling: batch {size}, seed {seed}",
            "mnistreg.studies.scaling:fewest_steps",
            FewestSteps,
            {"settings": settings, "target": target, "limit": study.max_steps or limit},
            split,
        )

    sizes = sorted({n if size == "full" else min(size, n) for size in study.batch_sizes})
    jobs = {(size, seed): search(size, seed) for size in sizes for seed in range(study.seeds)}
    commonest = float(np.bincount(data.train_y[:total]).max() / total)
    searches, scale = runner.all("Scaling", jobs), problem.scale(data)
    return Measured(study, problem.l2, scale, n, held, target, attainable, commonest, searches)
