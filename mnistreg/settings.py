"""This module has a run's settings, what each may be, and the steps that follow from them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from numbers import Integral
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.batching import Batching, batching
from mnistreg.data import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, METHODS, traits_of
from mnistreg.rule_file import Rule, RuleFile, names_a_rule, parameters_of, without_folders

Sampling = Literal["reshuffle", "replacement", "in-order"]
Schedule = Literal["constant", "linear", "inverse-sqrt", "inverse", "cosine"]
LastBatch = Literal["keep", "scale", "drop"]

TO_ZERO = "linear", "cosine"  # the schedules whose step size is zero at the end

T = TypeVar("T")

DEFAULT_L2 = 1e-3
MAX_STEPS = 5_000_000


@dataclass(frozen=True)
class Valid:
    wanted: str  # completes "... must be"
    kind: type[int | float | str]
    test: Callable[[Any], bool]
    word: str | None = None  # a word that may stand in place of a number

    def accepts(self, value: Any) -> bool:
        if isinstance(value, str) and self.kind is not str:
            return value == self.word
        if self.kind is int and not isinstance(value, Integral):
            return False
        try:
            return bool(self.test(value))
        except (TypeError, ValueError):  # such as None or a list, which cannot be compared
            return False

    def or_word(self, word: str) -> "Valid":
        return Valid(f'{self.wanted}, or "{word}"', self.kind, self.test, word)


def _quoted(words: Any) -> list[str]:
    return [f'"{word}"' for word in words]


def _one_of(words: tuple[str, ...]) -> Valid:
    *others, last = _quoted(words)
    return Valid(f"{', '.join(others)} or {last}", str, lambda value: value in words)


def _is_method(value: Any) -> bool:
    if isinstance(value, str):
        return value in METHODS or names_a_rule(value)
    return isinstance(value, RuleFile) or callable(value)


_COUNT = Valid("a whole number, 1 or more", int, lambda value: value >= 1)
_POSITIVE = Valid("a number above 0", float, lambda value: 0 < value < math.inf)
_FRACTION = Valid("a number, 0 or more and below 1", float, lambda value: 0 <= value < 1)
_METHOD = f'{", ".join(_quoted(METHODS))} or a rule of your own, such as "rules.py:name"'

# In the order in which a grid's lists are nested, the outermost first.
VALID = {
    "method": Valid(_METHOD, str, _is_method),
    "batch_size": _COUNT.or_word("full"),
    "step_size": _POSITIVE.or_word("auto"),
    "epochs": _COUNT,
    "l2": Valid("a number, 0 or more", float, lambda value: 0 <= value < math.inf),
    "sampling": _one_of(get_args(Sampling)),
    "schedule": _one_of(get_args(Schedule)),
    "warmup": Valid("a share of the steps, from 0 to 1", float, lambda value: 0 <= value <= 1),
    "final_batch_size": _COUNT.or_word("full"),
    "last_batch": _one_of(get_args(LastBatch)),
    "momentum": _FRACTION,
    "average_from": _FRACTION,
    "directions": _COUNT,
    "seed": Valid("a whole number, 0 or more", int, lambda value: value >= 0),
    "pixel_scale": _POSITIVE,
    "train_size": _COUNT,
    "test_size": _COUNT,
}


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A Problem says what is minimised, and on which examples. None means "as the data has it"."""

    l2: float = DEFAULT_L2
    pixel_scale: float | None = None
    train_size: int | None = None
    test_size: int | None = None

    def __post_init__(self) -> None:
        for one in fields(self):
            value, valid = getattr(self, one.name), VALID.get(one.name)
            left_out = value is None and one.default is None
            if valid and not left_out and not valid.accepts(value):
                raise ValueError(f"{one.name} must be {valid.wanted}, not {value!r}")

    def n_train(self, data: Dataset) -> int:
        return min(self.train_size or len(data.train_y), len(data.train_y))

    def n_test(self, data: Dataset) -> int:
        return min(self.test_size or len(data.test_y), len(data.test_y))

    def train_rows(self, data: Dataset) -> slice | Ints:
        """Return which training examples are used."""
        return fair_sample(data.train_y, self.n_train(data))

    def test_rows(self, data: Dataset) -> slice | Ints:
        """Return which test examples are used."""
        return fair_sample(data.test_y, self.n_test(data))

    def scale(self, data: Dataset) -> float:
        return float(self.pixel_scale or data.largest_value)

    def problem(self, data: Dataset) -> "Problem":
        """Return the problem with its defaults filled in. Runs that share an optimum share it."""
        return Problem(
            l2=float(self.l2),
            pixel_scale=self.scale(data),
            train_size=self.n_train(data),
            test_size=self.n_test(data),
        )


