from dataclasses import replace

import numpy as np
import pytest
from problems import blobs, scaled, searched, twin

from mnistreg import Dataset, Settings, model, solve
from mnistreg.methods import updates
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.studies import design, floor, scaling, statistics, untracked
from mnistreg.tracking.scoring import scorer_for

SIZES = np.array([1, 4, 16, 64, 256, 1024, 4096, 50_000])


def first_hit(data, settings, target, limit):
    *_, x, y = scaled(data, settings)
    iterates = zip(range(limit + 1), twin(data, replace(settings, epochs=limit)), strict=False)
    return next(
        (step for step, (W, b) in iterates if step and model.accuracy(W, b, x, y) >= target), np.inf
    )


@pytest.mark.parametrize("batch_size", [1, 16, 200, "full"])
@pytest.mark.parametrize("first_guess", [None, 2.0**-6])
@pytest.mark.usefixtures("kernels")
def test_the_search_ends_inside_its_grid_with_the_twins_count(monkeypatch, batch_size, first_guess):
    if first_guess:
        monkeypatch.setattr(updates, "guess_step_size", lambda *_: first_guess)
    data, settings = blobs(600, 500, classes=10), Settings(batch_size=batch_size, step_size=1)
    found = scaling.fewest_steps(data, settings, 0.75, 3000)
    hits = [
        first_hit(data, replace(settings, step_size=step), 0.75, found.steps)
        for step in found.tried
    ]
    assert found.tried[0] < found.step_size < found.tried[-1]
    assert found.steps == min(hits) == hits[found.tried.tolist().index(found.step_size)]


def test_a_target_out_of_reach():
    found = scaling.fewest_steps(
        blobs(300, 300, noise=200), Settings(batch_size=8, step_size=1), 0.99, 200
    )
    assert (found.steps, found.step_size, found.examples) == (None, None, None)
    assert len(found.tried) >= 3


@pytest.mark.usefixtures("kernels")
def test_a_rival_that_blows_up_leaves_the_race_to_the_others():
    data, settings = blobs(300, 300), Settings(batch_size=1, step_size=2.0**-5, l2=0.1, epochs=9)
    f, scorer = Objective(data, settings), scorer_for(data, settings)
    wild = Descent(f, replace(settings, step_size=1e200))
    rivals = {1e200: wild, 2.0**-5: Descent(f, settings)}
    steps = first_hit(data, settings, 0.93, 2700)
    assert scaling._race(rivals, scaling._Counter(f, scorer), round(0.93 * 300), 2700) == (
        steps,
        2.0**-5,
    )
    assert wild.step <= 256


def test_equal_work_finds_the_nearest_mean_from_a_step_that_blows_up(monkeypatch):
    monkeypatch.setattr(updates, "guess_step_size", lambda *_: 1024.0)
    monkeypatch.setattr("mnistreg.studies.batch_search._ENOUGH", np.inf)  # which would lower it
    data, settings = blobs(), Settings(batch_size=2, step_size=1, epochs=3, l2=0.1)
    optimum, step_sizes = solve(data, 0.1), 2.0 ** np.arange(-8, 2)
    found = searched(data, settings, [2], seeds=2)

    def distance(step_size, seed):
        *_, (W, b) = twin(data, replace(settings, step_size=step_size, seed=seed))
        return np.hypot(np.linalg.norm(W - optimum.weights), np.linalg.norm(b - optimum.bias))

    distances = np.array([[distance(size, seed) for seed in (0, 1)] for size in step_sizes])
    best = distances.mean(axis=1).argmin()
    of_size = found.batch_size == 2
    assert set(found.step_size[of_size & found.best]) == {step_sizes[best]}
    assert found.distance[of_size & found.best] == pytest.approx(distances[best])
    wild = np.where(found.batch_size == 1, found.step_size, 0).argmax()
    assert found.unstable[wild]
    assert np.isnan([found.paths[wild, -1], found.gap[wild], found.test_accuracy[wild]]).all()


