"""The fair comparison: every batch size gets the same epochs, and its own best step size."""

from ..study import Study
from . import figures, findings, jobs, keys, tables

STUDY = Study(
    keys.Keys,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {"equal_work_map": figures.equal_work_map},
    coloured_batch_sizes=jobs.Measured.batch_sizes,
)