def _noting_what_is_written(cls: type[T]) -> type[T]:
    """Fill in `written`, as a dataclass cannot tell a default from the same value written out."""
    init: Callable[..., None] = cls.__init__

    @wraps(init)
    def noting(self: T, **given: Any) -> None:
        init(self, **{"written": tuple(given), **given})

    cls.__init__ = noting  # type: ignore[assignment]
    return cls


@_noting_what_is_written
@dataclass(frozen=True, kw_only=True)
class Settings(Problem):
    """Settings are a problem, and how to descend on it."""

    batch_size: int | Literal["full"]
    step_size: float | Any  # or "auto", which `mnistreg.tuning` turns into a number
    epochs: int = 1
    sampling: Sampling = "reshuffle"
    schedule: Schedule = "constant"
    seed: int = 0
    method: str | Rule | RuleFile = DEFAULT_METHOD
    momentum: float = 0.9
    average_from: float = 0.5
    directions: int = 1
    last_batch: LastBatch = "scale"
    warmup: float = 0.0
    final_batch_size: int | Literal["full"] | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)  # of the user's own rule
    written: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.options, Mapping):
            raise ValueError(f"options must be a dict of keyword arguments, not {self.options!r}")
        object.__setattr__(self, "options", dict(self.options))
        if self.options and not self.has_own_rule:
            raise ValueError(f'options are for a rule of your own, and "{self.method}" takes none')
        if self.final_batch_size and self.epochs > MAX_STEPS:  # each has a size to work out
            raise ValueError(f"{self.epochs:,} epochs are more steps than the limit, {MAX_STEPS:,}")

    @property
    def method_name(self) -> str:
        """Return the method's name for readers, which gives away no folder of this machine."""
        return without_folders(self.method_as_written)

    @property
    def method_as_written(self) -> str:
        """Return the text that named the method, or its function's name."""
        if isinstance(self.method, str):
            return self.method
        if isinstance(self.method, RuleFile):
            return self.method.written
        function = getattr(self.method, "func", self.method)  # `func`: of a functools.partial
        return getattr(function, "__name__", type(function).__name__)

    @property
    def has_own_rule(self) -> bool:
        return not (isinstance(self.method, str) and self.method in METHODS)

    @property
    def passed_to_rule(self) -> tuple[str, ...]:
        """Return the names of the settings that a user's rule gets, once its file has been read.

        A parameter that has a default gets its setting only if the user wrote that.
        """
        if isinstance(self.method, str):
            return ()
        required, optional, _ = parameters_of(self.method)
        wanted = [*required, *filter(self._is_written, optional)]
        given = {*self.options, *getattr(self.method, "keywords", ())}  # by a functools.partial
        return tuple(name for name in wanted if name in VALID and name not in given)

    def _is_written(self, name: str) -> bool:
        default = getattr(Settings, name, None) if name in VALID else None
        return name in self.written or (default is not None and getattr(self, name) != default)

    def reads(self, option: str) -> bool:
        """Return whether the method uses this one of `METHOD_OPTIONS`. An unread file may."""
        if isinstance(self.method, str):
            return option in traits_of(self.method).options
        return option in self.passed_to_rule

    @property
    def flattened(self) -> int:
        """Return the number of directions that a built-in method flattens."""
        return self.directions if not self.has_own_rule and self.reads("directions") else 0

    def resolved(self, data: Dataset) -> Self:
        """Return these with defaults filled in, numeric batch sizes, and unused options reset."""
        stages = self.batching(self.n_train(data)).stages
        changes = {name: getattr(Settings, name) for name in METHOD_OPTIONS if not self.reads(name)}
        if self.step_size == "auto" and (natural := traits_of(self.method).natural_step_size):
            changes["step_size"] = natural
        return replace(
            self,
            batch_size=stages[0].batch_size,
            final_batch_size=stages[-1].batch_size if stages[1:] else None,
            **vars(self.problem(data)),
            **changes,
        )

    def why_unfit(self, n: int) -> str:
        """Return why this run is impossible on n examples, or "". It completes "It asks for"."""
        if (steps := self.n_steps(n)) > MAX_STEPS:
            return (
                f"a run of {steps:,} steps, and the limit is {MAX_STEPS:,}. "
                "Lower its epochs or raise its batch_size."
            )
        reason = traits_of(self.method).full_batch_because
        if reason and not self.is_full_batch(n):
            return (
                f'a mini-batch for "{self.method}", which takes only the full batch: {reason}. '
                'Give it batch_size = "full", and no final_batch_size.'
            )
        return ""

    def batching(self, n: int) -> Batching:
        first, final = (
            n if size == "full" else min(int(size), n)
            for size in (self.batch_size, self.final_batch_size or self.batch_size)
        )
        return batching(n, first, final, int(self.epochs), self.last_batch == "drop")

    def batch(self, n: int, epoch: int = 0) -> int:
        return self.batching(n).at_epoch(epoch).batch_size

    def least_cheap_batch(self, n: int) -> float:
        """Return the batch size below which the fixed cost of each step makes trials slow."""
        return n / (4096 if traits_of(self.method).has_kernel else 256)

    def is_full_batch(self, n: int) -> bool:
        """Return whether every epoch takes the full batch."""
        return self.batching(n).smallest == n

    def steps_per_epoch(self, n: int, epoch: int = 0) -> int:
        return self.batching(n).at_epoch(epoch).steps_per_epoch

    def n_steps(self, n: int) -> int:
        return self.batching(n).n_steps

    def order(self, n: int, epoch: int) -> Ints:
        """Return an epoch's n examples, to be cut into batches. A full batch is always all n."""
        if self.sampling == "in-order" or self.batch(n, epoch) == n:
            return np.arange(n)
        rng = np.random.default_rng([self.seed, epoch])
        return rng.permutation(n) if self.sampling == "reshuffle" else rng.integers(n, size=n)

    @property
    def is_constant(self) -> bool:
        """Return whether the schedule gives one step size throughout."""
        return self.schedule == "constant" and not self.warmup

    def step_sizes(self, n: int, start: int, stop: int) -> Floats:
        """Return the sizes of the steps from `start` up to `stop`, counted from zero."""
        steps, total = np.arange(start, stop, dtype=np.float64), self.n_steps(n)
        sizes = self._scheduled(steps, total)
        if self.warmup:
            # In floats, 0.07 * 100 is a little above 7.
            rising = max(1, math.ceil(round(self.warmup * total, 6)))
            sizes *= np.minimum(1, (steps + 1) / rising)
        return sizes

    def shares(self, n: int, start: int, stop: int) -> Floats:
        """Return r / B for a scaled last batch, or else 1. The steps must share a batch size."""
        shares, stage = np.ones(stop - start), self.batching(n).at_step(start)
        if self.last_batch == "scale" and stage.short_batch:
            taken = np.arange(start, stop) + 1 - stage.first_step
            shares[taken % stage.steps_per_epoch == 0] = stage.short_batch / stage.batch_size
        return shares

    def _scheduled(self, steps: Floats, total: int) -> Floats:
        if self.schedule == "constant":
            return np.full(len(steps), float(self.step_size))
        if self.schedule == "linear":
            return self.step_size * (1 - steps / total)
        if self.schedule == "cosine":
            return np.asarray(self.step_size * (1 + np.cos(np.pi * steps / total)) / 2)
        if self.schedule == "inverse":
            return self.step_size / (1 + self.step_size * self.l2 * steps)
        return self.step_size / np.sqrt(steps + 1)
