"""This module recommends one batch size and step size, from the best evidence that there is.

It also says whether the rest of the report is on the same problem, and whether it agrees.
"""

import math
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

from ..config.keys import PROBLEM_KEYS, key_path
from ..config.planning import by_experiment, first_experiment, is_published
from ..findings.base import Evidence, Finding, Value, finding, warning
from ..findings.batch_choice import Answer, Candidate, choose, reason
from ..findings.groups import (
    batch_sizes,
    compared_groups,
    least_work,
    progress_after,
    shared_optimum,
    with_one_batch_size,
)
from ..runs.experiments import problem_columns
from ..tables import ResultTables, RunRow, StudySetup
from .advice import findings as advice
from .advice.findings import AdviceRow
from .equal_work import findings as equal_work
from .scaling import findings as scaling

_USUAL_EPOCHS = 10
_AGREES = 3  # the factor within which another study's batch size confirms the choice
_WORSE = 2  # another case is said to end further away from so many times the answer's distance
_GRID = 2  # the factor between the batch sizes that the advice tries
_SETUPS = {
    "advice": "advice_setup",
    "equal_work": "equal_work_setup",
    "scaling": "scaling_setup",
    "noise_floor": "curvature",
}


def recommend(tables: ResultTables) -> Iterator[Finding]:
    """Yield the recommendation, whether the report is on its problem, why, and what else to use."""
    at_equal_work = equal_work.answer(tables) if "equal_work" in tables.frames else None
    critical = scaling.critical_batch_size(tables)
    if at_equal_work and at_equal_work.choice.is_made:
        yield from _from_search(tables, at_equal_work, critical)
    elif rows := advice.usable_rows(tables):
        usual = _nearest_budget(rows, rows[0].method, _USUAL_EPOCHS)
        yield from _from_search(tables, advice.answer(tables, usual), critical)
    elif critical:
        yield _from_scaling(tables, critical)
        yield _problems(tables, "scaling")
    elif at_equal_work and at_equal_work.choice.verdict == "no progress":
        yield _recommendation("equal_work", "no progress", **at_equal_work.evidence())
        yield _problems(tables, "equal_work")
    else:
        yield _from_runs(tables)
        yield _problems(tables, "runs")


def _recommendation(source: str, verdict: str, /, **evidence: Value) -> Finding:
    """Make the finding. `source` is the study that it rests on, or "runs"."""
    return finding("recommendation", verdict, **evidence, source=source)


def _from_search(tables: ResultTables, answer: Answer, critical: float | None) -> Iterator[Finding]:
    if answer.source == "advice":
        verdict = "from advice"
    else:
        verdict = "recommended" if answer.choice.verdict == "middle" else answer.choice.verdict
    others = {one.id: one for one in _other_answers(tables, answer, critical)}
    route, advised = others.get("advice_route"), None
    if route and route.verdict in ("same", "other sizes"):  # the advice confirms the answer
        advised = route.evidence["advised"]
    yield _recommendation(answer.source, verdict, **answer.evidence(), advised=advised)
    yield _problems(tables, answer.source)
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


def _problems(tables: ResultTables, source: str) -> Finding:
    """Compare all problems. `source` is the study that the answer rests on, or "runs".

    A run that replicates a published figure must have that figure's problem, so it does not count.
    """
    first, of_studies = first_experiment(tables.runs())[0], _problems_of_studies(tables)
    places = [
        (key_path("experiments", run.experiment), problem_columns(run))
        for run in tables.runs()
        if run.experiment == first.experiment
        or (math.isnan(run.published_accuracy) and not is_published(run))
    ]
    places += [(key_path("studies", name), problem) for name, problem in of_studies.items()]
    uses = {key: _uses(key, places) for key in PROBLEM_KEYS}
    differences = {key: values for key, values in uses.items() if len(values) > 1}
    answered = of_studies.get(source) or problem_columns(first)
    if differences:
        return warning(
            "problems", "mixed", **answered, keys=list(differences), differences=differences
        )
    return finding("problems", "one", **answered)


