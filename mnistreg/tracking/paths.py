"""The distance along a run that is not tracked, at some of its steps."""

import math

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.descent import Descent
from mnistreg.methods.updates import OVERFLOW


def distance_path(descent: Descent, marks: Ints, reference: Floats) -> Floats:
    """Go on to each mark in turn. A run that blows up is stopped, and has NaN from there on."""
    path = np.full(len(marks), np.nan)
    with np.errstate(all="ignore"):
        for place, mark in enumerate(marks):
            distance = math.sqrt(np.sum((descent.finish(int(mark)) - reference) ** 2))
            if not distance < OVERFLOW:
                break
            path[place] = distance
    return path