def test_the_studies_start_from_the_methods_guess_and_count_its_examples(monkeypatch):
    data, settings = blobs(), Settings(method="svrg", batch_size=20, step_size=1, epochs=2)
    trials = searched(data, settings, [20], seeds=1)
    examples = trials.path_examples[trials.batch_size == 20][0]
    assert np.unique(examples).tolist() == [0, 80, 100, 120, 200, 220, 240]
    found = scaling.fewest_steps(data, settings, 0.9, 100)
    assert found.examples == 20 * found.steps + 60 * -(-found.steps // 3)

    monkeypatch.setattr(updates, "guess_step_size", None)  # SGD's, which Adam has no use for
    adam = replace(settings, method="adam", epochs=20)
    assert 4 / 64 in searched(data, adam, [20], seeds=1).step_size
    assert 4 / 128 in scaling.fewest_steps(data, adam, 0.9, 120).tried


@pytest.mark.parametrize("last_batch", ["keep", "scale", "drop"])
def test_the_floor_is_predicted_for_any_last_batch(last_batch):
    data = blobs(403, classes=3, kind="float64")
    optimum = solve(data, 0.05)
    settings = Settings(
        batch_size=40, step_size=0.05, l2=0.05, sampling="replacement", last_batch=last_batch
    )
    predicted = design.predicted_floor(floor.curvature(data, optimum), settings, 403)
    assert floor.settle(data, optimum, settings).measured == pytest.approx(predicted, rel=0.1)


def test_a_repeat_that_blows_up_has_no_loss():
    end = untracked.last_iterate(blobs(), Settings(batch_size=1, step_size=1e4, l2=1))
    assert np.isnan(end.train_loss)
    assert not end.weights.any()


def test_validation_is_the_tail_unless_the_data_is_sorted():
    x, mixed, ordered = np.arange(60.0)[:, None], np.arange(60) % 3, np.arange(60) // 20
    split = design.validation_split(Dataset(x, mixed, -x, mixed, tuple("abc")), 60, 6)
    assert (split.test_x.ravel().tolist(), split.train_x.max()) == ([54, 55, 56, 57, 58, 59], 53)
    split = design.validation_split(Dataset(x, ordered, -x, ordered, tuple("abc")), 60, 6)
    assert np.bincount(split.test_y).tolist() == [2, 2, 2]
    assert sorted([*split.train_x.ravel(), *split.test_x.ravel()]) == list(range(60))


def test_validation_has_no_copy_of_a_training_row(rng):
    x, y = np.tile(rng.normal(size=(30, 5)), (3, 1)), np.arange(90) % 2
    split = design.validation_split(Dataset(x, y, -x, y, ("a", "b")), 90, 15)
    assert len(split.test_y) == 15
    assert not np.isin(split.test_x, split.train_x).any()


@pytest.mark.parametrize("true", [8, 150, 2000])
def test_the_fit_recovers_a_known_critical_batch_size(rng, true):
    sizes = np.repeat(SIZES, 3)
    steps = 80 * (1 + true / sizes)
    exact = statistics.fit(sizes, steps)
    assert (exact.critical, exact.fewest_steps) == pytest.approx((true, 80), rel=2e-3)
    fits = [statistics.fit(sizes, steps * rng.lognormal(0, 0.2, len(sizes))) for _ in range(200)]
    assert np.mean([fit.low <= true <= fit.high for fit in fits]) > 0.94
    assert np.median([fit.high / fit.low for fit in fits]) < 2


def test_the_fit_says_when_the_data_sets_no_bound():
    assert statistics.fit(SIZES[:4], 1e4 / SIZES[:4]).high == np.inf
    assert statistics.fit(SIZES[:4], [80, 81, 79, 80]).low == 0
    assert statistics.fit(SIZES[:2], [200, 100]) is None


def per_example(data, optimum, W, b):
    x, y, *_ = scaled(data, optimum.problem)
    pieces = [model.gradient(W, b, x[[i]], y[[i]], optimum.l2) for i in range(len(y))]
    return np.array([np.column_stack(piece).ravel() for piece in pieces])


def test_curvature_and_noise_scale_match_dense_algebra():
    data = blobs(200, features=5)
    optimum = solve(data, 0.02)
    W, b = optimum.weights, optimum.bias
    moves = 1e-5 * np.eye(18).reshape(18, 3, 6)

    def gradient(move):
        return per_example(data, optimum, W + move[:, :5], b + move[:, 5]).mean(axis=0)

    hessian = np.array([gradient(move) - gradient(-move) for move in moves]) / 2e-5
    covariance = np.cov(per_example(data, optimum, W, b).T, bias=True)
    found, values = floor.curvature(data, optimum), np.linalg.eigvalsh(hessian)
    assert values[:6] == pytest.approx([0.02] * 6)  # one vector added to every class
    assert (found.smallest, found.largest) == pytest.approx((values[6], values[-1]), rel=1e-4)
    true = np.trace(np.linalg.solve(hessian, covariance))
    assert found.noise_trace == pytest.approx(true, abs=3 * found.noise_trace_error)

    f, gradients = Objective(data, optimum.problem), per_example(data, optimum, W / 2, b / 2)
    expected = gradients.var(axis=0).sum() / np.sum(gradients.mean(axis=0) ** 2)
    assert scaling.noise_scale(f, f.pack(W / 2, b / 2)) == pytest.approx(expected)


def test_the_default_pairs_settle_where_predicted_on_other_data():
    data = blobs(403, classes=3, kind="float64")
    optimum = solve(data, 0.01)
    curvature = floor.curvature(data, optimum)
    pairs = design.default_pairs(curvature, 403, data.train_x / data.largest_value)
    assert len(pairs) >= 5
    for size, step in pairs:
        settings = Settings(batch_size=size, step_size=step, l2=0.01, sampling="replacement")
        predicted = design.predicted_floor(curvature, settings, 403)
        assert floor.settle(data, optimum, settings).measured == pytest.approx(predicted, rel=0.15)


@pytest.mark.parametrize("batch_size", [1, 5])
def test_twenty_examples_settle_as_predicted_in_few_draws(monkeypatch, batch_size):
    data, draws = blobs(20, classes=3, kind="float64"), []
    optimum = solve(data, 0.05)
    curvature, step = floor.curvature(data, optimum), 0.005 * batch_size
    generator = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed: draws.append(1) or generator(seed))
    drawn, shuffled = (
        floor.settle(
            data, optimum, Settings(batch_size=batch_size, step_size=step, l2=0.05, sampling=kind)
        ).measured
        for kind in ("replacement", "reshuffle")
    )
    predicted = design.predicted_floor(
        curvature, Settings(batch_size=batch_size, step_size=step), 20
    )
    assert drawn == pytest.approx(predicted, rel=0.1)
    assert shuffled < drawn / 2
    assert len(draws) < 500


