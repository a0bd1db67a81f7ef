"""These tests aim at the weak points of the bounds and of float32."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import blobs, count_range

from mnistreg.kernels.counting import STEPS, STRETCH
from mnistreg.kernels.layout import theta_width
from mnistreg.tracking.scoring import DenseScorer, Scorer

either_scorer = pytest.mark.parametrize("scorer", [Scorer, DenseScorer])


def count(scorer, x, y, history, scale=1.0, needed=0):
    """Return the scorer's counts for a `history` of shape (steps, features + 1, classes)."""
    classes = history.shape[2]
    padded = np.pad(history, [(0, 0), (0, 0), (0, theta_width(classes) - classes)])
    with np.errstate(under="ignore"):
        norm = np.sqrt((history**2).sum(axis=(1, 2))).max()
    return scorer(x, y, classes, scale).count(padded, norm, needed)


def scores(x, theta, scale=1.0):
    return x.astype(float) / scale @ theta[:-1] + theta[-1]


@either_scorer
@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    form=st.sampled_from(
        [(3, "bytes"), (3, "float32"), (3, "float64"), (10, "bytes"), (17, "bytes")]
    ),
    steps=st.sampled_from([1, 2, STEPS, 3 * STEPS + 1, STRETCH - 1, STRETCH]),
    size=st.sampled_from([1e-250, 1e-40, 1e-8, 1, 1e8, 1e40, 1e90]),
    drift=st.sampled_from([0, 1e-7, 1e-3, 1e-2, 1]),
    apart=st.sampled_from([1e-8, 1e-7, 1e-6, 1e-4, 1]),
    scale=st.sampled_from([1e-30, 1, 255, 1e30]),
    uneven=st.booleans(),
)
def test_counts_are_exact_at_near_ties_and_any_size(
    scorer, seed, form, steps, size, drift, apart, scale, uneven
):
    rng, (classes, kind) = np.random.default_rng(seed), form
    data = blobs(1, 150, 21, classes, kind, seed)
    x, y = data.test_x, data.test_y
    if uneven and kind == "float64":
        x = x * 10.0 ** rng.integers(-60, 60, 21)
    own = rng.normal(size=(22, classes)) + drift * rng.normal(size=(steps, 22, classes)).cumsum(0)
    history = size * (rng.normal(size=(22, 1)) + apart * own)
    if uneven and size < 1e50:
        history *= 10.0 ** rng.integers(-20, 20, (steps, 1, 1))
    for theta, found in zip(history, count(scorer, x, y, history, scale), strict=True):
        fewest, most = count_range(scores(x, theta, scale), y)
        assert fewest <= found <= most


@either_scorer
@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), classes=st.sampled_from([3, 10, 17]))
def test_the_lowest_class_wins_an_exact_tie(scorer, seed, classes):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(3, size=(200, 5), dtype=np.uint8), rng.integers(classes, size=200)
    history = rng.integers(-1, 2, size=(40, 6, classes)).astype(float)
    history[0] = 0
    found = count(scorer, x, y, history)
    assert found.tolist() == [np.sum(scores(x, t).argmax(1) == y) for t in history]


@either_scorer
@pytest.mark.parametrize(("images", "features"), [(5000, 9), (4, 140_000)])
def test_many_images_or_very_many_features(scorer, rng, images, features):
    x, y = rng.integers(256, size=(images, features), dtype=np.uint8), rng.integers(3, size=images)
    history = rng.normal(size=(5, features + 1, 3))
    found = count(scorer, x, y, history)
    assert found.tolist() == [np.sum(scores(x, t).argmax(1) == y) for t in history]


def test_a_large_test_set_is_scored_in_bounded_memory(rng):
    x, y = rng.normal(size=(100_000, 2)), rng.integers(2, size=100_000)
    history = rng.normal(size=(STRETCH, 3, 2))
    tracemalloc.start()
    count(DenseScorer, x, y, history)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * STRETCH * len(y)  # half of what all margins would take


@pytest.mark.parametrize("quantile", [0.5, 0.99, 1])
def test_counts_that_reach_what_is_needed_are_exact_and_the_rest_stay_below(rng, quantile):
    data = blobs(1, 4000, 21, 10, "bytes")
    x, y = data.test_x, data.test_y
    fitted = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), np.eye(10)[y])[0]
    jumps = np.linspace(0.8, 0.05, STRETCH - 3)[:, None, None]
    history = fitted * (1 + jumps * rng.normal(size=(len(jumps), 22, 10)))
    exact = np.array([np.sum(scores(x, theta).argmax(1) == y) for theta in history])
    needed = int(np.quantile(exact, quantile))
    found = count(Scorer, x, y, history, needed=needed)
    assert found[exact >= needed].tolist() == exact[exact >= needed].tolist()
    assert (found <= exact).all() and (found < exact).any()
