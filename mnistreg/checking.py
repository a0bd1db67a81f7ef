"""`check` tests a user's gradient against the model's, and names the usual slips."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.linalg import norm

from mnistreg import model
from mnistreg.arrays import Floats, as_array

Cause = Literal["shape", "sign", "sum", "no penalty", "free bias", "overflow", "unknown"]

_TOLERANCE = 1e-4  # of a gradient's length, so that one in float32 passes
_LARGE_SCORE = 1000  # exp overflows from 710 on
_L2 = 0.3
# Examples, features and classes. MNIST's come first, so a slip is named even where they are fixed.
_SIZES = [(13, 784, 10), (7, 5, 3), (1, 4, 3), (6, 2, 2)]
_SENTENCES: dict[Cause, str] = {
    "sign": "A sign is wrong. The gradient points uphill: p − onehot(y), and plus l2 times W or b.",
    "sum": "It takes the sum over the examples, and not their mean. Divide by len(y).",
    "no penalty": "The penalty is missing. Add l2 * W to grad_W, and l2 * b to grad_b.",
    "free bias": (
        "The bias is not penalised. That is no slip but another problem, whose optimum lies "
        "elsewhere, so its distance to this one will not fall to zero. For this one, add l2 * b."
    ),
    "overflow": (
        "It is right for small scores, but the softmax fails for large ones. "
        "Subtract each example's largest score before exp."
    ),
}


@dataclass(frozen=True)
class Check:
    """This is the verdict on a gradient. It is true if the gradient is right."""

    cause: Cause | None
    sentence: str

    @property
    def ok(self) -> bool:
        return self.cause is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.sentence


def check(gradient: Callable[..., Any]) -> Check:
    """Test a function (W, b, X, y, l2) -> (grad_W, grad_b) on small seeded problems."""
    rng = np.random.default_rng(0)
    for offset, tolerance in (0, _TOLERANCE), (_LARGE_SCORE, _LARGE_SCORE * _TOLERANCE / 10):
        for n, features, classes in _SIZES:
            W, b = rng.normal(size=(classes, features)) / features**0.5, rng.normal(size=classes)
            X, y = rng.normal(size=(n, features)), rng.permutation(np.arange(n) % classes)
            if offset:  # all scores of an example move together, which changes no probability
                W[:, 0], X[:, 0] = 1, offset * (-1) ** np.arange(n)
            with np.errstate(all="ignore"):
                fault = _fault(gradient, tolerance, W, b, X, y)
            if fault is not None:
                return Check("overflow", _SENTENCES["overflow"]) if offset else fault
    return Check(None, "The gradient is right, also where exp would overflow.")


def _fault(gradient: Callable[..., Any], tolerance: float, *problem: Any) -> Check | None:
    W, b, X, y = problem
    given = [array.copy() for array in problem]
    shapes = f"With W {W.shape}, b {b.shape}, X {X.shape} and the class indices y {y.shape},"
    try:
        result = gradient(*given, _L2)
        found = list(map(as_array, result)) if isinstance(result, tuple | list) else []
    except Exception as error:  # the function is the user's, and can raise anything
        cause: Cause = "shape" if isinstance(error, ValueError | IndexError) else "unknown"
        return Check(cause, f"{shapes} it raises {type(error).__name__}: {error}")
    if (returned := [part.shape for part in found]) != [W.shape, b.shape]:
        actual = " and ".join(map(str, returned)) or "no such pair"
        wanted = "(grad_W, grad_b) in the shapes of W and b"
        return Check("shape", f"{shapes} it must return {wanted}, but it returns {actual}.")
    if not all(map(np.array_equal, given, problem)):
        return Check("unknown", "It changes one of its arguments in place. Work on a copy.")
    pairs = zip(found, model.gradient(W, b, X, y, _L2), strict=True)
    if all(norm(part - right) <= tolerance * norm(right) for part, right in pairs):
        return None
    of_w, of_b = map(_factors, found, model.gradient(W, b, X, y, 0), (_L2 * W, _L2 * b))
    return _diagnosed(of_w, of_b, len(y))


def _factors(found: Floats, of_loss: Floats, of_penalty: Floats) -> Floats:
    """Return the multiples of the two right terms that add up to what was found, or else NaN."""
    terms = np.column_stack([of_loss.ravel(), of_penalty.ravel()])
    factors = np.linalg.pinv(terms) @ found.ravel()
    is_explained = norm(terms @ factors - found.ravel()) <= _TOLERANCE * norm(found) < np.inf
    return np.where(is_explained, np.round(factors, 3) + 0.0, np.nan)  # the sum leaves no -0


def _diagnosed(of_w: Floats, of_b: Floats, n: int) -> Check:
    factors = np.array([of_w, of_b])
    slips: dict[Cause, Any] = {
        "sign": np.any(factors < 0),
        "sum": n > 1 and np.any(abs(factors[:, 0]) == n),
        "no penalty": of_w[1] == 0,
        "free bias": of_w[1] != 0 and of_b[1] == 0,
    }
    causes = [cause for cause, is_made in slips.items() if is_made]
    if causes and np.isin(abs(factors), [0, 1, n]).all() and factors[:, 0].all():
        return Check(causes[0], " ".join(_SENTENCES[cause] for cause in causes))
    said = [
        f"{name} is not this loss's."
        if np.isnan(loss)
        else f"{name} has {loss:g} times the data's term, and {penalty:g} times the penalty's."
        for name, (loss, penalty) in zip(("grad_W", "grad_b"), factors, strict=True)
        if (loss, penalty) != (1, 1)
    ]
    loss = "The loss is the mean cross-entropy plus l2/2 (|W|² + |b|²)."
    return Check("unknown", f"On {n} examples, {' '.join(said) or 'it is slightly off.'} {loss}")
