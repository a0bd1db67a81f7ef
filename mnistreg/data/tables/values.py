"""Reads the cells of chosen columns: numbers as numbers, and the rest as they are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import SWAP_MARKS, as_number, as_text, is_number
from mnistreg.data.limits import check_values
from mnistreg.data.opening import reading
from mnistreg.data.pixels import narrowest
from mnistreg.data.tables.faults import Fault, in_cell
from mnistreg.data.tables.table import RowBlock, Table


@dataclass(frozen=True)
class Values:
    rows: Ints  # each example's row in the table
    numbers: Numbers  # a column for each one asked for as numbers; NaN is a gap
    words: dict[int, Numbers]  # by their place in the table; "" is a gap
    cells: dict[int, Numbers]  # the other columns, as they are

    def take(self, chosen: Numbers) -> "Values":
        if chosen.all():
            return self
        words = {i: column[chosen] for i, column in self.words.items()}
        cells = {i: column[chosen] for i, column in self.cells.items()}
        return Values(self.rows[chosen], self.numbers[chosen], words, cells)

    def respell(self, column: int, spellings: Mapping[str, str]) -> None:
        if spellings:
            self.words[column] = np.array([spellings.get(w, w) for w in self.words[column]], object)

    @property
    def complete(self) -> Numbers:
        known = [column != "" for column in self.words.values()]
        return np.asarray(np.all([~np.isnan(self.numbers).any(axis=1), *known], axis=0))


def read(
    table: Table, numeric: list[int], words: list[int], others: list[int]
) -> tuple[Values, list[Fault]]:
    """With each column's first gap, and its first cell that is no number though it should be."""
    decimal_comma = has_decimal_comma(table, numeric)
    checked, kept = [*numeric, *words], [*words, *others]
    gap_marks = np.array([table.gap_marks(i) for i in words], object)
    row_blocks, cell_blocks = [], []
    faults: dict[tuple[int, bool], Fault] = {}
    numbers: Numbers = np.empty((0, len(numeric)), np.uint8)
    blocks = _with_marks_swapped(table, numeric, kept) if decimal_comma else None
    with reading(table.name):
        for rows, raw, cells in blocks or table.blocks(numeric, kept):
            check_values(table.name, numbers.size + raw.size, "has at least")
            parsed = _numbers(raw)
            texts = np.frompyfunc(_as_word, 2, 1)(cells[:, : len(words)], gap_marks)
            gaps = np.hstack([np.isnan(parsed), texts == ""])
            for is_gap, marks in (False, np.isinf(parsed)), (True, gaps):
                for k in np.flatnonzero(marks.any(axis=0)):
                    if (checked[k], is_gap) in faults:
                        continue
                    at, column = marks[:, k].argmax(), checked[k]
                    cell = raw[at, k] if k < len(numeric) else cells[at, k - len(numeric)]
                    fault = in_cell(table, rows[at], column, as_text(cell), is_gap, decimal_comma)
                    faults[column, is_gap] = fault
            row_blocks.append(rows)
            cell_blocks.append(np.hstack([texts, cells[:, len(words) :]]))
            numbers = _extended(numbers, narrowest(parsed))
    columns = dict(zip(kept, np.concatenate(cell_blocks).T, strict=True))
    word_columns = {i: columns.pop(i) for i in words}
    return Values(np.concatenate(row_blocks), numbers, word_columns, columns), [*faults.values()]


def _as_word(cell: object, gap_marks: frozenset[str]) -> str:
    text = as_text(cell)
    return "" if text.lower() in gap_marks else text


def has_decimal_comma(table: Table, numeric: Sequence[int]) -> bool:
    """True if some cell can only be read so: 0,5 can, but 1,234 may be a thousand."""
    return table.allows_decimal_comma and any(
        "," in cell
        and is_number(cell.replace(",", "."))
        and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell)
        for i in numeric
        for cell in table.sample[i]
    )


def with_a_point(text: str) -> str:
    swapped = text.translate(SWAP_MARKS)
    return swapped if is_number(swapped) else text


def _with_marks_swapped(table: Table, numeric: list[int], kept: list[int]) -> Iterator[RowBlock]:
    swap = np.frompyfunc(lambda cell: cell.translate(SWAP_MARKS), 1, 1)
    for rows, _, cells in table.blocks([], numeric + kept):
        yield RowBlock(rows, swap(cells[:, : len(numeric)]), cells[:, len(numeric) :])


def _extended(numbers: Numbers, more: Numbers) -> Numbers:
    """Grows in place: joining all blocks at the end would take twice the memory."""
    numbers = numbers.astype(np.result_type(numbers, more), copy=False)
    start = len(numbers)
    numbers.resize((start + len(more), more.shape[1]), refcheck=False)
    numbers[start:] = more
    return numbers


def _numbers(cells: Numbers) -> Numbers:
    """NaN for a gap, and infinity for what is no finite number."""
    if cells.dtype.kind in "uif":
        return cells
    try:
        if cells.dtype.kind in "bO":  # NumPy would count a date's nanoseconds
            return cells.astype(np.float64)
    except (TypeError, ValueError):
        pass
    if cells.ndim == 2:
        return np.column_stack([_numbers(column) for column in cells.T])
    return np.array([as_number(as_text(cell)) for cell in cells])
