"""The studies: all that is measured beyond the experiments' own runs. One folder has one study."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from mnistreg import Dataset

from .. import findings
from ..config.schema import Config, with_studies
from ..figures.analysis import Analysis
from ..figures.styles import batch_colours
from ..runs.experiments import Results
from ..runs.runner import Runner
from ..tables.runs import tabulate
from ..wording.words import Words
from . import arrival, comparison, equal_work, errors, noise_floor, replication, scaling
from .answer_figure import answer
from .recommendation import advise
from .study import Study

STUDIES: dict[str, Study[Any, Any]] = {
    "comparison": comparison.STUDY,
    "arrival": arrival.STUDY,
    "replication": replication.STUDY,
    "errors": errors.STUDY,
    "scaling": scaling.STUDY,
    "noise_floor": noise_floor.STUDY,
    "equal_work": equal_work.STUDY,
}

SCHEMA = with_studies({name: study.keys for name, study in STUDIES.items() if study.keys})
FIGURES = {name: make for study in STUDIES.values() for name, make in study.figures.items()}
FIGURES["answer"] = answer


def mistakes(config: Config, data: Dataset) -> Iterator[str]:
    for _, keys in config.studies:
        if keys is not None:
            yield from keys.mistakes(data)


def measure(config: Config, results: Results, runner: Runner) -> dict[str, Any]:
    """What each study that is switched on has measured, by its name."""
    given = dict(config.studies)
    return {
        name: study.measure(given.get(name), results, runner)
        for name, study in STUDIES.items()
        if study.always or given[name] is not None
    }


def analyse(results: Results, measured: dict[str, Any], words: Words) -> Analysis:
    """The tables and findings of the experiments and of the studies, in one language."""
    tables = tabulate(results, words)
    for name, measures in measured.items():
        tables.add(STUDIES[name].tabulate(measures, tables))
    found = list(findings.of_experiments(tables, results.data))
    for name in measured:
        found += STUDIES[name].find(tables)
    by_id = {one.id: one for one in found}
    advice = {one.id: one for one in advise(tables, by_id)}
    sizes = [STUDIES[name].coloured_batch_sizes(measures) for name, measures in measured.items()]
    colours = batch_colours(tables.runs(), chain(*sizes))
    return Analysis(results, tables, advice | by_id, words, colours)
