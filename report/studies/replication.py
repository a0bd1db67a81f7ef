"""This study checks published accuracies, and tests the article's claims on its own five runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mnistreg import Settings
from mnistreg.arrays import Floats

from ..config.known_runs import ARTICLE
from ..findings.base import COST_FACTOR, HALF_POINT, SIGNIFICANCE, TIE, Evidence, Finding, finding
from ..findings.trends import Steadiness, more_jitter
from ..runs.experiments import Results
from ..runs.jobs import Job
from ..runs.runner import Runner
from ..tables import Frames, ResultTables, RunRow

_STARTS, _NUDGE = 20, 1e-15  # a run that misses its figure is repeated from starts moved this far
_SMALLER_STEPS = 0.1, 0.01  # times the step size, to test the article's claim about them
_ALMOST_ALL = 0.95  # of the steps, which must have no dip if the accuracy is to rise steadily


@dataclass(frozen=True)
class Repeats:
    nudged: dict[str, Floats]  # final accuracies, by the run's id
    smaller_step: dict[tuple[str, float], Floats]  # by the run's id and the step size


def measure(results: Results, runner: Runner) -> Repeats:
    """Repeat the runs that miss their published accuracy, and try the article's smaller steps."""
    doubted, probes = {}, {}
    for plan in results.planned:
        run, settings, figure = results.runs[plan.id], plan.settings, plan.published_accuracy
        if figure and run.status == "ok" and not _reproduces(run.test_accuracy[-1], figure):
            doubted[plan.id] = _finals("starts moved by rounding", settings, _STARTS, _NUDGE)
        if plan.publication == "article" and settings.batch_size in (1, 1000):
            for step in (settings.step_size * factor for factor in _SMALLER_STEPS):
                smaller = replace(settings, step_size=step)
                probes[plan.id, step] = _finals(f"step size {step:g}", smaller, 1, 0.0)
    return Repeats(runner.all("Replication", doubted), runner.all("Claims", probes))


def _reproduces(accuracy: float, figure: float) -> bool:
    """Tell whether the two agree to a hundredth of a percent, as figures are published."""
    return abs(accuracy - figure) <= 0.5e-4 + 1e-12


def _finals(what: str, settings: Settings, starts: int, nudge: float) -> Job[Floats]:
    return Job(
        f"{what} for batch {settings.batch_size}",
        "mnistreg.studies.untracked:final_accuracies",
        np.ndarray,
        {"settings": settings, "starts": starts, "nudge": nudge},
        alone=settings.has_own_rule,
    )


def tabulate(study: Repeats, tables: ResultTables) -> Frames:
    rows, probes = [], []
    for run in tables.runs():
        common = {key: getattr(run, key) for key in ("id", "experiment", "name", "test_accuracy")}
        probes += [
            {**common, "smaller_step": step, "its_accuracy": probe[0]}
            for (of, step), probe in study.smaller_step.items()
            if of == run.id
        ]
        if np.isnan(run.published_accuracy):
            continue
        nudged = list(study.nudged.get(run.id, ()))
        spread = pd.Series([run.test_accuracy, *nudged] if nudged else [], dtype=float)
        rows.append(
            {
                **common,
                "published_accuracy": run.published_accuracy,
                "lowest": spread.min(),
                "highest": spread.max(),
                "starts": len(nudged),
                "nudge": _NUDGE,
                "verdict": _agreement(run, spread.min(), spread.max()),
                "experiment_title": run.experiment_title,
                "test_size": run.test_size,
            }
        )
    return {"replication": pd.DataFrame(rows), "smaller_step": pd.DataFrame(probes)}


def _agreement(run: RunRow, lowest: float, highest: float) -> str:
    """Judge a run against its published accuracy, given its range from starts moved by rounding."""
    figure = run.published_accuracy
    if _reproduces(run.test_accuracy, figure):
        return "reproduced"
    nearest = np.clip(figure, lowest, highest)
    return "sensitive to rounding" if _reproduces(nearest, figure) else "differs"


def find(tables: ResultTables) -> Iterator[Finding]:
    rows = tables.rows("replication")
    shown = "published_accuracy", "test_accuracy", "lowest", "highest", "starts", "nudge"
    for row in rows:
        evidence = {name: getattr(row, name) for name in shown}
        yield finding(f"replication:{row.id}", row.verdict, **evidence)
    if verdicts := [row.verdict for row in rows]:
        same, differ = verdicts.count("reproduced"), verdicts.count("differs")
        yield finding(
            "replications",
            "all" if same == len(rows) else "some" if same else "none",
            total=len(rows),
            reproduced=same,
            differ=differ,
            sensitive=len(rows) - same - differ,
        )
    yield from _article_claims(tables)