def _uses(key: str, places: list[tuple[str, dict[str, float]]]) -> list[Evidence]:
    """List each value that a key has, with the tables of report.toml that have it."""
    tables: dict[float, list[str]] = {}
    for place, problem in places:
        tables.setdefault(problem[key], []).append(place)
    return [{"value": value, "places": sorted(set(its))} for value, its in tables.items()]


def _problems_of_studies(tables: ResultTables) -> dict[str, dict[str, float]]:
    """Return each study's problem by its name. Validation examples count as training examples."""
    found = {}
    for name, table in _SETUPS.items():
        for setup in tables.rows(table):
            found[name] = problem_columns(setup)
            found[name]["train_size"] += getattr(setup, "validation_size", 0)
    return found


def _nearest_budget(rows: list[AdviceRow], method: str, epochs: int) -> AdviceRow:
    own = [row for row in rows if row.method == method]
    return min(own, key=lambda row: abs(math.log(row.epochs / epochs)))


def _other_answers(
    tables: ResultTables, answer: Answer, critical: float | None
) -> Iterator[Finding]:
    """Compare the answer with the `critical` batch size, if there is one, and with the advice."""
    if critical:
        yield _against_scaling(tables, answer, critical)
    problem_of = _problems_of_studies(tables)
    rows = (
        advice.usable_rows(tables) if problem_of.get("advice") == problem_of[answer.source] else []
    )
    if cases := _other_cases(rows, answer):
        yield finding("other_cases", "some", cases=cases, train_size=answer.setup.train_size)
    for row in rows if answer.source == "equal_work" else ():
        if _method(row) == _method(answer.setup) and row.epochs == answer.setup.epochs:
            yield _against_advice(answer, row)
            break


def _method(setup: StudySetup) -> tuple[str, float | None, float | None]:
    """Return the method with its options. Two studies confirm each other only if these agree."""
    return setup.method, setup.momentum, setup.average_from


def _factor(one: float, other: float) -> float:
    return max(one / other, other / one)


def _against_scaling(tables: ResultTables, answer: Answer, critical: float) -> Finding:
    (setup,), problem_of = tables.records("scaling_setup", StudySetup), _problems_of_studies(tables)
    is_same_problem = problem_of["scaling"] == problem_of[answer.source]
    size, larger = answer.choice.chosen.batch_size, answer.choice.larger
    if not is_same_problem or _method(setup) != _method(answer.setup):
        verdict = "unlike"
    elif size / _AGREES <= critical <= max(size * _AGREES, larger.batch_size if larger else 0):
        verdict = "agree"
    else:
        verdict = "differ"
    factor = _factor(size, critical)
    return finding("routes", verdict, batch_size=size, critical=critical, factor=factor)


def _against_advice(answer: Answer, row: AdviceRow) -> Finding:
    setup, choice = answer.setup, answer.choice
    size, advised = choice.chosen.batch_size, row.batch_size
    if advised == size:
        verdict = "same"
    elif (setup.schedule, setup.last_batch) != (row.schedule, row.last_batch):
        verdict = "unlike"
    elif size / _GRID < advised < (choice.larger.batch_size if choice.larger else math.inf):
        verdict = "other sizes"
    else:
        verdict = "chance"
    return finding(
        "advice_route",
        verdict,
        batch_size=size,
        advised=advised,
        factor=_factor(size, advised),
        nearest_distance=choice.nearest.distance,
        least_distance=row.least_distance,
        epochs=row.epochs,
        seeds=setup.seeds,
        train_size=setup.train_size,
    )


def _other_cases(rows: list[AdviceRow], answer: Answer) -> list[Evidence]:
    """Describe the advice for the least other budget, and for each other method."""
    method, epochs = answer.setup.method, answer.setup.epochs
    far = _WORSE * answer.choice.chosen.distance
    chosen = [row for row in rows if row.method == method and row.epochs != epochs][:1]
    others = dict.fromkeys(row.method for row in rows if row.method != method)
    chosen += [_nearest_budget(rows, other, epochs) for other in others]
    return [
        {
            "method": None if row.method == method else row.method,
            **{key: getattr(row, key) for key in ("epochs", "batch_size", "step_size", "distance")},
            "is_much_worse": row.epochs >= epochs and row.distance > far,
        }
        for row in chosen
    ]
