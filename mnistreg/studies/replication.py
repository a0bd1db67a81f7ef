"""This study measures how much a run's final accuracy depends on rounding."""

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.methods.descent import Pack, in_packs
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.studies.results import Accuracies
from mnistreg.tracking.scoring import scorer_for


def final_accuracies(data: Dataset, settings: Settings, starts: int, nudge: float) -> Accuracies:
    """Return the final accuracies of runs that start from normal noise of size `nudge`."""
    f, scorer = Objective(data, settings), scorer_for(data, settings)

    def start(seed: int) -> Floats:
        noise = nudge * np.random.default_rng(seed).standard_normal((f.n_classes, f.shape[0]))
        return f.pack(noise[:, :-1], noise[:, -1])

    def finals(pack: Pack) -> list[float]:
        return [scorer.accuracy(end) if np.isfinite(end).all() else np.nan for end in pack.thetas()]

    nudged = np.array([start(seed) for seed in range(starts)])
    return Accuracies(np.array(in_packs(f, [settings] * starts, finals, nudged)))
