"""This module recommends one batch size and step size, from the best evidence that there is."""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

from ..config.keys import PROBLEM_KEYS
from ..config.planning import by_experiment, first_experiment, is_published
from ..findings.base import Finding, Value, finding
from ..findings.batch_choice import Answer, Candidate, choose, reason
from ..findings.groups import (
    batch_sizes,
    compared_groups,
    least_work,
    progress_after,
    shared_optimum,
    with_one_batch_size,
)
from ..tables import ResultTables, RunRow
from .advice import findings as advice
from .equal_work import findings as equal_work
from .other_answers import nearest_budget, other_answers
from .problems import problems
from .scaling import findings as scaling

_USUAL_EPOCHS = 10


def recommend(tables: ResultTables) -> Iterator[Finding]:
    """Yield the recommendation, whether the report is on its problem, why, and what else to use."""
    at_equal_work = equal_work.answer(tables) if "equal_work" in tables.frames else None
    critical = scaling.critical_batch_size(tables)
    if at_equal_work and at_equal_work.choice.is_made:
        yield from _from_search(tables, at_equal_work, critical)
    elif rows := advice.usable_rows(tables):
        usual = nearest_budget(rows, rows[0].method, _USUAL_EPOCHS)
        yield from _from_search(tables, advice.answer(tables, usual), critical)
    elif critical:
        yield _from_scaling(tables, critical)
        yield problems(tables, "scaling")
    elif at_equal_work and at_equal_work.choice.verdict == "no progress":
        yield _recommendation("equal_work", "no progress", **at_equal_work.evidence())
        yield problems(tables, "equal_work")
    else:
        yield _from_runs(tables)
        yield problems(tables, "runs")


def _recommendation(source: str, verdict: str, /, **evidence: Value) -> Finding:
    """Make the finding. `source` is the study that it rests on, or "runs"."""
    return finding("recommendation", verdict, **evidence, source=source)


def _from_search(tables: ResultTables, answer: Answer, critical: float | None) -> Iterator[Finding]:
    if answer.source == "advice":
        verdict = "from advice"
    else:
        verdict = "recommended" if answer.choice.verdict == "middle" else answer.choice.verdict
    others = {one.id: one for one in other_answers(tables, answer, critical)}
    route, advised = others.get("advice_route"), None
    if route and route.verdict in ("same", "other sizes"):  # the advice confirms the answer
        advised = route.evidence["advised"]
    yield _recommendation(answer.source, verdict, **answer.evidence(), advised=advised)
    yield problems(tables, answer.source)
    yield reason(answer)
    yield from others.values()


def _from_scaling(tables: ResultTables, critical: float) -> Finding:
    """Recommend the largest batch below the critical one, which wastes under half of its work."""
    rows = scaling.reached(tables)
    size = rows.loc[rows["batch_size"] <= critical, "batch_size"].max()
    steps = rows.groupby("batch_size")["steps"].mean()
    (setup,) = tables.records("scaling_setup", scaling.ScalingSetup)
    return _recommendation(
        "scaling",
        "from scaling",
        method=setup.method,
        momentum=setup.momentum,
        batch_size=size,
        step_size=scaling.best_step_sizes(rows)[size],
        steps=steps[size],
        fewest_steps=steps.min(),
        critical=critical,
        target=setup.target,
    )


def _contenders(runs: list[RunRow]) -> list[RunRow]:
    """Return the first experiment's runs and, if they have one batch size, the runs like them.

    If only unlike runs have other batch sizes, return those too: the verdict then says why they
    cannot be compared.
    """
    first = with_one_batch_size(first_experiment(runs))
    if len(batch_sizes(first)) != 1:
        return first
    runs = with_one_batch_size(runs)
    own = [run for run in runs if run.experiment == first[0].experiment or not is_published(run)]
    kind = attrgetter("method", *PROBLEM_KEYS)
    alike = [run for run in own if kind(run) == kind(first[0])]
    return alike if len(batch_sizes(alike)) > 1 else own


def _from_runs(tables: ResultTables) -> Finding:
    """Compare the runs after as many examples as the shortest has seen."""
    if not (planned := _contenders(tables.runs())):
        return _recommendation("runs", "no fixed size")
    settings = [
        seeds
        for members in by_experiment(planned).values()
        for seeds in compared_groups(tables, members).values()
    ]
    if not (runs := list(chain(*settings))):
        return _recommendation("runs", "diverged", title=planned[0].experiment_title)
    if len(batch_sizes(runs)) == 1:
        return _recommendation("runs", "one size" if len(batch_sizes(planned)) == 1 else "one left")
    optimum = shared_optimum(tables, runs)
    if optimum is None or len({run.method for run in runs}) > 1:
        return _recommendation("runs", "not comparable", has_penalty=any(run.l2 for run in runs))

    examples, is_equal = least_work(tables, runs)
    candidates = {}  # by the id of the setting's first run
    for seeds in settings:
        run, (steps, distances) = seeds[0], progress_after(examples, tables, seeds)
        candidates[run.id] = Candidate(run.batch_size, run.step_size, steps, distances)
    furthest_first = sorted(candidates, key=lambda run_id: -candidates[run_id].distance)
    nearest = {candidates[run_id].batch_size: run_id for run_id in furthest_first}
    start = tables.series[runs[0].id]["distance"].iloc[0]
    choice = choose([candidates[one] for one in nearest.values()], start, optimum.distance_bound)
    [best] = (run for run in runs if run.id == nearest[choice.chosen.batch_size])
    return _recommendation(
        "runs",
        "from runs" if choice.is_made else "no progress",
        **choice.evidence(),
        id=best.id if choice.is_made else None,
        schedule=best.schedule,
        warmup=best.warmup,
        distances={run_id: candidate.distance for run_id, candidate in candidates.items()},
        is_equal_work=is_equal,
        start=start,
        epochs=examples / optimum.train_size,
        train_size=optimum.train_size,
    )
