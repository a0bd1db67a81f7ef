"""Where SGD with a constant step settles, and the rate of gradient descent."""

from ..study import Study
from . import figures, findings, jobs, keys, tables

STUDY = Study(
    keys.Keys,
    jobs.measure,
    tables.tabulate,
    findings.find,
    {
        "noise_floor": figures.noise_floor,
        "settling": figures.settling,
        "descent_rate": figures.descent_rate,
    },
    expected=jobs.expected,
)
