"""The settings that say how a source is read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from mnistreg.data.cells import as_text
from mnistreg.data.dataset import DataError

Column: TypeAlias = str | int  # a name, or a position from 1; -1 is the last
Columns: TypeAlias = Column | Sequence[Column]
Missing: TypeAlias = Literal["refuse", "drop", "fill"]
SEPARATOR = "[^\"'\r\n]"  # a pattern


@dataclass(frozen=True)
class ReadOptions:
    """None means that the setting was left out."""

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
        rows, mark = self.header_rows, self.separator
        for setting, is_valid, wanted in (
            ("missing", self.missing in get_args(Missing), '"refuse", "drop" or "fill"'),
            ("header_rows", isinstance(rows, Integral) and rows >= 0, "a whole number, 0 or more"),
            ("separator", re.fullmatch(SEPARATOR, str(mark)), 'one character, such as ";"'),
            ("quote", self.quote in ('"', "'"), "a double or a single quotation mark"),
            ("rename_labels", isinstance(self.rename_labels, Mapping), "a dict of old: new"),
        ):
            if (value := getattr(self, setting)) is not None and not is_valid:
                raise DataError(f"{setting} must be {wanted}, not {value!r}.")

    @cached_property
    def renames(self) -> dict[str, str]:
        return {as_text(old): as_text(new) for old, new in (self.rename_labels or {}).items()}

    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]
