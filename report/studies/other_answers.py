"""These findings set the other studies beside the recommendation, and advise for other cases."""

import math
from collections.abc import Iterator

from ..findings.base import Evidence, Finding, finding
from ..findings.batch_choice import Answer
from ..tables import ResultTables, StudySetup
from .advice.findings import AdviceRow, usable_rows
from .problems import problems_of_studies

_AGREES = 3  # the factor within which another study's batch size confirms the choice
_WORSE = 2  # another case is said to end further away from so many times the answer's distance
_GRID = 2  # the factor between the batch sizes that the advice tries


def nearest_budget(rows: list[AdviceRow], method: str, epochs: int) -> AdviceRow:
    own = [row for row in rows if row.method == method]
    return min(own, key=lambda row: abs(math.log(row.epochs / epochs)))


def other_answers(
    tables: ResultTables, answer: Answer, critical: float | None
) -> Iterator[Finding]:
    """Compare the answer with the `critical` batch size, if there is one, and with the advice."""
    if critical:
        yield _against_scaling(tables, answer, critical)
    problem_of = problems_of_studies(tables)
    rows = usable_rows(tables) if problem_of.get("advice") == problem_of[answer.source] else []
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
    (setup,), problem_of = tables.records("scaling_setup", StudySetup), problems_of_studies(tables)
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
    chosen += [nearest_budget(rows, other, epochs) for other in others]
    return [
        {
            "method": None if row.method == method else row.method,
            **{key: getattr(row, key) for key in ("epochs", "batch_size", "step_size", "distance")},
            "is_much_worse": row.epochs >= epochs and row.distance > far,
        }
        for row in chosen
    ]