def test_a_costly_search_starts_from_the_given_guess(monkeypatch):
    data, settings = blobs(600, 500, classes=10), Settings(batch_size=16, step_size=1)
    monkeypatch.setattr(updates, "guess_step_size", lambda *_: 2.0**-6)
    afresh = scaling.fewest_steps(data, settings, 0.75, 3000)
    monkeypatch.setattr("mnistreg.step_search._CHEAP", 0)
    guided = scaling.fewest_steps(data, settings, 0.75, 3000, afresh.step_size)
    assert (guided.step_size, guided.steps) == (afresh.step_size, afresh.steps)
    assert len(guided.tried) == 3 < len(afresh.tried)


@pytest.mark.parametrize(("method", "taken"), [("sgd", 12), ("averaged", 57)])
def test_the_first_epochs_stand_for_the_rest_only_if_all_are_alike(monkeypatch, method, taken):
    steps, real = [], Descent.advance

    def at_a_fixed_pace(descent, count):
        real(descent, count)
        steps.append(count)
        descent.seconds = descent.step / 300

    data, run = blobs(), Settings(method=method, batch_size=10, step_size=0.1, epochs=10)
    untracked.time_steps(data, run, 1)  # this also warms up
    monkeypatch.setattr(Descent, "advance", at_a_fixed_pace)
    assert untracked.time_steps(data, run, 57) == pytest.approx(57 / 300)
    assert sum(steps) == 2 * taken
