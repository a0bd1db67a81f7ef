"""Tables whose columns have names and types: data frames, and Parquet files."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mnistreg.data.cells import as_text
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import check_values
from mnistreg.data.opening import unpacked
from mnistreg.data.options import ReadOptions
from mnistreg.data.tables.table import SAMPLE_ROWS, RowBlock, Table
from mnistreg.extras import need

if TYPE_CHECKING:
    from pandas import DataFrame


def open_frame(frame: "DataFrame", options: ReadOptions, name: str = "The data frame") -> Table:
    """The index is no column."""
    for setting in options.given():
        for column in np.ravel(np.array(getattr(options, setting), object)):
            if isinstance(column, int) and column in list[object](frame.columns):
                raise DataError(
                    f"{name} has a column named {column}, but a number in {setting} is a position "
                    f'from 1. Give the name as text: "{column}".'
                )

    def pieces() -> Iterator["DataFrame"]:
        return (frame.iloc[top : top + SAMPLE_ROWS] for top in range(0, len(frame), SAMPLE_ROWS))

    return _table(name, list(frame.columns), len(frame), pieces)


def open_parquet(path: Path, options: ReadOptions) -> Table:
    parquet = need("pyarrow.parquet", "parquet", f"Reading {path.name}")
    with unpacked(path), parquet.ParquetFile(path) as file:
        names, rows = file.schema_arrow.names, file.metadata.num_rows

    def pieces() -> Iterator["DataFrame"]:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(SAMPLE_ROWS):
                yield batch.to_pandas(ignore_metadata=True)

    return _table(str(path), names, rows, pieces)


def _table(
    name: str, columns: list[str], rows: int, pieces: Callable[[], Iterator["DataFrame"]]
) -> Table:
    if not rows or not columns:
        raise DataError(f"{name} holds no examples. Give it a row for each.")
    check_values(name, rows * len(columns))

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        top = 1
        for piece in pieces():
            numbers, cells = piece.iloc[:, numeric], piece.iloc[:, others].astype(object)
            yield RowBlock(np.arange(top, top + len(piece)), numbers.to_numpy(), cells.to_numpy())
            top += len(piece)

    return Table(name, [as_text(column) for column in columns], len(columns), blocks, typed=True)
