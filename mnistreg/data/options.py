"""This module describes what every reader is given, and what it returns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import as_text
from mnistreg.data.dataset import Doubt, Feature
from mnistreg.data.parts import DataError

Column: TypeAlias = str | int  # a name, or a position from 1; -1 is the last
Columns: TypeAlias = Column | Sequence[Column]
Missing: TypeAlias = Literal["refuse", "drop", "fill"]
SEPARATOR = "[^\"'\r\n]"  # a regular expression for the characters that are allowed


@dataclass(frozen=True)
class ReadOptions:
    """These keys of `[data]` say how to read a source. A key that was left out is None."""

    label_column: Columns | None = None
    drop_columns: Columns | None = None
    keep_columns: Columns | None = None
    one_hot_columns: Columns | None = None
    split_column: Column | None = None
    missing: Missing | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header_rows: int | None = None
    separator: str | None = None
    quote: str | None = None
    rename_labels: Mapping[Any, Any] | None = None

    def __post_init__(self) -> None:
        rows, separator = self.header_rows, str(self.separator)
        for setting, is_valid, wanted in (
            ("missing", self.missing in get_args(Missing), '"refuse", "drop" or "fill"'),
            ("header_rows", isinstance(rows, Integral) and rows >= 0, "a whole number, 0 or more"),
            ("separator", re.fullmatch(SEPARATOR, separator), 'one character, such as ";"'),
            ("quote", self.quote in ('"', "'"), "a double or a single quotation mark"),
            ("rename_labels", isinstance(self.rename_labels, Mapping), "a dict of old: new"),
        ):
            if (value := getattr(self, setting)) is not None and not is_valid:
                raise DataError(f"{setting} must be {wanted}, not {value!r}.")

    @cached_property
    def renames(self) -> dict[str, str]:
        return {as_text(old): as_text(new) for old, new in (self.rename_labels or {}).items()}

    def keys_set(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]


@dataclass(frozen=True)
class LazyArray:
    """A LazyArray has a shape before it is read, so it can be refused before it takes memory."""

    name: str  # for messages
    shape: tuple[int, ...]
    read: Callable[[], Numbers]
    rows: Ints | None = None  # each example's row in a text file

    @classmethod
    def of(cls, name: str, array: Numbers, rows: Ints | None = None) -> "LazyArray":
        return cls(name, array.shape, lambda: array, rows)

    def place(self, index: int) -> str:
        return f"{self.name}, row {index + 1 if self.rows is None else self.rows[index]}"


@dataclass(frozen=True)
class RawSplit:
    """A RawSplit is the training set or the test set as a reader found it, before any checks."""

    x: LazyArray
    y: LazyArray
    are_pixels: bool | None = None  # None if neither the format nor the columns' names say
    original_labels: Numbers | None = None  # the labels in their own type, if they were not text
    # Only tables have the rest.
    label_hint: str = ""  # is added to messages whose cause may be a wrong label column
    notes: tuple[tuple[str, str], ...] = ()
    doubts: tuple[Doubt, ...] = ()
    features: tuple[Feature, ...] | None = None
    kept_columns: frozenset[str] = frozenset()  # in `keep_columns` or `one_hot_columns`
    dropped_columns: tuple[Column, ...] = ()  # in `drop_columns`
    declares_labels: bool = False  # the file gives their type, so "NA" is a class like any other
    dropped_labels: frozenset[str] = frozenset()  # the labels of the rows that were left out
