"""These findings say up to which batch size equal work gets equally near the optimum."""

from collections.abc import Iterator

from ...findings import warnings
from ...findings.base import NOTHING, SHORTEST_TIME, Finding, finding
from ...findings.batch_choice import Answer, Candidate, Choice, choose
from ...tables import ResultTables, SearchSetup
from . import argument

_TIMING = 1.5  # the factor by which two short times can differ by chance


def _candidates(tables: ResultTables) -> list[Candidate]:
    runs = tables.frames["equal_work"]
    found = []
    for _, seeds in runs[runs["best"]].groupby("batch_size"):
        size, step_size, steps = (
            seeds[name].iloc[0] for name in ("batch_size", "step_size", "steps")
        )
        found.append(Candidate(int(size), float(step_size), int(steps), tuple(seeds["distance"])))
    return found


def answer(tables: ResultTables) -> Answer:
    (setup,) = tables.records("equal_work_setup", SearchSetup)
    choice = choose(_candidates(tables), setup.start, setup.distance_bound)
    return Answer("equal_work", setup, choice)


def find(tables: ResultTables) -> Iterator[Finding]:
    found, tried = answer(tables), _candidates(tables)
    setup, choice = found.setup, found.choice
    yield finding("equal_work", choice.verdict, **found.evidence())
    yield from warnings.of_study("equal_work", setup, [one.batch_size for one in tried])
    if choice.is_made and setup.step_limit_start is not None:
        yield from argument.steps(tables, tried, choice)
    if choice.verdict in ("middle", "largest"):
        yield _seconds(tables, choice, setup.train_size)


def _seconds(tables: ResultTables, choice: Choice, train_size: int) -> Finding:
    """Say whether the chosen batch size also saves time on this machine, against the smallest."""
    times = tables.frames["equal_work_best"].set_index("batch_size")["train_seconds"]
    chosen, smallest = choice.chosen, choice.smallest
    seconds, smallest_seconds = times[chosen.batch_size], times[smallest.batch_size]
    if max(seconds, smallest_seconds) < SHORTEST_TIME:
        verdict = NOTHING
    elif smallest_seconds > _TIMING * seconds:
        verdict = "faster"
    else:
        verdict = "slower" if seconds > _TIMING * smallest_seconds else "same"
    return finding(
        "equal_work_seconds",
        verdict,
        batch_size=chosen.batch_size,
        steps=chosen.steps,
        smallest=smallest.batch_size,
        smallest_steps=smallest.steps,
        seconds=seconds,
        smallest_seconds=smallest_seconds,
        train_size=train_size,
    )
