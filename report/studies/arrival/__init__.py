"""Who stalls, who slows and who converges linearly, in an experiment that compares methods."""

from ..study import Study
from . import findings, tables

STUDY = Study[None, None](None, lambda *_: None, tables.tabulate, findings.find, always=True)
