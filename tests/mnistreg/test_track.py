"""`track`, on loops as users write them."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from problems import assert_follows_twin, blobs, solved, twin

from mnistreg import Settings, load, plot, track, train

DATA = blobs()
SETTINGS = Settings(batch_size=7, step_size=0.2, epochs=30)


class Tensor:
    """As PyTorch's parameters do, this becomes an array only once it is detached."""

    def __init__(self, values, is_detached=False):
        self.values, self.is_detached = values, is_detached

    def detach(self):
        return Tensor(self.values, True)

    cpu = double = lambda self: self

    def __array__(self, dtype=None, copy=None):
        assert self.is_detached
        return self.values


def in_place(data, settings, form=lambda W, b: (W, b)):
    _, *points = twin(data, settings)
    W, b = map(np.zeros_like, points[0])
    for W[:], b[:] in points:
        yield form(W, b)


@pytest.mark.parametrize("l2", [1e-3, 0])
@pytest.mark.parametrize("kind", ["bytes", "float32"])
def test_every_step_is_measured(either_path, monkeypatch, l2, kind):
    monkeypatch.setattr("mnistreg.tracking.series.MEMORY", 100_000)  # so there are several rounds
    data, settings = blobs(kind=kind), replace(SETTINGS, l2=l2, train_size=50, pixel_scale=100)
    run = track(data, in_place(data, settings), l2=l2, train_size=50, pixel_scale=100)
    optimum = solved(data, l2, train_size=50, pixel_scale=100) if l2 else None
    assert_follows_twin(run, data, settings, optimum)
    assert run.distance_to == ("optimum" if l2 else "last-iterate")
    assert run.objective_steps[[0, -1]].tolist() == [0, 240]


@pytest.mark.parametrize(
    "loop",
    [
        lambda: twin(DATA, SETTINGS),  # which also yields its start
        lambda: list(twin(DATA, SETTINGS))[1:],
        lambda: in_place(DATA, SETTINGS, lambda W, b: iter([Tensor(W), Tensor(b)])),
        lambda: in_place(DATA, SETTINGS, lambda W, b: [np.asfortranarray(W), b[:, None]]),
    ],
)
def test_a_loop_gives_the_run_that_train_gives(loop):
    theirs, ours = track(DATA, loop(), batch_size=7), train(DATA, SETTINGS)
    for name in ("step", "epoch", "examples", "test_accuracy", "distance", "weights"):
        np.testing.assert_allclose(getattr(theirs, name), getattr(ours, name), atol=1e-10)
    assert theirs.gap[-1] == pytest.approx(ours.gap[-1])
    assert list(theirs.predict(DATA.test_x)) == list(ours.predict(DATA.test_x))
    assert list(theirs.to_frame()) == list(ours.to_frame())


def test_epochs_are_plotted_only_where_they_are_known():
    def plotted(*runs, **options):
        return plot(runs, ax=Figure().add_subplot(), **options)

    run, ours = track(DATA, in_place(DATA, SETTINGS)), train(DATA, SETTINGS)
    axes = plotted(run, ours, y="gap")
    assert (axes.get_xlabel(), axes.lines[0].get_label()) == ("step", "in_place")
    assert plotted(track(DATA, twin(DATA, SETTINGS), batch_size=7), ours).get_xlabel() == "epoch"
    assert "epochs" not in repr(run) and run.to_frame().epoch.isna().all()
    with pytest.raises(ValueError, match="give `track` its batch_size"):
        plotted(run, x="examples")


@pytest.mark.parametrize("l2", [1e-3, 0])
@pytest.mark.parametrize("step", [1, 40])
def test_a_loop_that_blows_up_ends_before_that(l2, step):
    points = list(twin(DATA, SETTINGS))
    points[step] = points[step][0] * np.nan, points[step][1]
    run = track(DATA, points, l2=l2)
    assert (run.status, run.diverged_at, len(run.distance)) == ("diverged", step, step)
    np.testing.assert_array_equal(run.weights, points[step - 1][0])
    assert np.isfinite(run.objective).all() and run.objective_steps[-1] == step - 1


@pytest.mark.parametrize(
    ("form", "phrase"),
    [
        (lambda W, b: (W.T, b), r"shape \(3, 16\).* yields \(16, 3\) and \(3,\). Yield W.T"),
        (lambda W, b: (W, 0.0), r"yields \(3, 16\) and \(\)\.$"),
        (lambda W, b: (b, W), r"yields \(3,\) and \(3, 16\)"),
        (lambda W, b: W[:2], "must yield the pair"),
        (lambda W, b: (W, b, 0.3), "must yield the pair"),
    ],
)
def test_iterates_of_another_shape_are_refused(form, phrase):
    with pytest.raises(ValueError, match=phrase):
        track(DATA, in_place(DATA, SETTINGS, form))


def test_what_is_no_fresh_loop_is_refused():
    with pytest.raises(TypeError, match="Call it"):
        track(DATA, in_place)
    with pytest.raises(ValueError, match="yields nothing"):
        track(DATA, iter([]))
    with pytest.raises(ValueError, match="another l2"):
        track(DATA, twin(DATA, SETTINGS), l2=0.1, optimum=solved(DATA))


@pytest.mark.parametrize("l2", [1e-3, 0])
def test_memory_does_not_grow_with_the_iterates(monkeypatch, l2):
    monkeypatch.setattr("mnistreg.tracking.series.MEMORY", 2**20)
    data, W, b = blobs(features=400), np.ones((3, 400)), np.ones(3)
    problem = {"l2": l2, "optimum": solved(data, l2) if l2 else None}
    track(data, [(W, b)], **problem)
    tracemalloc.start()
    track(data, ((W * step, b) for step in range(1, 4000)), **problem)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4000 * W.nbytes / 4


def test_batches_of_one_size_count_in_full():
    run = track(DATA, list(twin(DATA, SETTINGS))[:21], batch_size=7)
    assert run.examples.tolist() == list(range(0, 141, 7))


def test_a_random_start_is_pointed_out(rng):
    start = rng.normal(size=(3, 16))
    with pytest.warns(UserWarning, match="start at zero"):
        track(DATA, ((W + start, b) for W, b in in_place(DATA, SETTINGS)))


def test_a_loop_on_the_rows_before_they_were_standardised_is_pointed_out():
    data = load(DATA.train_x * np.geomspace(1, 50, 16), DATA.train_y)
    assert track(data, twin(data, SETTINGS)).test_accuracy[-1] > 0.8
    settings = replace(SETTINGS, step_size=1e-8, pixel_scale=1)
    with pytest.warns(UserWarning, match="Train on data.train_x"):
        track(data, twin(data.raw, settings))
