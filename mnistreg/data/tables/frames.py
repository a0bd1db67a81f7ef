"""This module opens tables whose columns have names and types: data frames and Parquet files."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mnistreg.data.cells import as_text
from mnistreg.data.errors import DataError, check_values
from mnistreg.data.readers import RawSplit, ReadOptions, unpacked
from mnistreg.data.tables import examples
from mnistreg.data.tables.table import SAMPLE_ROWS, RowBlock, Table
from mnistreg.extras import need

if TYPE_CHECKING:
    from pandas import DataFrame

_PARQUET = ".parquet", ".pq"
_HIDDEN = re.compile(r"(^|/)[._]")  # such as _SUCCESS
_PART_NUMBER = re.compile(r"[^/]+=[^/]*/|[\da-f-]{8,}|\d+")


def is_frame(value: object) -> bool:
    """Tell whether the value is a data frame, without the slow import of pandas."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def read(sources: list[Any], options: ReadOptions) -> list[RawSplit]:
    """Read data frames that hold their labels, or pairs of a data frame and its labels."""
    if not is_frame(sources[0]):
        if options.label_column is not None:
            raise DataError("The labels are given as y. Remove label_column.")
        options = replace(options, label_column=-1)
    named = zip(sources, ("The data frame", "The test data frame"), strict=False)
    tables = [open_frame(_with_labels(source), options, name) for source, name in named]
    return examples.read(tables, options)


def _with_labels(source: Any) -> Any:
    if is_frame(source):
        return source
    x, y = source[0].copy(deep=False), np.asarray(source[1])
    if y.shape not in ((len(x),), (len(x), 1)):
        raise DataError(
            f"X has {len(x):,} rows, but y has the shape {y.shape}. Give one label for each row."
        )
    x.insert(x.shape[1], "(y)", y.reshape(-1).astype(object), allow_duplicates=True)
    return x


def open_frame(frame: "DataFrame", options: ReadOptions, name: str = "The data frame") -> Table:
    """Open a data frame as a table, without its index."""
    for setting in options.keys_set():
        for column in np.ravel(np.array(getattr(options, setting), object)):
            if isinstance(column, int) and column in list[object](frame.columns):
                raise DataError(
                    f"{name} has a column named {column}, but a number in {setting} is a position "
                    f'from 1. Give the name as text: "{column}".'
                )

    def pieces() -> Iterator["DataFrame"]:
        return (frame.iloc[top : top + SAMPLE_ROWS] for top in range(0, len(frame), SAMPLE_ROWS))

    return _table(name, list(frame.columns), len(frame), pieces)


def parquet_files(path: Path) -> list[Path]:
    """Return the file, or a folder's files if they are numbered parts, as Spark writes them."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in _PARQUET else []
    inside = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    names = [name for name in inside if not _HIDDEN.search(name)]
    if len({_PART_NUMBER.sub("", name) for name in names}) != 1 or not names[0].endswith(_PARQUET):
        return []
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return [path / name for name in names]


def open_parquet(path: Path, options: ReadOptions) -> Table:
    parquet = need("pyarrow.parquet", "parquet", f"Reading {path.name}")
    from pyarrow import dataset, unify_schemas

    files, schemas = parquet_files(path), []
    for file in files:
        with unpacked(file):
            schemas.append(parquet.read_schema(file))
    # A folder such as kind=cup/ gives its rows that value in a column.
    layout = {"partitioning": "hive", "partition_base_dir": str(path)} if path.is_dir() else {}
    parts = dataset.dataset(list(map(str, files)), **layout)
    schema = unify_schemas([parts.schema, *schemas], promote_options="permissive")
    parts = dataset.dataset(list(map(str, files)), schema, **layout)

    def pieces() -> Iterator["DataFrame"]:
        for part in parts.get_fragments():
            for batch in part.to_batches(schema, batch_size=SAMPLE_ROWS, batch_readahead=1):
                yield batch.to_pandas(ignore_metadata=True)

    index_names = (schema.pandas_metadata or {}).get("index_columns", [])
    index = frozenset(i for i, name in enumerate(schema.names) if name in index_names)
    return replace(_table(str(path), schema.names, parts.count_rows(), pieces), index=index)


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

    return Table(name, [list(map(as_text, columns))], len(columns), blocks, typed=True)
