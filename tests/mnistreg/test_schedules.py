"""These test warm-up, and a batch whose size changes."""

from itertools import count, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import blobs

from mnistreg import Settings, train
from mnistreg.methods import descent
from mnistreg.methods.plain import Batches

DATA = blobs()


@pytest.mark.parametrize(("warmup", "rising"), [(0.07, 7), (0.071, 8), (1e-9, 1), (1, 100)])
def test_warm_up_takes_its_share_of_the_steps_rounded_up(warmup, rising):
    sizes = Settings(batch_size=1, step_size=2, warmup=warmup).step_sizes(100, 0, 100)
    assert sizes == pytest.approx(2 * np.minimum(1, np.arange(1, 101) / rising))


@given(
    first=st.integers(1, 60),
    final=st.integers(1, 60),
    epochs=st.integers(1, 12),
    last_batch=st.sampled_from(["keep", "scale", "drop"]),
    cut=st.floats(0, 1),
)
def test_batches_epochs_and_examples_follow_the_definition(first, final, epochs, last_batch, cut):
    lengths, shares, passes, starts = [], [], [0], set()
    for epoch in range(epochs):
        size = round(first * (final / first) ** (epoch / max(1, epochs - 1)))
        own = [size] * (60 // size) + [60 % size] * (60 % size > 0 and last_batch != "drop")
        starts.add(len(lengths))
        lengths += own
        shares += [length / size if last_batch == "scale" else 1 for length in own]
        passes += [*(epoch + np.cumsum(own[:-1]) / 60), epoch + 1]

    sizes = {"batch_size": first, "final_batch_size": final}
    settings = Settings(**sizes, step_size=1, epochs=epochs, last_batch=last_batch)
    gradient = SimpleNamespace(drawn=0, n=60, is_used_for_batches=True)
    batches, steps = Batches(settings, gradient), np.arange(len(lengths) + 1)
    assert [(len(batch), gradient.share, step_size) for batch, step_size in batches] == [
        (length, share, 1) for length, share in zip(lengths, shares, strict=True)
    ]
    assert (len(batches), batches.epoch_starts) == (len(lengths), starts)
    assert settings.batching(60).examples(steps).tolist() == [0, *np.cumsum(lengths)]
    assert settings.batching(60).epochs(steps) == pytest.approx(passes)
    pieces = pairwise(sorted({*starts, int(cut * len(lengths)), len(lengths)}))
    assert [share for piece in pieces for share in settings.shares(60, *piece)] == shares


@pytest.mark.parametrize(("method", "passes"), [("sgd", 1), ("svrg", 2), ("line-search", 2)])
def test_a_run_counts_its_examples_as_its_batch_grows(method, passes):
    sizes = {"batch_size": 15, "final_batch_size": "full"}
    run = train(DATA, Settings(method=method, **sizes, step_size=0.1, epochs=3))
    assert run.epoch.tolist() == [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3]
    assert run.examples[[4, 6, 7]].tolist() == [60 * passes, 120 * passes, 180 * passes]
    assert run.label == f"{method}, batch 15 to 60, step 0.1"


def test_each_batch_size_has_its_own_seconds(monkeypatch):
    """On a clock that ticks at each step, small batches take longer for the same examples."""
    ticks, clock = count(1), [0]

    def ticking(theta, gradient, batches):
        for batch, step_size in batches:
            clock[0] = next(ticks)
            yield theta - step_size * gradient(theta, batch)

    monkeypatch.setattr(descent, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))
    sizes = {"batch_size": 15, "final_batch_size": "full"}
    run = train(DATA, Settings(method=ticking, **sizes, step_size=0.1, epochs=3))
    assert run.seconds.tolist() == run.step.tolist()
