"""Compiles or loads kernels before any clock starts, so that no reported time includes that."""

from typing import Literal

import numpy as np

from mnistreg.data import Dataset
from mnistreg.kernels import stretches
from mnistreg.method_traits import DEFAULT_METHOD, METHODS
from mnistreg.methods.descent import Descent
from mnistreg.methods.updates import KernelUpdates
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.tracking.scoring import scorer_for

_done: set[object] = set()


def warm_up(
    data: Dataset, work: Literal["newton", "descent"], method: object = DEFAULT_METHOD
) -> None:
    """Do that work on two examples, which have the types that the kernels are compiled for."""
    # A user's rule needs no kernels of its own.
    name = str(method) if method in list(METHODS) else DEFAULT_METHOD
    kind = work, name, data.train_x.dtype, data.test_x.dtype, data.n_features, data.n_classes
    if kind in _done:
        return
    arrays = data.train_x[[0, 0]], data.train_y[[0, 0]], data.test_x[:1], data.test_y[:1]
    tiny, settings = (
        Dataset(*arrays, data.class_names),
        Settings(batch_size=1, step_size=1.0, method=name),
    )
    f, scorer = Objective(tiny, settings), scorer_for(tiny, settings)
    history = np.zeros((1, *f.shape))
    f.gradient(history[0])
    f.values(history)
    scorer.accuracy(history[0])
    if work == "descent":
        descent = Descent(f, settings)
        f.batch_gradient(descent.finish(), np.arange(1))
        if isinstance(descent.updates, KernelUpdates):
            descent.updates.large_step(0, np.arange(2), 1.0)
        stretches.distances(history, history[0], np.empty((1, 3)))
        scorer.count(history, 0.0)
    _done.add(kind)
