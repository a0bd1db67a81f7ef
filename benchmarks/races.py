"""Tracked runs against their peers. Results must agree before times are compared."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from mnistreg import Dataset, Optimum, Run, Settings, solve, track, train
from mnistreg.objective import Objective
from mnistreg.tracking.series import SHARING_A_PASS
from report.config.known_runs import ARTICLE

from .measuring import Figures, agree, dataset, timed
from .peers import Jax, NumPy, StackedTorch, Torch

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
_GRID = [(1, 1), (10, 1), (100, 2), (1000, 10), (60_000, 500)]
_SAMPLE, _FULL_SAMPLE = 180, 20  # the fewest steps that a peer is timed over
_CHECKED = 20  # steps over which even the chaotic run can be compared


def _grid(step_sizes: list[float]) -> list[Settings]:
    pairs = zip(_GRID, step_sizes, strict=True)
    return [
        Settings(batch_size=size, epochs=epochs, step_size=step) for (size, epochs), step in pairs
    ]


def race(
    data: Dataset, grid: list[Settings], star: Optimum | None, peers: Iterable[NumPy]
) -> Figures:
    fresh = replace(data)  # nothing is prepared for this one
    ours, runs = timed(lambda: [train(fresh, settings, star) for settings in grid])
    figures = {"mnistreg (s)": ours}
    for run in runs:
        figures[f"batch {run.batch_size}: updates (s)"] = run.train_seconds
        figures[f"batch {run.batch_size}: the rest (s)"] = run.tracking_seconds
    seconds, _ = timed(partial(_evaluate_again, Objective(fresh, grid[0]), runs))
    figures["the objective's share of mnistreg's time"] = seconds / ours
    for peer in peers:
        pairs = zip(grid, runs, strict=True)
        total = sum(peer_seconds(peer, settings, run, star) for settings, run in pairs)
        figures |= {f"{peer.name} (s)": total, f"times as fast as {peer.name}": total / ours}
    return figures


def _evaluate_again(f: Objective, runs: list[Run]) -> None:
    """Evaluate the losses as often as the runs needed a pass for them."""
    for run in (run for run in runs if run.batch_size < run.train_size):
        iterates = np.array([f.pack(run.weights, run.bias)] * len(run.objective_steps))
        for first in range(0, len(iterates), SHARING_A_PASS):
            f.values(together := iterates[first : first + SHARING_A_PASS])
            f.test_losses(together)


def peer_seconds(peer: NumPy, settings: Settings, run: Run, star: Optimum | None) -> float:
    """Estimate a peer's whole run from a sample of steps, after a first that may compile."""
    target = star or run  # a peer is given the last iterate, and need not find it
    ours = np.array([run.test_accuracy, run.distance_w, run.distance_b])[:, 1 : _CHECKED + 1]
    is_full, fastest = run.batch_size == run.train_size, np.inf
    for stack in peer.stacks[:1] if is_full else peer.stacks:  # scoring is little of a full step
        steps = peer.tracked(settings, (target.weights, target.bias), stack)
        sample = stack * -(-(_FULL_SAMPLE if is_full else _SAMPLE) // stack)
        first = list(islice(steps, stack))
        seconds, rest = timed(partial(list[tuple[float, ...]], islice(steps, sample)))
        fastest = min(fastest, seconds / len(rest))
        theirs = np.array(first + rest)[:_CHECKED].T
        agree(peer.name, np.abs(theirs[0] - ours[0]).max() <= peer.tolerance)
        agree(peer.name, np.allclose(theirs[1:], ours[1:], rtol=peer.tolerance, atol=0))
    return float(fastest * run.step[-1])


def article() -> Figures:
    """The article's grid, tracked at every step."""
    data, kinds = dataset(), (NumPy, Torch, StackedTorch, Jax)
    figures = race(data, list(ARTICLE), None, (kind(data, 1) for kind in kinds))
    best = min(figures[f"times as fast as {kind.name}"] for kind in kinds)
    return figures | {"times as fast as the best peer": best}


def main() -> Figures:
    """The main experiment, tracked at every step."""
    data = dataset()
    return race(data, _grid([2**-7, 2**-4, 0.25, 1, 1]), solve(data), [Torch(data, 255)])


def fashion() -> Figures:
    """The main experiment on Fashion-MNIST, from $FASHION_MNIST or Debian's package, if present."""
    if not FASHION.is_dir():
        return {}
    data = dataset(FASHION)
    return race(data, _grid([0.001, 0.01, 0.1, 0.1, 0.1]), solve(data), [Torch(data, 255)])


def loop() -> Figures:
    """An epoch of a NumPy loop at batch 1: alone, under `track`, and with its own scoring."""
    figures: Figures = {}
    sources = {"MNIST": "mnist"} | ({"Fashion-MNIST": str(FASHION)} if FASHION.is_dir() else {})
    for name, source in sources.items():
        data, settings = dataset(source), Settings(batch_size=1, step_size=0.003)
        peer, star = NumPy(data, 255), solve(data)
        alone, _ = timed(partial(deque, peer.steps(settings), 0))
        ours, run = timed(partial(track, replace(data), peer.steps(settings), optimum=star))
        own = peer_seconds(peer, settings, run, star)
        figures |= {
            f"{name}: the loop alone (s)": alone,
            f"{name}: under track (s)": ours,
            f"{name}: with its own scoring (s)": own,
            f"{name}: times as fast under track": own / ours,
        }
    return figures
