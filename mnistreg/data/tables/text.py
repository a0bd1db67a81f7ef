"""This module opens text tables. NumPy parses blocks of plain rows, and `csv` the others."""

import csv
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from mnistreg.data.cells import is_numeric
from mnistreg.data.errors import DataError, check_values
from mnistreg.data.readers import LONGEST_ROW, NumberedLine, ReadOptions, lines, unpacked
from mnistreg.data.tables import grid
from mnistreg.data.tables.table import RowBlock, Table

_DIALECT_ROWS = 25
_MEBIBYTES_COUNTED = 256


def open_table(path: Path, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    first_lines = [line for _, line in islice(lines(path, options.encoding), 2 * _DIALECT_ROWS)]
    start = ([line for line in first_lines if line[0] != "#"] or first_lines)[:_DIALECT_ROWS]
    quote = options.quote or '"'
    separator = options.separator or _separator(start, quote)
    dialect = {"delimiter": separator, "quotechar": quote}
    top = _rows(path, lines(path, options.encoding), dialect)
    layout = grid.find_layout(str(path), top, options)
    check_values(str(path), _estimate_rows(path) * layout.width, "has about")

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        rest = (line for line in lines(path, options.encoding) if line[0] >= layout.first_row)
        while some := list(islice(rest, layout.block_rows)):
            block = _numeric_block(some, dialect, layout.width, numeric, others)
            if block is None:
                rows = _rows(path, chain(some, rest), dialect, enough=len(some))
                block = layout.block(rows, numeric, others)
            yield block

    return Table(str(path), layout.heading, layout.width, blocks, separator != ",")


def _separator(start: list[str], quote: str) -> str:
    """Return the separator that leaves the fewest rows of odd width, and then the most numbers."""
    candidates = [char for char in "\t;|, " if any(char in line for line in start)]
    if len(candidates) < 2:
        return [*candidates, " "][0]
    odd, numbers = {}, {}
    for char in candidates:
        rows = list(csv.reader(start, skipinitialspace=True, delimiter=char, quotechar=quote))
        width = grid.usual_width(rows)
        odd[char] = sum(len(row) != width for row in rows)
        rows = [row for row in rows if len(row) == width]
        numbers[char] = sum(is_numeric(cell.strip()) for row in rows for cell in row)
    best = min((char for char in candidates if char != " "), key=lambda c: (odd[c], -numbers[c]))
    # Spaces also pad cells and separate words, so they must do plainly better.
    if " " in candidates and odd[" "] <= odd[best]:
        return " " if numbers[" "] > numbers[best] or 2 * odd[best] > len(start) else best
    return best


def _rows(
    path: Path, source: Iterator[NumberedLine], dialect: dict[str, Any], enough: float = np.inf
) -> Iterator[grid.Row]:
    """Yield rows of cells, until `enough` lines are used. A quoted cell may span several."""
    used: list[NumberedLine] = []

    def texts() -> Iterator[str]:
        for line in source:
            used.append(line)
            yield line[1]
        if len(used) > done:
            raise csv.Error("a quotation mark is never closed")

    done = 0
    try:
        for cells in csv.reader(texts(), skipinitialspace=True, **dialect):
            yield used[done][0], cells
            done = len(used)
            if done >= enough:
                return
    except csv.Error as error:
        raise DataError(
            f"{path}, row {used[done][0]} cannot be read: {error}. Look there for a stray "
            "quotation mark, or set quote under [data]."
        ) from error


def _numeric_block(
    some: list[NumberedLine],
    dialect: dict[str, Any],
    width: int,
    numeric: list[int],
    others: list[int],
) -> RowBlock | None:
    """Parse lines with NumPy, which is quick, or return None unless each is a plain example."""
    # loadtxt returns only numbers, so converters collect the cells of the other columns.
    texts: dict[int, list[str]] = {i: [] for i in {*range(width)} - {*numeric}}
    keep: Any = {i: lambda cell, kept=kept: kept.append(cell) or 0 for i, kept in texts.items()}
    if dialect["delimiter"] == " ":
        dialect = {**dialect, "delimiter": None}
    rows, content = zip(*some, strict=True)
    for dtype in (np.uint8, np.float64) if numeric else ():
        for kept in texts.values():
            kept.clear()
        with suppress(ValueError):
            found = np.loadtxt(content, dtype, comments=None, converters=keep, ndmin=2, **dialect)
            plain = {dialect["quotechar"], "\n"}.isdisjoint("".join(chain(*texts.values())))
            if plain and found.shape == (len(rows), width) and np.isfinite(found).all():
                cells = np.array([texts[i] for i in others], object).reshape(-1, len(rows))
                return RowBlock(np.array(rows), found.take(numeric, axis=1), cells.T)
    return None


def _estimate_rows(path: Path) -> int:
    """Extrapolate from the file's start, as unpacking gigabytes only to refuse them takes long."""
    with unpacked(path) as stream:
        rows = sum(stream.read(1 << 20).count(b"\n") for _ in range(_MEBIBYTES_COUNTED))
        return rows * path.stat().st_size // os.lseek(stream.fileno(), 0, os.SEEK_CUR)
