from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import ANY_BATCH, blobs, iterates, plain_rule, scaled, solved

from mnistreg import Dataset, Settings, model, train
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.tracking.scoring import scorer_for

DATA, LARGE = blobs(), blobs(4300)


def assert_follows_plain_rule(data, run):
    plain = iterates(data, replace(run, method=plain_rule(run.method)))
    np.testing.assert_allclose(iterates(data, run), plain, rtol=0, atol=1e-10 * np.abs(plain).max())


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(
    batch_size=st.integers(1, 3) | st.integers(4, 70),
    step_size=st.floats(1e-4, 0.05),
    epochs=st.integers(1, 6),
    l2=st.just(0) | st.floats(1e-5, 1),
    sampling=st.sampled_from(["reshuffle", "replacement", "in-order"]),
    schedule=st.sampled_from(["constant", "linear", "inverse-sqrt", "inverse", "cosine"]),
    warmup=st.just(0) | st.floats(0, 1),
    final_batch_size=st.none() | st.integers(1, 70),
    last_batch=st.sampled_from(["keep", "scale", "drop"]),
    momentum=st.floats(0, 0.95),
    average_from=st.floats(0, 0.99),
    train_size=st.none() | st.integers(20, 60),
)
def test_every_step_follows_the_plain_rule(method, **given):
    if method in ("adam", "rmsprop"):  # a gradient that is zero but for rounding is divided by 1e-8
        given["train_size"], given["batch_size"] = 59, given["batch_size"] * 3 + 1
    if METHODS[method].sizes_steps:  # so that it has to halve
        given["step_size"] *= 400
    if method not in ANY_BATCH:
        given["batch_size"], given["final_batch_size"] = "full", None
    assert_follows_plain_rule(DATA, Settings(method=method, **given))


@pytest.mark.parametrize("method", ANY_BATCH)
@pytest.mark.parametrize("sampling", ["reshuffle", "replacement"])
@pytest.mark.parametrize(("first", "final"), [(2100, None), (301, "full"), ("full", 301)])
def test_batches_that_threads_share(method, sampling, first, final):
    sizes = {"batch_size": first, "final_batch_size": final}
    run = Settings(method=method, **sizes, step_size=0.1, epochs=5, sampling=sampling)
    assert_follows_plain_rule(LARGE, run)


