"""The time of some steps, for studies whose trials share their passes and the cores."""

from mnistreg.data import Dataset
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import Timing
from mnistreg.tracking.warmup import warm_up

_ENOUGH = 0.05  # seconds, beyond which further epochs tell little more


def time_steps(data: Dataset, settings: Settings, steps: int) -> Timing:
    """Of a run's first `steps`. If all epochs are the same work, the first stand for the rest."""
    warm_up(data, "newton", "steps", method=settings.method)
    descent = Descent(Objective(data, settings), settings)
    per_epoch = settings.steps_per_epoch(descent.objective.n)
    is_uniform = not settings.has_own_rule and not settings.reads("average_from")
    while descent.step < steps and not (is_uniform and descent.seconds >= _ENOUGH):
        descent.finish(min(steps, descent.step + per_epoch))
    return Timing(descent.seconds * steps / descent.step)
