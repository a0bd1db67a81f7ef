"""Up to which batch size equal work gets equally near the optimum."""

from collections.abc import Iterator

from ...findings.base import Finding, finding
from ...findings.batch_choice import Candidate, choose
from ...tables import ResultTables


def candidates(tables: ResultTables) -> list[Candidate]:
    runs = tables.frames["equal_work"]
    found = []
    for _, seeds in runs[runs["best"]].groupby("batch_size"):
        size, step_size, steps = (
            seeds[name].iloc[0] for name in ("batch_size", "step_size", "steps")
        )
        found.append(Candidate(int(size), step_size, steps, tuple(seeds["distance"])))
    return found


def find(tables: ResultTables) -> Iterator[Finding]:
    (setup,) = tables.rows("equal_work_setup")
    verdict, evidence = choose(candidates(tables), setup.start, setup.distance_bound)
    yield finding("equal_work", "", verdict, **setup._asdict(), **evidence)
