"""This study finds the batch size and step size for each of some budgets and methods."""

from ..study import Study
from . import figures, findings, jobs, keys, tables

STUDY = Study(
    keys.Keys,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {"advice": figures.advice},
    expected=jobs.expected,
)
