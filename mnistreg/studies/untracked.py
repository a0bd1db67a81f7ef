"""This module repeats a run without tracking it: for its end, its rounding, or its seconds."""

import time
from dataclasses import replace

import numpy as np

from mnistreg import model
from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.methods.descent import Descent, Pack, in_packs
from mnistreg.methods.updates import has_overflowed
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import LastIterate
from mnistreg.tracking.scoring import accuracies
from mnistreg.tracking.warmup import warm_up

_ENOUGH = 0.03  # seconds, beyond which further epochs tell little more
_SHORT = 0.3  # seconds, in which cold caches or a disturbance still show
_SAMPLE = 2**22  # values of the examples on which the listing is timed, to bound its memory
_LISTING_STEPS = 200


def last_iterate(data: Dataset, settings: Settings) -> LastIterate:
    f = Objective(data, settings)
    theta = Descent(f, settings).finish()
    if has_overflowed(theta):
        return LastIterate(*f.unpack(np.zeros(f.shape)), np.nan, np.nan)
    return LastIterate(*f.unpack(theta), f.value(theta), f.test_loss(theta))


def final_accuracies(data: Dataset, settings: Settings, starts: int, nudge: float) -> Floats:
    """Return the final accuracies of runs that start from normal noise of size `nudge`."""
    f = Objective(data, settings)

    def start(seed: int) -> Floats:
        noise = nudge * np.random.default_rng(seed).standard_normal((f.n_classes, f.shape[0]))
        return f.pack(noise[:, :-1], noise[:, -1])

    def finals(pack: Pack) -> list[float]:
        ends = pack.thetas()
        return [accuracies(data, settings, t)[0] if np.isfinite(t).all() else np.nan for t in ends]

    nudged = np.array([start(seed) for seed in range(starts)])
    return np.array(in_packs(f, [settings] * starts, finals, nudged))


def time_steps(data: Dataset, settings: Settings, steps: int) -> float:
    """Time a run's first `steps`. If all epochs are the same work, extrapolate from the first."""
    warm_up(data, "newton", "steps", method=settings.method)
    f = Objective(data, settings)
    timed = _timed(f, settings, steps)
    if timed.seconds < _SHORT:
        timed = min(timed, _timed(f, settings, steps), key=lambda one: one.seconds / one.step)
    return timed.seconds * steps / timed.step


def time_listing(data: Dataset, settings: Settings) -> float:
    """Time some steps of the plain NumPy model on one core, and extrapolate to the whole run."""
    f = Objective(data, settings)
    n = min(f.n, max(2, _SAMPLE // f.shape[0]))
    size = n if settings.is_full_batch(f.n) else min(settings.batch(f.n), n - 1)
    sample = replace(settings, batch_size=size, epochs=_LISTING_STEPS, last_batch="drop")
    x = np.ascontiguousarray(f.inputs(np.arange(n))[:, :-1])
    times: list[float] = []
    with threads.one_blas_thread(), np.errstate(all="ignore"):
        for _ in model.descend(x, f.y[:n], f.n_classes, sample):
            times.append(time.perf_counter())
            if len(times) > _LISTING_STEPS or (len(times) > 3 and times[-1] - times[0] > _ENOUGH):
                break
    per_example = float(np.median(np.diff(times))) / size
    return per_example * settings.epochs * f.n


def _timed(f: Objective, settings: Settings, steps: int) -> Descent:
    descent, per_epoch = Descent(f, settings), settings.steps_per_epoch(f.n)
    is_uniform = not descent.updates.ledger and not settings.reads("average_from")
    while descent.step < steps and not (is_uniform and descent.seconds >= _ENOUGH):
        descent.finish(min(steps, descent.step + per_epoch))
    return descent
