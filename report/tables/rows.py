"""A run and an optimum, as findings, figures and templates see them."""

import math
from typing import Literal, NamedTuple

from mnistreg.batching import batching
from mnistreg.method_traits import METHODS, traits_of
from mnistreg.valid import LastBatch, Sampling, Schedule


class RunRow(NamedTuple):
    """A row of `summary.csv`, where a number that does not apply is NaN.

    New columns go at the end, for programs that read them by position.
    """

    id: str
    experiment: str
    name: str
    group: str  # the name without the seed
    l2: float
    pixel_scale: float
    train_size: int
    test_size: int
    batch_size: int
    step_size: float
    epochs: int
    sampling: Sampling
    schedule: Schedule
    seed: int
    published_accuracy: float
    steps: int
    status: Literal["ok", "diverged"]
    diverged_at: float
    test_accuracy: float
    train_loss: float
    distance: float
    distance_to: Literal["optimum", "last-iterate"]
    train_seconds: float
    tracking_seconds: float
    full_batch: bool
    publication: str
    series: str  # its file, from data/
    method: str
    momentum: float
    average_from: float
    gap: float
    gap_error: float
    tuned: bool
    least_tried: float
    greatest_tried: float
    experiment_title: str
    borrowed: bool
    last_batch: LastBatch
    step_size_for: str
    recommended: bool
    warmup: float
    final_batch_size: float
    options: str  # as JSON, or empty
    test_loss: float

    @property
    def is_constant(self) -> bool:
        """Whether all its steps have one size."""
        is_scheduled = self.schedule != "constant" or self.warmup > 0
        return not is_scheduled and not traits_of(self.method).sizes_steps

    @property
    def may_choose_steps(self) -> bool:
        return self.method not in METHODS or METHODS[self.method].sizes_steps

    @property
    def has_one_batch_size(self) -> bool:
        return math.isnan(self.final_batch_size)

    @property
    def grows(self) -> bool:
        return self.final_batch_size > self.batch_size

    @property
    def batch_sizes(self) -> list[int]:
        """In the order of its epochs."""
        final = self.batch_size if self.has_one_batch_size else int(self.final_batch_size)
        stages = batching(self.train_size, self.batch_size, final, self.epochs, False).stages
        return [stage.batch_size for stage in stages]


class OptimumRow(NamedTuple):
    """A row of `optimum.csv`."""

    l2: float
    pixel_scale: float
    train_size: int
    objective: float
    gradient_norm: float
    distance_bound: float
    test_accuracy: float
    seconds: float
    passes: int
    certified: bool
    test_size: int
    test_loss: float
