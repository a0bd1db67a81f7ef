"""Each method's updates alone, against the same rule in PyTorch float32, written in place."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch

from mnistreg import Dataset, Settings
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.tracking.warmup import warm_up

from .measuring import Figures, agree, dataset, timed

# A batch size, its step size for SGD, mnistreg's epochs, and the steps that PyTorch is timed over.
_CASES = (1, 0.001, 1, 2000), (100, 0.1, 1, 500), (60_000, 0.1, 10, 5)


class _Rules:
    """theta is [W, b], and x has a column of ones."""

    def __init__(self, data: Dataset) -> None:
        x = np.column_stack([data.train_x / 255, np.ones(len(data.train_y))])
        self.x = torch.tensor(x, dtype=torch.float32)
        self.one_hot = torch.eye(data.n_classes)[torch.tensor(data.train_y, dtype=torch.int64)]

    def _batches(self, run: Settings) -> Iterator[Any]:
        n, size = len(self.x), run.batch(len(self.x))
        for epoch in range(run.epochs):
            order = torch.tensor(run.order(n, epoch))
            yield from [slice(None)] if size == n else order.split(size)

    def _residuals(self, theta: Any, x: Any, rows: Any) -> Any:
        return (x @ theta.T).softmax(1).sub_(self.one_hot[rows])

    def iterates(self, run: Settings) -> Iterator[Any]:
        alpha, mu, method, n = float(run.step_size), run.momentum, run.method, len(self.x)
        theta, state, squares = torch.zeros(3, self.one_hot.shape[1], self.x.shape[1])
        table = torch.zeros_like(self.one_hot)
        for t, rows in enumerate(self._batches(run), 1):
            if method == "svrg" and (t - 1) % run.steps_per_epoch(n) == 0:
                table = self._residuals(theta, self.x, slice(None))
                state = table.T @ self.x / n
            x = self.x[rows]
            residuals = self._residuals(theta, x, rows)
            if method in ("sgd", "averaged"):
                theta.addmm_(residuals.T, x, beta=1 - alpha * run.l2, alpha=-alpha / len(x))
                if method == "averaged":
                    state.lerp_(theta, 1 / t)
            elif method in ("svrg", "saga"):
                change = (residuals - table[rows]).T @ x
                theta.mul_(1 - alpha * run.l2).sub_(state, alpha=alpha)
                theta.sub_(change, alpha=alpha / len(x))
                if method == "saga":
                    state.add_(change, alpha=1 / n)
                    table[rows] = residuals
            else:
                g = torch.addmm(theta, residuals.T, x, beta=run.l2, alpha=1 / len(x))
                if method == "adam":
                    state.lerp_(g, 0.1)
                    squares.mul_(0.999).addcmul_(g, g, value=0.001)
                    spread = squares.div(1 - 0.999**t).sqrt_().add_(1e-8)
                    theta.addcdiv_(state, spread, value=-alpha / (1 - 0.9**t))
                elif method == "rmsprop":
                    squares.mul_(0.99).addcmul_(g, g, value=0.01)
                    theta.addcdiv_(g, squares.sqrt().add_(1e-8), value=-alpha)
                else:
                    state.mul_(mu).add_(g)
                    direction = g.add_(state, alpha=mu) if method == "nesterov" else state
                    theta.sub_(direction, alpha=alpha)
            yield state if method == "averaged" else theta


def updates() -> Figures:
    """An epoch of updates alone, with everyone's data ready. PyTorch is timed over a sample."""
    data, figures = dataset(), Figures()
    peer = _Rules(data)
    torch.set_flush_denormal(True)  # a decaying state would otherwise slow the peer down
    compiled = (name for name, traits in METHODS.items() if traits.has_kernel)
    for method in (name for name in compiled if not METHODS[name].sizes_steps):
        warm_up(data, "newton", "steps", method=method)
        for size, step, epochs, sample in _CASES:
            step_size = step / 100 if method in ("adam", "rmsprop") else step
            run = Settings(
                method=method, batch_size=size, step_size=step_size, epochs=epochs, average_from=0
            )
            f, iterates = Objective(data, run), peer.iterates(run)
            next(iterates)
            seconds, (last,) = timed(partial(deque[Any], islice(iterates, sample), 1))
            theta = np.column_stack(f.unpack(Descent(f, run).finish(1 + sample)))
            gap = np.linalg.norm(last.numpy() - theta) / np.linalg.norm(theta)
            agree(f"PyTorch's {method} at batch {size}", gap <= 1e-3)
            ours, _ = timed(Descent(f, run).finish)
            theirs = seconds / sample * run.n_steps(f.n)
            figures[f"{method}, batch {size}: mnistreg (ms)"] = 1000 * ours / epochs
            figures[f"{method}, batch {size}: times as fast as PyTorch"] = theirs / ours
    torch.set_flush_denormal(False)
    return figures
