"""This section finds the least time that this machine could take for the article's grid."""

from functools import partial

import numpy as np

from mnistreg.kernels import threads
from mnistreg.kernels.internals import processor
from mnistreg.objective import Objective
from report.config.known_runs import ARTICLE

from .measuring import Figures, dataset, timed


def vector_unit() -> str:
    """Name the vector instructions that the kernels are compiled for."""
    name, features = processor()
    units = (unit for unit in ("avx512f", "avx2", "neon") if unit in features)
    return f"{name} with {next(units, 'baseline vectors')}"


def _rate(dtype: type[np.floating]) -> float:
    """Multiply-adds a second, in a large matrix product."""
    square = np.ones((2000, 2000), dtype)
    return 2000**3 / min(timed(partial(np.matmul, square, square))[0] for _ in range(3))


def _bandwidth() -> float:
    """Bytes read a second, by all threads, from an array far larger than the caches."""
    array = np.ones(2**27, np.int64)
    parts = np.array_split(array, threads.count())
    return array.nbytes / min(timed(lambda: threads.spread(np.max, parts))[0] for _ in range(3))


def limits() -> Figures:
    """The grid's least time if only non-zeros are multiplied, at the machine's measured rates."""
    data = dataset()
    doubles, singles, bandwidth = _rate(np.float64), _rate(np.float32), _bandwidth()
    non_zeros, in_test = int(np.count_nonzero(data.train_x)), int(np.count_nonzero(data.test_x))
    epochs, steps = sum(run.epochs for run in ARTICLE), sum(run.n_steps(60_000) for run in ARTICLE)
    # An epoch reads each non-zero, with its place, and multiplies it by each class twice.
    updates = epochs * non_zeros * max(2 * data.n_classes / doubles, 3 / bandwidth)
    scoring = steps * in_test * data.n_classes / singles
    f = Objective(data, next(iter(ARTICLE)))
    gradient = partial(f.gradient, np.zeros(f.shape))
    gradient()
    full_pass = timed(lambda: [gradient() for _ in range(20)])[0] / 20
    return {
        "float64 (10⁹ multiply-adds/s)": doubles / 1e9,
        "float32 (10⁹ multiply-adds/s)": singles / 1e9,
        "memory (GB/s)": bandwidth / 1e9,
        "limit for the updates (s)": updates,
        "limit for scoring every image at every step in float32 (s)": scoring,
        "a full pass (ms)": 1000 * full_pass,
        "a full pass over its limit": full_pass / (updates / epochs),
    }
