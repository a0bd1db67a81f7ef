"""This module opens tables whose columns have names and types: data frames, Parquet and JSON."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mnistreg.data.cells import as_text
from mnistreg.data.errors import DataError, check_values
from mnistreg.data.readers import COLUMN_SETTINGS, ReadOptions, lines, unpacked
from mnistreg.data.tables.table import SAMPLE_ROWS, RowBlock, Table
from mnistreg.extras import need

if TYPE_CHECKING:
    from pandas import DataFrame

_PARQUET = ".parquet", ".pq"
_HIDDEN = re.compile(r"(^|/)[._]")  # such as _SUCCESS
_RECORDS = 'Give each example an object, as pandas does with to_json(orient="records").'
_PART_NUMBER = re.compile(r"[^/]+=[^/]*/|[\da-f-]{8,}|\d+")


def is_frame(value: object) -> bool:
    """Tell whether the value is a data frame, without the slow import of pandas."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def from_polars(value: Any) -> Any:
    """Return a frame of Polars as one of pandas, with its names and types."""
    return value.to_pandas() if type(value).__module__.startswith("polars.dataframe") else value


def check_pairing(x: Any, y: Any) -> None:
    """Refuse pandas' features and labels if their indices may pair other rows than their order."""
    if not (hasattr(x, "iloc") and hasattr(y, "iloc")) or x.index.equals(y.index):
        return
    one_was_reset = any(np.array_equal(one.index, range(len(one))) for one in (x, y))
    if len(x) == len(y) and (not one_was_reset or x.index.isin(y.index).all()):
        raise DataError(
            "X and y differ in their index. If their rows are in one order, as after reset_index, "
            "give y.to_numpy(). If it is the index that pairs them, give y.loc[X.index]."
        )


def open_frame(frame: "DataFrame", options: ReadOptions, name: str = "The data frame") -> Table:
    """Open a data frame as a table, without its index."""
    for setting in COLUMN_SETTINGS:
        for column in np.ravel(np.array(getattr(options, setting), object)):
            if isinstance(column, int) and column in list[object](frame.columns):
                raise DataError(
                    f"{name} has a column named {column}, but a number in {setting} is a position "
                    f'from 1. Give the name as text: "{column}".'
                )
    tops = range(0, len(frame), SAMPLE_ROWS)
    return _table(name, frame.shape, lambda: (frame.iloc[i : i + SAMPLE_ROWS] for i in tops))


def open_json(path: Path, options: ReadOptions) -> Table:
    """Open a list of records, or a record on each line."""
    import pandas as pd

    with unpacked(path) as stream:
        is_list = stream.peek(256).lstrip(b"\xef\xbb\xbf\xff\xfe\0\t\r\n ").startswith(b"[")
        whole = stream.read().decode(options.encoding or "utf-8-sig") if is_list else ""
    records: list[Any] = []
    for row, text in [(1, whole)] if is_list else lines(path, options.encoding):
        try:
            records += json.loads(text) if is_list else [json.loads(text.rstrip())]
        except json.JSONDecodeError as error:
            where = f"{path}, row {row + error.lineno - 1}"
            raise DataError(f"{where} is no JSON record: {error.msg}. {_RECORDS}") from None
    if len(records) < 2 or not all(isinstance(record, dict) for record in records):
        raise DataError(f"{path} is JSON, but no list of records. {_RECORDS}")
    return open_frame(pd.json_normalize(records), ReadOptions(), str(path))


def parts(path: Path) -> list[Path]:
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

    files, schemas = parts(path), []
    for file in files:
        with unpacked(file):
            schemas.append(parquet.read_schema(file))
    # A folder such as kind=cup/ gives its rows that value in a column, unless the files have it.
    keys = set(re.findall(r"([^/]+)=", files[0].relative_to(path).as_posix()))
    if keys and options.labels:
        raise DataError(f"{path} is partitioned, which reorders rows. Save the labels as a column.")
    hive = "hive" if keys - {*schemas[0].names} else None
    whole = dataset.dataset(list(map(str, files)), partitioning=hive, partition_base_dir=str(path))
    schema = unify_schemas([whole.schema, *schemas], promote_options="permissive")

    # Categories that are numbers are stored as numbers. Only pandas' or Hugging Face's notes tell.
    pandas, hub = schema.pandas_metadata or {}, (schema.metadata or {}).get(b"huggingface", "{}")
    features = json.loads(hub).get("info", {}).get("features", {})
    kinds = {one.get("field_name"): one["pandas_type"] for one in pandas.get("columns", [])}
    names = dict(enumerate(schema.names))
    classes = {i: features[n]["names"] for i, n in names.items() if "names" in features.get(n, ())}
    coded = [i for i, name in names.items() if i in classes or kinds.get(name) == "categorical"]
    index = frozenset(i for i, name in names.items() if name in pandas.get("index_columns", []))

    def pieces() -> Iterator["DataFrame"]:
        for part in whole.get_fragments():
            given = dataset.get_partition_keys(part.partition_expression)
            for batch in parquet.ParquetFile(part.path, pre_buffer=False).iter_batches(SAMPLE_ROWS):
                piece = batch.to_pandas(ignore_metadata=True).assign(**given)
                yield piece.reindex(columns=schema.names)

    table = _table(str(path), (whole.count_rows(), len(names)), pieces)
    return replace(table, index=index, nominal=table.nominal.union(coded), class_names=classes)


def _table(name: str, shape: tuple[int, int], pieces: Callable[[], Iterator["DataFrame"]]) -> Table:
    if not all(shape):
        raise DataError(f"{name} holds no examples. Give it a row for each.")
    check_values(name, shape[0] * shape[1])

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        top = 1
        for piece in pieces():
            numbers, cells = piece.iloc[:, numeric], piece.iloc[:, others].astype(object)
            yield RowBlock(np.arange(top, top + len(piece)), numbers.to_numpy(), cells.to_numpy())
            top += len(piece)

    first = next(filter(len, pieces()))
    kinds = dict(enumerate(first.dtypes))
    nominal = {i for i, kind in kinds.items() if kind == "category"}
    if any(kind.kind in "iuf" for kind in kinds.values()):  # then digits are text on purpose
        texts = {i: first.iloc[:, i].dropna() for i, kind in kinds.items() if kind.kind == "O"}
        nominal |= {i for i in texts if all(type(c) is str and c.isdecimal() for c in texts[i])}
    heading = [list(map(as_text, first.columns))]
    return Table(name, heading, shape[1], blocks, typed=True, nominal=frozenset(nominal))
