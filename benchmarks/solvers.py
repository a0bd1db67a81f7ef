"""Against scikit-learn and SciPy, which get a column of ones so that they minimise the same f."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from mnistreg import Dataset, Settings, model, solve
from mnistreg.arrays import Floats
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import DEFAULT_L2
from mnistreg.tracking.warmup import warm_up

from .measuring import Figures, agree, dataset, timed

_EPOCHS = 3
_NEAR, _MOST_STEPS = 1e-4, 1000


def _inputs(data: Dataset) -> Floats:
    return np.column_stack([data.train_x / 255, np.ones(len(data.train_y))])


def _fit(x: Any, data: Dataset, **options: Any) -> tuple[float, tuple[Floats, Floats]]:
    """Return the seconds that a fit takes, and its W and b."""
    peer = LogisticRegression(C=1 / (DEFAULT_L2 * x.shape[0]), fit_intercept=False, **options)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(partial(peer.fit, x, data.train_y))
    return seconds, (peer.coef_[:, :-1], peer.coef_[:, -1])


def optimum() -> Figures:
    """The optimum at l2 = 1e-3. The peer is asked for a distance of 1e-8, and may stop short."""
    data = dataset()
    ours, found = timed(lambda: solve(replace(data)))
    x = _inputs(data)
    # Its tolerance is on the gradient's largest entry, which is below the gradient's norm.
    seconds, (W, b) = _fit(x, data, solver="newton-cg", tol=1e-11, max_iter=5000)
    gradient = model.gradient(W, b, x[:, :-1], data.train_y, DEFAULT_L2)
    bound = float(np.linalg.norm(np.column_stack(gradient))) / DEFAULT_L2
    agree("newton-cg", np.linalg.norm(W - found.weights) <= bound + found.distance_bound < 0.01)
    return {
        "mnistreg (s)": ours,
        "mnistreg: passes": found.passes,
        "mnistreg: distance bound": found.distance_bound,
        "newton-cg (s)": seconds,
        "newton-cg: distance bound": bound,
        "times as fast as newton-cg": seconds / ours,
    }


def lbfgs() -> Figures:
    """L-BFGS to a distance of 1e-4, untracked. Both keep ten pairs, and have their data ready."""
    data = dataset()
    warm_up(data, "newton", "steps", method="lbfgs")
    run = Settings(method="lbfgs", batch_size="full", step_size=1, epochs=_MOST_STEPS)
    f, x, found = Objective(data, run), _inputs(data).T.copy(), solve(data)
    star, labels = np.column_stack([found.weights, found.bias]), (np.arange(f.n), data.train_y)

    def is_near(theta: Floats) -> bool:
        return bool(np.linalg.norm(theta - star) < _NEAR)

    def descend(descent: Descent) -> Descent:
        while descent.step < _MOST_STEPS and not is_near(np.column_stack(f.unpack(descent.theta))):
            descent.advance(1)
        return descent

    def value_and_gradient(flat: Floats) -> tuple[float, Floats]:
        scores = flat.reshape(star.shape) @ x
        scores -= scores.max(axis=0)
        residuals = np.exp(scores)
        totals = residuals.sum(axis=0)
        loss = np.mean(np.log(totals) - scores.T[labels])
        residuals /= totals
        residuals.T[labels] -= 1
        return loss + f.l2 / 2 * flat @ flat, (residuals @ x.T).ravel() / f.n + f.l2 * flat

    def stop_if_near(intermediate_result: OptimizeResult) -> None:
        if is_near(intermediate_result.x.reshape(star.shape)):
            raise StopIteration

    ours, descent = timed(partial(descend, Descent(f, run)))
    options = {"maxcor": 10, "ftol": 0, "gtol": 0, "maxiter": _MOST_STEPS}
    peer = partial(minimize, method="L-BFGS-B", jac=True, callback=stop_if_near, options=options)
    # SciPy's own BLAS has little to do, and its idle threads would take the cores from NumPy's.
    pools = ThreadpoolController()
    of_scipy = [pool["filepath"] for pool in pools.info() if "scipy.libs" in pool["filepath"]]
    with pools.select(filepath=of_scipy).limit(limits=1):
        theirs, end = timed(partial(peer, value_and_gradient, np.zeros(star.size)))
    agree("L-BFGS-B", is_near(end.x.reshape(star.shape)) and descent.step < _MOST_STEPS)
    return {
        "mnistreg (s)": ours,
        "mnistreg: passes": int(descent.updates.examples(np.array(descent.step))) / f.n,
        "L-BFGS-B (s)": theirs,
        "L-BFGS-B: passes": end.nfev,
        "times as fast as SciPy": theirs / ours,
    }


def saga() -> Figures:
    """An epoch of SAGA at batch 1."""
    data = dataset()
    warm_up(data, "newton", "steps", method="saga")
    run = Settings(
        method="saga", batch_size=1, step_size=0.003, epochs=_EPOCHS, sampling="replacement"
    )
    f, x = Objective(data, run), _inputs(data)
    ours, theta = timed(Descent(f, run).finish)
    value, ours = f.value(theta), ours / _EPOCHS
    figures = {"mnistreg (ms)": 1000 * ours}
    for kind, matrix in (("dense", x), ("sparse", csr_array(x))):
        # The difference leaves out what it does before its first epoch.
        one, _ = _fit(matrix, data, solver="saga", tol=0, max_iter=1, random_state=0)
        several, end = _fit(matrix, data, solver="saga", tol=0, max_iter=_EPOCHS, random_state=0)
        theirs = (several - one) / (_EPOCHS - 1)
        # It draws its own examples and chooses its own step size, so the ends are only alike.
        agree("saga", abs(f.value(f.pack(*end)) / value - 1) < 0.1)
        figures[f"times as fast as scikit-learn on a {kind} matrix"] = theirs / ours
    return figures
