"""This module works out the studies' defaults and predictions. It trains nothing."""

import math

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.data import Dataset, leaks
from mnistreg.data.split import fair_sample, holding_order, is_in_proportion
from mnistreg.settings import Settings
from mnistreg.studies.results import Curvature

RELAXATIONS = 3  # of the slowest direction, each 1 / (step l2) steps long, until a run has settled
_SETTLING_EXAMPLES = 500_000, 30_000_000  # the fewest that average well, and the most affordable
_AVERAGED = 500  # relaxations times weights, which measure a floor to within about 4%
_FEW_FEATURES = 100  # with more, steps that suit every single example take too long to settle


def validation_split(data: Dataset, train_size: int, size: int) -> Dataset:
    """Return the training set, with `size` of its examples held out as the test set.

    Those are the last, unless they misrepresent the classes or have copies among the others.
    """
    chosen = fair_sample(data.train_y, train_size)
    x, y = data.train_x[chosen], data.train_y[chosen]
    originals = leaks.originals([x], [y])
    if is_in_proportion(y[-size:], y) and originals[-size:].min() >= len(y) - size:
        return Dataset(x[:-size], y[:-size], x[-size:], y[-size:], data.class_names)
    held, kept = map(np.sort, np.split(holding_order(y, originals, size), [size]))
    return Dataset(x[kept], y[kept], x[held], y[held], data.class_names)


def default_target(attainable: float, n_classes: int) -> float:
    """Return a whole percent with about a fifth more errors than the optimum, well above chance."""
    margin = min(0.22 * (1 - attainable), 0.1 * (attainable - 1 / n_classes))
    return max(0.01, round(attainable - max(0.01, margin), 2))


def default_pairs(curvature: Curvature, n: int, features: Floats) -> list[tuple[int, float]]:
    """Return six batch and step sizes, three with one ratio, all small enough for the theory.

    `features` are some rows, as the model sees them.
    """
    longest = 0.3 / curvature.largest
    ratio = min(0.04 / max(curvature.loss_trace, 1e-300), longest / 10)
    if features.shape[1] <= _FEW_FEATURES:
        # Where classes separate well, the curvature at the optimum is far less than a single
        # example's can be, which is its squared length.
        ratio = min(ratio, 0.1 / (1 + np.mean(np.sum(features**2, axis=1))))
    ratio = _one_digit(ratio)
    large = int(_one_digit(max(1, min(longest / ratio, n / 4, 1000))))
    middle = round(math.sqrt(large))
    pairs = [(1, 1), (middle, 1), (large, 1), (large, 1 / 2), (1, 2), (middle, 3)]
    return list(dict.fromkeys((size, float(f"{size * ratio * by:.6g}")) for size, by in pairs))


def settling_steps(data: Dataset, batch_size: int, step_size: float, l2: float) -> float:
    """Return how many steps SGD takes to reach its noise floor and to measure it.

    A model with few weights runs for longer, because its distance to the optimum varies more.
    """
    weights = (data.n_features + 1) * data.n_classes
    relaxations = max(RELAXATIONS, _AVERAGED / weights)
    fewest, most = (examples / batch_size for examples in _SETTLING_EXAMPLES)
    return float(np.clip(relaxations / (step_size * l2), fewest, most))


def predicted_floor(curvature: Curvature, settings: Settings, n: int) -> float:
    """Return sqrt(step / (2 B) tr(H^-1 S)). Scaling the last batch leaves that unchanged."""
    size = settings.batch(n)
    sizes = np.diff(np.arange(0, n, size), append=n)  # of an epoch's batches, with a short last one
    inverse_size = np.mean(1 / sizes) if settings.last_batch == "keep" else 1 / size
    return math.sqrt(settings.step_size / 2 * inverse_size * curvature.noise_trace)


def predicted_rate(curvature: Curvature, step_size: float) -> float:
    """Return the factor by which gradient descent shrinks its slowest error near the optimum."""
    return max(abs(1 - step_size * value) for value in (curvature.smallest, curvature.largest))


def _one_digit(value: float) -> float:
    """Round down to one significant digit."""
    unit = 10.0 ** math.floor(math.log10(value))
    return float(f"{math.floor(value / unit + 1e-9) * unit:.1g}")
