"""Flattening the sharpest directions, against dense algebra and a separate implementation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from problems import blobs, scaled
from tools import missing

from mnistreg import Advice, Dataset, Settings, advise, load, model, solve, train
from mnistreg.flattening import flattening
from mnistreg.settings import Problem
from mnistreg.studies.batch_search import try_batch_sizes
from mnistreg.studies.sharpness import sharpness, valley_path

FASHION = Path("/usr/share/datasets/fashion-mnist")
TEN_EPOCHS = Settings(batch_size=1, step_size=1, epochs=10, schedule="linear")


def dense_p(data, directions):
    x = np.column_stack([scaled(data, Problem())[0], np.ones(len(data.train_y))])
    values, vectors = np.linalg.eigh(x.T @ x / len(x))
    scales = np.minimum(1, values[-1 - directions] / values)
    return (vectors * scales) @ vectors.T, (vectors * np.sqrt(scales)) @ vectors.T


@pytest.mark.parametrize(("features", "directions"), [(8, 1), (8, 8), (60, 1), (60, 10)])
def test_p_is_that_of_the_definition(features, directions):
    data = blobs(200, features=features)
    found, unit = flattening(data, Problem(), directions), np.eye(features + 1)
    whole, root = dense_p(data, directions)
    assert found.times(unit) == pytest.approx(whole, abs=1e-8)
    assert found.times(unit, 0.5) == pytest.approx(root, abs=1e-8)


def test_more_directions_than_the_inputs_span_freeze_none():
    few = blobs(200, features=3)
    x = np.tile(few.train_x, 10)
    data = Dataset(x, few.train_y, x[:9], few.train_y[:9], few.class_names)
    assert len(flattening(data, Problem(), 99).vectors) == 3
    keys = {"method": "preconditioned", "directions": 99, "l2": 0.1, "batch_size": "full"}
    run = train(data, Settings(step_size=4, epochs=900, **keys))
    assert run.distance[-1] < 0.1 * run.distance[0]


def test_the_flattened_sharpness_is_the_largest_eigenvalue_between_the_roots_of_p():
    data = blobs(200, features=8)
    optimum, (x, y, *_) = solve(data, 0.01), scaled(data, Problem())
    star, (_, root) = np.column_stack([optimum.weights, optimum.bias]), dense_p(data, 2)

    def gradient(theta):
        return np.column_stack(model.gradient(theta[:, :-1], theta[:, -1], x, y, 0.01)) @ root

    moves = 1e-5 * np.eye(star.size).reshape(-1, *star.shape) @ root
    hessian = [((gradient(star + move) - gradient(star - move)) / 2e-5).ravel() for move in moves]
    assert sharpness(data, optimum, 2).optimum == pytest.approx(
        np.linalg.eigvalsh(hessian)[-1], 1e-4
    )


def test_advise_takes_the_directions():
    advice = advise(blobs(), 1, method="preconditioned", directions=3)
    assert (advice.settings.method, advice.settings.directions) == ("preconditioned", 3)


def test_the_eigenvalues_on_mnist(mnist):
    values = flattening(mnist, Problem(), 10).values
    assert values[[0, 1, 10]] == pytest.approx([39.012617, 4.399651, 1.121199], abs=1e-6)


@pytest.mark.parametrize(
    ("directions", "size", "step_size", "distance", "right"),
    [(1, 1000, 4, 1.56640059, 9160), (10, 2000, 16, 1.53165657, 9136)],
)
@pytest.mark.usefixtures("few_checkpoints")
def test_runs_on_mnist(mnist, mnist_optimum, directions, size, step_size, distance, right):
    keys = {"method": "preconditioned", "epochs": 3, "sampling": "in-order"}
    settings = Settings(batch_size=size, step_size=step_size, directions=directions, **keys)
    run = train(mnist, settings, mnist_optimum)
    assert run.distance[-1] == pytest.approx(distance, abs=1e-8)
    assert run.test_accuracy[-1] == right / 10_000


def assert_is_advised(data, optimum, directions, h, sizes, step_size, distance):
    """The reference has one seed, and float32."""
    keys = {"method": "preconditioned", "directions": directions} if directions else {}
    settings, curvature = replace(TEN_EPOCHS, **keys), sharpness(data, optimum, directions)
    tried = try_batch_sizes(data, optimum, curvature, settings, seeds=1)
    advice = Advice.of(tried, settings, optimum, curvature)
    assert curvature.optimum == pytest.approx(h, rel=0.005)
    assert advice.batch_size in sizes
    assert step_size / 2 <= advice.step_size <= 2 * step_size
    assert advice.distance == pytest.approx(distance, rel=0.15)


@pytest.mark.parametrize("row", [(1, 0.325, [1024], 8, 0.23), (10, 0.107, [2048], 32, 0.27)])
def test_the_advice_on_mnist(mnist, mnist_optimum, row):
    assert_is_advised(mnist, mnist_optimum, *row)


def test_the_advice_on_fashion_mnist():
    if not FASHION.is_dir():
        missing("Debian's dataset-fashion-mnist")
    optimum = solve(data := load(FASHION))
    assert_is_advised(data, optimum, 0, 10.1, [16, 32], 0.25, 0.5)
    assert_is_advised(data, optimum, 1, 1.53, [256], 2, 0.30)
    assert_is_advised(data, optimum, 10, 0.15, [2048], 64, 0.66)


def test_the_valley_on_mnist(mnist, mnist_optimum):
    curvature = sharpness(mnist, mnist_optimum)
    runs = [(128, 1, "sgd"), (1024, 1, "sgd"), (1024, 8, "sgd"), (1024, 8, "preconditioned")]
    settings = [replace(TEN_EPOCHS, batch_size=b, step_size=a, method=m) for b, a, m in runs]
    paths = [valley_path(mnist, mnist_optimum, curvature, run) for run in settings]
    assert [path.distance[-1] for path in paths] == pytest.approx([0.25, 3, 3, 0.23], rel=0.06)
    jitters, calm, thrown, _ = paths
    assert np.hypot(jitters.along[0], jitters.across[0]) == pytest.approx(mnist_optimum.norm)
    assert (
        np.median(abs(calm.across)) < np.median(abs(jitters.across)) < np.median(abs(thrown.across))
    )
    assert calm.along.max() < -1
    assert thrown.along.max() > mnist_optimum.norm
