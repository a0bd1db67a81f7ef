"""This module says what each setting may be, for `Settings` and for the reader of report.toml."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

from mnistreg.method_traits import METHODS
from mnistreg.rule_file import RuleFile, names_a_rule

Sampling = Literal["reshuffle", "replacement", "in-order"]
Schedule = Literal["constant", "linear", "inverse-sqrt", "inverse", "cosine"]
LastBatch = Literal["keep", "scale", "drop"]

TO_ZERO = "linear", "cosine"  # the schedules whose step size is zero at the end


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
    "seed": Valid("a whole number, 0 or more", int, lambda value: value >= 0),
    "pixel_scale": _POSITIVE,
    "train_size": _COUNT,
    "test_size": _COUNT,
}
