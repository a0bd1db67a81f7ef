import doctest
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import KINDS, assert_follows_twin, blobs, solved

import mnistreg
from mnistreg import Settings, solve, train

DATA = blobs()


def check(data, **given):
    run, optimum = Settings(**given), None
    if run.l2:
        optimum = solved(data, run.l2, pixel_scale=run.pixel_scale, train_size=run.train_size)
    assert_follows_twin(train(data, run, optimum), data, run, optimum)


@pytest.mark.parametrize("sampling", ["reshuffle", "replacement", "in-order"])
@pytest.mark.parametrize("schedule", ["constant", "linear", "inverse-sqrt"])
@pytest.mark.parametrize("l2", [0, 0.01])
@pytest.mark.parametrize("batch_size", [1, 7, "full"])
@pytest.mark.usefixtures("either_path")
def test_every_step_follows_the_twin(batch_size, l2, schedule, sampling):
    keys = {"batch_size": batch_size, "l2": l2, "schedule": schedule, "sampling": sampling}
    check(DATA, step_size=0.2, epochs=3, **keys)


@pytest.mark.parametrize(("classes", "kind"), KINDS)
@pytest.mark.parametrize("batch_size", [3, "full"])
@pytest.mark.usefixtures("either_path")
def test_other_classes_and_values(classes, kind, batch_size):
    check(blobs(130, 70, 19, classes, kind), batch_size=batch_size, step_size=0.3, epochs=2)


@pytest.mark.parametrize("l2", [0, 0.01])
@pytest.mark.parametrize("batch_size", [130, 2100, 10**9])
def test_large_batches(batch_size, l2):
    check(
        blobs(4300),
        batch_size=batch_size,
        step_size=0.5,
        epochs=70 if batch_size > 130 else 5,
        l2=l2,
    )


@pytest.mark.parametrize("memory", [0, 2**14])
def test_a_run_too_long_to_keep_finds_its_last_iterate_first(monkeypatch, memory):
    monkeypatch.setattr("mnistreg.tracking.series.MEMORY", memory)
    check(blobs(400), batch_size=150, step_size=0.5, epochs=50, l2=0)


@pytest.mark.parametrize("l2", [1, 1 - 1e-12, 1 + 1e-12, 1 - 1e-5, 0.5, 1.5])
def test_a_penalty_that_wipes_out_the_weights(l2):
    check(blobs(), batch_size=2, step_size=1, epochs=3, l2=l2, pixel_scale=2000)


@settings(max_examples=80)
@given(
    batch_size=st.integers(1, 70) | st.just("full"),
    step_size=st.floats(1e-6, 0.4),
    epochs=st.integers(1, 4),
    l2=st.just(0) | st.floats(1e-5, 1),
    sampling=st.sampled_from(["reshuffle", "replacement", "in-order"]),
    schedule=st.sampled_from(["constant", "linear", "inverse-sqrt", "cosine"]),
    warmup=st.just(0) | st.floats(0, 1),
    final_batch_size=st.none() | st.integers(1, 70) | st.just("full"),
    last_batch=st.sampled_from(["keep", "scale", "drop"]),
    seed=st.integers(0, 2**63 - 1),
    pixel_scale=st.none() | st.floats(200, 1e4),
    train_size=st.none() | st.integers(1, 70),
    test_size=st.none() | st.integers(1, 50),
)
def test_any_valid_settings_give_the_twins_series(**given):
    check(blobs(), **given)


@pytest.mark.parametrize("batch_size", [4, 200, 2100, "full"])
@pytest.mark.usefixtures("either_path")
def test_results_do_not_depend_on_the_threads(monkeypatch, batch_size):
    found = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        run = train(blobs(4300), Settings(batch_size=batch_size, step_size=0.3, epochs=3, seed=5))
        found.append([a.tobytes() for a in (run.weights, run.test_accuracy, run.distance_w)])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "given",
    [
        {"batch_size": 5, "step_size": 10, "l2": 1},
        {"batch_size": "full", "step_size": 10, "l2": 1},
        {"batch_size": 5, "step_size": 1e4, "l2": 1, "schedule": "linear"},
        {"batch_size": 5, "step_size": 1e308, "l2": 0},
        {"batch_size": "full", "step_size": 1e200, "l2": 0},
    ],
)
@pytest.mark.usefixtures("either_path")
def test_a_run_that_blows_up_ends_before_the_step(given):
    run = train(blobs(), Settings(epochs=10, **given))
    assert run.status == "diverged"
    assert len(run.step) == run.diverged_at < 40
    assert np.isfinite([run.test_accuracy, run.distance_w, run.distance_b]).all()


@pytest.mark.parametrize(
    ("method", "batch_size"), [("averaged", 5), ("svrg", "full"), ("saga", "full")]
)
def test_a_method_that_takes_the_steps_of_sgd_diverges_with_it(method, batch_size):
    same = {"batch_size": batch_size, "step_size": 10, "l2": 1, "epochs": 200}
    sgd, other = (train(blobs(), Settings(method=one, **same)) for one in ("sgd", method))
    assert sgd.diverged_at == other.diverged_at < 4


def test_a_large_step_that_stays_bounded_has_not_diverged():
    assert train(blobs(), Settings(batch_size=5, step_size=1.9, l2=1, epochs=20)).status == "ok"


def test_memory_does_not_grow_with_steps_times_parameters():
    data, peaks = blobs(2000, 10, 400), []
    for epochs in (1, 1, 11):
        tracemalloc.start()
        train(data, Settings(batch_size=1, step_size=0.01, l2=0, epochs=epochs))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 20_000 < 400 * 3 * 8 / 20


def test_the_optimum_of_another_problem_is_refused():
    with pytest.raises(ValueError, match="another l2"):
        train(blobs(), Settings(batch_size=1, step_size=1), solve(blobs(), 0.5))


def test_the_example_in_the_package_docstring(monkeypatch, mnist, mnist_optimum):
    monkeypatch.setattr(mnistreg, "load", {"mnist": mnist}.__getitem__)
    monkeypatch.setitem(vars(mnistreg), "solve", lambda data, l2: {1e-3: mnist_optimum}[l2])
    assert doctest.testmod(mnistreg) == (0, 5)


@pytest.mark.parametrize("other", [{"seed": 1}, {"features": 17}, {"classes": 4}])
def test_the_optimum_of_other_data_is_refused(other):
    run = Settings(batch_size=1, step_size=1, pixel_scale=255)
    with pytest.raises(ValueError, match="other training data"):
        train(blobs(), run, solve(blobs(**other), pixel_scale=255))
