"""Runs that have a published accuracy, and the article's claims."""

from ..study import Study
from . import findings, jobs, tables

STUDY = Study(None, jobs.measure, tables.tabulate, findings.find, always=True)
