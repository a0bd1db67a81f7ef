"""This module opens Excel workbooks. openpyxl reads a row at a time, so the limits hold."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mnistreg.data.cells import as_text
from mnistreg.data.errors import MAX_VALUES, DataError, check_values, listing, quoted
from mnistreg.data.readers import ReadOptions, unpacked
from mnistreg.data.tables import grid
from mnistreg.data.tables.table import RowBlock, Table
from mnistreg.extras import need


def open_table(path: Path, options: ReadOptions) -> Table:
    with unpacked(path), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_VALUES:
            limit = f"and the limit is {MAX_VALUES:,}"
            raise DataError(f"{path} unpacks to {size:,} bytes, {limit}. Save it as CSV.")
        if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
            raise DataError(f"{path} is Strict Open XML. Save it as an ordinary Excel workbook.")
    with _workbook(path, data_only=False) as book:
        sheet = _choose_sheet(path, book.worksheets, options.sheet)
        name = f"{path} ({sheet.title})"
        rows, formulas = _rows(name, sheet, lambda cell: cell.data_type == "f")
    if places := {cell.coordinate for cell in formulas}:
        with _workbook(path, data_only=True) as book:
            sheet = book[sheet.title]
            rows, saved = _rows(name, sheet, lambda cell: getattr(cell, "coordinate", "") in places)
        _refuse_unsaved(name, saved)
    width = max((len(cells) for _, cells in rows), default=0)
    check_values(name, len(rows) * width)
    # A workbook does not store the empty cells at the end of a row.
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
    layout = grid.find_layout(name, rows, options)
    examples = [row for row in rows if row[0] >= layout.first_row]

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        yield layout.block(examples, numeric, others)

    return Table(name, layout.heading, layout.width, blocks)


@contextmanager
def _workbook(path: Path, data_only: bool) -> Iterator[Any]:
    """Open a workbook with its formulas' saved values if `data_only`, or else with formulas."""
    openpyxl = need("openpyxl", "excel", f"Reading {path.name}")
    with (
        warnings.catch_warnings(action="ignore"),  # openpyxl warns about styles that it lacks
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write them wrongly
        yield book


def _choose_sheet(path: Path, sheets: list[Any], setting: str | int | None) -> Any:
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


def _rows(
    name: str, sheet: Any, is_wanted: Callable[[Any], bool]
) -> tuple[list[grid.Row], list[Any]]:
    """Return the filled rows as text, and the cells for which `is_wanted` is true."""
    rows, count, wanted = [], 0, list[Any]()
    for number, cells in enumerate(sheet.rows, 1):
        count += len(cells)
        check_values(name, count, "has at least")
        wanted += filter(is_wanted, cells)
        if any(cell.value is not None for cell in cells):
            rows.append((number, [as_text(cell.value) for cell in cells]))
    return rows, wanted


def _refuse_unsaved(name: str, formulas: list[Any]) -> None:
    """Refuse formulas saved without a value, or all as 0, by a program that cannot calculate."""
    unsaved = [cell for cell in formulas if cell.data_type == "n" and not cell.value]
    if len(unsaved) < len(formulas):
        unsaved = [cell for cell in unsaved if cell.value is None]
    if unsaved:
        raise DataError(
            f"{name}, cell {unsaved[0].coordinate} has a formula without a saved value. Open the "
            "workbook in Excel or LibreOffice, recalculate and save it; or paste the values."
        )
