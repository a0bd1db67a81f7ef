"""This module defines a `Table`, whose rows come a block at a time to keep memory small."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import MISSING_LABEL, MISSING_WORD, are_words, as_text, is_number
from mnistreg.data.errors import DataError, quoted

LABEL_NAME = re.compile(
    r"(?i)(label|class|target)(e?s)?([-_. ]?(\d+|id|name))?|digit|category|类别|标签"
)
SAMPLE_ROWS = 1000
BLOCK_CELLS = 1 << 17
_LIST = re.compile(r"\[\s*([-+.\w]+[,\s]+){2}[^]]")  # with two numbers, it would be a range
_IMAGE_FILE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|(BM|GIF8|II[*+]|MM|RIFF|P[1-6]\s).*?\x00")


class RowBlock(NamedTuple):
    rows: Ints  # the rows' numbers, as an editor shows them
    numbers: Numbers  # the columns that were asked for as numbers, parsed or still as cells
    cells: Numbers  # the other columns that were asked for


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    heading: list[list[str]]  # the columns' names and any further rows above the examples
    width: int
    # Reads the rows. It takes the columns to read as numbers, and those to read as they are.
    blocks: Callable[[list[int], list[int]], Iterator[RowBlock]]
    allows_decimal_comma: bool = False
    typed: bool = False  # the cells have types, as in a data frame, and are not just text
    index: frozenset[int] = frozenset()  # the columns in which pandas saved a frame's index
    nominal: frozenset[int] = frozenset()  # the columns that the file declares to be categories
    class_names: dict[int, list[str]] = field(default_factory=dict)  # for a column's 0, 1, 2, …
    ends_with_labels: bool = False  # the format usually has the labels in the last column

    @property
    def header(self) -> list[str] | None:
        return self.heading[0] if self.heading else None

    @cached_property
    def start(self) -> Numbers:
        """Return the first rows, from several blocks if the first one is short."""
        blocks = []
        for block in self.blocks([], list(range(self.width))):
            blocks.append(block.cells)
            if sum(map(len, blocks)) >= min(SAMPLE_ROWS, BLOCK_CELLS // 2 // self.width):
                break
        return np.concatenate(blocks)[:SAMPLE_ROWS]

    @cached_property
    def image_columns(self) -> set[int]:
        """Return the columns that hold image files, as Hugging Face stores them."""
        return {i for i, cell in enumerate(self.start[0]) if _is_image(cell)}

    @cached_property
    def vectors(self) -> dict[int, int]:
        """Return how long the vectors are in each column of them, unless it is named as labels."""
        firsts = self.start[:5].T
        sizes = {i: max(len(as_vector(cell)) for cell in cells) for i, cells in enumerate(firsts)}
        return {i: n for i, n in sizes.items() if n > 1 and not LABEL_NAME.fullmatch(self.names[i])}

    @cached_property
    def bulky(self) -> set[int]:
        return self.image_columns | {*self.vectors}

    @cached_property
    def sample(self) -> list[list[str]]:
        """Return the first cells of each column, as text."""
        columns = enumerate(self.start.T.tolist())
        return [[] if i in self.bulky else list(map(as_text, cells)) for i, cells in columns]

    @cached_property
    def names(self) -> list[str]:
        return self.header or [""] * self.width

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Map each name, in lower case, to the columns that have it."""
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            found.setdefault(name.casefold(), []).append(column)
        return found

    @cached_property
    def has_names(self) -> bool:
        return any(name and not is_number(name) for name in self.names)

    def count_shared_header_rows(self, test: "Table") -> int:
        """Count the header rows of a test table that mostly repeat this table's header cells."""
        own = {cell.casefold() for row in self.heading for cell in row}
        shares = (np.mean([cell.casefold() in own for cell in row]) for row in test.heading)
        return sum(bool(share > 0.5) for share in shares)

    def title(self, column: int) -> str:
        return self.names[column] or f"#{column + 1}"

    def describe(self, column: int) -> str:
        name = self.names[column]
        return f"column {column + 1}" + (f" ({quoted(name)})" if name else "")

    def place(self, row: int, column: int) -> str:
        return f"{self.name}, row {row}, {self.describe(column)}"

    def key(self, column: int) -> str | int:
        """Return how the settings can refer to a column: by its name if unique, or by position."""
        name = self.names[column]
        return name if name and len(self.places[name.casefold()]) == 1 else column + 1

    def declares(self, column: int) -> bool:
        """Tell whether the file gives a column's type, so that "NA" is a value and no gap."""
        return self.typed or column in self.nominal

    def gap_words(self, column: int) -> frozenset[str]:
        return MISSING_LABEL if self.declares(column) else MISSING_WORD

    def holds_words(self, column: int) -> bool:
        return are_words(self.sample[column])

    def read_columns(self, columns: list[int]) -> dict[int, list[str]]:
        """Read columns to their end, as the sample of a file sorted by class can mislead."""
        others = sorted({*range(self.width)} - {*columns})
        numeric = [i for i in others if not self.holds_words(i)]  # numbers are quicker to skip
        cells = np.concatenate([block.cells for block in self.blocks(numeric, columns)])
        return {i: list(map(as_text, texts)) for i, texts in zip(columns, cells.T, strict=True)}

    def with_labels(self, labels: Numbers, name: str) -> "Table":
        """Return the table with these labels as its last column."""
        if (count := sum(len(block.rows) for block in self.blocks([], []))) != len(labels):
            counts = f"{self.name} has {count:,} rows, but {name} has {len(labels):,} labels"
            raise DataError(f"{counts}. Give one label for each row.")

        def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
            rest, own = labels, ([i for i in some if i < self.width] for some in (numeric, others))
            for rows, numbers, cells in self.blocks(*own):
                if self.width in others:
                    place = others.index(self.width)
                    cells = np.insert(cells.astype(object), place, rest[: len(rows)], axis=1)
                rest = rest[len(rows) :]
                yield RowBlock(rows, numbers, cells)

        heading = [[*row, "(y)"] for row in self.heading]
        return replace(self, heading=heading, width=self.width + 1, blocks=blocks)


def as_vector(cell: object) -> Sequence[float] | Numbers:
    """Return the numbers of a cell that holds a list of them, or else none."""
    if isinstance(cell, str) and _LIST.match(cell):
        cell = cell.strip("[] ").replace(",", " ").split()
    if isinstance(cell, list | tuple) or hasattr(cell, "ndim"):
        with suppress(TypeError, ValueError):
            return np.asarray(cell, float).ravel()
    return ()


def _is_image(cell: object) -> bool:
    if isinstance(cell, bytes):
        return bool(_IMAGE_FILE.match(cell))
    return isinstance(cell, dict) and "bytes" in cell
