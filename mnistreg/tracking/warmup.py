"""This module compiles or loads kernels before any clock starts, so no reported time has that."""

from typing import Literal

import numpy as np

from mnistreg.data import Dataset
from mnistreg.kernels import counting, paths
from mnistreg.method_traits import DEFAULT_METHOD, METHODS
from mnistreg.methods.descent import Pack, in_packs
from mnistreg.objective import Objective
from mnistreg.settings import Settings
from mnistreg.tracking.scoring import scorer_for

Work = Literal["newton", "tracking", "steps", "trials"]

_done: set[object] = set()


def sample(data: Dataset) -> Dataset:
    """Return a few examples that need the same kernels as all do."""
    size = max(paths.SAMPLE, paths.paths_for(data).most_tiny + 2)
    arrays = data.train_x, data.train_y, data.test_x, data.test_y
    train_x, train_y, test_x, test_y = (paths.evenly_spaced(array, size) for array in arrays)
    return Dataset(train_x, train_y, test_x, test_y, data.class_names)


def warm_up(data: Dataset, *works: Work, method: object = DEFAULT_METHOD) -> None:
    """Do each kind of work once on a sample of the data."""
    few, name = sample(data), method if method in list(METHODS) else None
    forms = [(x.dtype, x.shape) for x in (few.train_x, few.test_x)]
    for work in works:
        if (kind := (work, name, paths.paths_for(few), *forms)) in _done:
            continue
        # So long a step makes a method that searches call the kernels for backtracking.
        settings = Settings(batch_size=1, step_size=1e30, method=str(name or DEFAULT_METHOD))
        f = Objective(few, settings)
        history = np.zeros((1, *f.shape))
        if work == "newton":
            f.value(history[0])
            f.test_loss(history[0])
            f.gradient(history[0])
            scorer_for(few, settings).is_right(history)
        elif work == "tracking":
            counting.distances(history, history[0], np.empty((1, 3)))
            scorer_for(few, settings, 1).count(history, 0.0)
        elif name is None:  # a user's rule only asks for gradients and losses
            f.batch_gradient(history[0], np.zeros(1, int))
            f.batch_value(history[0], np.zeros(1, int))
        else:
            in_packs(f, [settings] * (2 if work == "trials" else 1), _first_steps)
        _done.add(kind)


def _first_steps(pack: Pack) -> list[None]:
    pack.finish(1)
    if not pack.objective.is_tiny:
        pack.updates.large_step(0, np.zeros(1, int), np.ones(pack.objective.shape[1]), 1.0)
    return []
