from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from folders import PLAIN_RULE
from problems import ANY_BATCH, blobs, scaled, searched, solved, tuned_distance
from sklearn.datasets import load_wine

from mnistreg import RuleError, Settings, advise, load, model, solve, train
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import in_packs
from mnistreg.objective import Objective
from mnistreg.studies import batch_search
from mnistreg.studies.advice import Advice
from mnistreg.studies.batch_rule import Estimates, also_good
from mnistreg.studies.sharpness import sharpness

DATA = blobs(200, features=8)


def plain(theta, gradient, batches):
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)
        yield theta


@cache
def random_problem(seed):
    """Return some data, a number of epochs and a penalty."""
    rng = np.random.default_rng(seed)
    data, l2 = blobs(int(rng.integers(100, 600)), seed=seed), float(rng.choice([1e-3, 1e-2, 0.1]))
    return data, int(rng.choice([3, 10, 30])), l2


@cache
def full_sweep(data, settings):
    """Return the least distance of each batch size, over 24 powers of two."""
    f, n, optimum = Objective(data, settings), len(data.train_y), solve(data, settings.l2)
    star, least = f.pack(optimum.weights, optimum.bias), {}
    for size in [*(2**power for power in range(20) if 2**power < n), n]:
        runs = [replace(settings, batch_size=size, step_size=2.0**p) for p in range(-16, 8)]
        ends = np.array(in_packs(f, runs, lambda pack: pack.thetas())).clip(-1e100, 1e100)
        least[size] = np.nanmin(np.linalg.norm(ends - star, axis=(1, 2)))
    return least


@pytest.mark.parametrize("walks", [False, True], ids=["all sizes", "as on large data"])
@pytest.mark.parametrize("seed", range(len(ANY_BATCH) + 3))
def test_against_a_full_sweep(seed, walks, monkeypatch):
    if walks:
        monkeypatch.setattr(batch_search, "_TINY", 0)
    data, epochs, l2 = random_problem(seed)
    advice = advise(data, epochs, l2=l2, method=[*ANY_BATCH, "sgd", "sgd", "sgd"][seed])
    least = full_sweep(data, replace(advice.settings, batch_size=1, step_size=1))
    enough = 1.25 * min(least.values())
    best = max(size for size, distance in least.items() if distance <= enough)
    assert best / 2 <= advice.batch_size <= 2 * best or advice.distance <= enough
    assert not walks or advice.trials <= 4 * len(least)


def test_the_advice_is_the_mean_of_runs_that_can_be_run_again():
    shown = []
    advice = advise(DATA, 5, l2=0.01, pixel_scale=100, train_size=150, progress=shown.append)
    frame = advice.to_frame().set_index(["batch_size", "step_size"])
    chosen = frame.loc[advice.batch_size, advice.step_size]
    assert (len(frame), chosen.best, chosen.seeds) == (advice.trials, True, advice.seeds)
    assert frame.distance.min() == pytest.approx(advice.least_distance)
    for factor in (0.5, 2):
        assert frame.distance[advice.batch_size, factor * advice.step_size] > advice.distance
    runs = [train(DATA, replace(advice.settings, seed=seed)) for seed in range(advice.seeds)]
    assert (runs[0].train_size, runs[0].pixel_scale, runs[0].epoch[-1]) == (150, 100, 5)
    ends = np.mean([(run.distance[-1], run.test_accuracy[-1]) for run in runs], axis=0)
    assert [advice.distance, advice.test_accuracy] == pytest.approx(ends, rel=1e-9)
    assert [chosen.distance, chosen.test_accuracy] == pytest.approx(ends, rel=1e-9)
    assert advice.also_good[0] <= advice.batch_size <= advice.also_good[1]
    assert advice.seconds > 0
    assert shown == sorted(shown)
    assert 0 < shown[0] < shown[-1] == 1


def test_a_map_has_a_best_step_size_for_a_size_that_the_search_only_passed(monkeypatch):
    monkeypatch.setattr(batch_search, "_TINY", 0)
    monkeypatch.setattr(
        batch_search, "batch_limits", lambda *_: Estimates(200, 200)
    )  # far too high
    settings = Settings(batch_size=1, step_size=1, epochs=3, schedule="linear", l2=0.01)
    plain, for_map = searched(DATA, settings, seeds=1), searched(DATA, settings, [3], seeds=1)
    assert {*plain.batch_size} > {*plain.batch_size[plain.best]}
    assert {*for_map.batch_size} == {*for_map.batch_size[for_map.best]}


