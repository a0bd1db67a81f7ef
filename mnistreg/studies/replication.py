"""How much of a run's final accuracy is owed to rounding."""

import numpy as np

from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import Accuracies
from mnistreg.tracking.scoring import scorer_for


def final_accuracies(data: Dataset, settings: Settings, starts: int, nudge: float) -> Accuracies:
    """Of untracked runs whose every parameter starts a normal deviate times `nudge` from zero."""
    f, scorer = Objective(data, settings), scorer_for(data, settings)

    def final(start: int) -> float:
        noise = nudge * np.random.default_rng(start).standard_normal((f.n_classes, f.shape[0]))
        theta = Descent(f, settings, f.pack(noise[:, :-1], noise[:, -1])).finish()
        return scorer.accuracy(theta) if np.isfinite(theta).all() else np.nan

    return Accuracies(np.array(threads.spread(final, range(starts))))
