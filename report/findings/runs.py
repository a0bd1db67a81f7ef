"""These findings describe runs and optima, without comparing them."""

from collections.abc import Iterator

import pandas as pd

from mnistreg import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import traits_of

from ..config.planning import first_experiment
from ..tables import ResultTables, RunRow
from .base import HALF_POINT, Finding, finding, warning
from .groups import parts
from .trends import ARRIVED, Steadiness, Trend, final_trend, last_quarter


def each_run(tables: ResultTables) -> Iterator[Finding]:
    """Say how each run's accuracy and distance behave."""
    runs, seeds = tables.runs(), dict[tuple[str, str], list[RunRow]]()
    for run in runs:
        if run.status == "ok":
            seeds.setdefault((run.experiment, run.group), []).append(run)
    trends = {group: final_trend(tables, members) for group, members in seeds.items()}
    for run in runs:
        if run.status == "diverged":
            step, product = int(run.diverged_at), run.step_size * run.l2
            overshoots = product > 2 and bool(traits_of(run.method).summed_gradients)
            evidence = {"step": step, "product": product, "overshoots": overshoots}
            yield finding(f"accuracy:{run.id}", "diverged", **evidence)
            continue
        series = tables.series[run.id]
        yield _accuracy(run, Steadiness.of(series))
        yield _approach(run, series, trends[run.experiment, run.group])


def _accuracy(run: RunRow, steadiness: Steadiness) -> Finding:
    if not steadiness.last_dip:
        verdict = "steady"
    elif steadiness.deepest_jitter > HALF_POINT:
        verdict = "unsteady"
    else:
        verdict = "declines" if steadiness.last_dip == run.steps else "settles"
    return finding(
        f"accuracy:{run.id}",
        verdict,
        final=run.test_accuracy,
        steps=run.steps,
        error=HALF_POINT,
        peak=steadiness.peak,
        peak_step=steadiness.peak_step,
        deepest=steadiness.deepest,
        last_dip=steadiness.last_dip,
        late_shortfall=steadiness.late_shortfall,
        deepest_jitter=steadiness.deepest_jitter,
    )


def _approach(run: RunRow, series: pd.DataFrame, trend: Trend) -> Finding:
    verdict: str = trend.verdict
    if run.distance_to != "optimum":
        verdict = "last-iterate"
    elif run.distance < ARRIVED:
        verdict = "arrived"
    distances = series["distance"].to_numpy()
    start, late = distances[0], last_quarter(distances)
    return finding(
        f"approach:{run.id}",
        verdict,
        start=start,
        final=run.distance,
        low=late.min(),
        high=late.max(),
    )


def optima(tables: ResultTables) -> Iterator[Finding]:
    """Say whether each problem's optimum is certified, or whether it is proved to have none."""
    for place, row in enumerate(tables.optima, 1):
        make, verdict = (finding, "certified") if row.certified else (warning, "uncertified")
        yield make(
            f"optimum:{place}",
            verdict,
            l2=row.l2,
            same_l2=(tables.frames["optimum"]["l2"] == row.l2).sum() > 1,
            train_size=row.train_size,
            pixel_scale=row.pixel_scale,
            distance_bound=row.distance_bound,
            test_accuracy=row.test_accuracy,
            passes=row.passes,
        )
    for place, witness in enumerate(tables.rows("witness"), 1):
        verdict = "proved" if witness.pairs else "unknown"
        yield finding(f"no_optimum:{place}", verdict, **witness._asdict())


def each_part(tables: ResultTables) -> Iterator[Finding]:
    """Say how much work the runs in each part of an experiment do, and with which step sizes."""
    first = first_experiment(tables.runs())
    for runs in tables.by_experiment().values():
        for key, members in parts(runs):
            yield _setup(key, members, is_first=runs == first)
            yield from _step_sizes(key, members)


def _step_sizes(key: str, runs: list[RunRow]) -> Iterator[Finding]:
    """Say where the step sizes come from, unless all are tuned, which their table already shows."""
    chosen_for = list(dict.fromkeys(run.step_size_for for run in runs if run.step_size_for))
    written = {run.group for run in runs if not (run.tuned or _has_natural_step(run))}
    are_all = not any(run.tuned for run in runs)
    if chosen_for:
        yield finding(f"step_sizes:{key}", "retuned", chosen_for=chosen_for)
    elif written:
        yield finding(f"step_sizes:{key}", "written", count=len(written), are_all=are_all)
    elif len(runs) == 1 and runs[0].tuned:
        yield finding(f"step_sizes:{key}", "tuned")


def samples(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    """Say where a sample is used, because the first examples would misrepresent the classes."""
    for part, labels in ("train", data.train_y), ("test", data.test_y):
        asked = {getattr(row, f"{part}_size") for row in (*tables.runs(), *tables.optima)}
        if sizes := sorted(n for n in asked if not isinstance(fair_sample(labels, n), slice)):
            yield finding(f"sample:{part}", part, sizes=sizes)


def _has_natural_step(run: RunRow) -> bool:
    return run.step_size == traits_of(run.method).natural_step_size


def _setup(key: str, runs: list[RunRow], is_first: bool) -> Finding:
    epochs, schedules = {run.epochs for run in runs}, set(map(_schedule, runs))
    verdict = "equal work" if len(epochs) == 1 else "unequal work"
    return finding(
        f"setup:{key}",
        "one" if len({run.group for run in runs}) == 1 else verdict,
        schedule=schedules.pop() if len(schedules) == 1 else "mixed",
        step_sizes=sorted({run.step_size for run in runs}),
        epochs=sorted(epochs),
        is_first=is_first,
    )


def _schedule(run: RunRow) -> str:
    if run.is_constant:
        return "constant"
    return "mixed" if run.schedule == "constant" else "decaying"
