"""This module says which problem the report is on and, without a search, what its runs advise."""

import math
from collections.abc import Iterator

from mnistreg.studies.batch_rule import largest_near

from ..config.keys import PROBLEM_KEYS, key_path
from ..config.planning import by_experiment, first_experiment, is_published
from ..findings.base import Evidence, Finding, finding, gets_far, no_progress, warning
from ..findings.groups import (
    batch_sizes,
    compared_groups,
    do_equal_work,
    runs_of,
    shared_optimum,
    swept_keys,
    with_one_batch_size,
)
from ..runs.experiments import problem_columns
from ..tables import ResultTables

# These are the tables that have a study's problem, with the study's name unless they have that too.
_SETUPS = {
    "equal_work_setup": "",
    "advice": "",
    "flattening": "",
    "scaling_setup": "scaling",
    "curvature": "noise_floor",
}


def find(tables: ResultTables) -> Iterator[Finding]:
    if "equal_work" not in tables.frames:
        yield _from_runs(tables)
    yield _problems(tables)


def _from_runs(tables: ResultTables) -> Finding:
    """Choose among the first experiment's runs, if they give several batch sizes the same work."""
    first = first_experiment(tables.runs())
    runs = runs_of(compared_groups(tables, with_one_batch_size(first)))
    optimum, methods = shared_optimum(tables, runs), {run.method for run in runs}
    if not optimum or len(batch_sizes(runs)) < 2 or len(methods) > 1 or not do_equal_work(runs):
        title, has_penalty = first[0].experiment_title, any(run.l2 for run in first)
        return finding("recommendation", "no comparison", title=title, has_penalty=has_penalty)

    groups = tables.frames["groups"]
    settings = groups[groups["id"].isin([run.id for run in runs])].sort_values("distance")
    best = settings.drop_duplicates("batch_size").set_index("batch_size")
    start, least = tables.series[runs[0].id]["distance"].iloc[0], best["distance"].min()
    if not gets_far(least, start):
        return no_progress(start, least, runs[0].epochs)
    size = largest_near(dict(best["distance"]), optimum.distance_bound)
    shown = (
        "id",
        "step_size",
        "schedule",
        "warmup",
        "epochs",
        "distance",
        "test_accuracy",
        "train_size",
    )
    evidence = {name: best[name][size] for name in shown}
    return finding("recommendation", "from runs", batch_size=size, **evidence)


def _problems(tables: ResultTables) -> Finding:
    """Compare all problems. The evidence has that of the search, or else of the first run.

    A run that replicates a published figure must have that figure's problem, so it does not count.
    Nor does a key that an experiment varies on purpose.
    """
    first, places = first_experiment(tables.runs()), list[tuple[str, dict[str, float]]]()
    own = [
        run
        for run in tables.runs()
        if run.experiment == first[0].experiment
        or (math.isnan(run.published_accuracy) and not is_published(run))
    ]
    for name, runs in by_experiment(own).items():
        fixed = {key: getattr(runs[0], key) for key in PROBLEM_KEYS if key not in swept_keys(runs)}
        places.append((key_path("experiments", name), fixed))
    for table, name in _SETUPS.items():
        for setup in tables.rows(table)[:1]:
            problem = problem_columns(setup)
            problem["train_size"] += getattr(setup, "validation_size", 0)
            places.append((key_path("studies", name or setup.study), problem))

    uses = {key: _uses(key, places) for key in PROBLEM_KEYS}
    differences = {key: values for key, values in uses.items() if len(values) > 1}
    answered = problem_columns([*tables.rows("equal_work_setup"), *first][0])
    if differences:
        return warning(
            "problems", "mixed", **answered, keys=list(differences), differences=differences
        )
    is_swept = any(map(swept_keys, by_experiment(own).values()))
    return finding("problems", "sweep" if is_swept else "one", **answered)


def _uses(key: str, places: list[tuple[str, dict[str, float]]]) -> list[Evidence]:
    """List each value that a key has, with the tables of report.toml that have it."""
    tables: dict[float, list[str]] = {}
    for place, problem in places:
        if key in problem:
            tables.setdefault(problem[key], []).append(place)
    return [{"value": value, "places": sorted(set(its))} for value, its in tables.items()]
