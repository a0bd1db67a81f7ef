"""This package measures what goes beyond the experiments' own runs, and analyses all results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mnistreg import Dataset, RuleError

from .. import findings
from ..config.planning import PlannedRun
from ..config.schema import Config, with_studies
from ..figures.analysis import Analysis
from ..figures.palette import Palette
from ..runs import experiments
from ..runs.experiments import Results
from ..runs.forecast import Costs, Part
from ..runs.runner import Runner
from ..tables import Frames
from ..tables.runs import tabulate, tabulate_endings
from ..wording.names import Names, names
from ..wording.words import Words
from . import arrival, errors, noise_floor, recommendation, replication, scaling, search
from .answer_figure import answer
from .search.keys import TABLES, Searches
from .study import ComparisonKeys, Study, StudyKeys

# The studies `arrival`, `replication` and `errors` have no keys, and always run.
STUDIES: dict[str, Study[Any]] = {
    "search": search.STUDY,
    "scaling": scaling.STUDY,
    "noise_floor": noise_floor.STUDY,
}

SCHEMA = with_studies(
    {
        "comparison": ComparisonKeys,
        "scaling": scaling.Keys,
        "noise_floor": noise_floor.Keys,
        **TABLES,
    }
)
FIGURES = {name: make for study in STUDIES.values() for name, make in study.figures.items()}
FIGURES |= {"answer": answer, "confusion": errors.confusion, "mistakes": errors.mistakes}


@dataclass(frozen=True)
class Measurements:
    """Measurements holds all that a build computes. None of it depends on the language."""

    results: Results
    endings: experiments.Endings
    repeats: replication.Repeats
    frames: dict[str, Frames]  # the tables of each study that is switched on, by its name
    machines: set[str]  # that computed them
    # Each language's last analysis, with the names that it gave the runs.
    analysed: dict[str, tuple[Names, Analysis]] = field(default_factory=dict)


def plan(folder: Path, config: Config, data: Dataset) -> tuple[dict[str, StudyKeys], list[str]]:
    """Return the completed keys of each study, and what is wrong with their tables."""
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
    others = {name: keys for name, keys in completed.items() if name not in TABLES}
    searches = Searches.of(completed)
    return others | ({"search": searches} if searches else {}), mistakes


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


def measure(
    keys: Mapping[str, StudyKeys], planned: list[PlannedRun], data: Dataset, runner: Runner
) -> Measurements:
    results, comparison = experiments.compute(data, planned, runner), keys.get("comparison")
    seeds = comparison.seeds if isinstance(comparison, ComparisonKeys) else 1
    endings = experiments.measure_endings(results, seeds, runner)
    repeats = replication.measure(results, runner)
    chosen = {name: study for name, study in STUDIES.items() if name in keys}
    frames = {name: study.measure(keys[name], results, runner) for name, study in chosen.items()}
    return Measurements(results, endings, repeats, frames, set(runner.machines))


def analyse(measured: Measurements, words: Words) -> Analysis:
    """Make the tables and findings of the experiments and of the studies, in one language."""
    run_names, last = names(measured.results.planned, words), measured.analysed.get(words.language)
    if not last or last[0] != run_names:  # no other words are in a table or a finding
        last = measured.analysed[words.language] = run_names, _analyse(measured, run_names, words)
    return replace(last[1], words=words)


def _analyse(measured: Measurements, run_names: Names, words: Words) -> Analysis:
    results = measured.results
    tables = tabulate(results, run_names)
    tables.add(tabulate_endings(measured.endings, tables))
    tables.add(arrival.tabulate(tables))
    tables.add(replication.tabulate(measured.repeats, tables))
    tables.add(errors.tabulate(results, tables))
    found = list(findings.of_experiments(tables, results.data))
    found += [*arrival.find(tables), *replication.find(tables), *errors.find(tables)]
    for name, frames in measured.frames.items():
        tables.add(frames)
        found += STUDIES[name].find(tables)
    by_id = {one.id: one for one in [*recommendation.find(tables), *found]}
    sizes = [row.batch_size for row in tables.rows("equal_work_best")]  # these need colours too
    return Analysis(results, tables, by_id, words, Palette(tables.tracked(), sizes))
