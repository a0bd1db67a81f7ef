"""This module times steps by themselves, because a study's trials share passes and cores."""

from mnistreg.data import Dataset
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import Timing
from mnistreg.tracking.warmup import warm_up

_ENOUGH = 0.03  # seconds, beyond which further epochs tell little more
_SHORT = 0.3  # seconds, in which cold caches or a disturbance still show


def time_steps(data: Dataset, settings: Settings, steps: int) -> Timing:
    """Time a run's first `steps`. If all epochs are the same work, extrapolate from the first."""
    warm_up(data, "newton", "steps", method=settings.method)
    f = Objective(data, settings)
    timed = _timed(f, settings, steps)
    if timed.seconds < _SHORT:
        timed = min(timed, _timed(f, settings, steps), key=lambda one: one.seconds / one.step)
    return Timing(timed.seconds * steps / timed.step)


def _timed(f: Objective, settings: Settings, steps: int) -> Descent:
    descent, per_epoch = Descent(f, settings), settings.steps_per_epoch(f.n)
    is_uniform = not descent.updates.ledger and not settings.reads("average_from")
    while descent.step < steps and not (is_uniform and descent.seconds >= _ENOUGH):
        descent.finish(min(steps, descent.step + per_epoch))
    return descent
