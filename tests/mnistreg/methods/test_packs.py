from dataclasses import replace

import numpy as np
import pytest
from problems import blobs

from mnistreg import Settings
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent, Pack, in_packs
from mnistreg.objective import Objective

SMALL, LARGE = blobs(61), blobs(2300, classes=10)
# Among them are a chaotic step, one with step * l2 = 1, and one that overflows.
STEP_SIZES = 0.01, 1e200, 16.0, 4.0, 1e-7, 0.5, 0.125


@pytest.mark.parametrize("method", [name for name in METHODS if not METHODS[name].sizes_steps])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (SMALL, {"batch_size": 1, "sampling": "replacement", "epochs": 6}),
        (SMALL, {"batch_size": 7, "schedule": "inverse", "last_batch": "scale", "epochs": 3}),
        (SMALL, {"batch_size": "full", "epochs": 9}),
        (LARGE, {"batch_size": 300, "final_batch_size": "full", "warmup": 0.5, "epochs": 3}),
        (LARGE, {"batch_size": 3, "sampling": "replacement"}),
        (LARGE, {"batch_size": 2100, "sampling": "replacement", "epochs": 2}),
    ],
)
def test_a_run_in_a_pack_has_the_bits_that_it_has_alone(method, data, options):
    runs = [Settings(method=method, step_size=size, l2=1 / 16, **options) for size in STEP_SIZES]
    f, sizes = Objective(data, runs[0]), []

    def ends(pack):
        sizes.append(len(pack.runs))
        return pack.thetas()

    for run, theta in zip(runs, in_packs(f, runs, ends), strict=True):
        alone = Descent(f, run).finish()[:, : data.n_classes]
        if np.abs(alone).max() < 1e100:
            np.testing.assert_array_equal(theta[:, : data.n_classes], alone)
        else:
            assert not np.abs(theta).max() < 1e100
    assert sorted(sizes) == [1, 2, 4]


def test_only_runs_with_the_same_batches_share_a_pack():
    run = Settings(batch_size=5, step_size=1)
    runs = [run, replace(run, step_size=2), replace(run, seed=1), replace(run, batch_size="full")]
    runs.append(replace(runs[-1], step_size=2))
    sizes = in_packs(Objective(LARGE, run), runs, lambda pack: [len(pack.runs)] * len(pack.runs))
    assert sizes == [2, 2, 1, 1, 1]


def test_each_run_has_its_own_start(rng):
    run = Settings(batch_size=5, step_size=0.1)
    f = Objective(SMALL, run)
    starts = np.array([f.pack(rng.normal(size=(3, 16)), rng.normal(size=3)) for _ in range(2)])
    alone = [Descent(f, run, start).finish() for start in starts]
    np.testing.assert_array_equal(Pack(f, [run, run], starts).thetas(), alone)
