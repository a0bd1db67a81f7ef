"""This package measures what goes beyond the experiments' own runs, and analyses all results."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnistreg import Dataset, RuleError

from .. import findings
from ..config.planning import PlannedRun, run_id
from ..config.schema import Config, with_studies
from ..figures.analysis import Analysis
from ..figures.palette import Palette
from ..runs import experiments
from ..runs.experiments import Results
from ..runs.forecast import Costs, Part
from ..runs.runner import Runner
from ..tables.runs import tabulate, tabulate_endings
from ..wording.words import Words
from . import advice, arrival, equal_work, errors, noise_floor, replication, scaling
from .answer_figure import answer
from .recommendation import recommend
from .study import ComparisonKeys, Study, StudyKeys

STUDIES: dict[str, Study[Any, Any]] = {
    "arrival": arrival.STUDY,
    "replication": replication.STUDY,
    "errors": errors.STUDY,
    "scaling": scaling.STUDY,
    "noise_floor": noise_floor.STUDY,
    "equal_work": equal_work.STUDY,
    "advice": advice.STUDY,
}

_KEYS = {name: study.keys for name, study in STUDIES.items() if study.keys}
SCHEMA = with_studies({"comparison": ComparisonKeys, **_KEYS})
FIGURES = {name: make for study in STUDIES.values() for name, make in study.figures.items()}
FIGURES["answer"] = answer


@dataclass(frozen=True)
class Measurements:
    endings: experiments.Endings
    studies: dict[str, Any]  # what each study that is switched on has measured, by its name


def plan(folder: Path, config: Config, data: Dataset) -> tuple[dict[str, StudyKeys], list[str]]:
    """Return the completed keys of each table under `[studies]`, and what is wrong with them."""
    completed, mistakes = {}, list[str]()
    for name, given in config.studies:
        if given is None:
            continue
        try:
            keys = completed[name] = given.completed(config.problem, folder)
        except RuleError as error:
            mistakes.append(f"studies.{name}.method: {error}")
            continue
        mistakes += keys.mistakes(f"studies.{name}", data)
    return completed, mistakes


def parts(keys: Mapping[str, StudyKeys], planned: list[PlannedRun], data: Dataset) -> list[Part]:
    """List all the long computations of a build, each with its expected time."""
    costs = Costs(data)
    found = list(experiments.parts(planned, costs))
    for name, given in keys.items():
        if isinstance(given, ComparisonKeys):
            found.append(experiments.seeds_part(planned, given.seeds, costs))
        else:
            expected = STUDIES[name].expected(given, costs)
            found += [Part(stage, given, seconds) for stage, seconds in expected.items()]
    return found


def measure(keys: Mapping[str, StudyKeys], results: Results, runner: Runner) -> Measurements:
    comparison = keys.get("comparison")
    seeds = comparison.seeds if isinstance(comparison, ComparisonKeys) else 1
    ends = experiments.measure_endings(results, seeds, runner)
    chosen = {name: study for name, study in STUDIES.items() if name in keys or not study.keys}
    studies = {name: one.measure(keys.get(name), results, runner) for name, one in chosen.items()}
    return Measurements(ends, studies)


def with_recommended_run(results: Results, measured: Measurements, runner: Runner) -> Results:
    """Add a tracked run of the setting that equal work recommends, if it recommends one."""
    study = measured.studies.get("equal_work")
    settings = equal_work.recommended(study) if study else None
    if settings is None:
        return results
    name = "recommended"
    while any(run.experiment == name for run in results.planned):
        name += "-run"
    settings = settings.resolved(results.data)
    run = PlannedRun(run_id(name, settings), name, None, settings, None, recommended=True)
    return results.with_run(run, runner)


def analyse(results: Results, measured: Measurements, words: Words) -> Analysis:
    """Make the tables and findings of the experiments and of the studies, in one language."""
    tables = tabulate(results, words)
    tables.add(tabulate_endings(measured.endings, tables))
    found = list(findings.of_experiments(tables, results.data))
    for name, measures in measured.studies.items():
        tables.add(STUDIES[name].tabulate(measures, tables))
        found += STUDIES[name].find(tables)
    by_id = {one.id: one for one in [*recommend(tables), *found]}
    sizes = [row.batch_size for row in tables.rows("equal_work_best")]  # these need colours too
    return Analysis(results, tables, by_id, words, Palette(tables.tracked(), sizes))
