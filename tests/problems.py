"""This module makes small seeded problems, and compares runs with `mnistreg.model`, the "twin"."""

from functools import cache
from importlib import import_module

import numpy as np

from mnistreg import Dataset, model, solve
from mnistreg.method_traits import METHODS, function_name
from mnistreg.methods.descent import Descent, updates_of
from mnistreg.objective import Objective
from mnistreg.step_search import search
from mnistreg.studies.batch_search import try_batch_sizes
from mnistreg.studies.sharpness import sharpness
from mnistreg.studies.trials import TrialBook

ANY_BATCH = [name for name, traits in METHODS.items() if not traits.full_batch_because]
KINDS = [(2, "bytes"), (3, "float32"), (3, "float64"), (10, "bytes"), (17, "bytes"), (62, "bytes")]

solved = cache(solve)  # for the optima that several tests need


def blobs(n=60, n_test=40, features=16, classes=3, kind="bytes", seed=0, noise=70):
    """Return overlapping classes. Bytes are sparse; other kinds are dense and partly negative."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-60, 160, (classes, features))
    y = np.concatenate([rng.permutation(np.arange(count) % classes) for count in (n, n_test)])
    x = centres[y] + rng.normal(0, noise, (len(y), features))
    x = x.clip(0, 255).astype(np.uint8) if kind == "bytes" else (x / 50).astype(kind)
    return Dataset(x[:n], y[:n], x[n:], y[n:], tuple(map(str, range(classes))))


def scaled(data, settings):
    train, test, scale = settings.train_rows(data), settings.test_rows(data), settings.scale(data)
    return (
        data.train_x[train].astype(float) / scale,
        data.train_y[train],
        data.test_x[test].astype(float) / scale,
        data.test_y[test],
    )


def twin(data, settings):
    x, y, *_ = scaled(data, settings)
    return model.descend(x, y, data.n_classes, settings)


def searched(data, settings, listed=(), seeds=None):
    optimum = solve(data, settings.l2)
    curvature = sharpness(data, optimum, settings.flattened)
    return try_batch_sizes(data, optimum, curvature, settings, listed, seeds)


def tuned_distance(data, optimum, settings, seeds=3):
    """Return one batch size's mean distance over the seeds, at its best step size."""
    f, size = Objective(data, settings), settings.batch_size
    book = TrialBook(f, optimum, settings, False, None)

    def run(step_sizes, _):
        book.run([(size, step_size) for step_size in step_sizes], seeds)
        return [book.mean((size, step_size)) for step_size in step_sizes]

    best, distances = search(updates_of(settings).likely_step_size(f, settings), run)
    return distances[best]


def plain_rule(method):
    name = function_name(method)
    return getattr(import_module(f"mnistreg.methods.{name}"), name)


def iterates(data, run):
    descent = Descent(Objective(data, run), run)
    history = np.empty((descent.n_steps, *descent.objective.shape))
    descent.advance(len(history), history)
    return history


def count_range(scores, y):
    """Return the fewest and most right answers, where only a tie to 1e-9 may fall either way."""
    best = scores.max(axis=1, keepdims=True)
    near = best - scores <= 1e-9 * np.abs(scores).max(axis=1, keepdims=True)
    doubtful = (near & (scores != best)).any(axis=1) | ((near.sum(axis=1) > 1) & scores.any(axis=1))
    right = scores.argmax(axis=1) == y
    return np.sum(right & ~doubtful), np.sum(right | (doubtful & near[np.arange(len(y)), y]))


def assert_follows_twin(run, data, settings, optimum=None):
    points = list(twin(data, settings))
    x, y, test_x, test_y = scaled(data, settings)
    star_w, star_b = (optimum.weights, optimum.bias) if optimum else points[-1]
    size = max(np.linalg.norm(W) + np.linalg.norm(b) for W, b in [*points, (star_w, star_b)])
    close = {"rtol": 0, "atol": 1e-11 * size + 1e-14}
    assert run.status == "ok"
    assert run.step.tolist() == list(range(len(points)))
    np.testing.assert_allclose(
        run.distance_w, [np.linalg.norm(W - star_w) for W, _ in points], **close
    )
    np.testing.assert_allclose(
        run.distance_b, [np.linalg.norm(b - star_b) for _, b in points], **close
    )
    np.testing.assert_allclose(run.weights, points[-1][0], **close)
    np.testing.assert_allclose(run.bias, points[-1][1], **close)
    np.testing.assert_allclose(
        run.train_loss, model.loss(*points[-1], x, y, settings.l2), rtol=1e-9, atol=1e-14
    )
    losses = [model.loss(*points[step], test_x, test_y, 0) for step in run.objective_steps]
    np.testing.assert_allclose(run.test_loss, losses, rtol=1e-9, atol=1e-14)
    for (W, b), accuracy in zip(points, run.test_accuracy, strict=True):
        fewest, most = count_range(test_x @ W.T + b, test_y)
        assert fewest / len(test_y) <= accuracy <= most / len(test_y)
