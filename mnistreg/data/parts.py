"""What each reader hands over, before it is checked and becomes a Dataset."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.dataset import Doubt, Feature

_SIDES = {
    "train": r"train(ing)?|训练集?",
    "test": r"(public|private)?[-_ ]?test(ing)?|测试集?",
    "validation": r"val(id(ation)?)?|dev|验证集?",
}


@dataclass(frozen=True)
class Stored:
    """An array whose shape is known, so that it can be refused before it takes memory."""

    name: str  # for messages
    shape: tuple[int, ...]
    read: Callable[[], Numbers]
    rows: Ints | None = None  # each example's row in a text file

    def place(self, index: int) -> str:
        return f"{self.name}, row {index + 1 if self.rows is None else self.rows[index]}"


@dataclass(frozen=True)
class RawSplit:
    """The training set or the test set."""

    images: Stored
    labels: Stored
    are_pixels: bool | None = None  # what the columns' names or the source's form say, if anything
    label_hint: str = ""  # ends a message whose cause may be the choice of label column
    notes: tuple[tuple[str, str], ...] = ()
    doubts: tuple[Doubt, ...] = ()
    features: tuple[Feature, ...] | None = None  # a table's columns
    asked: frozenset[str] = frozenset()  # those that the settings name as features
    dropped: tuple[str | int, ...] = ()  # the columns that the settings leave out
    declares_labels: bool = False  # so "NA" is a class like any other
    left_out: frozenset[str] = frozenset()  # the labels of rows that `missing` removed
    given_labels: Numbers | None = None  # as the user gave them, if they were values in memory


def side_named(word: str) -> str | None:
    """Which of train, test and validation a cell or a folder's name says, if any."""
    for side, pattern in _SIDES.items():
        if re.fullmatch(pattern, word, re.IGNORECASE):
            return side
    return None


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short where there are many."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def quoted(text: str) -> str:
    """A user's text for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def times(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))


def in_toml(value: object) -> str:
    """A setting's value, to be pasted."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{in_toml(k)} = {in_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
