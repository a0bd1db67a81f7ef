"""This section races tracked runs on dense data, against peers that also take both losses."""

import statistics
from dataclasses import replace
from functools import cache, partial

import numpy as np

from mnistreg import Dataset, Optimum, Run, Settings, solve, train
from mnistreg.tuning import tune

from .measuring import Figures, agree, timed
from .peers import NumPy, StackedTorch, Torch
from .races import peer_seconds

_SHAPES = (384, 10), (768, 10), (384, 50), (768, 200)  # features and classes
_TRAIN, _TEST = 20_000, 5000
_RUNS = (20, 1), (250, 5), (2000, 10), (_TRAIN, 50)  # batch sizes and epochs
_LOSSES = 5  # evaluations that a peer is timed over


def embeddings(features: int, classes: int) -> Dataset:
    """Return unit vectors like a network's: float32, with a common mean and a falling spectrum."""
    rng, y = np.random.default_rng(0), np.arange(_TRAIN + _TEST) % classes
    spread, y = np.arange(1, features + 1) ** -0.5, rng.permutation(y)
    centres = rng.normal(size=(classes, features)) * spread**0.5 * (0.2 + 0.11 * np.log(classes))
    x = (centres[y] + rng.normal(size=(len(y), features))) * spread + 3 * features**-0.5
    x = x @ np.linalg.qr(rng.normal(size=(features, features))).Q
    x = (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32)
    names = tuple(map(str, range(classes)))
    return Dataset(x[:_TRAIN], y[:_TRAIN], x[_TRAIN:], y[_TRAIN:], names)


@cache
def _case(features: int, classes: int) -> tuple[Dataset, Optimum, list[Settings]]:
    """Return the data, its optimum and the runs with tuned step sizes. That compiles them too."""
    data = embeddings(features, classes)
    runs = [Settings(batch_size=size, epochs=epochs, step_size="auto") for size, epochs in _RUNS]
    tuned = [replace(run, step_size=tune(data, run).step_size) for run in runs]
    train(data, replace(tuned[-1], epochs=1), optimum := solve(data))
    return data, optimum, tuned


def _loss_seconds(peer: NumPy, settings: Settings, run: Run) -> float:
    losses = partial(peer.losses, peer.array(run.weights), peer.array(run.bias), settings.l2)
    agree(peer.name, np.allclose(losses(), [run.train_loss, run.test_loss[-1]], peer.tolerance))
    seconds, _ = timed(lambda: [losses() for _ in range(_LOSSES)])
    return seconds / _LOSSES * len(run.objective_steps)


def dense() -> Figures:
    """Tracked runs on 20,000 embeddings, and 5,000 to test. Peers take both losses too."""
    figures, ratios = Figures(), dict[str, list[float]]()
    for shape in _SHAPES:
        data, optimum, runs = _case(*shape)
        peers = [kind(data, optimum.pixel_scale) for kind in (NumPy, Torch, StackedTorch)]
        figures[f"{shape[0]} × {shape[1]}: the optimum's accuracy"] = optimum.test_accuracy
        for settings in runs:
            case = f"{shape[0]} × {shape[1]}, batch {settings.batch_size}"
            ours, run = timed(partial(train, replace(data), settings, optimum))
            figures[f"{case}: mnistreg (s)"] = ours
            for peer in peers:
                theirs = peer_seconds(peer, settings, run, optimum)
                ratio = (theirs + _loss_seconds(peer, settings, run)) / ours
                figures[f"{case}: times as fast as {peer.name}"] = ratio
                ratios.setdefault(peer.name, []).append(ratio)
    for name, its in ratios.items():
        figures[f"times as fast as {name}: the least"] = min(its)
        figures[f"times as fast as {name}: the geometric mean"] = statistics.geometric_mean(its)
    return figures
