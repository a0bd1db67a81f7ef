"""The report's answer: one batch size and step size, from the best evidence that there is."""

from collections.abc import Iterator
from typing import Any

from ..config.grouping import first_experiment
from ..findings.base import Finding, finding
from ..findings.batch_choice import Candidate, choose
from ..findings.groups import (
    at_equal_work,
    batch_sizes,
    runs_of,
    shared_optimum,
    sound_groups,
)
from ..tables import ResultTables
from .scaling.findings import best_step_sizes, reached

_AT_EQUAL_WORK = {"middle": "recommended", "smallest": "smallest", "largest": "largest"}
_AGREES = 3  # the factor within which a critical batch size confirms the choice


def advise(tables: ResultTables, findings: dict[str, Finding]) -> Iterator[Finding]:
    """The recommendation, and whether the two studies lead to the same."""
    yield (advice := _recommendation(tables, findings))
    critical = advice.evidence.get("critical")
    if critical and advice.verdict in _AT_EQUAL_WORK.values():
        size, larger = advice.evidence["batch_size"], advice.evidence["larger"] or 0
        agrees = size / _AGREES <= critical <= max(size * _AGREES, larger)
        verdict = "agree" if agrees else "differ"
        yield finding("routes", "", verdict, batch_size=size, critical=critical)


def _recommendation(tables: ResultTables, findings: dict[str, Finding]) -> Finding:
    equal_work, fit = findings.get("equal_work"), findings.get("critical_batch")
    scaling: dict[str, Any] = {"critical": None, "target": None}
    if fit and fit.verdict == "fitted":
        target = findings["target"].evidence["target"]
        scaling = {"critical": fit.evidence["critical"], "target": target}
    if equal_work and equal_work.verdict in _AT_EQUAL_WORK:
        verdict = _AT_EQUAL_WORK[equal_work.verdict]
        return finding("recommendation", "", verdict, **equal_work.evidence, **scaling)
    if scaling["critical"]:
        return _from_scaling(tables, scaling)
    if equal_work and equal_work.verdict == "no progress":
        return finding("recommendation", "", "no progress", **equal_work.evidence)
    return _from_runs(tables)


def _from_scaling(tables: ResultTables, scaling: dict[str, Any]) -> Finding:
    """The largest batch size below the critical one, which wastes less than half of its work."""
    rows = reached(tables)
    size = rows.loc[rows["batch_size"] <= scaling["critical"], "batch_size"].max()
    steps = rows.groupby("batch_size")["steps"].mean()
    return finding(
        "recommendation",
        "",
        "from scaling",
        batch_size=size,
        step_size=best_step_sizes(rows)[size],
        steps=steps[size],
        fewest_steps=steps.min(),
        **scaling,
    )


def _from_runs(tables: ResultTables) -> Finding:
    """From the first experiment, where its shortest run ends."""
    groups = sound_groups(planned := first_experiment(tables.runs()))
    if not (runs := runs_of(groups)):
        return finding("recommendation", "", "diverged", title=planned[0].experiment_title)
    if len(batch_sizes(runs)) == 1:
        verdict = "one size" if len(batch_sizes(planned)) == 1 else "one left"
        return finding("recommendation", "", verdict)
    optimum = shared_optimum(tables, runs)
    if optimum is None or len({run.method for run in runs}) > 1:
        return finding("recommendation", "", "not comparable")
    examples, _, rows = at_equal_work(tables, runs)
    candidates = [
        Candidate(
            seeds[0].batch_size,
            seeds[0].step_size,
            int(rows[seeds[0].id]["step"]),
            tuple(rows[run.id]["distance"] for run in seeds),
        )
        for seeds in groups.values()
    ]
    furthest_first = sorted(candidates, key=lambda one: -one.distance)
    nearest = {one.batch_size: one for one in furthest_first}
    start = tables.series[runs[0].id]["distance"].iloc[0]
    verdict, evidence = choose(list(nearest.values()), start, optimum.distance_bound)
    return finding(
        "recommendation",
        "",
        "no progress" if verdict == "no progress" else "from runs",
        **evidence,
        start=start,
        epochs=examples / optimum.train_size,
        train_size=optimum.train_size,
    )
