"""Finds the table in rows of cells as people lay it out: below titles, perhaps with a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from mnistreg.data.cells import as_text, counts_up, is_number, is_numeric
from mnistreg.data.dataset import DataError
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import listing, quoted
from mnistreg.data.tables.table import BLOCK_CELLS, LABEL_NAME, RowBlock

Row = tuple[int, list[str]]  # its number, and its cells

_SURVEYED_ROWS = 50
_MOST_UNIT_ROWS = 4


@dataclass(frozen=True)
class Layout:
    name: str
    heading: list[list[str]]  # the names and any further rows, or nothing
    first_row: int  # of the examples
    width: int

    @property
    def block_rows(self) -> int:
        return max(10, BLOCK_CELLS // self.width)

    def block(self, rows: Iterable[Row], numeric: list[int], others: list[int]) -> RowBlock:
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


def survey(name: str, rows: Iterable[Row], options: ReadOptions) -> Layout:
    asked = options.header_rows
    stored = dict(islice(_filled(rows), _SURVEYED_ROWS + (asked or 0)))
    start = [(number, _trimmed(cells)) for number, cells in stored.items()]
    width = usual_width(cells for _, cells in start)
    room = usual_width(stored.values())  # with the empty cells at a row's end
    if not width:
        raise DataError(
            f"{name} has no rows of several cells: it is blank, or no table. Give each example a "
            "row with its label and its features, or set separator under [data]."
        )
    remarks = {row for row, cells in start if _is_remark(cells, width, room)}
    top = next(i for i, (n, row) in enumerate(start) if len(row) >= width and n not in remarks)
    number, first = start[top]
    below = [cells for _, cells in start[top + 1 :]]
    is_header = asked != 0 and _is_header(first, below)
    if is_header is None and not asked:
        raise DataError(
            f"{name}, row {number} counts up from 0, so it could be a header or an example. Under "
            "[data], set header_rows = 1 if it is a header, and header_rows = 0 if not."
        )

    def is_example(row: int, cells: list[str]) -> bool:
        """Though it is short, by damage or by gaps at its end."""
        has_gaps = len(stored[row]) >= width and not _is_header(cells, below)
        is_asked = asked == 0 and 2 * len(cells) > width
        return has_gaps or is_asked or 2 * sum(map(is_number, cells)) > len(cells)

    short = [row for row, cells in start[:top] if row not in remarks and is_example(row, cells)]
    header = None
    if is_header is False and asked != 0 and top and not short:
        header = _odd_header(name, start[top - 1 :], width, options)
    if not header and (is_header or asked):
        header, top = first, top + 1
    if not header:
        widest = max(len(cells) for cells in (first, *below) if len(cells) <= max(width, room))
        return Layout(name, [], min(short, default=number), widest)

    end = top + (asked or 1) - 1
    if not start[end:]:
        raise DataError(f"{name} has a header but no row of {width:,} cells. Add the examples.")
    if not asked:
        _refuse_units(name, start[end:])
    header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
    heading = [header, *(cells for _, cells in start[top:end])]
    return Layout(name, heading, start[end][0], len(header))


def usual_width(rows: Iterable[list[str]]) -> int:
    """On a tie the wider wins: a title or an empty last cell makes a row short, never long."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda n: (widths[n], n), default=0)


def _odd_header(name: str, rows: list[Row], width: int, options: ReadOptions) -> list[str] | None:
    """The names in the first of the rows, which is not as wide as the examples below it."""
    (number, names), examples = rows[0], [cells for _, cells in rows[1:]]
    if names[0] == "#" and len(names) == width + 1:  # numpy.savetxt's, between spaces
        return names[1:]
    if not width < 2 * len(names) < 2 * width or _is_remark(names, width, width):
        return None
    if len(names) == width - 1:
        # R's row names all differ, and it calls a copy of row 7 "7.1".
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
    """Rows below the header that have words where all later rows have numbers."""
    count = min(_MOST_UNIT_ROWS, len(rows) // 2)
    later = [cells for _, cells in rows[count:]]

    def heads_numbers(column: int) -> bool:
        cells = [row[column] for row in later if column < len(row)]
        return any(map(is_number, cells)) and all(map(is_numeric, cells))

    def is_units(row: list[str]) -> bool:
        words = [i for i, cell in enumerate(row) if not is_numeric(cell) and heads_numbers(i)]
        return len(words) > sum(map(is_number, row))

    if units := list(takewhile(is_units, (cells for _, cells in rows[:count]))):
        words = listing((quoted(cell) for cell in units[0] if cell), 5)
        raise DataError(
            f"{name}, row {rows[0][0]} has words above the numbers: {words}. If they are units or "
            f"further names, set header_rows = {1 + len(units)} under [data]. If not, correct it."
        )


def _is_remark(cells: list[str], width: int, room: int) -> bool:
    """A comment, Excel's "sep=;", or scikit-learn's line of rows, features and class names."""
    if len(cells) < width and re.match("#|sep=", cells[0]):
        return True
    if len(cells) > room and cells[0] == "#":
        return True
    counts, classes = cells[:2], cells[2:]
    sized = counts[0].isdigit() and counts[1:] == [str(width - 1)]
    return sized and len(classes) > 1 and not any(map(is_numeric, classes))


def _is_header(first: list[str], below: list[list[str]]) -> bool | None:
    """None if it cannot be told."""
    if not first[0] and len(below) > 2 and counts_up([row[0] for row in below]):
        return True  # above an index
    second = below[0] if below else first
    pairs = enumerate(zip(first, second, strict=False))
    numeric = [i for i, (name, cell) in pairs if name and cell and is_numeric(cell)]
    words = [i for i in numeric if not is_numeric(first[i])]
    if not below or 2 * len(words) > len(numeric):
        return bool(words) or not any(map(is_number, first))
    recurring = [
        i
        for i, cell in enumerate(first)
        if not is_numeric(cell) and any(row[i : i + 1] == [cell] for row in below)
    ]
    if not any(map(is_numeric, first)):
        return 3 * len(recurring) < len(first)  # in a table of words, names occur only once
    # pandas names columns 0, 1, 2, …, perhaps beside an index or a label column.
    if len(first) > 258 and (counts_up(first[1:]) or counts_up(first[:-1])):
        return True
    numbers = [cell for cell in first if is_number(cell)]
    if not numbers or len(numbers) < len(first) - 2 or not counts_up(numbers):
        return not numeric and not recurring
    if len(numbers) >= 10 or words or not first[0] or any(map(LABEL_NAME.fullmatch, first)):
        return True
    return None if numbers[:2] == ["0", "1"] and not recurring else False
