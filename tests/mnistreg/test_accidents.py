"""A short last batch, the order of the rows and the units of a column decide nothing."""

from functools import cache

import numpy as np
import pytest
from problems import ANY_BATCH, blobs, tuned_distance
from sklearn.datasets import load_digits, load_wine

from mnistreg import Dataset, Settings, advise, load, solve, train
from mnistreg.data.split import fair_sample
from mnistreg.objective import Objective

X, Y = load_digits(return_X_y=True)
PROBLEM = {"l2": 0.01, "pixel_scale": 16}


@cache
def digits(n):
    """These are bytes, to be divided by 16, so they need no other kernels than MNIST does."""
    x = X.astype(np.uint8)
    data = Dataset(x[:n], Y[:n], x[1500:], Y[1500:], tuple("0123456789"))
    return data, solve(data, **PROBLEM)


@cache
def least_distance(method, n, **keys):
    """Return the distance at the best step size, as the mean of three seeds."""
    usual = {"batch_size": 64, "step_size": 1, "epochs": 10, "schedule": "linear", **PROBLEM}
    return tuned_distance(*digits(n), Settings(method=method, **usual, **keys))


@pytest.mark.parametrize(
    ("method", "references"),
    [
        ("sgd", [0.21, 0.21, 0.18, 0.23]),
        ("momentum", [0.13, 0.13, 0.13, 0.18]),
        ("adam", [0.19, 0.19, 0.17, 0.22]),
    ],
)
def test_the_last_batch_against_a_separate_implementation(method, references):
    """That implementation has other seeds, so the values differ a little."""
    found = [least_distance(method, n) for n in (1024, 1025, 1087)]
    found.append(least_distance(method, 1087, last_batch="drop"))
    assert found == pytest.approx(references, rel=0.12)


def heavy_ball(theta, gradient, batches):
    velocity = 0
    for batch, step_size in batches:
        velocity = 0.9 * velocity + gradient(theta, batch)
        theta = theta - step_size * velocity
        yield theta


def heavy_ball_with_its_own_gradient(theta, gradient, batches):
    def own(theta, batch):
        x, residuals = gradient.inputs(batch), gradient.residuals(theta, batch)
        return residuals.T @ x / len(batch) + gradient.l2 * theta

    return heavy_ball(theta, own, batches)


def heavy_ball_that_lists_its_batches(theta, gradient, batches):
    return heavy_ball(theta, gradient, list(batches))


RULES = heavy_ball, heavy_ball_with_its_own_gradient, heavy_ball_that_lists_its_batches


@pytest.mark.parametrize("method", [*ANY_BATCH, *RULES])
def test_one_more_row_changes_no_methods_distance(method):
    assert least_distance(method, 1025) == pytest.approx(least_distance(method, 1024), rel=0.12)


@pytest.mark.parametrize(("method", "sizes"), [("momentum", {64}), ("adam", {32, 64})])
def test_nor_does_it_move_the_advice(method, sizes):
    """Adam's two sizes are so alike that the seed decides between them."""
    advised = {advise(digits(n)[0], method=method, **PROBLEM).batch_size for n in (1024, 1025)}
    assert advised <= sizes


def test_the_step_size_of_a_short_batch_is_the_schedules():
    run = train(blobs(), Settings(batch_size=59, step_size=0.5, epochs=2))
    assert run.step_sizes[1:].tolist() == [0.5] * 4


def test_a_run_with_a_short_batch_is_still_proved_to_diverge():
    run = train(blobs(), Settings(batch_size=7, step_size=3, l2=1, epochs=3))
    assert run.status == "diverged" and run.diverged_at < 27


def test_a_part_of_a_sorted_set_has_all_classes_in_their_shares():
    data = load(X[Y.argsort()], np.sort(Y))
    settings = Settings(batch_size=32, step_size=1, epochs=30, train_size=500, test_size=100)
    assert np.bincount(Objective(data, settings).y) == pytest.approx([50] * 10, abs=2)
    assert np.bincount(data.test_y[settings.test_rows(data)]) == pytest.approx([10] * 10, abs=1)
    assert solve(data, train_size=500).test_accuracy == pytest.approx(0.95, abs=0.02)
    assert train(data, settings).test_accuracy[-1] == pytest.approx(0.95, abs=0.04)


def test_the_first_so_many_of_a_mixed_set_stay(mnist):
    for labels, size in (mnist.train_y, 3000), (mnist.train_y, 49_800), (mnist.test_y, 9600):
        assert fair_sample(labels, size) == slice(size)


def test_a_columns_units_do_not_matter():
    x, y = load_wine(return_X_y=True)
    optima = [solve(load(x * units, y)) for units in (1, 10.0 ** (np.arange(13) % 5))]
    np.testing.assert_allclose(optima[0].weights, optima[1].weights, atol=1e-7)
    assert optima[0].test_accuracy >= 0.96
    assert np.mean(optima[0].predict(x) == y) > 0.98


def test_what_is_standardised_by_default(rng):
    x, y = rng.normal(size=(200, 3)), np.arange(200) % 2
    assert not load(x * [1, 3, 8], y).standardised
    assert load(x * [1, 3, 12], y).standardised
    assert load(np.add(x, [0, 0, 293]), y).standardised
    assert not load(x * [1, 3, 12], y, standardise=False).standardised
    assert not load(X, Y).standardised


def test_a_pixel_scale_replaces_the_default_scaling_but_not_one_that_was_asked_for():
    x, y = load_wine(return_X_y=True)
    settings = Settings(batch_size="full", step_size=1, pixel_scale=1000)
    default, raw, asked = (load(x, y, standardise=one) for one in (None, False, True))
    distances = [train(data, settings).distance[0] for data in (default, raw, asked)]
    assert distances[0] == distances[1] == solve(default, pixel_scale=1000).norm != distances[2]
