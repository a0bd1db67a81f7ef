"""Fit softmax regression by gradient descent and SGD, and track it exactly at every step.

>>> import mnistreg
>>> data = mnistreg.load("mnist")
>>> optimum = mnistreg.solve(data, l2=1e-3)
>>> run = mnistreg.train(data, mnistreg.Settings(batch_size=100, step_size=0.3), optimum)
>>> len(run.test_accuracy), len(run.distance_w)
(601, 601)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mnistreg.checking import check
from mnistreg.data import DataError, Dataset, DataWarning, load
from mnistreg.plotting import plot
from mnistreg.results import Optimum, Run
from mnistreg.rule_file import RuleError
from mnistreg.settings import Settings
from mnistreg.studies.advice import Advice, advise

if TYPE_CHECKING:
    from mnistreg.loops import track
    from mnistreg.optimum import solve
    from mnistreg.training import train

__version__ = "1.1.0"
__all__ = [
    "Advice",
    "DataError",
    "DataWarning",
    "Dataset",
    "Optimum",
    "RuleError",
    "Run",
    "Settings",
    "advise",
    "check",
    "load",
    "plot",
    "solve",
    "track",
    "train",
]

_COMPILED = {"solve": "mnistreg.optimum", "track": "mnistreg.loops", "train": "mnistreg.training"}


def __getattr__(name: str) -> Any:
    # Numba takes long to import, and reading cached results does not need it.
    if name not in _COMPILED:
        raise AttributeError(f"module 'mnistreg' has no attribute {name!r}")
    return getattr(import_module(_COMPILED[name]), name)
