"""This module recognises the format of a source, and hands the source to that format's reader.

To add a format, write a reader and give it a line in `FORMATS`.
"""

import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from mnistreg.data import idx, images, libsvm, numpy_arrays
from mnistreg.data.assemble import assemble
from mnistreg.data.dataset import Dataset
from mnistreg.data.errors import DataError, DataWarning, listing, reading
from mnistreg.data.readers import Column, Columns, Missing, RawSplit, ReadOptions
from mnistreg.data.tables import examples, excel, frames, text, weka
from mnistreg.data.tables.table import Table

# A reader is given the source, followed by the test set if there is one.
Reader = Callable[[list[Any], ReadOptions], list[RawSplit]]

_BUNDLED = Path(__file__).parent / "mnist"
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}  # keyed by their log's folder
_COLUMNS = "label_column", "drop_columns", "keep_columns", "one_hot_columns", "split_column"
_TABLE = *_COLUMNS, "missing"
_SHEET = *_TABLE, "sheet", "header_rows"
_TEXT = *_TABLE, "encoding", "header_rows", "separator", "quote"


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Any], object]
    read: Reader
    settings: tuple[str, ...] = ()  # the fields of ReadOptions that apply to this format
    # A format that also reads folders has a function to list the files that `read` would open.
    files: Callable[[list[Path]], list[Path]] | None = None


def _tables(open_table: Callable[[Path, ReadOptions], Table]) -> Reader:
    """Make a reader from a function that opens one table."""

    def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
        tables = [open_table(path, options) for path in paths]
        if len(tables) == 2 and options.header_rows:
            # A test file may lack the training file's row of units, or its names too.
            rows = tables[0].count_shared_header_rows(tables[1])
            if rows < options.header_rows:
                tables[1] = open_table(paths[1], replace(options, header_rows=rows))
        return examples.read(tables, options)

    return read


def _named(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() in suffixes


def _is_pair(source: Any) -> bool:
    return isinstance(source, tuple | list) and len(source) == 2


def _is_frame_or_starts_with_one(source: Any) -> bool:
    return frames.is_frame(source[0] if _is_pair(source) else source)


def _parquet_files(paths: list[Path]) -> list[Path]:
    return [file for path in paths for file in frames.parquet_files(path)]


# The first format that recognises a source reads it.
FORMATS = (
    Format("IDX", idx.IDX.recognises, idx.IDX.read, files=idx.IDX.files),
    Format("npz", idx.NPZ.recognises, idx.NPZ.read, files=idx.NPZ.files),
    Format("npz", _named(".npz"), numpy_arrays.read_npz),
    Format("image", images.holds_images, images.read, files=images.files),
    Format("Parquet", frames.parquet_files, _tables(frames.open_parquet), _TABLE, _parquet_files),
    Format("Excel", _named(".xlsx", ".xlsm"), _tables(excel.open_table), _SHEET),
    Format("ARFF", weka.is_arff, _tables(weka.open_table), (*_TABLE, "encoding")),
    Format("LIBSVM", libsvm.is_libsvm, libsvm.read, ("encoding",)),
    Format("CSV", Path.is_file, _tables(text.open_table), _TEXT),
)
IN_MEMORY = (
    Format("data frame", _is_frame_or_starts_with_one, frames.read, _TABLE),
    Format("array", _is_pair, numpy_arrays.read_pairs),
)


def load(
    source: Any = "mnist",
    labels: Any = None,
    *,
    test: Any = None,
    label_column: Columns | None = None,
    image_shape: Sequence[int] | None = None,
    class_names: Sequence[str] | None = None,
    standardise: bool | None = None,
    show_examples: bool | None = None,
    drop_columns: Columns | None = None,
    keep_columns: Columns | None = None,
    one_hot_columns: Columns | None = None,
    split_column: Column | None = None,
    missing: Missing | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_rows: int | None = None,
    separator: str | None = None,
    quote: str | None = None,
    rename_labels: Mapping[Any, Any] | None = None,
) -> Dataset:
    """Read the bundled "mnist", a file or folder, a data frame, or arrays: `load(X, y)`.

    The keywords are the `[data]` settings of docs/data.md; `test` has the form of the source, so
    for arrays it is a pair (X, y). Every refusal is a DataError.
    """
    arguments = locals()
    options = ReadOptions(**{field.name: arguments[field.name] for field in fields(ReadOptions)})
    form, sources = _resolve(source if labels is None else (source, labels), test)
    name = str(sources[0]) if isinstance(sources[0], Path) else "The source"
    allowed = {*form.settings, "rename_labels", *(["missing"] if missing == "fill" else [])}
    if useless := [setting for setting in options.keys_set() if setting not in allowed]:
        raise DataError(f"{name} is {form.name} data. Remove {listing(useless)} under [data].")
    with reading(name):
        parts = form.read(sources, options)
        # EMNIST is published column by column, and only its name shows that. Converters to other
        # formats may or may not have turned it.
        is_emnist = bool(re.match(r"(?i)emnist[-_]", Path(parts[0].x.name).name))
        transposed = is_emnist and form.name in ("IDX", "CSV")
        data = assemble(parts, options, image_shape, class_names)
        data = replace(data, transposed=transposed, show_examples=show_examples)
        if standardise or (standardise is None and data.has_unlike_units()):
            data = replace(data.standardise(), is_standardised_unasked=not standardise)
    for doubt in data.doubts:
        warnings.warn(doubt.message, DataWarning, stacklevel=2)
    return data


def files(source: str | Path = "mnist", test: str | Path | None = None) -> list[Path]:
    """Return the files that `load` would read."""
    form, paths = _resolve(source, test)
    with reading(paths[0]):
        return form.files(paths) if form.files else paths


def _resolve(source: Any, test: Any) -> tuple[Format, list[Any]]:
    """Return the format, and the source and any test set as its reader takes them."""
    if isinstance(source, str) and source == "mnist":
        source = _BUNDLED
    form, source = _format(source, "source")
    if test is None:
        return form, [source]
    test_form, test = _format(test, "test")
    if test_form is not form:
        raise DataError(
            f"{test if isinstance(test, Path) else 'test'} is not {form.name} data, as the source "
            "is. Under [data], give source and test in the same form, or remove test."
        )
    return form, [source, test]


def _format(source: Any, setting: str) -> tuple[Format, Any]:
    if not isinstance(source, str | os.PathLike):
        for form in IN_MEMORY:
            if form.recognises(source):
                return form, source
        raise DataError(
            f"{setting} must be a path, a data frame, or examples with their labels, as in "
            f"load(X, y, test=(X_test, y_test)). It is of the type {type(source).__name__}."
        )
    path = Path(source)
    with reading(path):
        if not (path.is_file() or path.is_dir()):
            bundled = ', or to "mnist" for the bundled copy' if setting == "source" else ""
            raise DataError(
                f"{path} does not exist, or is no ordinary file. Set {setting} under [data] to "
                f"the path of a file or folder on this computer{bundled}."
            )
        for log, kind in _VERSIONED.items():
            if (path / log).is_dir():
                raise DataError(
                    f"{path} is a {kind} table, whose files also hold its deleted rows. "
                    "Save its present version as one Parquet or CSV file."
                )
        for form in FORMATS:
            if (path.is_file() or form.files) and form.recognises(path):
                return form, path
        raise idx.nothing_found(path)
