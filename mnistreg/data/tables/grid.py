"""This module finds the header and the first example in rows of cells, below any titles."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from mnistreg.data.cells import as_text, counts_up, is_number, is_numeric
from mnistreg.data.errors import DataError, listing, quoted
from mnistreg.data.readers import ReadOptions
from mnistreg.data.tables.table import BLOCK_CELLS, LABEL_NAME, RowBlock

Row = tuple[int, list[str]]  # a row's number, and its cells

_SURVEYED_ROWS = 50
_MOST_UNIT_ROWS = 4
_MOST_BLOCK_ROWS = 4000  # one cell may hold a long vector


@dataclass(frozen=True)
class Layout:
    name: str
    heading: list[list[str]]  # the names and any further rows above the examples; may be empty
    first_row: int  # the number of the first example's row
    width: int

    @property
    def block_rows(self) -> int:
        return max(10, min(_MOST_BLOCK_ROWS, BLOCK_CELLS // self.width))

    def block(self, rows: Iterable[Row], numeric: list[int], others: list[int]) -> RowBlock:
        """Return rows as a block, and refuse any row that is not as wide as the table."""
        numbers, fitted = [], []
        for number, cells in _filled(rows):
            if len(cells) < self.width or any(map(str.strip, cells[self.width :])):
                raise DataError(
                    f"{self.name}, row {number} ends at column {len(cells):,}, but the table has "
                    f"{self.width:,}. Correct the row, or remove it if it is a title, a note or "
                    "truncated. If text was cut in the wrong places, set separator or quote under "
                    "[data]."
                )
            numbers.append(number)
            fitted.append(cells[: self.width])
        array = np.array(fitted, object).reshape(-1, self.width)
        return RowBlock(np.array(numbers, int), array[:, numeric], array[:, others])


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def _trimmed(cells: list[str]) -> list[str]:
    texts = [as_text(cell) for cell in cells]
    while not texts[-1]:
        texts.pop()
    return texts


def find_layout(name: str, rows: Iterable[Row], options: ReadOptions) -> Layout:
    """Find the header, if there is one, and where the examples start, from the first rows."""
    header_rows = options.header_rows
    stored = dict(islice(_filled(rows), _SURVEYED_ROWS + (header_rows or 0)))
    start = [(number, _trimmed(cells)) for number, cells in stored.items()]
    width = usual_width(cells for _, cells in start)
    stored_width = usual_width(stored.values())  # with the empty cells at a row's end
    if not width:
        raise DataError(
            f"{name} has no rows of several cells: it is blank, or no table. Give each example a "
            "row with its label and its features, or set separator under [data]."
        )
    comments = {row for row, cells in start if _is_comment(cells, width, stored_width)}
    # The first full row is the header or an example. Rows above it are usually titles.
    top = next(i for i, (n, row) in enumerate(start) if len(row) >= width and n not in comments)
    number, first = start[top]
    below = [cells for _, cells in start[top + 1 :]]
    is_header = header_rows != 0 and _is_header(first, below)
    if is_header is None and not header_rows:
        raise DataError(
            f"{name}, row {number} counts up from 0, so it could be a header or an example. Under "
            "[data], set header_rows = 1 if it is a header, and header_rows = 0 if not."
        )

    def is_example(row: int, cells: list[str]) -> bool:
        """Tell whether a short row is an example that is damaged or ends in gaps."""
        has_gaps = len(stored[row]) >= width and not _is_header(cells, below)
        is_declared = header_rows == 0 and 2 * len(cells) > width
        return has_gaps or is_declared or 2 * sum(map(is_number, cells)) > len(cells)

    short = [row for row, cells in start[:top] if row not in comments and is_example(row, cells)]
    header = None
    if is_header is False and header_rows != 0 and top and not short:
        header = _header_of_other_width(name, start[top - 1 :], width, options)
    if not header and (is_header or header_rows):
        header, top = first, top + 1
    if not header:
        widest = max(n for n in map(len, (first, *below)) if n <= max(width, stored_width))
        return Layout(name, [], min(short, default=number), widest)

    end = top + (header_rows or 1) - 1
    if not start[end:]:
        raise DataError(f"{name} has a header but no row of {width:,} cells. Add the examples.")
    if not header_rows:
        _refuse_units(name, start[end:])
    header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
    heading = [header, *(cells for _, cells in start[top:end])]
    return Layout(name, heading, start[end][0], len(header))


def usual_width(rows: Iterable[list[str]]) -> int:
    """Return the commonest width. In a tie the wider wins, as titles and gaps shorten rows."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda n: (widths[n], n), default=0)


