"""This module classifies the test examples: by weights for unscaled features, or by no feature."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mnistreg import model
from mnistreg.arrays import Floats, Ints
from mnistreg.data import Dataset

Model = tuple[Floats, Floats]  # W and b

_TOGETHER = 400  # classes of several models that share one product with the test set


def predictions(data: Dataset, weights: Floats, bias: Floats) -> tuple[Ints, Floats]:
    """Return the predicted class of each test example, and its probability."""
    scores = np.concatenate(list(_scores(data, weights, bias)))
    return scores.argmax(axis=1), np.exp(model.log_softmax(scores).max(axis=1)).round(9)


def right_answers(data: Dataset, models: Iterable[Model]) -> Iterator[NDArray[np.bool_]]:
    """Yield, for each model, whether it is right on each test example."""
    waiting = iter(models)
    while some := list(islice(waiting, max(1, _TOGETHER // data.n_classes))):
        weights, bias = (np.concatenate(part) for part in zip(*some, strict=True))
        pieces = [
            scores.reshape(len(scores), len(some), -1).argmax(axis=2)
            for scores in _scores(data, weights, bias)
        ]
        yield from data.test_y == np.concatenate(pieces).T


def _scores(data: Dataset, weights: Floats, bias: Floats) -> Iterator[Floats]:
    """Yield the scores in pieces, so that the test set is never held whole as floats."""
    values = len(data.test_y) * max(weights.shape)
    for piece in np.array_split(data.test_x, min(len(data.test_y), 1 + values // 2**21)):
        yield piece @ weights.T + bias


def commonest_class(data: Dataset) -> int:
    return int(np.bincount(data.train_y).argmax())