def test_listed_sizes_are_tuned_too_and_given_seeds_are_obeyed():
    settings = Settings(batch_size=1, step_size=1, epochs=3, l2=0.01, schedule="linear")
    tried = searched(DATA, settings, [10, 150], seeds=3)
    sizes, seeds = np.unique(tried.batch_size[tried.best], return_counts=True)
    assert sizes.tolist() == [1, 2, 4, 8, 10, 16, 32, 64, 128, 150, 200]
    assert seeds.tolist() == [3] * 10 + [1]  # a full batch draws no random numbers


@pytest.mark.parametrize(
    ("distances", "expected"),
    [
        ({1: [1, 1.1], 2: [1.1, 1.21], 4: [3, 3.3]}, (2, 2)),
        ({1: [1, 1.1], 2: [1.1, 1.21], 4: [1.2, 1.5]}, (2, 4)),
        ({1: [1, 1.1], 2: [1.1, 1.21], 4: [1.1, 1.4]}, (2, 4)),
        ({1: [1.0], 2: [1.24], 4: [1.26]}, (2, 2)),
        ({1: [1, 1.1], 2: [np.inf, 1], 4: [np.inf]}, (1, 1)),
    ],
)
def test_the_range_has_the_sizes_that_the_seeds_cannot_tell_apart(distances, expected):
    assert also_good(distances, 0) == expected


def test_a_rule_of_ones_own_gets_the_advice_of_its_built_in_twin():
    own, built_in = (advise(DATA, 3, l2=0.01, method=method) for method in (plain, "sgd"))
    assert (own.batch_size, own.step_size) == (built_in.batch_size, built_in.step_size)
    assert own.settings.method is plain


def test_a_rule_gets_the_same_trials_by_its_files_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.py").write_text(PLAIN_RULE)
    named, given = (advise(DATA, 1, method=rule).to_frame() for rule in ("rules.py:plain", plain))
    assert named.equals(given)


def test_a_rule_that_ignores_its_step_size_gets_no_trials_beyond_the_first_few():
    def fixed(theta, gradient, batches):
        return plain(theta, gradient, ((batch, 0.1) for batch, _ in batches))

    assert set(advise(DATA, 3, l2=0.1, method=fixed).to_frame().batch_size.value_counts()) == {7}


def test_what_cannot_be_advised_is_refused():
    def broken(theta, gradient, batches):
        return (theta * np.nan for _ in batches)

    with pytest.raises(ValueError, match=r"no optimum.*Set l2 above 0"):
        advise(DATA, l2=0)
    with pytest.raises(ValueError, match="epochs must be"):
        advise(DATA, 0)
    with pytest.raises(RuleError, match="broken diverged at every step size"):
        advise(DATA, 1, method=broken)


def test_no_advice_has_more_steps_than_a_run_may(monkeypatch):
    monkeypatch.setattr(batch_search, "MAX_STEPS", 100)
    assert advise(DATA, 10).to_frame().batch_size.min() == 32


def test_the_sharpness_is_the_hessians_largest_eigenvalue():
    optimum = solve(DATA, 0.01)
    x, y, *_ = scaled(DATA, optimum.problem)
    star = np.column_stack([optimum.weights, optimum.bias])

    def gradient(theta):
        return np.column_stack(model.gradient(theta[:, :-1], theta[:, -1], x, y, 0.01)).ravel()

    def largest(theta):
        moves = 1e-5 * np.eye(theta.size).reshape(-1, *theta.shape)
        hessian = [(gradient(theta + move) - gradient(theta - move)) / 2e-5 for move in moves]
        return np.linalg.eigvalsh(hessian)[-1]

    found = sharpness(DATA, optimum)
    assert (found.start, found.optimum) == pytest.approx((largest(0 * star), largest(star)), 1e-4)


