"""Dense data goes through BLAS, which must change no result beyond rounding."""

from dataclasses import replace

import numpy as np
import pytest
from problems import ANY_BATCH, assert_follows_twin, blobs, iterates, plain_rule, solved
from sklearn.datasets import load_wine
from threadpoolctl import threadpool_info, threadpool_limits

from mnistreg import Dataset, Settings, solve, train
from mnistreg.kernels import paths, threads
from mnistreg.kernels.paths import Paths, paths_for
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent, Pack
from mnistreg.objective import Objective
from mnistreg.studies.predictions import predictions, right_answers
from mnistreg.tracking.warmup import sample

DENSE = blobs(2301, 1100, 70, 17, "float32", noise=300)
WIDE = blobs(2301, 1100, 400, 17, "float32", noise=600)  # so large that BLAS would use its threads


def blas_threads():
    return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}


@pytest.fixture(params=[False, True], ids=["whole", "in small products"])
def either_blas(request, monkeypatch):
    monkeypatch.setattr(paths, "_SMALL_PRODUCT", 60_000)
    monkeypatch.setattr(paths, "_favours_small_products", lambda: request.param)


def test_the_choice_follows_density_and_shape(mnist):
    digits, embeddings, wine = paths_for(mnist), Paths(384, 50, 1.0), Paths(13, 3, 1.0)
    assert digits.density == pytest.approx(0.19, abs=0.01)
    assert not any([digits.at_once(1000, 1), digits.dense_scoring(60_000), digits.dense_rows(1)])
    assert all([embeddings.at_once(20, 1), embeddings.dense_scoring(20), embeddings.dense_rows(1)])
    assert not any([embeddings.at_once(1, 1), embeddings.dense_scoring(1), wine.at_once(20, 1)])
    assert paths_for(sample(mnist)) == digits  # so the right kernels are compiled ahead


def test_dense_rows_are_no_copy_and_leave_the_data_writable():
    rows = Objective(DENSE, Settings(batch_size=1, step_size=1)).examples(20).rows
    assert np.shares_memory(rows.values, DENSE.train_x) and DENSE.train_x.flags.writeable


@pytest.mark.parametrize("size", [1, 20, 700, 2100, "full"])
@pytest.mark.usefixtures("either_blas", "few_checkpoints")
def test_a_tracked_run_follows_the_twin(size):
    run = Settings(batch_size=size, step_size=0.05, train_size=100 if size == 1 else None)
    assert_follows_twin(train(DENSE, replace(run, l2=0)), DENSE, replace(run, l2=0))


@pytest.mark.parametrize("method", ANY_BATCH)
@pytest.mark.parametrize(("first", "final"), [(2, 40), (130, None), (2100, 300)])
@pytest.mark.usefixtures("either_blas")
def test_every_method_follows_its_rule_on_the_sparse_path(monkeypatch, method, first, final):
    options = {"epochs": 2, "sampling": "replacement", "train_size": 300 if first == 2 else None}
    step_size = 8 if METHODS[method].sizes_steps else 0.002
    run = Settings(
        method=method, batch_size=first, final_batch_size=final, step_size=step_size, **options
    )
    found = iterates(DENSE, run)
    monkeypatch.setattr(Paths, "dense_batches", lambda *_: False)
    monkeypatch.setattr(Paths, "dense_rows", lambda *_: False)
    plain = iterates(DENSE, replace(run, method=plain_rule(method)))
    np.testing.assert_allclose(found, plain, rtol=0, atol=1e-9 * np.abs(plain).max())


@pytest.mark.parametrize("method", ["sgd", "momentum", "saga"])
@pytest.mark.parametrize("size", [20, 2100])
def test_stacked_runs_end_where_they_do_alone_beside_one_that_overflows(method, size):
    runs = [Settings(method=method, batch_size=size, step_size=a) for a in (0.01, 1e200, 0.02, 0.1)]
    f = Objective(DENSE, runs[0])
    stacked = Pack(f, runs).thetas()
    for place in 0, 2, 3:
        np.testing.assert_allclose(stacked[place], Descent(f, runs[place]).finish(), atol=1e-12)


@pytest.mark.parametrize("size", [20, 700, 2100, "full"])
def test_no_bit_depends_on_our_threads_or_on_those_of_blas(monkeypatch, size):
    data, found = WIDE, []
    for count in 1, 3:
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(count))
        with threadpool_limits(count, "blas"):
            run = train(data, Settings(batch_size=size, step_size=0.02, epochs=2), solved(data))
        found.append([a.tobytes() for a in (run.test_accuracy, run.weights, run.objective)])
    assert found[0] == found[1]


def test_blas_has_one_thread_in_spread_work_and_gets_the_others_back(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    with threadpool_limits(2, "blas"):
        assert threads.spread(lambda _: blas_threads(), range(6)) == [{1}] * 6
        assert blas_threads() == {2}


@pytest.mark.parametrize("size", [1, 2])
def test_classes_without_an_example_tie_for_every_scorer(size):
    x, y = load_wine(return_X_y=True)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), np.where(np.arange(len(y)) % 2, y + 3, y)
    data = Dataset(x, y, x, y, tuple("abcdef"))
    optimum = solve(data, 0.01, pixel_scale=1, train_size=size)
    model = optimum.weights, optimum.bias
    [right], (predicted, _) = right_answers(data, [model]), predictions(data, *model)
    assert len(np.unique(optimum.weights, axis=0)) == size + 1
    assert optimum.certified and optimum.test_accuracy == right.mean()
    assert np.array_equal(predicted == y, right)
    assert len(set(predicted)) == size + 1  # the lowest of the tied classes wins
