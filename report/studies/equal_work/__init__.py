"""This study gives every batch size the same epochs, and its own best step size."""

from dataclasses import replace

from mnistreg import Settings

from ...tables import ResultTables
from ..study import Study
from . import figures, findings, jobs, keys, tables

STUDY = Study(
    keys.Keys,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {"equal_work_map": figures.equal_work_map, "one_ratio": figures.one_ratio},
    expected=jobs.expected,
)


def recommended(study: jobs.Measured) -> Settings | None:
    """Return the chosen setting, whose run is needed before the report has its tables."""
    own = ResultTables({}, {})
    own.add(tables.tabulate(study, own))
    choice = findings.answer(own).choice
    if not choice.is_made:
        return None
    [settings] = (run for run in study.trials if run.batch_size == choice.chosen.batch_size)
    return replace(settings, step_size=choice.chosen.step_size)