@pytest.mark.parametrize("method", [name for name, one in METHODS.items() if one.stable_below])
def test_a_method_is_stable_below_its_limit_and_not_above(method):
    """So strong a penalty makes f nearly a parabola."""
    optimum = solve(DATA, 1e4)
    limit = METHODS[method].stable_below(0.5) / 1e4

    def grows(share):
        keys = {"batch_size": "full", "epochs": 400, "l2": 1e4, "momentum": 0.5, "method": method}
        run = train(DATA, Settings(step_size=share * limit, **keys), optimum)
        return run.distance[-1] > run.distance[0]

    assert (grows(0.95), grows(1.05)) == (False, True)


@pytest.fixture(scope="module")
def advise_on_mnist(mnist, mnist_optimum):
    """Return a stand-in for `advise`, which also gives the sharpness and solves each l2 once."""
    sharpness_at = cache(lambda optimum: sharpness(mnist, optimum))

    def advice_and_sharpness(l2=1e-3, **keys):
        optimum = mnist_optimum if l2 == mnist_optimum.l2 else solved(mnist, l2)
        settings = Settings(batch_size=1, step_size=1, schedule="linear", l2=l2, **keys)
        h = sharpness_at(optimum)
        tried = batch_search.try_batch_sizes(mnist, optimum, h, settings)
        return Advice.of(tried, settings, optimum, h), h

    return advice_and_sharpness


@pytest.mark.parametrize(
    ("method", "epochs", "size", "step_size", "by_the_rule"),
    [("sgd", 1, 32, 1, 43), ("sgd", 10, 128, 1, 173), ("momentum", 10, 1024, 1, 2630)],
)
def test_on_mnist(advise_on_mnist, method, epochs, size, step_size, by_the_rule):
    advice, h = advise_on_mnist(method=method, epochs=epochs)
    assert (advice.batch_size, advice.step_size) == (size, step_size)
    assert (round(h.optimum, 2), round(advice.rule.optimum)) == (1.48, by_the_rule)
    assert advice.trials <= 30


@pytest.mark.parametrize(
    ("l2", "epochs", "h", "by_the_rule", "size"),
    [
        (1e-3, 3, 1.48, 86, 128),
        (1e-3, 30, 1.48, 346, 256),
        (1e-2, 1, 2.29, 158, 256),
        (1e-2, 10, 2.29, 632, 1024),
        (1e-4, 10, 1.14, 40, 64),
    ],
)
def test_other_budgets_and_penalties_on_mnist(advise_on_mnist, l2, epochs, h, by_the_rule, size):
    """The reference kept its last batch and had finer step sizes, so allow a factor of two."""
    advice, found = advise_on_mnist(l2, epochs=epochs)
    assert round(found.optimum, 2) == h
    assert size / 2 <= advice.batch_size <= 2 * size
    assert by_the_rule / 2 <= advice.rule.optimum <= 2 * by_the_rule


@pytest.fixture(scope="module")
def wine():
    """Return the wine data, with all 178 rows for training."""
    x, y = load_wine(return_X_y=True)
    return load(x, y, test=(x + 1, y), standardise=True)


def test_on_wine_the_two_estimates_lie_far_apart(wine):
    h, advice = sharpness(wine, solve(wine)), advise(wine, 10)
    assert (round(h.start, 2), round(h.optimum, 2)) == (1.57, 0.07)
    for ours, reference in zip([*advice.rule, advice.batch_size], [5, 114, 8], strict=True):
        assert reference / 2 <= ours <= 2 * reference


@pytest.mark.parametrize(
    ("last_batch", "distances"),
    [
        ("keep", [0.013, 0.023, 0.048, 0.023, 0.016, 0.051]),
        ("scale", [0.011, 0.011, 0.011, 0.011, 0.011, 0.009]),
    ],
)
def test_on_wine_a_kept_last_batch_decides_which_size_looks_best(wine, last_batch, distances):
    """The reference has other seeds, and three make a rough mean."""
    optimum, keys = solve(wine, 0.01), {"epochs": 100, "l2": 0.01, "schedule": "linear"}
    for size, reference in zip([4, 8, 16, 32, 64, 128], distances, strict=True):
        run = Settings(batch_size=size, step_size=1, last_batch=last_batch, **keys)
        assert reference / 2 <= tuned_distance(wine, optimum, run) <= 2 * reference