def _header_of_other_width(
    name: str, rows: list[Row], width: int, options: ReadOptions
) -> list[str] | None:
    """Return the first row as names for the wider or narrower rows below; None for a title."""
    (number, names), examples = rows[0], [cells for _, cells in rows[1:]]
    if names[0] == "#" and len(names) == width + 1:  # numpy.savetxt starts its header with "# "
        return names[1:]
    if not width < 2 * len(names) < 2 * width or _is_comment(names, width, width):
        return None
    if len(names) == width - 1:
        # R writes no name above its row names. They all differ, and a copy of row 7 is "7.1".
        firsts = {cells[0] for cells in examples}
        originals = {cell.partition(".")[0] for cell in firsts if is_number(cell)}
        if len(firsts) == len(examples) and originals <= firsts:
            return ["", *names]
        if options.label_column in (1, -1, width) and _is_header(names, examples):
            return ["", *names] if options.label_column == 1 else [*names, ""]
    raise DataError(
        f"{name}, row {number} has {len(names):,} names, but the rows below have {width:,} filled "
        "cells. If only the labels have no name, set label_column under [data] to 1 or -1, for "
        "the first or the last column. If the row is an example, set header_rows = 0. Otherwise "
        "name every column, or remove the row if it is a title."
    )


def _refuse_units(name: str, rows: list[Row]) -> None:
    """Refuse rows below the header that have words where all later rows have numbers."""
    count = min(_MOST_UNIT_ROWS, len(rows) // 2)
    later = [cells for _, cells in rows[count:]]

    def heads_numbers(column: int) -> bool:
        cells = [row[column] for row in later if column < len(row)]
        return any(map(is_number, cells)) and all(map(is_numeric, cells))

    def is_units(row: list[str]) -> bool:
        words = [i for i, cell in enumerate(row) if not is_numeric(cell) and heads_numbers(i)]
        is_unitless = "-" in row and {*row} <= {"-", ""}
        return is_unitless or len(words) > sum(map(is_number, row))

    if units := list(takewhile(is_units, (cells for _, cells in rows[:count]))):
        words = listing((quoted(cell) for cell in units[0] if cell), 5)
        raise DataError(
            f"{name}, row {rows[0][0]} has words above the numbers: {words}. If they are units or "
            f"further names, set header_rows = {1 + len(units)} under [data]. If not, correct it."
        )


def _is_comment(cells: list[str], width: int, stored_width: int) -> bool:
    """Tell whether a row is a comment, Excel's "sep=;", or scikit-learn's line of counts."""
    if len(cells) < width and re.match("#|sep=", cells[0]):
        return True
    if len(cells) > stored_width and cells[0] == "#":
        return True
    # scikit-learn writes the number of rows, the number of features, and the classes' names.
    counts, classes = cells[:2], cells[2:]
    sized = counts[0].isdigit() and counts[1:] == [str(width - 1)]
    return sized and len(classes) > 1 and not any(map(is_numeric, classes))


def _is_header(first: list[str], below: list[list[str]]) -> bool | None:
    """Tell whether the row `first` names the columns of the rows `below`, or None if unclear.

    The first of these steps that applies decides.
    """
    # 1. A lone row is a header unless it has a number.
    if not below:
        return not any(map(is_number, first))
    # 2. pandas leaves the cell above its index empty.
    if not first[0] and len(below) > 2 and counts_up([row[0] for row in below]):
        return True
    # 3. A header has mostly words where the next row has numbers.
    pairs = zip(first, below[0], strict=False)
    above_numbers = [name for name, cell in pairs if name and cell and is_numeric(cell)]
    words_above_numbers = sum(not is_numeric(name) for name in above_numbers)
    if 2 * words_above_numbers > len(above_numbers):
        return True
    # 4. In a row of words alone, names do not recur in their columns, but categories do.
    words = [(i, cell) for i, cell in enumerate(first) if not is_numeric(cell)]
    recurring = sum(any(row[i : i + 1] == [word] for row in below) for i, word in words)
    if len(words) == len(first):
        return 3 * recurring < len(first)
    # 5. No pixel exceeds 255, so a row that counts further numbers the columns.
    if len(first) > 258 and (counts_up(first[1:]) or counts_up(first[:-1])):
        return True
    # 6. pandas names columns 0, 1, 2, …, perhaps beside an index and a label column. That is a
    # header if it counts far, or if another cell looks like a name. A short count may be data.
    numbers = [cell for cell in first if is_number(cell)]
    if numbers and len(numbers) >= len(first) - 2 and counts_up(numbers):
        has_a_name = words_above_numbers or not first[0] or any(map(LABEL_NAME.fullmatch, first))
        if len(numbers) >= 10 or has_a_name:
            return True
        return None if numbers[:2] == ["0", "1"] and not recurring else False
    # 7. Any other row with numbers is a header only if nothing in it resembles the rows below.
    return not above_numbers and not recurring
