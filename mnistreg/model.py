"""This is softmax regression in plain NumPy. The report prints it, and it checks the kernels.

f(W, b) = mean_i -log softmax(W x_i + b)[y_i] + l2/2 (|W|^2 + |b|^2)

X  (n_examples, n_features)  pixels / pixel_scale
y  (n_examples,)             class indices
W  (n_classes, n_features)
b  (n_classes,)
"""

from collections.abc import Iterator

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.settings import Settings


def log_softmax(scores: Floats) -> Floats:
    # With each row's largest score at 0, exp cannot overflow.
    shifted: Floats = scores - scores.max(axis=1, keepdims=True)
    total: Floats = np.exp(shifted).sum(axis=1, keepdims=True)
    return shifted - np.log(total)


def loss(W: Floats, b: Floats, X: Floats, y: Ints, l2: float) -> float:
    log_p = log_softmax(X @ W.T + b)[np.arange(len(y)), y]
    return float(-log_p.mean() + l2 / 2 * (np.sum(W**2) + np.sum(b**2)))


def gradient(W: Floats, b: Floats, X: Floats, y: Ints, l2: float) -> tuple[Floats, Floats]:
    residual = np.exp(log_softmax(X @ W.T + b))
    residual[np.arange(len(y)), y] -= 1
    residual /= len(y)
    return residual.T @ X + l2 * W, residual.sum(axis=0) + l2 * b


def accuracy(W: Floats, b: Floats, X: Floats, y: Ints) -> float:
    return float(np.mean(np.argmax(X @ W.T + b, axis=1) == y))


def descend(X: Floats, y: Ints, n_classes: int, run: Settings) -> Iterator[tuple[Floats, Floats]]:
    """Yield W and b at the start and after every step."""
    n = len(y)
    W, b = np.zeros((n_classes, X.shape[1])), np.zeros(n_classes)
    yield W, b
    step_sizes = iter(run.step_sizes(n, 0, run.n_steps(n)))
    for epoch in range(run.epochs):
        order, size = run.order(n, epoch), run.batch(n, epoch)
        for start in range(0, size * run.steps_per_epoch(n, epoch), size):
            batch = order[start : start + size] if size < n else slice(n)
            grad_W, grad_b = gradient(W, b, X[batch], y[batch], run.l2)
            if run.last_batch == "scale":  # a short batch counts for as much less
                share = len(y[batch]) / size
                grad_W, grad_b = share * grad_W, share * grad_b
            alpha = next(step_sizes)
            W, b = W - alpha * grad_W, b - alpha * grad_b
            yield W, b
