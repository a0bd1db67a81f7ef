"""A table of any format: a header, and rows that come a block at a time to keep memory small."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import NO_LABEL, NO_WORD, are_words, as_text, is_number
from mnistreg.data.parts import quoted

LABEL_NAME = re.compile(
    r"(?i)(label|class|target)(e?s)?([-_. ]?(\d+|id|name))?|digit|category|类别|标签"
)
SAMPLE_ROWS = 1000
BLOCK_CELLS = 1 << 17
_IMAGE_FILE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|(BM|GIF8|II[*+]|MM|RIFF|P[1-6]\s).*?\x00")


class RowBlock(NamedTuple):
    rows: Ints  # their numbers, as an editor shows them
    numbers: Numbers  # the columns that were asked for as numbers, parsed or still as cells
    cells: Numbers  # the others that were asked for


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    heading: list[list[str]]  # the columns' names and any further rows above the examples
    width: int
    # It is given the columns to read as numbers, and the others to read.
    blocks: Callable[[list[int], list[int]], Iterator[RowBlock]]
    allows_decimal_comma: bool = False
    typed: bool = False  # its cells are values, not text that stands for them
    index: frozenset[int] = frozenset()  # the columns in which pandas saved a frame's index
    nominal: frozenset[int] = frozenset()  # those that the file declares to be categories
    ends_with_labels: bool = False  # by its format's custom

    @property
    def header(self) -> list[str] | None:
        return self.heading[0] if self.heading else None

    @cached_property
    def start(self) -> Numbers:
        """The first rows. A file's first block may be very short."""
        blocks = []
        for block in self.blocks([], list(range(self.width))):
            blocks.append(block.cells)
            if sum(map(len, blocks)) >= min(SAMPLE_ROWS, BLOCK_CELLS // 2 // self.width):
                break
        return np.concatenate(blocks)[:SAMPLE_ROWS]

    @cached_property
    def image_columns(self) -> set[int]:
        """Those that hold image files, as Hugging Face stores them."""
        return {i for i, cell in enumerate(self.start[0]) if _is_image(cell)}

    @cached_property
    def sample(self) -> list[list[str]]:
        """The start of each column, as text."""
        return [
            [] if i in self.image_columns else [as_text(cell) for cell in column]
            for i, column in enumerate(self.start.T.tolist())
        ]

    @cached_property
    def names(self) -> list[str]:
        return self.header or [""] * self.width

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The columns that have each name, in lower case."""
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            found.setdefault(name.casefold(), []).append(column)
        return found

    @cached_property
    def has_names(self) -> bool:
        return any(name and not is_number(name) for name in self.names)

    def shared_heading(self, test: "Table") -> int:
        """How many rows head a test file, which may lack the units, or the names too."""
        known = {cell.casefold() for row in self.heading for cell in row}
        shares = (np.mean([cell.casefold() in known for cell in row]) for row in test.heading)
        return sum(bool(share > 0.5) for share in shares)

    def title(self, column: int) -> str:
        return self.names[column] or f"#{column + 1}"

    def describe(self, column: int) -> str:
        name = self.names[column]
        return f"column {column + 1}" + (f" ({quoted(name)})" if name else "")

    def key(self, column: int) -> str | int:
        """Return what names a column in the settings."""
        name = self.names[column]
        return name if name and len(self.places[name.casefold()]) == 1 else column + 1

    def declares(self, column: int) -> bool:
        """Tell whether the file says what a column's values are, so that "NA" is one of them."""
        return self.typed or column in self.nominal

    def gap_marks(self, column: int) -> frozenset[str]:
        return NO_LABEL if self.declares(column) else NO_WORD

    def holds_words(self, column: int) -> bool:
        return are_words(self.sample[column])

    def whole(self, columns: list[int]) -> dict[int, list[str]]:
        """Columns from top to bottom: the start of a file that is sorted by class tells little."""
        others = sorted({*range(self.width)} - {*columns})
        numeric = [i for i in others if not self.holds_words(i)]  # which are quicker to pass over
        cells = np.concatenate([block.cells for block in self.blocks(numeric, columns)])
        return {i: list(map(as_text, texts)) for i, texts in zip(columns, cells.T, strict=True)}


def _is_image(cell: object) -> bool:
    if isinstance(cell, bytes):
        return bool(_IMAGE_FILE.match(cell))
    return isinstance(cell, dict) and "bytes" in cell
