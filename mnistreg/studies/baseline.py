"""This module gives the accuracy that can be had without looking at the features."""

import numpy as np

from mnistreg.data import Dataset


def commonest_class(data: Dataset) -> int:
    return int(np.bincount(data.train_y).argmax())


def commonest_accuracy(data: Dataset) -> float:
    """Return the test accuracy of always naming the training set's commonest class."""
    return float(np.mean(data.test_y == commonest_class(data)))
