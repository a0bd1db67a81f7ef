import numpy as np
import pytest
from problems import blobs, scaled
from sklearn.linear_model import LogisticRegression

from mnistreg import Dataset, model, solve
from mnistreg import optimum as optimum
from mnistreg.optimum import witness


def certificate(data, found):
    x, y, *_ = scaled(data, found.problem)
    gradient = np.column_stack(model.gradient(found.weights, found.bias, x, y, found.l2))
    return np.linalg.norm(gradient) / found.l2


@pytest.mark.parametrize("kind", ["bytes", "float64"])
@pytest.mark.usefixtures("either_path")
def test_agrees_with_scikit_learn(kind):
    data = blobs(500, kind=kind)
    found = solve(data, 0.01)
    x, y, *_ = scaled(data, found.problem)
    peer = LogisticRegression(
        C=1 / (0.01 * 500), fit_intercept=False, solver="newton-cg", tol=1e-11
    )
    peer.fit(np.column_stack([x, np.ones(500)]), y)
    assert np.linalg.norm(np.column_stack([found.weights, found.bias]) - peer.coef_) < 1e-8


@pytest.mark.parametrize(
    ("data", "l2", "scale"),
    [
        (blobs(200, classes=2), 1e-5, None),
        (blobs(200, classes=62), 1e-3, None),
        (blobs(200), 1e-2, 1),
        (blobs(200), 1e6, None),
        (blobs(40, features=1700), 1e-3, None),
        (blobs(50, noise=1), 1e-5, None),
    ],
    ids=["two classes", "62 classes", "raw pixels", "huge penalty", "wide", "separable"],
)
@pytest.mark.usefixtures("either_path")
def test_the_certificate_holds_for_the_twin_too(data, l2, scale):
    found = solve(data, l2, pixel_scale=scale)
    assert found.certified
    assert certificate(data, found) < 1e-8


def test_a_solver_that_is_stopped_says_how_far_it_got(monkeypatch):
    data = blobs(200)
    true = solve(data)
    monkeypatch.setattr(optimum, "MAX_PASSES", 8)
    found = solve(data)
    assert not found.certified
    assert found.distance_bound == pytest.approx(certificate(data, found))
    assert np.linalg.norm(found.weights - true.weights) <= found.distance_bound


def test_no_optimum_is_claimed_without_a_penalty():
    with pytest.raises(ValueError, match="l2 = 0"):
        solve(blobs(), 0)


def test_a_witness_keeps_one_sign_and_lowers_the_loss_from_anywhere(rng):
    x = np.array([[1.0, 0, 1, -2, 0], [1, 0, -1, 0, 0], [1, 3, 0, 0, 0]])
    y = np.array([0, 0, 1])
    found = witness(Dataset(x, y, x, y, ("a", "b")), 3)
    assert np.argwhere(found).tolist() == [[0, 1], [1, 3]]
    W, b = rng.normal(size=(2, 5)), rng.normal(size=2)
    assert model.loss(W - found * np.sign(x.sum(0)), b, x, y, 0) < model.loss(W, b, x, y, 0)