@pytest.mark.parametrize(
    ("method", "batch_size"), [*product(ANY_BATCH, [5, 200, 2100]), ("lbfgs", "full")]
)
@pytest.mark.usefixtures("either_path")
def test_tracking_changes_no_bit_on_any_number_of_threads(monkeypatch, method, batch_size):
    run, found = Settings(method=method, batch_size=batch_size, step_size=0.02, epochs=2), []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        got = train(LARGE, run, solved(LARGE))
        found.append([a.tobytes() for a in (got.test_accuracy, got.distance, got.objective)])
    assert found[0] == found[1]
    history, f, optimum = iterates(LARGE, run), Objective(LARGE, run), solved(LARGE)
    assert np.array_equal(got.weights, f.unpack(history[-1])[0])
    errors = history - f.pack(optimum.weights, optimum.bias)
    np.testing.assert_allclose(got.distance[1:], np.linalg.norm(errors, axis=(1, 2)), rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_a_pause_within_an_epoch_changes_no_bit(method):
    sizes = {"batch_size": 4, "final_batch_size": 50} if method in ANY_BATCH else {"batch_size": 60}
    run = Settings(method=method, **sizes, step_size=0.05, epochs=12, average_from=0)
    descent = Descent(Objective(DATA, run), run)
    descent.advance(7)
    assert np.array_equal(descent.finish(), iterates(DATA, run)[-1])


@pytest.mark.parametrize("method", ["momentum", "nesterov", "adam", "rmsprop", "cosine"])
@pytest.mark.parametrize("batch_size", [7, 60])
@pytest.mark.usefixtures("either_path")
def test_against_pytorch(method, batch_size):
    with np.load(Path(__file__).with_name("pytorch_iterates.npz")) as stored:
        x, y, theirs = stored["x"], stored["y"], stored[f"{method}-{batch_size}"]
    kind = {"schedule": method} if method == "cosine" else {"method": method}
    run = Settings(**kind, batch_size=batch_size, step_size=0.05, epochs=9, sampling="in-order")
    run = replace(run, pixel_scale=255, last_batch="keep")  # as PyTorch does
    ours = iterates(Dataset(x, y, x, y, ("a", "b", "c")), run)
    np.testing.assert_allclose(ours[:, :, :3], theirs, atol=1e-11)


# From a separate implementation in float64: step size, distance, gap, and test images right.
ON_MNIST = {
    "sgd": (0.3, 1.97336608, 2.079115e-2, 9131),
    "momentum": (0.03, 1.94352761, 1.347425e-2, 9157),
    "nesterov": (0.03, 1.94246360, 1.346872e-2, 9164),
    "averaged": (0.3, 2.42875074, 5.717102e-3, 9190),
    "adam": (0.001, 3.55369180, 1.743935e-2, 9159),
    "svrg": (0.3, 1.89607936, 6.240545e-3, 9172),
    "saga": (0.3, 1.78523458, 8.110711e-3, 9166),
}


@pytest.mark.parametrize("method", ON_MNIST)
def test_three_epochs_on_mnist(mnist, mnist_optimum, method):
    step_size, distance, gap, right = ON_MNIST[method]
    run = Settings(
        method=method, batch_size=100, step_size=step_size, epochs=3, sampling="in-order"
    )
    f = Objective(mnist, run)
    theta = Descent(f, run).finish()
    error = theta - f.pack(mnist_optimum.weights, mnist_optimum.bias)
    assert np.linalg.norm(error) == pytest.approx(distance, abs=2e-8)
    assert f.value(theta) - mnist_optimum.objective == pytest.approx(gap, rel=1e-6)
    assert scorer_for(mnist, run).is_right(theta[None]).sum() == right


@pytest.mark.parametrize("method", ANY_BATCH)
def test_examples_count_gradients_and_epochs_count_batches(method):
    cost = 2 if METHODS[method].costs_double else 1
    run = train(DATA, Settings(method=method, batch_size=25, step_size=0.1, epochs=2))
    assert run.examples[::3].tolist() == [0, 60 * cost, 120 * cost]
    assert (run.epoch * 60).round().tolist() == [0, 25, 50, 60, 85, 110, 120]


def test_only_plain_sgd_is_stopped_at_its_escape_radius():
    run = Settings(batch_size="full", step_size=2.5, l2=1, epochs=900, pixel_scale=1e5)
    assert train(DATA, run).status == "diverged"
    assert train(DATA, replace(run, method="momentum")).distance[-1] < 1e-8


@pytest.mark.parametrize("method", [name for name in METHODS if not METHODS[name].sizes_steps])
@pytest.mark.parametrize("batch_size", [5, "full"])
@pytest.mark.usefixtures("either_path")
def test_a_run_that_blows_up_keeps_the_steps_before(method, batch_size):
    run = train(DATA, Settings(method=method, batch_size=batch_size, step_size=1e120, epochs=9))
    assert run.status == "diverged"
    assert run.objective_steps[-1] == run.step[-1] == run.diverged_at - 1
    assert np.isfinite(run.objective).all()


def test_the_inverse_schedule():
    run = Settings(batch_size=1, step_size=2, l2=0.25, schedule="inverse")
    assert run.step_sizes(60, 0, 3).tolist() == [2, 2 / 1.5, 1]


@pytest.mark.parametrize("epochs", [1, 2, 40])
@pytest.mark.parametrize("l2", [0, 0.01])
def test_the_objective_is_measured_evenly_and_logarithmically(epochs, l2):
    run = Settings(batch_size=1, step_size=0.05, epochs=epochs, l2=l2)
    got, (x, y, *_), last = train(DATA, run), scaled(DATA, run), 60 * epochs
    steps, twin = got.objective_steps, list(model.descend(x, y, 3, run))
    assert (steps[0], steps[-1]) == (0, last)
    assert min(100, last) < len(steps) < 105
    assert np.diff(steps).max() <= 1 + last / 49
    assert (steps[2:] / steps[1:-1]).max() <= 2
    np.testing.assert_allclose(got.objective, [model.loss(*twin[t], x, y, l2) for t in steps])
    assert np.isnan(got.gap).all() if l2 == 0 else (got.gap > 0).all()


@pytest.mark.parametrize("method", ["svrg", "saga"])
@pytest.mark.usefixtures("either_path")
def test_a_run_that_arrives_has_a_gap_within_its_error(method):
    run = train(DATA, Settings(method=method, batch_size=2, step_size=0.2, l2=0.1, epochs=150))
    assert run.distance[-1] < 1e-8
    assert np.abs(run.gap[-20:]).max() < run.gap_error < 1e-14
