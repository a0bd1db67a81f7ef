"""Whether published accuracies are reproduced."""

from collections.abc import Iterator

import numpy as np

from ...findings.base import Finding, finding
from ...tables import ResultTables, RunRow
from .claims import article_claims
from .jobs import reproduces


def verdict(run: RunRow, lowest: float, highest: float) -> str:
    """`lowest` and `highest` are the accuracies of the run from starts moved by rounding."""
    figure = run.published_accuracy
    if reproduces(run.test_accuracy, figure):
        return "reproduced"
    nearest = np.clip(figure, lowest, highest)
    return "sensitive to rounding" if reproduces(nearest, figure) else "differs"


def find(tables: ResultTables) -> Iterator[Finding]:
    rows = tables.rows("replication")
    for row in rows:
        gap = row.test_accuracy - row.published_accuracy
        yield finding("replication", row.id, row.verdict, **row._asdict(), gap=gap)
    if verdicts := [row.verdict for row in rows]:
        same, differ = verdicts.count("reproduced"), verdicts.count("differs")
        yield finding(
            "replications",
            "",
            "all" if same == len(rows) else "some" if same else "none",
            total=len(rows),
            reproduced=same,
            differ=differ,
            sensitive=len(rows) - same - differ,
        )
    yield from article_claims(tables)
