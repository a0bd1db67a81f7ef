"""`track` measures a user's own training loop, as `train` measures a method of ours."""

import math
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from mnistreg import model
from mnistreg.arrays import Floats, as_array
from mnistreg.batching import batching
from mnistreg.data import Dataset
from mnistreg.kernels.paths import evenly_spaced
from mnistreg.methods.updates import OVERFLOW
from mnistreg.objective import Objective
from mnistreg.results import Optimum, Run
from mnistreg.settings import DEFAULT_L2, Settings
from mnistreg.tracking.scoring import scorer_for
from mnistreg.tracking.series import Meter, blank_history, distances_within, round_length
from mnistreg.tracking.warmup import warm_up
from mnistreg.training import measured, optimum_for

# A loop's length is not known ahead. So its losses are found at each of the first 100 steps, and
# then 16 times while their number doubles.
_CHECKPOINTS = np.append(np.arange(100), np.round(100 * 2 ** np.arange(0, 30, 1 / 16))).astype(int)
_COMPARED_ROWS = 2000  # all rows would be copied as float64, twice
_NOT_FROM_ZERO = (
    "The loop does not seem to start at zero, which the run's step 0 shows. "
    "Set W and b to zero first; in PyTorch, with torch.nn.init.zeros_."
)
_NOT_STANDARDISED = (
    "The loop seems to train on the rows as you gave them, but is measured on standardised ones. "
    "Train on data.train_x, or load with standardise=False and give track pixel_scale=1."
)


@dataclass(frozen=True, eq=False, repr=False)
class LoopRun(Run):
    """This is the Run of a loop. Its `batch_size` is 0 and its `examples` are NaN, unless given."""

    @property
    def epoch(self) -> Floats:
        return self.examples / self.train_size

    @property
    def seconds(self) -> Floats:
        return np.linspace(0, self.train_seconds, len(self.examples))

    @property
    def label(self) -> str:
        return f"{self.method}, batch {self.batch_size}" if self.batch_size else self.method


def track(
    data: Dataset,
    iterates: Iterable[Any],
    *,
    l2: float = DEFAULT_L2,
    pixel_scale: float | None = None,
    train_size: int | None = None,
    optimum: Optimum | None = None,
    batch_size: int | None = None,
) -> Run:
    """Measure a loop that starts at zero, and yields (W, b) after each step, as arrays or tensors.

    It is read once. With l2 = 0 the distances are to its last iterate, so the others wait in a
    temporary file. `batch_size` only serves to count the examples and epochs.
    """
    if callable(iterates):
        raise TypeError("track needs the iterates, and not their function. Call it, as in loop().")
    data = data.for_scale(pixel_scale)
    problem = Settings(
        l2=l2,
        pixel_scale=pixel_scale,
        train_size=train_size,
        batch_size=batch_size or 1,
        step_size=1,
    )
    warm_up(data, "newton", "tracking")
    f, size = Objective(data, problem), problem.batch(problem.n_train(data))
    optimum = optimum_for(f, problem, optimum)

    started, loop = time.perf_counter(), _Loop(f, iterates)
    last, diverged_at = np.zeros(f.shape), None
    reference = f.pack(optimum.weights, optimum.bias) if optimum else last
    meter = Meter(f, scorer_for(data, problem, size), reference, _CHECKPOINTS, OVERFLOW)
    with tempfile.TemporaryFile() as spool:
        while diverged_at is None and len(history := loop.next_round()):
            if not (done := meter.last_step) and _starts_elsewhere(history):
                warnings.warn(_NOT_FROM_ZERO, stacklevel=2)
            for stretch in meter.measure_on_threads(history, done):
                meter.add(stretch)
                if stretch.has_diverged:
                    diverged_at = meter.last_step + 1
                    break
            sound = history[: meter.last_step - done]
            last = sound[-1].copy() if len(sound) else last
            if not optimum:
                spool.write(sound[:, :, : f.n_classes].tobytes())
        if (steps := meter.last_step) not in _CHECKPOINTS:
            meter.waiting.append(last)
        series = meter.series()
        if not optimum:
            series["distance_w"], series["distance_b"] = _distances(f, spool, last)

    if data.standardised and _fits_raw_rows_better(data, *f.unpack(last)):
        warnings.warn(_NOT_STANDARDISED, stacklevel=2)
    epoch, every_step = batching(f.n, size, size, 1, False), np.arange(steps + 1)
    examples: Any = size * every_step if steps % epoch.n_steps else epoch.examples(every_step)
    return LoopRun(
        **measured(f, problem, optimum, series, last),
        examples=examples if batch_size else np.full(steps + 1, np.nan),
        diverged_at=diverged_at,
        train_seconds=loop.seconds,
        tracking_seconds=time.perf_counter() - started - loop.seconds,
        method=getattr(iterates, "__name__", "<genexpr>").replace("<genexpr>", "loop"),
        batch_size=size if batch_size else 0,
        final_batch_size=size if batch_size else 0,
        step_size=math.nan,
        step_sizes=np.full(steps + 1, np.nan),
        objective_steps=np.append(_CHECKPOINTS[steps > _CHECKPOINTS], steps),
        epochs=math.ceil(examples[-1] / f.n) if batch_size else 0,
        last_batch="keep",
        stage_starts=np.zeros(1),
    )


