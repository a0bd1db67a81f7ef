"""These records are the rows of the tables that several stages read."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mnistreg.batching import batching
from mnistreg.method_traits import METHODS, traits_of
from mnistreg.settings import LastBatch, Sampling, Schedule


class RunRow(NamedTuple):
    """A RunRow is a row of `summary.csv`. A number that does not apply is NaN."""

    # Which run it is
    id: str
    experiment: str
    experiment_title: str
    name: str
    group: str  # the name without the seed
    recommended: bool
    publication: str
    borrowed: bool
    # Its problem
    l2: float
    pixel_scale: float
    train_size: int
    test_size: int
    # Its other settings
    method: str
    momentum: float
    average_from: float
    options: str  # as JSON, or empty
    batch_size: int
    full_batch: bool
    final_batch_size: float
    last_batch: LastBatch
    sampling: Sampling
    seed: int
    epochs: int
    schedule: Schedule
    warmup: float
    step_size: float
    tuned: bool
    least_tried: float
    greatest_tried: float
    step_size_for: str
    # Its results
    status: Literal["ok", "diverged"]
    diverged_at: float
    steps: int
    test_accuracy: float
    published_accuracy: float
    train_loss: float
    test_loss: float
    gap: float
    gap_error: float
    distance: float
    distance_to: Literal["optimum", "last-iterate"]
    train_seconds: float
    tracking_seconds: float
    series: str  # the path of its file, from data/

    @property
    def is_constant(self) -> bool:
        """Tell whether all its steps have one size."""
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
        """Return the batch sizes that it goes through, in their order."""
        final = self.batch_size if self.has_one_batch_size else int(self.final_batch_size)
        stages = batching(self.train_size, self.batch_size, final, self.epochs, False).stages
        return [stage.batch_size for stage in stages]


class OptimumRow(NamedTuple):
    """An OptimumRow is a row of `optimum.csv`."""

    l2: float
    pixel_scale: float
    train_size: int
    test_size: int
    objective: float
    test_accuracy: float
    test_loss: float
    certified: bool
    gradient_norm: float
    distance_bound: float
    passes: int
    seconds: float


@dataclass(frozen=True)
class StudySetup:
    """A StudySetup holds the problem and the method of a study that compares batch sizes."""

    l2: float
    pixel_scale: float
    train_size: int
    method: str
    momentum: float | None  # None if the method does not read it, like `average_from`
    average_from: float | None
    last_batch: LastBatch


@dataclass(frozen=True)
class SearchSetup(StudySetup):
    """A SearchSetup describes a search in which every batch size gets the same epochs."""

    epochs: int
    schedule: Schedule
    seeds: int
    start: float  # the distance to the optimum before the first step
    distance_bound: float  # the optimum's precision
    step_limit_start: float | None  # the largest stable step size, if the method has a known one
    step_limit_optimum: float | None
