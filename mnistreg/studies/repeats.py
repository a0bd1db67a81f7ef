"""This module takes a run under another seed, and keeps only its end."""

import numpy as np

from mnistreg.data import Dataset
from mnistreg.methods.descent import Descent
from mnistreg.methods.updates import has_overflowed
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import LastIterate


def last_iterate(data: Dataset, settings: Settings) -> LastIterate:
    f = Objective(data, settings)
    theta = Descent(f, settings).finish()
    if has_overflowed(theta):
        return LastIterate(*f.unpack(np.zeros(f.shape)), np.nan, np.nan)
    return LastIterate(*f.unpack(theta), f.value(theta), f.test_loss(theta))
