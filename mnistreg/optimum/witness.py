"""This module proves, from the data alone, that the loss without a penalty has no minimum."""

import numpy as np
from numpy.typing import NDArray

from mnistreg.data import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.results import Witness


def witness(data: Dataset, train_size: int) -> Witness:
    """Find each weight whose feature keeps one sign, and is zero in its class but not in all.

    Moving that weight against the sign changes no example of the class, and lowers the class's
    score on some others. So it lowers the loss, from any point.
    """
    chosen = fair_sample(data.train_y, train_size)
    x, y = data.train_x[chosen], data.train_y[chosen]
    one_signed: NDArray[np.bool_] = (x.min(axis=0) < 0) != (x.max(axis=0) > 0)
    unseen = np.array([~x[y == label].any(axis=0) for label in range(data.n_classes)])
    return Witness(unseen & one_signed)
