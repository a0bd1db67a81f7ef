"""The forms that data may have. A new one is a reader and a line in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mnistreg.data import images, in_memory, libsvm, npz, paired_files
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit
from mnistreg.data.tables import examples, excel, frames, text, weka
from mnistreg.data.tables.table import Table

# It is given the source, and the test set or None.
Reader = Callable[[Any, Any, ReadOptions], list[RawSplit]]


def _as_given(source: Path, test: Path | None) -> list[Path]:
    return [source, test] if test else [source]


def _parquet_files(source: Path, test: Path | None) -> list[Path]:
    return [file for path in _as_given(source, test) for file in frames.parquet_files(path)]


@dataclass(frozen=True)
class Format:
    name: str
    claims: Callable[[Any], object]
    read: Reader
    settings: tuple[str, ...] = ()  # the fields of ReadOptions that only some forms heed
    files: Callable[[Path, Path | None], list[Path]] = _as_given


def _tables(open_table: Callable[[Path, ReadOptions], Table]) -> Reader:
    def read(source: Path, test: Path | None, options: ReadOptions) -> list[RawSplit]:
        table = open_table(source, options)
        if test is None:
            return examples.read(table, None, options)
        test_table = open_table(test, options)
        if options.header_rows and (rows := table.shared_heading(test_table)) < options.header_rows:
            test_table = open_table(test, replace(options, header_rows=rows))
        return examples.read(table, test_table, options)

    return read


def _named(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.is_file() and path.suffix.lower() in suffixes


_TABLE = (
    "label_column",
    "drop_columns",
    "keep_columns",
    "one_hot_columns",
    "split_column",
    "missing",
)
_SHEET = (*_TABLE, "sheet", "header_rows")
_TEXT = (*_TABLE, "encoding", "header_rows", "separator", "quote")

# The first that claims a source reads it.
FORMATS = (
    Format("IDX", paired_files.IDX.claims, paired_files.IDX.read, files=paired_files.IDX.files),
    Format("npz", paired_files.NPZ.claims, paired_files.NPZ.read, files=paired_files.NPZ.files),
    Format("npz", _named(".npz"), npz.read),
    Format("image", images.holds_images, images.read, files=images.files),
    Format("Parquet", frames.parquet_files, _tables(frames.open_parquet), _TABLE, _parquet_files),
    Format("Excel", _named(".xlsx", ".xlsm"), _tables(excel.open_table), _SHEET),
    Format("ARFF", weka.is_arff, _tables(weka.open_table), (*_TABLE, "encoding")),
    Format("LIBSVM", libsvm.is_libsvm, libsvm.read, ("encoding",)),
    Format("CSV", Path.is_file, _tables(text.open_table), _TEXT),
)
IN_MEMORY = (
    Format("data frame", in_memory.is_table, in_memory.read_tables, _TABLE),
    Format("array", in_memory.is_pair, in_memory.read_arrays),
)
