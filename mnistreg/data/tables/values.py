"""Reads the cells of chosen columns: numbers as numbers, and the rest as they are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import GROUPED, NO_WORD, SWAP_MARKS, as_number, as_text, is_number
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import check_values
from mnistreg.data.opening import reading
from mnistreg.data.parts import quoted
from mnistreg.data.pixels import narrowest
from mnistreg.data.tables.table import RowBlock, Table

_DROP = 'Fill it in, or set missing = "drop" under [data] to leave such rows out.'
_is_gap = np.frompyfunc(lambda cell: as_text(cell).lower() in NO_WORD, 1, 1)


@dataclass(frozen=True)
class Values:
    rows: Ints  # each example's row in the table
    numbers: Numbers  # a column for each one asked for as numbers
    cells: dict[int, Numbers]  # the other columns, by their place in the table
    incomplete: int = 0  # rows that were left out

    def take(self, chosen: Numbers) -> "Values":
        cells = {i: column[chosen] for i, column in self.cells.items()}
        return Values(self.rows[chosen], self.numbers[chosen], cells)


def read(
    table: Table, numeric: list[int], words: list[int], others: list[int], drop: bool
) -> Values:
    """Rows with a gap are left out if `drop`. Otherwise only `others` may have gaps."""
    decimal_comma = has_decimal_comma(table, numeric)
    kept = [*words, *others]
    checked = [i for i in (kept if drop else words) if i not in table.image_columns]
    row_blocks, cell_blocks, incomplete = [], [], 0
    numbers: Numbers = np.empty((0, len(numeric)), np.uint8)
    blocks = _with_marks_swapped(table, numeric, kept) if decimal_comma else None
    with reading(table.name):
        for rows, raw, cells in blocks or table.blocks(numeric, kept):
            check_values(table.name, numbers.size + raw.size, "has at least")
            parsed = _numbers(raw)
            texts = cells[:, [kept.index(i) for i in checked]]
            gaps = np.hstack([np.isnan(parsed), _is_gap(texts).astype(bool)])
            faults = np.zeros_like(gaps) if drop else gaps.copy()
            faults[:, : len(numeric)] |= np.isinf(parsed)
            if faults.any():
                row, k = np.argwhere(faults)[0]
                cell = as_text([*raw[row], *texts[row]][k])
                where = f"{table.name}, row {rows[row]}, {table.describe([*numeric, *checked][k])}"
                raise DataError(f"{where} {_fault(cell, gaps[row, k], decimal_comma)}")
            complete = ~gaps.any(axis=1)
            incomplete += len(rows) - int(complete.sum())
            row_blocks.append(rows[complete])
            cell_blocks.append(cells[complete])
            numbers = _extended(numbers, narrowest(parsed[complete]))
    rows, cells = np.concatenate(row_blocks), np.concatenate(cell_blocks)
    if not len(rows):
        raise DataError(
            f"{table.name} has a gap in every row. Set drop_columns under [data] to the columns "
            "that are mostly empty."
        )
    return Values(rows, numbers, dict(zip(kept, cells.T, strict=True)), incomplete)


def has_decimal_comma(table: Table, numeric: Sequence[int]) -> bool:
    """True if some cell can only be read so: 0,5 can, but 1,234 may be a thousand."""
    return table.allows_decimal_comma and any(
        "," in cell
        and is_number(cell.replace(",", "."))
        and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell)
        for i in numeric
        for cell in table.sample[i]
    )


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


def _fault(cell: str, is_gap: bool, decimal_comma: bool) -> str:
    if decimal_comma:
        cell = cell.translate(SWAP_MARKS)
    if is_gap:
        return f"holds {quoted(cell)}, a missing value. {_DROP}" if cell else f"is empty. {_DROP}"
    if GROUPED.fullmatch(cell) or re.fullmatch(r"[-+]?\d*[.,]\d+", cell):
        mark = "a comma, as in the other rows," if decimal_comma else "a point"
        return (
            f"holds {quoted(cell)}, which is ambiguous. "
            f"Write numbers with {mark} for decimals, and no thousands separator."
        )
    return (
        f"holds {quoted(cell)}, which is not a finite number. Correct it or remove the row, or "
        "name the column under [data]: in label_column, one_hot_columns or drop_columns."
    )
