"""Finds the table in rows of cells as people lay it out: below titles, perhaps with a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mnistreg.data.cells import as_text, counts_up, is_number, is_numeric
from mnistreg.data.dataset import DataError
from mnistreg.data.tables.table import LABEL_NAME, RowBlock

Row = tuple[int, list[str]]  # its number, and its cells

_SURVEYED_ROWS = 50


@dataclass(frozen=True)
class Layout:
    name: str
    header: list[str] | None
    first_row: int  # of the examples
    width: int

    def block(self, rows: Iterable[Row], numeric: list[int], others: list[int]) -> RowBlock:
        numbers, fitted = [], []
        for number, cells in _filled(rows):
            if len(cells) < self.width or any(map(str.strip, cells[self.width :])):
                raise DataError(
                    f"{self.name}, row {number} ends at column {len(cells):,}, but the table has "
                    f"{self.width:,}. Correct the row, or remove it if it is a title, a note or "
                    "truncated."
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


def survey(name: str, rows: Iterable[Row]) -> Layout:
    start = [(number, _trimmed(cells)) for number, cells in islice(_filled(rows), _SURVEYED_ROWS)]
    # On a tie the wider wins: a title or an empty last cell makes a row short, never long.
    widths = Counter(len(cells) for _, cells in start)
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    if width < 2:
        raise DataError(
            f"{name} has no rows of several cells: it is blank, or no table. Give each example a "
            "row with its label and its features, separated by commas, semicolons or tabs."
        )
    top = next(
        i for i, (_, row) in enumerate(start) if len(row) >= width and not _is_remark(row, width)
    )
    number, first = start[top]
    below = [cells for _, cells in start[top + 1 :]]
    if _is_header(f"{name}, row {number}", first, below):
        if not below:
            raise DataError(f"{name} has a header but no row of {width:,} cells. Add the examples.")
        first[0] = first[0].removeprefix("# ")  # as numpy.savetxt writes it
        return Layout(name, first, start[top + 1][0], len(first))

    for i, (number, cells) in enumerate(start[:top]):
        if _is_remark(cells, width):
            continue
        if 2 * sum(map(is_number, cells)) > len(cells):
            return Layout(name, None, number, width)  # a damaged example, refused later
        if i == top - 1 and 2 * len(cells) > width:
            row_names = [row[0] for _, row in start[top:]]
            if len(cells) == width - 1 and len(set(row_names)) == len(row_names):
                return Layout(name, ["", *cells], start[top][0], width)  # R's write.table
            raise DataError(
                f"{name}, row {number} has {len(cells):,} names, but the rows below have "
                f"{width:,} filled cells. Remove it if it is a title. If it is the header, name "
                "every column."
            )
    return Layout(name, None, start[top][0], width)


def _is_remark(cells: list[str], width: int) -> bool:
    """A comment, Excel's "sep=;", or scikit-learn's line of rows, features and class names."""
    if len(cells) < width and re.match("#|sep=", cells[0]):
        return True
    counts, classes = cells[:2], cells[2:]
    sized = counts[0].isdigit() and counts[1:] == [str(width - 1)]
    return sized and len(classes) > 1 and not any(map(is_numeric, classes))


def _is_header(where: str, first: list[str], below: list[list[str]]) -> bool:
    second = below[0] if below else first
    numeric = [i for i, cell in enumerate(second[: len(first)]) if cell and is_numeric(cell)]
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
    if numbers[:2] == ["0", "1"] and not recurring:
        raise DataError(
            f"{where} counts up from 0, so it could be a header or an example. Start the file "
            'with a header of names, with "label" above the labels.'
        )
    return False
