"""Tables in Excel workbooks. openpyxl reads a row at a time, so the limits can be kept."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from mnistreg.data.cells import as_text
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import MAX_VALUES, check_values
from mnistreg.data.opening import unpacked
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import listing, quoted
from mnistreg.data.tables import grid
from mnistreg.data.tables.table import RowBlock, Table
from mnistreg.extras import need


def open_table(path: Path, options: ReadOptions) -> Table:
    openpyxl = need("openpyxl", "excel", f"Reading {path.name}")
    with unpacked(path), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_VALUES:
        raise DataError(
            f"{path} unpacks to {size:,} bytes, and the limit is {MAX_VALUES:,}. Save it as CSV."
        )
    with (
        warnings.catch_warnings(action="ignore"),  # about its styles
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        sheet = _choose(path, book.worksheets, options.sheet)
        name = f"{path} ({sheet.title})"
        rows = _rows(name, sheet)
    width = max((len(cells) for _, cells in rows), default=0)
    check_values(name, len(rows) * width)
    # A workbook does not store the empty cells at the end of a row.
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
    layout = grid.survey(name, rows, options)
    examples = [row for row in rows if row[0] >= layout.first_row]

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        yield layout.block(examples, numeric, others)

    return Table(name, layout.heading, layout.width, blocks)


def _choose(path: Path, sheets: list[Any], setting: str | int | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write them wrongly
    if setting is None:
        filled = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
        found = filled or sheets[:1]
    else:
        found = [s for i, s in enumerate(sheets, 1) if setting in (i, s.title)]
    if len(found) == 1:
        return found[0]
    problem = "several sheets" if found else f"no sheet {setting!r}"
    raise DataError(
        f"{path} has {problem}. Set sheet under [data] to one of "
        f"{listing(quoted(sheet.title) for sheet in found or sheets)}, or to its position from 1."
    )


def _rows(name: str, sheet: Any) -> list[grid.Row]:
    rows, count = [], 0
    for number, values in enumerate(sheet.values, 1):
        count += len(values)
        check_values(name, count, "has at least")
        if any(value is not None for value in values):
            rows.append((number, [as_text(value) for value in values]))
    return rows
