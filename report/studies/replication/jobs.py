"""Repeats of runs: from starts moved by rounding, and with smaller steps."""

from dataclasses import dataclass, replace

from mnistreg import Settings
from mnistreg.studies.results import Accuracies

from ...runs.experiments import Results
from ...runs.jobs import Job
from ...runs.runner import Runner

STARTS, NUDGE = 20, 1e-15
_SMALLER_STEPS = 0.1, 0.01  # times the step size, to test the article's claim about them


@dataclass(frozen=True)
class Measured:
    nudged: dict[str, Accuracies]  # by the run's id
    smaller_step: dict[tuple[str, float], Accuracies]  # by the run's id and the step size


def measure(_: None, results: Results, runner: Runner) -> Measured:
    doubted, probes = {}, {}
    for plan in results.planned:
        run, settings, figure = results.runs[plan.id], plan.settings, plan.published_accuracy
        if figure and run.status == "ok" and not reproduces(run.test_accuracy[-1], figure):
            doubted[plan.id] = _finals("starts moved by rounding", settings, STARTS, NUDGE)
        if plan.publication == "article" and settings.batch_size in (1, 1000):
            for step in (settings.step_size * factor for factor in _SMALLER_STEPS):
                smaller = replace(settings, step_size=step)
                probes[plan.id, step] = _finals(f"step size {step:g}", smaller, 1, 0.0)
    return Measured(runner.all("Replication", doubted), runner.all("Claims", probes))


def reproduces(accuracy: float, figure: float) -> bool:
    """To the hundredth of a percent, as figures are published and shown."""
    return abs(accuracy - figure) <= 0.5e-4 + 1e-12


def _finals(what: str, settings: Settings, starts: int, nudge: float) -> Job[Accuracies]:
    return Job(
        f"{what} for batch {settings.batch_size}",
        "mnistreg.studies.replication:final_accuracies",
        Accuracies,
        {"settings": settings, "starts": starts, "nudge": nudge},
        alone=settings.has_own_rule,
    )
