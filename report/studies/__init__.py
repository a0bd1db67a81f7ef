"""The studies: all that is measured beyond the experiments' own runs. One folder has one study."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from mnistreg import Dataset, RuleError

from .. import findings
from ..config.planning import PlannedRun, run_id
from ..config.schema import Config, with_studies
from ..figures.analysis import Analysis
from ..figures.palette import Palette
from ..runs import experiments
from ..runs.costs import Costs
from ..runs.experiments import Results
from ..runs.forecast import Part
from ..runs.runner import Runner
from ..tables.runs import tabulate
from ..wording.words import Words
from . import advice, arrival, comparison, equal_work, errors, noise_floor, replication, scaling
from .answer_figure import answer
from .keys import StudyKeys
from .recommendation import recommend
from .study import Study

STUDIES: dict[str, Study[Any, Any]] = {
    "comparison": comparison.STUDY,
    "arrival": arrival.STUDY,
    "replication": replication.STUDY,
    "errors": errors.STUDY,
    "scaling": scaling.STUDY,
    "noise_floor": noise_floor.STUDY,
    "equal_work": equal_work.STUDY,
    "advice": advice.STUDY,
}

SCHEMA = with_studies({name: study.keys for name, study in STUDIES.items() if study.keys})
FIGURES = {name: make for study in STUDIES.values() for name, make in study.figures.items()}
FIGURES["answer"] = answer


def plan(folder: Path, config: Config, data: Dataset) -> tuple[dict[str, StudyKeys], list[str]]:
    """The completed keys of each study that has a table, and what is wrong with them."""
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
    """All that a build computes at length: for the experiments, and for the studies."""
    costs = Costs(data)
    found = list(experiments.parts(planned, costs))
    for name, given in keys.items():
        expected = STUDIES[name].expected(given, planned, costs)
        found += [Part(stage, given, seconds) for stage, seconds in expected.items()]
    return found


def measure(keys: Mapping[str, StudyKeys], results: Results, runner: Runner) -> dict[str, Any]:
    """What each study that is switched on has measured, by its name."""
    return {
        name: study.measure(keys.get(name), results, runner)
        for name, study in STUDIES.items()
        if study.always or name in keys
    }


def with_recommended_run(results: Results, measured: dict[str, Any], runner: Runner) -> Results:
    """If equal work recommends a setting, its run under the first seed is tracked too."""
    settings = equal_work.recommended(measured["equal_work"]) if "equal_work" in measured else None
    if settings is None:
        return results
    name = "recommended"
    while any(run.experiment == name for run in results.planned):
        name += "-run"
    settings = settings.resolved(results.data)
    run = PlannedRun(run_id(name, settings), name, None, settings, None, recommended=True)
    return results.with_run(run, runner)


def analyse(results: Results, measured: dict[str, Any], words: Words) -> Analysis:
    """The tables and findings of the experiments and of the studies, in one language."""
    tables = tabulate(results, words)
    for name, measures in measured.items():
        tables.add(STUDIES[name].tabulate(measures, tables))
    found = list(findings.of_experiments(tables, results.data))
    for name in measured:
        found += STUDIES[name].find(tables)
    by_id = {one.id: one for one in found}
    answers = {one.id: one for one in recommend(tables, by_id)}
    sizes = [STUDIES[name].coloured_batch_sizes(measures) for name, measures in measured.items()]
    palette = Palette(tables.tracked(), chain(*sizes))
    return Analysis(results, tables, answers | by_id, words, palette)
