"""How the settings of each experiment end, over seeds and example by example."""

from ..study import Study
from . import findings, jobs, tables

STUDY = Study(
    jobs.Keys, jobs.measure, tables.tabulate, findings.find, always=True, expected=jobs.expected
)
