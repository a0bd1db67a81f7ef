"""These test the methods that size their own steps."""

from dataclasses import replace

import numpy as np
import pytest
from problems import KINDS, blobs, plain_rule, scaled
from scipy.optimize import minimize

from mnistreg import Settings, advise, model, solve, train
from mnistreg.kernels import lines
from mnistreg.methods import lbfgs
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective

DATA = blobs()
CASES = [("line-search", 7), ("line-search", "full"), ("lbfgs", "full")]


@pytest.mark.parametrize(("method", "batch_size"), CASES)
@pytest.mark.parametrize(("classes", "kind"), KINDS[::2])
@pytest.mark.usefixtures("either_path")
def test_it_chooses_the_steps_of_its_plain_rule(method, batch_size, classes, kind):
    data = blobs(classes=classes, kind=kind)
    run = Settings(method=method, batch_size=batch_size, step_size=64, epochs=12, l2=0.01)
    fast, plain = train(data, run), train(data, replace(run, method=plain_rule(method)))
    assert fast.step_sizes[1:].tolist() == plain.step_sizes[1:].tolist()
    assert fast.step_sizes[1:].min() < 64
    np.testing.assert_allclose(fast.distance, plain.distance, rtol=1e-7)


@pytest.mark.parametrize("method", ["line-search", "lbfgs"])
@pytest.mark.parametrize("step_size", [1, 1000])
@pytest.mark.usefixtures("kernels")
def test_examples_are_the_passes_that_it_makes(monkeypatch, method, step_size):
    passes = []
    run = Settings(method=method, batch_size="full", step_size=step_size, epochs=20)

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: passes.append(name) or original(*given))

    count(Objective, "value_and_gradient")
    count(lines, "backtrack")
    descent = Descent(Objective(DATA, run), run)
    descent.finish()
    examples = descent.updates.examples(np.arange(21))
    assert examples[-1] == 60 * len(passes)
    assert np.diff(examples).max() <= 3 * 60


@pytest.mark.parametrize(("method", "batch_size"), CASES)
@pytest.mark.parametrize("step_size", [1e30, 1e300])
@pytest.mark.usefixtures("either_path")
def test_after_fifty_halvings_it_stays(method, batch_size, step_size):
    run = train(DATA, Settings(method=method, batch_size=batch_size, step_size=step_size, epochs=3))
    assert run.status == "ok"
    assert not run.weights.any()
    assert not run.step_sizes[1:].any()


@pytest.mark.parametrize("seed", range(4))
def test_lbfgs_needs_about_as_many_passes_as_scipys(seed):
    data = blobs(500, features=30, classes=10, seed=seed, noise=150)
    run = Settings(method="lbfgs", batch_size="full", step_size="auto", epochs=300)
    (x, y, *_), optimum, distances = scaled(data, run), solve(data), []
    star = np.column_stack([optimum.weights, optimum.bias])

    def value_and_gradient(flat):
        theta = flat.reshape(star.shape)
        distances.append(np.linalg.norm(theta - star))
        given = theta[:, :-1], theta[:, -1], x, y, run.l2
        return model.loss(*given), np.column_stack(model.gradient(*given)).ravel()

    options = {"ftol": 0, "gtol": 0}
    minimize(value_and_gradient, np.zeros(star.size), method="L-BFGS-B", jac=True, options=options)
    theirs = 1 + np.flatnonzero(np.array(distances) < 1e-4)[0]
    ours = train(data, run, optimum)
    assert ours.examples[ours.distance < 1e-4][0] / 500 == pytest.approx(theirs, rel=0.3)
    assert ours.step_size == 1
    assert ours.distance[-1] < 1e-8  # far below where f can tell one step from another


def test_a_pair_without_curvature_is_skipped_and_ten_are_kept():
    s, pairs = np.ones((1, 2)), []
    for times in (0, -1, *range(1, 13), -1):
        pairs = lbfgs.remembered(pairs, s, times * s)
    assert [y[0, 0] for _, y in pairs] == list(range(3, 13))


@pytest.mark.parametrize("sizes", [{"batch_size": 59}, {"batch_size": 60, "final_batch_size": 9}])
def test_lbfgs_refuses_a_mini_batch_and_says_why(sizes):
    with pytest.raises(ValueError, match=r"takes only the full batch: .* mostly noise"):
        train(DATA, Settings(method="lbfgs", step_size=1, epochs=2, **sizes))
    with pytest.raises(ValueError, match="no batch size to choose"):
        advise(DATA, method="lbfgs")
