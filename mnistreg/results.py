"""These results are flat records of numbers and arrays, which are easy to store and to send."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.batching import Batching, batching
from mnistreg.classifier import Classifier
from mnistreg.settings import LastBatch, Problem

if TYPE_CHECKING:
    import pandas as pd

CERTIFIED = 1e-8  # the largest distance from the true optimum that counts as solved
ROUNDING = 8 * math.ulp(1.0)


@dataclass(frozen=True)
class Series:
    """This describes an array of a `Run`, for tables, figures, `plot` and the explorer."""

    axis: Literal["x", "y"]
    saved: bool = False  # whether the site has it in data/series/
    every_step: bool = True  # or else it is measured at `objective_steps`
    is_logarithmic: bool = False  # whether it falls by orders of magnitude
    attribute: str = ""  # its attribute of `Run`, if that differs from its name


# To track another, give it a line here and a field in `Run`, and measure it in `tracking.series`,
# at the checkpoints if it costs a pass.
SERIES = {
    "step": Series("x", saved=True),
    "examples": Series("x", saved=True),
    "test_accuracy": Series("y", saved=True),
    "distance_w": Series("y", saved=True, is_logarithmic=True),
    "distance_b": Series("y", saved=True, is_logarithmic=True),
    "distance": Series("y", is_logarithmic=True),
    "seconds": Series("x"),
    "epoch": Series("x"),
    "objective": Series("y", every_step=False),
    "gap": Series("y", every_step=False, is_logarithmic=True),
    "test_loss": Series("y", every_step=False),
    "step_size": Series("y", attribute="step_sizes"),
}


def rounding_error(objective: float) -> float:
    """Return how much of a difference between values of f near this one can be rounding."""
    return ROUNDING * (1 + objective)


@dataclass(frozen=True, eq=False)
class Optimum(Classifier):
    """This is the solver's best point. The true optimum is within `distance_bound` of it."""

    l2: float
    train_size: int
    objective: float
    gradient_norm: float
    test_accuracy: float
    passes: int  # over the training set
    seconds: float
    test_loss: float

    @property
    def problem(self) -> Problem:
        return Problem(l2=self.l2, pixel_scale=self.pixel_scale, train_size=self.train_size)

    @property
    def norm(self) -> float:
        """Return the distance from zero, where runs start."""
        return math.hypot(*self.weights.flat, *self.bias)

    @property
    def distance_bound(self) -> float:
        return self.gradient_norm / self.l2

    @property
    def certified(self) -> bool:
        return self.distance_bound < CERTIFIED

    @property
    def objective_error(self) -> float:
        """Return how far `objective` can be from f's true minimum."""
        return self.gradient_norm * self.distance_bound / 2 + rounding_error(self.objective)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Classifier):
    """A Run has series with an entry for each step from 0, and its last iterate.

    A run that diverged ends with the step before `diverged_at`.
    """

    examples: Ints
    test_accuracy: Floats
    distance_w: Floats
    distance_b: Floats
    distance_to: Literal["optimum", "last-iterate"]
    train_loss: float
    diverged_at: int | None
    train_seconds: float
    tracking_seconds: float
    method: str
    batch_size: int
    step_size: float  # as a number, also where it was "auto"
    train_size: int
    objective_steps: Ints
    objective: Floats  # f at each of those steps
    least_objective: float  # the optimum's
    gap_error: float  # a gap below this cannot be told from zero
    test_loss: Floats  # at `objective_steps` too
    step_sizes: Floats  # of the step that led to each iterate
    epochs: int
    final_batch_size: int
    last_batch: LastBatch
    stage_starts: Floats  # when each batch size began, within `train_seconds`

    def series(self, name: str) -> Numbers:
        """Return the series that has this name in `SERIES`."""
        values: Numbers = getattr(self, SERIES[name].attribute or name)
        return values

    def steps_of(self, name: str) -> Ints | slice:
        """Return the steps at which this series was measured, as an index."""
        return slice(None) if SERIES[name].every_step else self.objective_steps

    @property
    def batching(self) -> Batching:
        sizes = self.train_size, self.batch_size, self.final_batch_size
        return batching(*sizes, self.epochs, self.last_batch == "drop")

    @property
    def step(self) -> Ints:
        return np.arange(len(self.examples))

    @property
    def epoch(self) -> Floats:
        """Return how many passes over the training set the batches so far add up to."""
        return self.batching.epochs(self.step)

    @property
    def seconds(self) -> Floats:
        """Return the time at each step. Each batch size's time is shared out by examples."""
        starts = [stage.first_step for stage in self.batching.stages[: len(self.stage_starts)]]
        examples = self.examples[[*starts, -1]]
        times = [*self.stage_starts, self.train_seconds]
        return np.asarray(np.interp(self.examples, examples, times))

    @property
    def gap(self) -> Floats:
        """Return f - f* at each of `objective_steps`, or NaN without an optimum."""
        return self.objective - self.least_objective

    @property
    def distance(self) -> Floats:
        """Return the distance of W and b together."""
        return np.hypot(self.distance_w, self.distance_b)

    @property
    def status(self) -> Literal["ok", "diverged"]:
        return "ok" if self.diverged_at is None else "diverged"

    @property
    def label(self) -> str:
        batch = "full batch" if self.batch_size == self.train_size else f"batch {self.batch_size}"
        if self.batching.stages[1:]:
            batch = f"batch {self.batch_size} to {self.final_batch_size}"
        return f"{self.method}, {batch}, step {self.step_size:g}"

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each step. A series is NaN where it was not measured."""
        import pandas as pd

        steps = pd.RangeIndex(len(self.examples))
        each = {name: pd.Series(self.series(name), steps[self.steps_of(name)]) for name in SERIES}
        # No step leads to the start.
        each["step_size"] = pd.Series(np.append(0.0, self.step_sizes[1:]))
        return pd.DataFrame(each, steps)

    def __repr__(self) -> str:
        facts = {"steps": f"{self.step[-1]:,}"}
        if self.batch_size:
            facts["epochs"] = f"{self.epoch[-1]:.4g}"
        if self.diverged_at is not None:
            facts["diverged at step"] = f"{self.diverged_at:,}"
        else:
            facts["test accuracy"] = f"{self.test_accuracy[-1]:.2%}"
            facts["objective"] = f"{self.train_loss:.6g}"
            if self.distance_to == "optimum":
                facts["distance to the optimum"] = f"{self.distance[-1]:.3g}"
        return f"Run({self.label}: {', '.join(f'{name} {fact}' for name, fact in facts.items())})"


@dataclass(frozen=True, eq=False)
class Tuning:
    """This is what the search for `step_size = "auto"` found."""

    step_size: float  # the first guess, if every trial blew up
    tried: Floats  # powers of two, in order
    objectives: Floats  # where each ended; infinite if it blew up
