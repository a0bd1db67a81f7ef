"""This study predicts and measures the distance at which SGD with a constant step settles.

Near the optimum, the error e follows e <- e - step (H e + noise), and the noise of a batch of B
drawn with replacement has covariance S / B. For a small step the covariance C of e settles where
H C + C H = step S / B, so E|e|^2 = tr C = step / (2 B) tr(H^-1 S) (Mandt et al., 2017).
"""

import math
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg

from mnistreg.arrays import Floats, Ints
from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.methods.descent import Pack
from mnistreg.objective import Objective
from mnistreg.optimum import Operator, Preconditioner, conjugate_gradients
from mnistreg.results import Optimum
from mnistreg.settings import MAX_STEPS, Sampling, Settings
from mnistreg.studies.design import RELAXATIONS, settling_steps
from mnistreg.studies.results import Curvature, Floor

_MOST_DRAWS = 20_000  # orders of the examples, since each draw has a fixed cost
_FEW, _JOINED = 256, 128  # below so many examples, so many epochs are drawn at once
_SAMPLES = 400  # checkpoints
_PROBES = 4, 400  # the fewest and the most random vectors that estimate the trace
_PRECISION = 0.02  # of the trace, so 1% of the distance


@dataclass(frozen=True, kw_only=True)
class _Joined(Settings):
    """These settings draw `_JOINED` epochs at once, as a new generator costs more than an epoch."""

    def order(self, n: int, epoch: int) -> Ints:
        block, place = divmod(epoch, _JOINED)
        order: Ints = _orders(self.sampling, self.seed, n, block)[place]
        return order


@lru_cache(maxsize=8)
def _orders(sampling: Sampling, seed: int, n: int, block: int) -> Ints:
    rng = np.random.default_rng([seed, block])
    if sampling == "replacement":
        return rng.integers(n, size=(_JOINED, n))
    epochs = np.tile(np.arange(n), (_JOINED, 1))
    return epochs if sampling == "in-order" else rng.permuted(epochs, axis=1)


def curvature(data: Dataset, optimum: Optimum) -> Curvature:
    f = Objective(data, optimum.problem)
    _, _, p = f.evaluate(f.pack(optimum.weights, optimum.bias))
    hessian, residuals, rng = f.hessian(p), f.residuals(p), np.random.default_rng(0)
    with threads.one_blas_thread():
        # The probes are solved loosely, so another preconditioner would move the trace's digits.
        inverse, mean = Preconditioner(f, p).at(p, formed=0), f.mean_outer(residuals)
        smallest, largest = _extremes(f, hessian, inverse, rng)

        # A sum of centred gradients with random signs, over sqrt(n), has covariance S.
        probes: list[float] = []
        error = math.inf
        while len(probes) < _PROBES[1]:
            signs = rng.choice([-1.0, 1.0], f.n)
            v = math.sqrt(f.n) * (f.mean_outer(signs[:, None] * residuals) - signs.mean() * mean)
            solved, _ = conjugate_gradients(hessian, inverse, v, 0.02 * float(np.linalg.norm(v)))
            probes.append(float(np.vdot(v, solved)))
            if len(probes) >= _PROBES[0]:
                error = float(np.std(probes, ddof=1)) / math.sqrt(len(probes))
                if error <= _PRECISION * np.mean(probes):
                    break
    return Curvature(
        smallest=smallest,
        largest=largest,
        loss_trace=float(np.mean(f.squared_lengths * (1 - np.einsum("ik,ik->i", p, p)))),
        noise_trace=float(np.mean(probes)),
        noise_trace_error=error,
    )


def _extremes(
    f: Objective, hessian: Operator, inverse: Operator, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the Hessian's least and greatest eigenvalues in the directions that training takes.

    Gradients sum to zero over the classes, and vanish on features that are always zero. The other
    directions have the eigenvalue l2, but never hold any error.
    """
    used = np.append(f.x.any(axis=0), True)[:, None]
    size = math.prod(f.shape)

    def within(vector: Floats) -> Floats:
        theta, kept = vector.reshape(f.shape)[:, : f.n_classes], np.zeros(f.shape)
        kept[:, : f.n_classes] = used * (theta - theta.mean(axis=1, keepdims=True))
        return kept

    def restricted(operator: Operator, outside: float) -> "LinearOperator[np.float64]":
        def apply(vector: Floats) -> Floats:
            inside = within(vector)
            return within(operator(inside)).ravel() + outside * (vector.ravel() - inside.ravel())

        return LinearOperator((size, size), matvec=apply, dtype=np.float64)

    start = within(rng.standard_normal(size)).ravel()
    (largest,) = eigsh(restricted(hessian, 0), 1, v0=start, tol=1e-4, return_eigenvectors=False)
    with warnings.catch_warnings(action="ignore"):  # amid a cluster, any of its values will do
        (smallest,), _ = lobpcg(
            restricted(hessian, largest),
            start[:, None],
            M=restricted(inverse, 0),
            largest=False,
            tol=0.003 * f.l2,
            maxiter=40,
        )
    return max(f.l2, float(smallest)), float(largest)


def settle(data: Dataset, optimum: Optimum, settings: Settings) -> Floor:
    """Start at the optimum, and measure the RMS distance over the second half of the run.

    With a decaying schedule, the run first settles with a constant step, then decays for as long
    again, and what is measured is its last distance.
    """
    f = Objective(data, settings)
    star, batch = f.pack(optimum.weights, optimum.bias), settings.batch(f.n)
    needed = RELAXATIONS / (settings.step_size * f.l2)
    joined = 1
    if batch < f.n < _FEW:
        settings, joined = _Joined(**vars(settings)), _JOINED
    per_draw = joined * settings.steps_per_epoch(f.n)
    wanted = settling_steps(data, batch, settings.step_size, f.l2)
    steps = min(wanted, _MOST_DRAWS * per_draw, MAX_STEPS)
    settings = replace(settings, epochs=joined * math.ceil(steps / per_draw))
    total = settings.n_steps(f.n)
    # Random steps, not evenly spaced ones: the ends of epochs would flatter reshuffling.
    drawn = np.random.default_rng(0).integers(1, total + 1, _SAMPLES)
    checkpoints = np.union1d(drawn, [0, total])

    constant = Pack(f, [replace(settings, schedule="constant")], star[None])
    [path] = constant.distances(checkpoints, star)
    with np.errstate(all="ignore"):
        late = path[checkpoints >= total / 2] ** 2
        quarters = np.sqrt([part.mean() for part in np.array_split(late, min(4, len(late)))])
        measured, spread = math.sqrt(late.mean()), float(np.ptp(quarters))
    if settings.schedule != "constant":
        decaying = Pack(f, [replace(settings, seed=settings.seed + 1)], constant.thetas())
        [path], checkpoints = decaying.distances(checkpoints, star), checkpoints + total
        measured = float(path[-1])
    return Floor(measured, spread, needed <= total, total, checkpoints, path)
