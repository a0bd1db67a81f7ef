import os
import threading
import weakref

import numba
import numpy as np
import pytest
from problems import KINDS, blobs, scaled

from mnistreg import Dataset, model
from mnistreg.kernels import threads
from mnistreg.kernels.vectors import exp, load, store
from mnistreg.objective import Objective
from mnistreg.settings import Problem


@pytest.mark.parametrize(("classes", "kind"), KINDS)
@pytest.mark.parametrize(("n", "features"), [(1, 1), (70, 15), (2300, 37)])
@pytest.mark.usefixtures("either_path")
def test_value_gradient_and_hessian_match_the_twin(rng, classes, kind, n, features):
    data, problem = blobs(n, 5, features, classes, kind), Problem(l2=0.01)
    f, (x, y, *_) = Objective(data, problem), scaled(data, problem)
    W, dW, b, db = *rng.normal(size=(2, classes, features)), *rng.normal(size=(2, classes))
    theta, batch = f.pack(W, b), rng.integers(n, size=2100)

    def gradient(move=0.0, rows=slice(None)):
        return f.pack(*model.gradient(W + move * dW, b + move * db, x[rows], y[rows], 0.01))

    assert f.value(theta) == pytest.approx(model.loss(W, b, x, y, 0.01), rel=1e-13)
    np.testing.assert_allclose(f.gradient(theta), gradient(), atol=1e-13, rtol=0)
    np.testing.assert_allclose(
        f.batch_gradient(theta, batch), gradient(rows=batch), atol=1e-12, rtol=0
    )
    value, same, p = f.evaluate(theta)
    assert value == f.value(theta)
    np.testing.assert_array_equal(same, f.gradient(theta))
    np.testing.assert_allclose(p, np.exp(model.log_softmax(x @ W.T + b)), rtol=1e-12)
    np.testing.assert_allclose(f.mean_outer(f.residuals(p)) + 0.01 * theta, gradient(), atol=1e-13)
    numeric = (gradient(1e-5) - gradient(-1e-5)) / 2e-5
    np.testing.assert_allclose(f.hessian(p)(f.pack(dW, db)), numeric, atol=1e-8)


@pytest.mark.parametrize(("classes", "kind"), KINDS)
@pytest.mark.parametrize(("n", "count"), [(1, 1), (2301, 19)])
@pytest.mark.usefixtures("either_path")
def test_values_match_the_twin_to_a_few_roundings(rng, classes, kind, n, count):
    data, problem = blobs(n, 5, 15, classes, kind), Problem(l2=0.01)
    f, (x, y, *_) = Objective(data, problem), scaled(data, problem)
    models = [(rng.normal(size=(classes, 15)), rng.normal(size=classes)) for _ in range(count)]
    found = f.values(np.array([f.pack(W, b) for W, b in models]))
    assert found.tolist() == [f.value(f.pack(W, b)) for W, b in models]
    np.testing.assert_allclose(found, [model.loss(W, b, x, y, 0.01) for W, b in models], rtol=2e-15)


@pytest.mark.usefixtures("either_path")
def test_extreme_scores_in_one_batch():
    x, y = np.array([[1, 0], [0, 1]], np.uint8), np.array([1, 0])
    f = Objective(Dataset(x, y, x, y, ("a", "b")), Problem(l2=0))
    theta = f.pack(np.array([[1000.0, -1000], [0, -1000]]), np.zeros(2))
    assert f.value(theta) == pytest.approx((1000 + np.log(2)) / 2, rel=1e-15)
    for gradient in (f.gradient(theta), f.batch_gradient(theta, np.arange(2))):
        assert f.unpack(gradient)[0].tolist() == [[0.5, -0.25], [-0.5, 0.25]]


def test_vector_exp_is_within_two_roundings(rng):
    @numba.njit
    def apply(values):
        for at in range(0, len(values), 4):
            store(values, at, exp(load(values, at, (0, 0, 0, 0))))

    x = -np.concatenate([rng.uniform(0, 600, 40_000), 10 ** rng.uniform(-300, 1, 4000)])
    apply(found := np.append(x, [0, -601, -np.inf, np.nan]))
    assert np.abs(found[:-4] / np.exp(x) - 1).max() <= 2 * np.finfo(float).eps
    np.testing.assert_array_equal(found[-4:], [1, 0, 0, np.nan])


@pytest.mark.usefixtures("kernels")
def test_a_value_comes_with_its_gradient_and_has_the_same_bits(monkeypatch, rng):
    data, problem = blobs(2300, classes=10), Problem()
    f = Objective(data, problem)
    theta = f.pack(rng.normal(size=(10, 16)), rng.normal(size=10))
    by_a_pass = f.value(theta)
    f.gradient(theta)
    monkeypatch.setattr(f.sweeper, "losses", None)
    assert f.value(theta.copy()) == by_a_pass


def test_objectives_that_take_turns_keep_their_own_layouts():
    data = blobs(2300, classes=10)
    first, second = (Objective(data, Problem(train_size=size)) for size in (2000, 2300))
    sweeper = first.sweeper
    assert second.sweeper is not sweeper
    assert first.sweeper is sweeper


def test_a_busy_pool_holds_on_to_no_finished_work(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    free = threading.Event()
    threads._pool("pieces", 1, os.getpid()).submit(free.wait)
    try:
        items = [np.zeros(1), np.zeros(1)]
        results = threads.spread(np.negative, items)
        watched = [weakref.ref(array) for array in (*items, *results)]
        del items, results
        assert [reference() for reference in watched] == [None] * 4
    finally:
        free.set()
