"""The settings that say how a source is read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal, TypeAlias

from mnistreg.data.dataset import DataError

Column: TypeAlias = str | int  # a name, or a position from 1; -1 is the last
Columns: TypeAlias = Column | Sequence[Column]
Missing: TypeAlias = Literal["refuse", "drop"]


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

    def __post_init__(self) -> None:
        if self.missing not in (None, "refuse", "drop"):
            raise DataError(f'missing must be "refuse" or "drop", not {self.missing!r}.')

    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]
