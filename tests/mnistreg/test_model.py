import numpy as np
import pytest

from mnistreg import Settings, model


@pytest.mark.parametrize("l2", [0, 0.3])
def test_gradient_matches_finite_differences(rng, l2):
    X, y, theta = rng.normal(size=(7, 4)), rng.integers(3, size=7), rng.normal(size=(3, 5))
    numeric = np.zeros_like(theta)
    for place in np.ndindex(theta.shape):
        for sign in (1, -1):
            moved = theta.copy()
            moved[place] += sign * 1e-6
            numeric[place] += sign * model.loss(moved[:, :4], moved[:, 4], X, y, l2) / 2e-6
    exact = np.column_stack(model.gradient(theta[:, :4], theta[:, 4], X, y, l2))
    np.testing.assert_allclose(exact, numeric, atol=1e-8)


def test_extreme_scores_give_exact_probabilities():
    p = np.exp(model.log_softmax(np.array([[1000.0, 0], [-1000, -1000]])))
    np.testing.assert_allclose(p, [[1, 0], [0.5, 0.5]], atol=1e-16)


def test_a_confident_mistake_is_not_clipped():
    W, x = np.array([[1000.0], [0]]), np.ones((1, 1))
    assert model.loss(W, np.zeros(2), x, np.array([1]), 0) == 1000


@pytest.mark.parametrize(("keys", "share"), [({}, 0.5), ({"last_batch": "keep"}, 1)])
def test_a_short_last_batch_counts_for_its_share(rng, keys, share):
    X, y = rng.normal(size=(5, 2)), np.array([0, 1, 0, 1, 1])
    run = Settings(batch_size=2, step_size=0.5, l2=0, sampling="in-order", **keys)
    *_, (W, b), (last, _) = iterates = list(model.descend(X, y, 2, run))
    assert len(iterates) == 1 + 3
    np.testing.assert_allclose(last, W - 0.5 * share * model.gradient(W, b, X[4:], y[4:], 0)[0])
    assert run.batching(5).examples(np.arange(4)).tolist() == [0, 2, 4, 5]


@pytest.mark.parametrize(
    ("schedule", "sizes"),
    [
        ("constant", [2, 2, 2, 2]),
        ("linear", [2, 1.5, 1, 0.5]),
        ("inverse-sqrt", [2, 2 / 2**0.5, 2 / 3**0.5, 1]),
    ],
)
def test_schedules(schedule, sizes):
    run = Settings(batch_size=5, step_size=2, epochs=2, schedule=schedule)
    np.testing.assert_allclose(run.step_sizes(10, 0, 4), sizes)


def test_samplings():
    def order(sampling, epoch=0, seed=0):
        return (
            Settings(batch_size=5, step_size=1, sampling=sampling, seed=seed)
            .order(50, epoch)
            .tolist()
        )

    assert order("in-order") == sorted(order("reshuffle")) == list(range(50))
    assert order("reshuffle") not in (order("reshuffle", epoch=1), order("reshuffle", seed=1))
    assert len(set(order("replacement"))) < len(order("replacement")) == 50


@pytest.mark.parametrize(
    "wrong",
    [{"batch_size": 0}, {"step_size": np.nan}, {"l2": -1}, {"epochs": 1.5}, {"sampling": "x"}],
)
def test_settings_name_what_is_wrong(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Settings(**{"batch_size": 1, "step_size": 1} | wrong)
