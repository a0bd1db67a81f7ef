"""`check`, on gradients with the slips that students make."""

import numpy as np
import pytest

from mnistreg import check, model


def written(shift=None, mean=len, sign=1, on_w=1, on_b=1, kind=float, onehot=None):
    def gradient(W, b, X, y, l2):
        W, b, X = (np.asarray(part, kind) for part in (W, b, X))
        scores = X @ W.T + b
        p = np.exp(shift(scores) if shift else scores - scores.max(axis=1, keepdims=True))
        r = (
            sign
            * (p / p.sum(axis=1, keepdims=True) - np.eye(onehot(y) if onehot else len(b))[y])
            / mean(y)
        )
        return r.T @ X + on_w * l2 * W, r.sum(axis=0) + on_b * l2 * b

    return gradient


def scales_in_place(W, b, X, y, l2):
    result = model.gradient(W, b, X, y, l2)
    X /= 255
    return result


@pytest.mark.parametrize("gradient", [model.gradient, written(), written(kind=np.float32)])
def test_a_right_gradient_passes(gradient):
    verdict = check(gradient)
    assert (verdict.ok, bool(verdict), verdict.cause) == (True, True, None)


@pytest.mark.parametrize(
    ("gradient", "cause", "phrase"),
    [
        (written(mean=lambda y: 1), "sum", "Divide by len(y)"),
        (written(mean=lambda y: 1, on_w=13, on_b=13), "sum", "mean"),
        (written(sign=-1), "sign", "p − onehot(y)"),
        (written(sign=-1, on_w=-1, on_b=-1), "sign", "sign"),
        (written(on_w=-1, on_b=-1), "sign", "sign"),
        (written(on_w=0, on_b=0), "no penalty", "l2 * W"),
        (written(on_b=0), "free bias", "no slip but another problem, whose optimum lies elsewhere"),
        (written(mean=lambda y: 1, on_w=0, on_b=0), "sum", "The penalty is missing"),
        (written(shift=lambda s: s), "overflow", "large scores"),
        (written(shift=lambda s: s - s.max()), "overflow", "each example"),
        (written(shift=lambda s: s.clip(-500, 500)), "overflow", "large"),
        (written(shift=lambda s: s, on_b=0), "overflow", "The bias is not penalised"),
        (written(shift=lambda s: s, mean=lambda y: 1), "sum", "large scores"),
        (written(onehot=lambda y: y.max() + 1), "unknown", "the number of classes from len(b)"),
        (written(on_w=2, on_b=2), "unknown", "and 2 times the penalty's"),
        (written(on_w=1.001), "unknown", "grad_W has 1 times the data's term, and 1.001 times"),
        (written(shift=lambda s: s - s.max(axis=0)), "unknown", "grad_W is not this loss's"),
        (written(onehot=lambda y: 10), "shape", "(W, b, X, y, l2), where W is (3, 5)"),
        (lambda W, b, X, y, l2: (X @ W, b), "shape", "raises ValueError"),
        (lambda W, b, X, y, l2: (W.T, b), "shape", "returns (784, 10) and (10,)"),
        (lambda W, b, X, y, l2: W, "shape", "no such pair"),
        (lambda W, b, X, y, l2: None, "shape", "no such pair"),
        (lambda W, b, X, y, l2: (0 * W, 0 * b), "unknown", "0 times the data's"),
        (lambda W, b, X, y, l2: (np.nan * W, np.inf * b), "unknown", "not this loss's"),
        (lambda W, b, X, y: (W, b), "unknown", "TypeError"),
        (scales_in_place, "unknown", "in place"),
    ],
)
def test_a_slip_is_named(gradient, cause, phrase):
    verdict = check(gradient)
    assert (verdict.ok, bool(verdict), verdict.cause) == (False, False, cause)
    assert phrase in str(verdict) == verdict.sentence == check(gradient).sentence
