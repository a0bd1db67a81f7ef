"""The model can be taken away, and then gives our probabilities."""

import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from folders import ROOT
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from tools import missing

from mnistreg import Settings, load, solve, track, train

DOCS = (ROOT / "docs/api.md").read_text(encoding="utf-8").partition("## Taking the model away")[2]
TO_SCIKIT_LEARN, TO_PYTORCH = re.findall(r"```python\n(.*?)```", DOCS, re.DOTALL)
Y = np.random.default_rng(0).permutation(np.repeat([10, 20, 30], [200, 60, 20]))
PLAIN = np.random.default_rng(1).normal(1.5 * np.eye(3, 4)[Y // 10 - 1])
X = PLAIN * [1, 0.01, 300, 0] + [0, 5, -1000, 7]
RUN = Settings(batch_size=8, step_size=0.3, epochs=2)


def assert_is_linear(model, rows):
    scores = rows.reshape(len(rows), -1) @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(softmax(scores, axis=1), model.predict_proba(rows), atol=1e-10)
    assert model.classes_[scores.argmax(axis=1)].tolist() == model.predict(rows).tolist()


@pytest.mark.parametrize("standardise", [None, False, True])
@pytest.mark.parametrize("scale", [None, 50])
def test_the_coefficients_are_for_the_rows_as_they_were_loaded(standardise, scale):
    data = load(X[80:], Y[80:], test=(X[:80], Y[:80]), standardise=standardise)
    optimum = solve(data, pixel_scale=scale)
    run = train(data, Settings(batch_size=8, step_size=0.01, pixel_scale=scale), optimum)
    loop = track(data, [(optimum.weights, optimum.bias)], pixel_scale=scale)
    for model in optimum, run, loop:
        assert_is_linear(model, X)
        assert model.classes_.tolist() == [10, 20, 30]
        assert np.mean(model.predict(X[:80]) == Y[:80]) == np.ravel(model.test_accuracy)[-1]


@pytest.mark.parametrize("shape", [(2, 5), (2, 5, 3), (3, 2, 5), (1, 2, 5)])
def test_an_images_coefficients_are_in_its_own_order(rng, shape):
    images = rng.integers(256, size=(len(Y), *shape))
    assert_is_linear(solve(load(images, Y)), images)


def test_new_rows_may_have_any_form_that_load_takes():
    frame = pd.DataFrame({"v": list(PLAIN), "side": pd.Categorical([1, 2] * 140), "label": Y})
    optimum, coded = solve(load(frame)), np.column_stack([PLAIN, np.eye(2)[[0, 1] * 140]])
    assert_is_linear(optimum, coded)
    for rows in frame, csr_array(coded), pd.Series(list(coded)):
        np.testing.assert_array_equal(optimum.predict_proba(rows), optimum.predict_proba(coded))


def test_the_docs_make_it_a_logistic_regression():
    exec(TO_SCIKIT_LEARN, names := {"optimum": (optimum := solve(load(X, Y)))})
    np.testing.assert_allclose(
        names["probe"].predict_proba(X), optimum.predict_proba(X), atol=1e-10
    )


def test_two_classes_become_one_row():
    optimum, probe = solve(load(X, Y > 10)), LogisticRegression()
    assert optimum.coef_.shape == (2, 4)
    probe.coef_, probe.intercept_ = np.diff(optimum.coef_, axis=0), np.diff(optimum.intercept_)
    probe.classes_ = optimum.classes_
    np.testing.assert_allclose(probe.predict_proba(X), optimum.predict_proba(X), atol=1e-10)


def test_the_docs_make_it_a_linear_layer(tmp_path):
    if not find_spec("torch"):
        missing("PyTorch")
    optimum = solve(load(PLAIN + 3, Y, standardise=True))
    np.savez(tmp_path / "in.npz", coef_=optimum.coef_, intercept_=optimum.intercept_, X=PLAIN + 3)
    program = (  # in a process of its own, because PyTorch starts threads, and other tests fork
        "import numpy as np, types\n"
        f"optimum = types.SimpleNamespace(**np.load('in.npz'))\n{TO_PYTORCH}"
        "np.save('out', linear(torch.tensor(optimum.X).float()).softmax(1).detach().numpy())"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    theirs = np.load(tmp_path / "out.npy")
    np.testing.assert_allclose(theirs, optimum.predict_proba(PLAIN + 3), atol=1e-5)


@pytest.mark.parametrize(("labels", "factor"), [(Y, 1), (Y > 10, 2)], ids=["three", "two"])
def test_scikit_learn_finds_the_same_optimum_with_that_c(labels, factor):
    optimum = solve(data := load(X, labels), l2=0.03)
    ones = np.column_stack([data.train_x / optimum.pixel_scale, np.ones(len(data.train_y))])
    theirs = LogisticRegression(C=factor / (0.03 * len(ones)), fit_intercept=False, tol=1e-10)
    theirs.fit(ones, data.train_y)
    ours = optimum.predict_proba(data.raw.train_x)
    np.testing.assert_allclose(theirs.predict_proba(ones), ours, atol=1e-6)


@pytest.mark.usefixtures("either_path")
@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("has_every_class", [True, False])
def test_the_balanced_accuracy_is_scikit_learns(has_every_class):
    x = (PLAIN * 60).clip(0, 255).astype(np.uint8)
    tested = np.flatnonzero(has_every_class | (Y[:140] != 20))
    data = load(x[140:], Y[140:], test=(x[tested], Y[tested]))
    for model in solve(data), train(data, RUN):
        theirs = balanced_accuracy_score(Y[tested], model.predict(x[tested]))
        assert model.balanced_accuracy == pytest.approx(theirs)
        assert theirs < np.ravel(model.test_accuracy)[-1] - 0.02
