from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from problems import ANY_BATCH, blobs

from mnistreg import Settings, step_search, train
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent, updates_of
from mnistreg.objective import Objective
from mnistreg.tuning import tune

DATA, NOISY = blobs(), blobs(200, classes=10, noise=150)


@cache
def sweep(data, run, lowest, stop):
    """Return a range of powers of two, and the objective at which the run ends with each."""
    f, sizes = Objective(data, run), 2.0 ** np.arange(lowest, stop)
    ends = [Descent(f, replace(run, step_size=size)).finish() for size in sizes]
    return sizes, np.array([f.value(end) for end in ends])


@pytest.mark.parametrize("method", ANY_BATCH)
@pytest.mark.parametrize("batch_size", [4, "full"])
@pytest.mark.parametrize("schedule", ["constant", "linear"])
def test_auto_is_the_best_of_all_powers_of_two(method, batch_size, schedule):
    run = Settings(
        method=method, batch_size=batch_size, step_size="auto", epochs=8, schedule=schedule
    )
    sizes, ends = sweep(DATA, run, -12, 12)
    found = tune(DATA, run)
    assert found.step_size == sizes[np.nanargmin(ends)]
    assert found.tried[0] < found.step_size < found.tried[-1]


@pytest.mark.parametrize("method", ANY_BATCH)
@pytest.mark.parametrize(("batch_size", "epochs"), [(4, 3), (20, 30), ("full", 200)])
@pytest.mark.parametrize("times", [2**-5, 1, 2**6])
def test_the_search_that_saves_trials_finds_it_too(monkeypatch, method, batch_size, epochs, times):
    """The guess is far too small, fair, or so large that trials are given up."""
    if METHODS[method].sizes_steps and batch_size == 4:
        times = min(times, 1)  # beyond, all steps are halved, and the objective is level but rough
    monkeypatch.setattr("mnistreg.kernels.paths.TINY", 2**16)  # full batches are then quicker
    run = Settings(method=method, batch_size=batch_size, step_size="auto", epochs=epochs, l2=0.01)
    sizes, ends = sweep(NOISY, run, -14, 8)
    guess = times * updates_of(run).likely_step_size(Objective(NOISY, run), run)
    monkeypatch.setattr(updates_of(run), "likely_step_size", lambda *_: guess)
    monkeypatch.setattr(step_search, "_CHEAP", 0)
    found = tune(NOISY, run)
    # From afar, the search may stop in a second dip. Here those lie among runs that have arrived.
    error = 2e-15 if times == 1 else 1e-10
    assert found.objectives.min() == pytest.approx(np.nanmin(ends), abs=error)
    finished = np.isfinite(found.objectives) & np.isin(found.tried, sizes)
    assert (
        found.objectives[finished].tolist() == ends[np.isin(sizes, found.tried[finished])].tolist()
    )


def test_a_hopeless_trial_is_given_up_half_way(monkeypatch):
    steps = []

    def uphill(theta, gradient, batches):
        steps.append(0)
        for batch, step_size in batches:
            theta = theta + (0.01 if step_size > 0.1 else -step_size) * gradient(theta, batch)
            steps[-1] += 1
            yield theta

    monkeypatch.setattr(step_search, "_CHEAP", 0)
    found = tune(DATA, Settings(method=uphill, batch_size="full", step_size="auto", epochs=200))
    assert np.isinf(found.objectives).tolist() == (found.tried > 0.1).tolist()
    assert steps.count(100) == np.sum(found.tried > 0.1) > 0


def test_train_tunes_without_the_test_set():
    run = Settings(batch_size=4, step_size="auto")
    mislabelled = replace(DATA, test_y=(DATA.test_y + 1) % 3)
    assert train(mislabelled, run).step_size == tune(DATA, run).step_size


def test_the_smaller_wins_a_tie():
    found = tune(DATA, Settings(batch_size="full", step_size="auto", l2=1, epochs=400))
    tied = found.tried[found.objectives < found.objectives.min() + 1e-15]
    assert len(tied) > 1
    assert found.step_size == tied[0]


def test_a_rule_that_always_blows_up_ends_the_search():
    def hopeless(theta, gradient, batches):
        for _ in batches:
            yield theta + np.nan

    assert train(DATA, Settings(method=hopeless, batch_size=9, step_size="auto")).diverged_at == 1


def test_an_own_rule_is_not_left_in_a_dip_far_above_its_best_step():
    def two_dips(theta, gradient, batches):
        for batch, step_size in batches:
            theta = theta - (2**10 * step_size if step_size < 2**-7 else 0.1) * gradient(
                theta, batch
            )
            yield theta

    found = tune(DATA, Settings(method=two_dips, batch_size="full", step_size="auto", epochs=8))
    assert found.step_size < 2**-7
