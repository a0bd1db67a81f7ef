"""What theta's columns hold: the classes of one run, or of two or four runs side by side.

Such runs fill the lanes that one run's classes leave empty, and fetch each example once. Column c
is class c // n_runs of run c % n_runs. So any four columns hold the runs in the same order, and one
vector of four has what differs between them, such as the step size.
"""

import math
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.kernels.vectors import Lanes


class Columns(NamedTuple):
    n_runs: int
    classes: Floats  # of each column; the padding has -inf
    lanes: Lanes


def class_lanes(n_classes: int) -> Lanes:
    """One vector for all classes if they are few; otherwise 16 classes at a time."""
    return (0,) * min(16, -(-n_classes // 4) * 4)


def columns_for(n_classes: int, n_runs: int) -> Columns:
    """Other lanes mean compiling again, so a single run's are kept unless they waste a vector."""
    lanes = (0,) * 20 if n_runs > 1 and n_classes in (9, 10) else class_lanes(n_classes)
    used = n_runs * n_classes
    classes = np.full(-(-used // len(lanes)) * len(lanes), -math.inf)
    classes[:used] = np.arange(used) // n_runs
    return Columns(n_runs, classes, lanes)
