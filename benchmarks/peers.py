"""The same runs as users of NumPy, PyTorch and JAX would write them. Data is converted once."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from mnistreg import Dataset, Settings
from mnistreg.arrays import Floats

Star = tuple[Floats, Floats]
Tracked = Iterator[tuple[float, ...]]  # the accuracy, and the distances of W and b


class NumPy:
    name, tolerance = "NumPy", 1e-9
    stacks: tuple[int, ...] = (1,)  # the iterates that may be scored together; the fastest counts

    def __init__(self, data: Dataset, scale: float) -> None:
        inputs = (x.astype(float) / scale for x in (data.train_x, data.test_x))
        self.x, self.test_x = map(self.array, inputs)
        self.y, self.test_y = self.array(data.train_y), self.array(data.test_y)
        self.shape = data.n_classes, data.n_features

    def array(self, values: Any) -> Any:
        return values

    def batches(self, run: Settings) -> Iterator[tuple[Any, Any]]:
        n, size = len(self.y), run.batch(len(self.y))
        for epoch in range(run.epochs):
            in_order = run.sampling == "in-order" or size == n
            order = self.array(run.order(n, epoch))
            for start in range(0, n, size):  # a slice copies nothing
                rows = slice(start, start + size) if in_order else order[start : start + size]
                yield self.x[rows], self.y[rows]

    def steps(self, run: Settings) -> Iterator[tuple[Any, Any]]:
        W, b = np.zeros(self.shape), np.zeros((self.shape[0], 1))
        alpha = float(run.step_size)
        for x, y in self.batches(run):
            p = W @ x.T + b  # classes first, which BLAS and the reductions both do faster
            p = np.exp(p - p.max(axis=0))
            p /= p.sum(axis=0)
            p[y, np.arange(len(y))] -= 1
            p *= alpha / len(y)
            if run.l2:
                W *= 1 - alpha * run.l2
                b *= 1 - alpha * run.l2
            W -= p @ x
            b -= p.sum(axis=1, keepdims=True)
            yield W, b

    def tracked(self, run: Settings, star: Star, stack: int) -> Tracked:
        for W, b in self.steps(run):
            accuracy = np.mean((W @ self.test_x.T + b).argmax(axis=0) == self.test_y)
            yield (
                accuracy,
                float(np.linalg.norm(W - star[0])),
                float(np.linalg.norm(b[:, 0] - star[1])),
            )

    def losses(self, W: Any, b: Any, l2: float) -> tuple[float, float]:
        """Return the objective and the test loss."""
        penalty = l2 / 2 * float((W * W).sum() + (b * b).sum())
        return self.loss(W, b, self.x, self.y) + penalty, self.loss(W, b, self.test_x, self.test_y)

    def loss(self, W: Any, b: Any, x: Any, y: Any) -> float:
        scores = W @ x.T + b[:, None]
        scores -= scores.max(axis=0)
        return float(np.mean(np.log(np.exp(scores).sum(axis=0)) - scores[y, np.arange(len(y))]))


class Torch(NumPy):
    """This peer writes the gradient out and updates in place, which is faster than autograd."""

    name, tolerance = "PyTorch float32", 1e-3

    def array(self, values: Any) -> Any:
        return torch.tensor(
            values, dtype=torch.float32 if values.dtype.kind == "f" else torch.int64
        )

    def steps(self, run: Settings) -> Iterator[tuple[Any, Any]]:
        W, b = torch.zeros(self.shape), torch.zeros(self.shape[0])
        alpha = float(run.step_size)
        one_hot, keep = torch.eye(self.shape[0]), 1 - alpha * run.l2
        for x, y in self.batches(run):
            residual = torch.addmm(b, x, W.T).softmax(1).sub_(one_hot[y])
            W.addmm_(residual.T, x, beta=keep, alpha=-alpha / len(y))
            b.mul_(keep).sub_(residual.sum(0), alpha=alpha / len(y))
            yield W, b

    def tracked(self, run: Settings, star: Star, stack: int) -> Tracked:
        star_w, star_b = map(self.array, star)
        for W, b in self.steps(run):
            right = (torch.addmm(b, self.test_x, W.T).argmax(1) == self.test_y).sum().item()
            yield (
                right / len(self.test_y),
                torch.dist(W, star_w).item(),
                torch.dist(b, star_b).item(),
            )

    def loss(self, W: Any, b: Any, x: Any, y: Any) -> float:
        return float(torch.nn.functional.cross_entropy(torch.addmm(b, x, W.T), y))


class StackedTorch(Torch):
    """Not how the loop is usually written: several iterates share one product with the test set."""

    name, stacks = "PyTorch float32, stacked", (20, 64)

    def tracked(self, run: Settings, star: Star, stack: int) -> Tracked:
        (star_w, star_b), steps = map(self.array, star), self.steps(run)
        while kept := [(W.clone(), b.clone()) for W, b in islice(steps, stack)]:
            W, b = (torch.stack(part) for part in zip(*kept, strict=True))
            scores = torch.addmm(b.view(-1, 1), W.flatten(0, 1), self.test_x.T).view(*b.shape, -1)
            own = scores.gather(1, self.test_y.expand(len(b), 1, -1))[:, 0]
            right = (own >= scores.amax(1)).sum(1).double() / len(self.test_y)  # faster than argmax
            columns = right, (W - star_w).flatten(1).norm(dim=1), (b - star_b).norm(dim=1)
            yield from zip(*(column.tolist() for column in columns), strict=True)


class Jax(NumPy):
    """One compiled call takes a stack of steps, and scores all their iterates in one product."""

    name, tolerance, stacks = "JAX float32", 1e-3, (20, 64, 200)

    def array(self, values: Any) -> Any:
        return jnp.asarray(values, jnp.float32 if values.dtype.kind == "f" else jnp.int32)

    def tracked(self, run: Settings, star: Star, stack: int) -> Tracked:
        """The batch size must divide the number of examples."""
        n, size = len(self.y), run.batch(len(self.y))
        model = jnp.zeros(self.shape), jnp.zeros(self.shape[0])
        data = self.x, self.y, self.test_x, self.test_y
        given = tuple(map(self.array, star)), run.step_size, run.l2
        if size == n:
            batches = np.zeros((run.epochs, 0), np.int32)
        else:
            orders = [run.order(n, epoch) for epoch in range(run.epochs)]
            batches = np.array(orders, np.int32).reshape(-1, size)
        for first in range(0, len(batches), stack):
            model, columns = _stack(model, batches[first : first + stack], data, *given)
            yield from zip(*(np.asarray(column).tolist() for column in columns), strict=True)


@partial(jax.jit, static_argnames="l2")
def _stack(model: Any, batches: Any, data: Any, star: Any, alpha: float, l2: float) -> Any:
    """An empty batch stands for all examples."""
    train_x, train_y, test_x, test_y = data

    def step(model: Any, batch: Any) -> Any:
        W, b = model
        x, y = (train_x[batch], train_y[batch]) if len(batch) else (train_x, train_y)
        residual = (jax.nn.softmax(x @ W.T + b) - jax.nn.one_hot(y, len(b))) / len(y)
        model = W - alpha * (residual.T @ x + l2 * W), b - alpha * (residual.sum(0) + l2 * b)
        return model, model

    model, (W, b) = jax.lax.scan(step, model, batches)
    scores = (W.reshape(b.size, -1) @ test_x.T).reshape(*b.shape, -1) + b[:, :, None]
    own = jnp.take_along_axis(scores, test_y[None, None], axis=1)[:, 0]
    right = (own >= scores.max(axis=1)).mean(axis=1)  # faster than argmax
    distance_w = jnp.linalg.norm((W - star[0]).reshape(len(W), -1), axis=1)
    return model, (right, distance_w, jnp.linalg.norm(b - star[1], axis=1))
