"""What the best model gets wrong."""

from ..study import Study
from . import figures, findings, jobs, tables

STUDY = Study(
    None,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {"confusion": figures.confusion, "mistakes": figures.mistakes},
    always=True,
)
