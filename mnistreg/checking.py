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
_SIZES = [(13, 784, 10), (7, 5, 3), (6, 3, 2), (1, 4, 3)]
_SENTENCES: dict[Cause, str] = {
    "sign": "A sign is wrong. The gradient points uphill: p − onehot(y), and plus l2 times W or b.",
    "sum": "It takes the sum over the examples, and not their mean. Divide by len(y).",
    "no penalty": "The penalty is missing. Add l2 * W to grad_W, and l2 * b to grad_b.",
    "free bias": (
        "The bias is not penalised. That is no slip but another problem, whose optimum lies "
        "elsewhere, so its distance to this one will not fall to zero. For this one, add l2 * b."
    ),
    "overflow": "The softmax fails for large scores. Subtract each example's largest before exp.",
}
_LACKING = (
    "It is right on batches that have every class, but not on a single example. "
    "Take the number of classes from len(b), and not from y. "
)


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
    for n, features, classes in _SIZES:
        with np.errstate(all="ignore"):
            verdict = _on_problem(gradient, n, features, classes)
        if not verdict:
            return Check(verdict.cause, _LACKING + verdict.sentence) if n < classes else verdict
    return verdict


def _on_problem(gradient: Callable[..., Any], n: int, features: int, classes: int) -> Check:
    rng = np.random.default_rng(0)
    W, b = rng.normal(size=(classes, features)) / features**0.5, rng.normal(size=classes)
    X, y = rng.normal(size=(n, features)), rng.permutation(np.arange(n) % classes)
    W[:, 0] = 1  # so the first feature moves all scores together, which changes no probability
    given = [array.copy() for array in (W, b, X, y)]
    call = f"Called with (W, b, X, y, l2), where W is {W.shape}, X {X.shape} and y {y.shape},"
    try:
        result = gradient(*given, _L2)
        found = list(map(as_array, result)) if isinstance(result, tuple | list) else []
    except Exception as error:  # the function is the user's, and can raise anything
        cause: Cause = "shape" if isinstance(error, ValueError | IndexError) else "unknown"
        return Check(cause, f"{call} it raises {type(error).__name__}: {error}")
    if (returned := [part.shape for part in found]) != [W.shape, b.shape]:
        actual = " and ".join(map(str, returned)) or "no such pair"
        wanted = "(grad_W, grad_b) in the shapes of W and b"
        return Check("shape", f"{call} it must return {wanted}, but it returns {actual}.")
    if not all(map(np.array_equal, given, (W, b, X, y))):
        return Check("unknown", "It changes one of its arguments in place. Work on a copy.")
    factors = map(_factors, found, model.gradient(W, b, X, y, 0), (_L2 * W, _L2 * b))
    X[:, 0] = _LARGE_SCORE * (-1) ** np.arange(n)
    try:
        is_stable = norm(as_array(gradient(W, b, X, y, _L2)[1]) - found[1]) <= 0.01 * norm(found[1])
    except (ArithmeticError, ValueError):  # from math.exp, for one
        is_stable = False
    return _diagnosed(np.array([*factors]), n, overflows=not is_stable)


def _factors(found: Floats, of_loss: Floats, of_penalty: Floats) -> Floats:
    """Return the multiples of the two right terms that add up to what was found, or else NaN."""
    terms = np.column_stack([of_loss.ravel(), of_penalty.ravel()])
    factors = np.linalg.pinv(terms) @ found.ravel()
    is_explained = norm(terms @ factors - found.ravel()) <= _TOLERANCE * norm(found) < np.inf
    return np.where(is_explained, np.round(factors, 3) + 0.0, np.nan)  # the sum leaves no -0


def _diagnosed(factors: Floats, n: int, overflows: bool) -> Check:
    """Judge the factors, which have a row for W and for b, and a column for each term."""
    of_data, of_penalty = factors.T
    slips: dict[Cause, Any] = {
        "sign": np.any(factors < 0),
        "sum": n > 1 and np.any(abs(of_data) == n),
        "no penalty": of_penalty[0] == 0,
        "overflow": overflows,
        "free bias": of_penalty[0] != 0 and of_penalty[1] == 0,
    }
    causes = [cause for cause, is_made in slips.items() if is_made]
    if np.all(factors == 1) and not causes:
        return Check(None, "The gradient is right, also where exp would overflow.")
    if causes and np.isin(abs(factors), [0, 1, n]).all() and of_data.all():
        return Check(causes[0], " ".join(_SENTENCES[cause] for cause in causes))
    said = [
        f"{name} is not this loss's."
        if np.isnan(loss)
        else f"{name} has {loss:g} times the data's term, and {penalty:g} times the penalty's."
        for name, (loss, penalty) in zip(("grad_W", "grad_b"), factors, strict=True)
        if (loss, penalty) != (1, 1)
    ]
    loss = "The loss is the mean cross-entropy plus l2/2 (|W|² + |b|²)."
    return Check("unknown", f"On a batch of {n}, {' '.join(said)} {loss}")
