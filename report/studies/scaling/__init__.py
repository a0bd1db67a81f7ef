"""The fewest steps to a target accuracy, with the step size tuned for each batch size."""

from ..study import Study
from . import figures, findings, jobs, keys, tables

STUDY = Study(
    keys.Keys,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {"scaling": figures.scaling, "noise_scale": figures.noise_scale},
    expected=jobs.expected,
)
