"""This study gives every batch size the same epochs, and its own best step size."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mnistreg import Dataset, Optimum, Settings
from mnistreg.method_traits import traits_of
from mnistreg.settings import MAX_STEPS, VALID, Schedule
from mnistreg.studies.batch_rule import step_limits
from mnistreg.studies.results import DistancePath, EqualWorkTrials, Sharpness

from ...config.keys import COUNT, MAX_RUNS, Batch, Count, Several, key
from ...runs.experiments import RECOMMENDED, Results, problem_columns, timing
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ...tables import Frames, ResultTables
from ...tables.runs import over_seeds
from ..study import MethodKeys, Study, limit_columns, measure_sharpness, method_columns, resolved
from . import figures, findings

_TITLE = "Equal work"
_FIRST_TRIALS, _FURTHER_TRIALS = 6, 2.7  # runs that the first and a further seed should take
_HOPELESS = 16  # times the limit; a run with a longer step would only swamp the figure
_FEWEST_SIZES = 5
_RUNS_A_SEED = 3  # the best step size and its two neighbours


class Keys(MethodKeys):
    batch_sizes: Several[Batch] | None = key(f'a list of batch sizes, each {COUNT}, or "full"')
    epochs: Count = key(COUNT, 10)
    schedule: Schedule = key(VALID["schedule"].wanted, "linear")
    seeds: Count = key("the number of seeds, 1 or more", 3)

    def sizes(self, n: int) -> list[int]:
        """Return the listed batch sizes, or else the full batch and the powers of 10, 4 or 2.

        The base is the largest that gives enough sizes for n examples.
        """
        if self.batch_sizes:
            return resolved(self.batch_sizes, n)
        for base in (10, 4, 2):
            sizes = [base**power for power in range(n.bit_length()) if 2 * base**power <= n]
            if len(sizes) + 1 >= _FEWEST_SIZES:
                break
        return [*sizes, n]

    def searches(self, data: Dataset) -> dict[Settings, int]:
        """Return each search's settings with its number of seeds. A full batch needs only one."""
        problem = self.problem(data)
        n, common = problem.n_train(data), {"epochs": self.epochs, "schedule": self.schedule}
        return {
            self.settings(batch_size=size, **common, **vars(problem)): self.seeds if size < n else 1
            for size in self.sizes(n)
        }

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n = self.problem(data).n_train(data)
        sizes = self.sizes(n)
        if (steps := self.epochs * -(-n // sizes[0])) > MAX_STEPS:
            yield (
                f"{table} has runs of {steps:,} steps, and the limit is {MAX_STEPS:,}. "
                "Lower its epochs or raise the least of its batch_sizes."
            )
        if _RUNS_A_SEED * len(sizes) * self.seeds > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer seeds."


def expected(study: Keys, costs: Costs) -> dict[str, float]:
    searches = study.searches(costs.data)
    trials = {run: _FIRST_TRIALS + _FURTHER_TRIALS * (seeds - 1) for run, seeds in searches.items()}
    likely_choice = [*searches][len(searches) // 3]
    return {
        _TITLE: sum(costs.trials(run, count) for run, count in trials.items()),
        RECOMMENDED: costs.run(likely_choice),
    }


def measure(study: Keys, results: Results, runner: Runner) -> Frames:
    """Return the study's tables, and add the run that they recommend to the results."""
    optimum = results.optimum(study.problem(results.data), runner)
    n, jobs = optimum.train_size, {}
    for settings, seeds in study.searches(results.data).items():
        jobs[settings] = Job(
            f"equal work: batch {settings.batch_size}",
            "mnistreg.studies.equal_work:try_step_sizes",
            EqualWorkTrials,
            {"optimum": optimum, "settings": settings, "seeds": seeds},
            alone=settings.has_own_rule,
        )
    trials = runner.all(_TITLE, jobs)
    winners = [replace(run, step_size=found.best_step_size) for run, found in trials.items()]
    timings = {run.batch_size: timing("equal work", run, run.n_steps(n)) for run in winners}
    seconds = {size: timed.seconds for size, timed in runner.all("Times", timings).items()}
    sharpness, smallest = measure_sharpness(optimum, runner), winners[0]

    runs = pd.concat([_runs(*one, n) for one in trials.items()], ignore_index=True)
    best = over_seeds(runs[runs["best"]], ["batch_size", "step_size", "steps"])
    best["train_seconds"] = best["batch_size"].map(seconds)
    ratio = float(smallest.step_size) / int(smallest.batch_size)
    setup = {
        **problem_columns(optimum),
        **method_columns(smallest),
        "epochs": study.epochs,
        "schedule": study.schedule,
        "seeds": study.seeds,
        "start": next(iter(trials.values())).paths[0, 0],
        "distance_bound": optimum.distance_bound,
        "optimum_accuracy": optimum.test_accuracy,
        **limit_columns(sharpness, smallest),
        "step_per_example": ratio,
    }
    at_one_ratio = [replace(run, step_size=ratio * int(run.batch_size)) for run in trials]
    frames = {
        "equal_work": runs,
        "equal_work_best": best,
        "equal_work_paths": pd.concat([_paths(*one) for one in trials.items()], ignore_index=True),
        "equal_work_setup": pd.DataFrame([setup]),
        "one_ratio": _one_ratio(at_one_ratio, optimum, sharpness, runner),
    }
    choice = findings.answer(ResultTables(frames, {})).choice
    if choice.is_made:
        [chosen] = (run for run in winners if run.batch_size == choice.chosen.batch_size)
        results.add_recommended(chosen, runner)
    return frames


def _one_ratio(
    runs: list[Settings], optimum: Optimum, sharpness: Sharpness, runner: Runner
) -> pd.DataFrame:
    """Return the distances along runs that share step size / batch size."""
    if not traits_of(runs[0].method).stable_below:
        return pd.DataFrame()
    longest = _HOPELESS * max(step_limits(sharpness, runs[0]))
    jobs = {
        run: Job(
            f"equal work: batch {run.batch_size}, step size {run.step_size:g}",
            "mnistreg.studies.equal_work:distance_path",
            DistancePath,
            {"optimum": optimum, "settings": run},
            alone=False,
        )
        for place, run in enumerate(runs)
        if place < 2 or run.step_size <= longest
    }
    rows = []
    for run, path in runner.all("One ratio", jobs).items():
        examples = run.batching(optimum.train_size).examples(path.steps)
        points = zip(path.steps, run.epochs * examples / examples[-1], path.distances, strict=True)
        rows += [(run.batch_size, run.step_size, *point) for point in points]
    return pd.DataFrame(rows, columns=["batch_size", "step_size", "step", "epoch", "distance"])


def _runs(settings: Settings, trials: EqualWorkTrials, n: int) -> pd.DataFrame:
    distance = trials.paths[:, -1]
    return pd.DataFrame(
        {
            "batch_size": settings.batch_size,
            "step_size": trials.step_size,
            "seed": trials.seed,
            "steps": settings.n_steps(n),
            "best": trials.step_size == trials.best_step_size,
            "status": np.where(np.isnan(distance), "diverged", "ok"),
            "unstable": trials.unstable,
            "test_accuracy": trials.test_accuracy,
            "test_loss": trials.test_loss,
            "gap": trials.gap,
            "distance": distance,
            "train_seconds": trials.train_seconds,
        }
    )


def _paths(settings: Settings, trials: EqualWorkTrials) -> pd.DataFrame:
    """Return the distances along each trial's way, under the first seed."""
    first, steps = trials.seed == 0, trials.path_steps
    return pd.DataFrame(
        {
            "batch_size": settings.batch_size,
            "step_size": trials.step_size[first].repeat(len(steps)),
            "step": np.tile(steps, first.sum()),
            "examples": trials.path_examples[first].ravel(),
            "distance": trials.paths[first].ravel(),
        }
    )


_FIGURES = {"equal_work_map": figures.equal_work_map, "one_ratio": figures.one_ratio}
STUDY = Study(Keys, expected, measure, findings.find, _FIGURES)
