"""A run and an optimum, as findings, figures and templates see them."""

from typing import Literal, NamedTuple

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
