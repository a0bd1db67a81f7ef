from dataclasses import replace

import numpy as np
import pytest
from problems import blobs

from mnistreg import Settings, train
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.tuning import tune

DATA = blobs()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("batch_size", [4, "full"])
@pytest.mark.parametrize("schedule", ["constant", "linear"])
def test_auto_is_the_best_of_all_powers_of_two(method, batch_size, schedule):
    run = Settings(
        method=method, batch_size=batch_size, step_size="auto", epochs=8, schedule=schedule
    )
    f, sizes = Objective(DATA, run), 2.0 ** np.arange(-12, 12)
    ends = f.values(np.array([Descent(f, replace(run, step_size=s)).finish() for s in sizes]))
    found = tune(DATA, run)
    assert found.step_size == sizes[np.nanargmin(ends)]
    assert found.tried[0] < found.step_size < found.tried[-1]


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
