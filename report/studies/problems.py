"""This finding says whether all that the report compares is on the problem of its answer."""

import math

from ..config.keys import PROBLEM_KEYS, key_path
from ..config.planning import first_experiment, is_published
from ..findings.base import Evidence, Finding, finding, warning
from ..runs.experiments import problem_columns
from ..tables import ResultTables

_SETUPS = {
    "advice": "advice_setup",
    "equal_work": "equal_work_setup",
    "scaling": "scaling_setup",
    "noise_floor": "curvature",
}


def problems(tables: ResultTables, source: str) -> Finding:
    """Compare all problems. `source` is the study that the answer rests on, or "runs".

    A run that replicates a published figure must have that figure's problem, so it does not count.
    """
    first, of_studies = first_experiment(tables.runs())[0], problems_of_studies(tables)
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


def problems_of_studies(tables: ResultTables) -> dict[str, dict[str, float]]:
    """Return each study's problem by its name. Validation examples count as training examples."""
    found = {}
    for name, table in _SETUPS.items():
        for setup in tables.rows(table):
            found[name] = problem_columns(setup)
            found[name]["train_size"] += getattr(setup, "validation_size", 0)
    return found