def _article_claims(tables: ResultTables) -> Iterator[Finding]:
    found = {run.batch_size: run for run in tables.runs() if run.publication == "article"}
    if len(found) < len(ARTICLE):
        return
    runs = [found[size] for size in sorted(found)]
    steadiness = [Steadiness(tables.series[run.id]) for run in runs]
    yield _monotone(steadiness[-1], runs[-1].steps)

    jitter = [one.jitter for one in steadiness]
    more = more_jitter(jitter[:1], jitter[-1:], runs[0].test_size)
    verdict = "holds" if more == "first" else "fails"
    yield finding("claim_oscillation", verdict, small=runs[0].batch_size, shortfalls=jitter)
    yield _smaller_steps(tables, runs)
    yield _sooner(tables, runs)
    yield _middling(tables, runs)


def _monotone(full_batch: Steadiness, steps: int) -> Finding:
    """Test the claim that the full batch's accuracy rises steadily."""
    if 1 - full_batch.dip_share >= _ALMOST_ALL:
        verdict = "holds"
    else:
        verdict = "fails" if full_batch.dips_late else "holds after the start"
    return finding(
        "claim_monotone",
        verdict,
        steps=steps,
        error=HALF_POINT,
        deepest=full_batch.deepest,
        last_dip=full_batch.last_dip,
        dip_share=full_batch.dip_share,
    )


def _verdict(lead: float, margin: float) -> str:
    if abs(lead) <= margin:
        return TIE
    return "holds" if lead > 0 else "fails"


def _margin(first: float, second: float, n: int) -> float:
    """Return the lead that a paired test needs at worst, when two models share no mistake."""
    return -float(ndtri(SIGNIFICANCE / 2)) * math.sqrt(min(1, 2 - first - second) / n)


def _smaller_steps(tables: ResultTables, runs: list[RunRow]) -> Finding:
    """Test the claim that a smaller step helps the smaller batch, and not the larger."""
    probes, gains, sides = tables.rows("smaller_step"), [], list[Evidence]()
    for run in runs:
        if own := [probe for probe in probes if probe.id == run.id]:
            best = max(own, key=lambda probe: probe.its_accuracy)
            before, after, step = run.test_accuracy, best.its_accuracy, best.smaller_step
            gains.append(_verdict(after - before, _margin(before, after, run.test_size)))
            sides.append({"size": run.batch_size, "step": step, "before": before, "after": after})
    verdict = "fails" if gains[-1] == "holds" else gains[0]
    return finding("claim_smaller_steps", verdict, small=sides[0], large=sides[-1])


def _first_reach(tables: ResultTables, level: float, cost: str, run: RunRow) -> float:
    """Return the steps, examples or seconds until the run first has that accuracy, or infinity."""
    series = tables.series[run.id]
    reached = series[cost].to_numpy()[series["test_accuracy"].to_numpy() >= level - 1e-12]
    return float(reached[0]) if len(reached) else math.inf


def _sooner(tables: ResultTables, runs: list[RunRow]) -> Finding:
    """Test the claim that small batches reach a good accuracy after fewer examples."""
    level = math.floor(20 * min(run.test_accuracy for run in runs)) / 20
    examples = [_first_reach(tables, level, "examples", run) for run in runs]
    lead = math.log(min(examples[-2:]) / max(examples[:2]))
    return finding(
        "claim_sooner",
        _verdict(lead, math.log(COST_FACTOR)),
        level=level,
        sizes=[run.batch_size for run in runs],
        examples=[int(count) for count in examples],
        steps=[int(_first_reach(tables, level, "step", run)) for run in runs],
    )


def _middling(tables: ResultTables, runs: list[RunRow]) -> Finding:
    """Test the claim that a middling batch is as accurate as any, and faster than both extremes."""
    middle = max(runs[1:-1], key=lambda run: run.test_accuracy)
    best = max(run.test_accuracy for run in runs)
    level = math.floor(100 * middle.test_accuracy) / 100
    times = [_first_reach(tables, level, "seconds", run) for run in (runs[0], middle, runs[-1])]
    small_seconds, seconds, full_seconds = times
    lead = math.log(min(small_seconds, full_seconds) / seconds)
    is_as_good = best - middle.test_accuracy <= HALF_POINT
    return finding(
        "claim_middling",
        _verdict(lead, math.log(COST_FACTOR)) if is_as_good else "fails",
        size=middle.batch_size,
        small=runs[0].batch_size,
        accuracy=middle.test_accuracy,
        best=best,
        level=level,
        seconds=seconds,
        small_seconds=small_seconds if math.isfinite(small_seconds) else None,
        full_seconds=full_seconds if math.isfinite(full_seconds) else None,
    )
