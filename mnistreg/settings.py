"""The settings of a run, and the batches and step sizes that follow from them."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.data import Dataset
from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, METHODS, traits_of
from mnistreg.rule_file import Rule, RuleFile, wanted_settings
from mnistreg.valid import VALID, LastBatch, Sampling, Schedule

DEFAULT_L2 = 1e-3
MAX_STEPS = 5_000_000


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What is minimised, and on which examples. None means "what the data has"."""

    l2: float = DEFAULT_L2
    pixel_scale: float | None = None
    train_size: int | None = None
    test_size: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value, valid = getattr(self, field.name), VALID[field.name]
            left_out = value is None and field.default is None
            if not left_out and not valid.accepts(value):
                raise ValueError(f"{field.name} must be {valid.wanted}, not {value!r}")

    def n_train(self, data: Dataset) -> int:
        return min(self.train_size or len(data.train_y), len(data.train_y))

    def n_test(self, data: Dataset) -> int:
        return min(self.test_size or len(data.test_y), len(data.test_y))

    def scale(self, data: Dataset) -> float:
        return float(self.pixel_scale or data.largest_value)

    def problem(self, data: Dataset) -> "Problem":
        """The problem alone, with its defaults filled in: equal for runs that share an optimum."""
        return Problem(
            l2=float(self.l2),
            pixel_scale=self.scale(data),
            train_size=self.n_train(data),
            test_size=self.n_test(data),
        )


@dataclass(frozen=True, kw_only=True)
class Settings(Problem):
    """A problem, and how to descend on it."""

    batch_size: int | Literal["full"]
    step_size: float | Any  # or "auto", which `mnistreg.tuning` turns into a number
    epochs: int = 1
    sampling: Sampling = "reshuffle"
    schedule: Schedule = "constant"
    seed: int = 0
    method: str | Rule | RuleFile = DEFAULT_METHOD
    momentum: float = 0.9
    average_from: float = 0.5
    last_batch: LastBatch = "keep"

    @property
    def method_name(self) -> str:
        """As it was written, or a function's name."""
        if isinstance(self.method, str):
            return self.method
        if isinstance(self.method, RuleFile):
            return self.method.written
        function = getattr(self.method, "func", self.method)  # `func`: of a functools.partial
        return getattr(function, "__name__", type(function).__name__)

    @property
    def has_own_rule(self) -> bool:
        return not (isinstance(self.method, str) and self.method in METHODS)

    def reads(self, option: str) -> bool:
        """Whether the method uses this one of `METHOD_OPTIONS`. A file that is still unread may."""
        if isinstance(self.method, str):
            return option in traits_of(self.method).options
        return option in wanted_settings(self.method)

    def resolved(self, data: Dataset) -> Self:
        """With every default filled in, the batch size as a number, and unread options reset."""
        batch = self.batch(self.n_train(data))
        unread = {name: getattr(Settings, name) for name in METHOD_OPTIONS if not self.reads(name)}
        return replace(self, batch_size=batch, **vars(self.problem(data)), **unread)

    def batch(self, n: int) -> int:
        return n if self.batch_size == "full" else min(int(self.batch_size), n)

    def short_batch(self, n: int) -> int:
        """The size of an epoch's last batch if it is short and takes a step, or else 0."""
        return 0 if self.last_batch == "drop" else n % self.batch(n)

    def steps_per_epoch(self, n: int) -> int:
        return n // self.batch(n) + bool(self.short_batch(n))

    def n_steps(self, n: int) -> int:
        return self.epochs * self.steps_per_epoch(n)

    def examples_seen(self, n: int, steps: Ints) -> Ints:
        epochs, rest = np.divmod(steps, self.steps_per_epoch(n))
        in_an_epoch = n - n % self.batch(n) + self.short_batch(n)
        return np.asarray(epochs * in_an_epoch + rest * self.batch(n))

    def order(self, n: int, epoch: int) -> Ints:
        """The n examples of an epoch, to be cut into batches. A full batch is always all n."""
        if self.sampling == "in-order" or self.batch(n) == n:
            return np.arange(n)
        rng = np.random.default_rng([self.seed, epoch])
        return rng.permutation(n) if self.sampling == "reshuffle" else rng.integers(n, size=n)

    def step_sizes(self, n: int, start: int, stop: int) -> Floats:
        """The sizes of the steps from `start` up to `stop`, counted from zero."""
        sizes = self._scheduled(n, start, stop)
        if self.last_batch == "scale" and (short := self.short_batch(n)):
            per_epoch = self.steps_per_epoch(n)
            first_short = per_epoch - 1 - start % per_epoch
            sizes[first_short::per_epoch] *= short / self.batch(n)
        return sizes

    def _scheduled(self, n: int, start: int, stop: int) -> Floats:
        if self.schedule == "constant":
            return np.full(stop - start, float(self.step_size))
        steps = np.arange(start, stop, dtype=np.float64)
        if self.schedule == "linear":
            return self.step_size * (1 - steps / self.n_steps(n))
        if self.schedule == "inverse":
            return self.step_size / (1 + self.step_size * self.l2 * steps)
        return self.step_size / np.sqrt(steps + 1)