class _Loop:
    """This copies a loop's iterates to the kernels' layout, before the loop can change them."""

    def __init__(self, f: Objective, iterates: Iterable[Any]) -> None:
        self._history, self.seconds = blank_history(f, round_length(f)), 0.0
        self._shape, self._iterates = (f.n_classes, f.data.n_features), self._checked(iterates)
        if not (first := next(self._iterates, None)):
            raise ValueError("The loop yields nothing. If it has run already, call it again.")
        if any(map(np.any, first)):  # or else it is the start, and no step
            self._iterates = chain([first], self._iterates)

    def next_round(self) -> Floats:
        count, classes = 0, self._shape[0]
        for count, (weights, bias) in enumerate(islice(self._iterates, len(self._history)), 1):
            theta = self._history[count - 1, :, :classes]
            theta[:-1], theta[-1] = weights.T, bias.ravel()
        return self._history[:count]

    def _checked(self, iterates: Iterable[Any]) -> Iterator[tuple[Floats, Floats]]:
        resumed = time.perf_counter()
        for iterate in iterates:
            self.seconds += time.perf_counter() - resumed
            is_pair = isinstance(iterate, tuple | list | Iterator) and len(pair := [*iterate]) == 2
            if not is_pair:
                raise ValueError(f"The loop must yield the pair (W, b), and not {iterate!r:.60}.")
            weights, bias = map(as_array, pair)
            if weights.shape != self._shape or bias.size != len(weights):
                hint = " Yield W.T." if weights.T.shape == self._shape != weights.shape else ""
                raise ValueError(
                    f"W must have the shape {self._shape}, classes × features, and b "
                    f"{self._shape[:1]}. The loop yields {weights.shape} and {bias.shape}.{hint}"
                )
            yield weights, bias
            resumed = time.perf_counter()


def _starts_elsewhere(history: Floats) -> bool:
    """Tell whether the first iterate is far out for one step, and is no multiple of a gradient.

    A gradient at zero sums to zero over the classes.
    """
    first, second = history[0], history[:2][-1]
    size = np.linalg.norm(first)
    is_far = size > 3 * np.linalg.norm(second - first) > 0
    return bool(is_far and np.linalg.norm(first.sum(axis=1)) > 0.1 * size)


def _fits_raw_rows_better(data: Dataset, weights: Floats, bias: Floats) -> bool:
    """Tell whether the weights suit the rows before standardising better than those after it."""
    rows = evenly_spaced(np.arange(len(data.train_y)), _COMPARED_ROWS)
    labels = data.train_y[rows]
    raw, own = (model.loss(weights, bias, one.train_x[rows], labels, 0) for one in (data.raw, data))
    return raw < min(own, math.log(data.n_classes))


def _distances(f: Objective, spool: IO[bytes], last: Floats) -> Floats:
    """Return the distances of W and of b from the last iterate, for zero and those in the file."""
    history = blank_history(f, round_length(f))
    squares = [distances_within(history[:1], last, OVERFLOW)[0]]
    spool.seek(0)
    kept = history[:, :, : f.n_classes]
    while len(read := np.fromfile(spool, count=kept.size).reshape(-1, *kept.shape[1:])):
        kept[: len(read)] = read
        squares.append(distances_within(history[: len(read)], last, OVERFLOW)[0])
    return np.sqrt(np.concatenate(squares)).T
