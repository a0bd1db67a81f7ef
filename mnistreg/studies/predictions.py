"""This module classifies the test examples: by weights for unscaled features, or by no feature."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mnistreg import model
from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.classifier import exact_scores
from mnistreg.data import Dataset
from mnistreg.tracking.dense import STACKED, DenseScorer

Model = tuple[Floats, Floats]  # W and b


def predictions(data: Dataset, weights: Floats, bias: Floats) -> tuple[Ints, Floats]:
    """Return the predicted class of each test example, and its probability."""
    scores = np.concatenate([exact_scores(x, weights, bias) for x, _ in _pieces(data)])
    return scores.argmax(axis=1), np.exp(model.log_softmax(scores).max(axis=1)).round(9)


def right_answers(data: Dataset, models: Iterable[Model]) -> Iterator[NDArray[np.bool_]]:
    """Yield, for each model, whether it is right on each test example."""
    waiting = iter(models)
    while some := list(islice(waiting, max(1, STACKED // data.n_classes))):
        thetas = np.array([np.vstack([weights.T, bias]) for weights, bias in some])
        scorers = (DenseScorer(x, y, data.n_classes, 1.0) for x, y in _pieces(data))
        yield from np.hstack([scorer.is_right(thetas) for scorer in scorers])


def _pieces(data: Dataset) -> Iterator[tuple[Numbers, Ints]]:
    """Yield the test set in pieces, so that it is never held whole as floats."""
    size = max(1, 2**21 // max(data.n_features, data.n_classes))
    for first in range(0, len(data.test_y), size):
        yield data.test_x[first:][:size], data.test_y[first:][:size]


def commonest_class(data: Dataset) -> int:
    return int(np.bincount(data.train_y).argmax())
