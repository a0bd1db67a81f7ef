"""This module recognises the format of a source, and hands the source to that format's reader.

To add a format, write a reader and give it a line in `FORMATS`.
"""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mnistreg.data import idx, images, libsvm, numpy_arrays
from mnistreg.data.assemble import assemble
from mnistreg.data.dataset import Dataset
from mnistreg.data.errors import DataError, DataWarning, listing, reading
from mnistreg.data.labels import from_one_hot
from mnistreg.data.readers import COLUMN_SETTINGS, RawSplit, ReadOptions
from mnistreg.data.tables import examples, excel, frames, text, weka
from mnistreg.data.tables.table import Table

# A reader is given the source, followed by the test set if there is one.
Reader = Callable[[list[Any], ReadOptions], list[RawSplit]]

_BUNDLED = Path(__file__).parent / "mnist"
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}  # keyed by their log's folder
_TABLE = *COLUMN_SETTINGS, "missing", "labels"
_ENCODED = *_TABLE, "encoding"
_SHEET = *_TABLE, "sheet", "header_rows"
_TEXT = *_ENCODED, "header_rows", "separator", "quote"


class Format(NamedTuple):
    name: str
    files: Callable[[Path], list[Path]]  # those that it would read there; none if it is another's
    read: Reader
    settings: tuple[str, ...] = ()  # the fields of ReadOptions that apply to this format


def _tables(open_table: Callable[[Any, ReadOptions], Table]) -> Reader:
    """Make a reader from a function that opens one table."""

    def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
        tables = [open_table(path, options) for path in paths]
        if frames.is_frame(paths[0]):
            tables[1:] = [replace(table, name="The test data frame") for table in tables[1:]]
        if len(tables) == 2 and options.header_rows:
            # A test file may lack the training file's row of units, or its names too.
            rows = tables[0].count_shared_header_rows(tables[1])
            if rows < options.header_rows:
                tables[1] = open_table(paths[1], replace(options, header_rows=rows))
        if options.labels and options.label_column is not None:
            raise DataError("The labels are given apart from the table. Remove label_column.")
        for i, given in enumerate(options.labels or []):
            y = numpy_arrays.open_labels(given, "y", options)
            tables[i] = tables[i].with_labels(from_one_hot(y), y.name)
            options = replace(options, label_column=-1)
        return examples.read(tables, options)

    return read


def _file(name: str, test: Callable[[Path], bool] = Path.is_file) -> Callable[[Path], list[Path]]:
    """Recognise a single file, by a pattern in its name and a test of its content."""
    return lambda p: [p] if p.is_file() and re.search(name, p.name.lower()) and test(p) else []


_ARRAYS = Format("array", numpy_arrays.files, numpy_arrays.read, ("labels",))
_FRAMES = Format("data frame", lambda _: [], _tables(frames.open_frame), _TABLE)
# The first format that recognises a source reads it.
FORMATS = (
    Format("IDX", idx.files, idx.read),
    Format("image", images.files, images.read),
    Format("Parquet", frames.parts, _tables(frames.open_parquet), _TABLE),
    _ARRAYS,
    Format("Excel", _file(r"\.xls[xm]$"), _tables(excel.open_table), _SHEET),
    Format("JSON", _file(r"\.(nd)?jsonl?(\.(gz|bz2|xz))?$"), _tables(frames.open_json), _ENCODED),
    Format("ARFF", _file("", weka.is_arff), _tables(weka.open_table), _ENCODED),
    Format("LIBSVM", _file("", libsvm.is_libsvm), libsvm.read, ("encoding",)),
    Format("CSV", _file(""), _tables(text.open_table), _TEXT),
)


def load(
    source: Any = "mnist",
    labels: Any = None,
    *,
    test: Any = None,
    image_shape: Sequence[int] | None = None,
    class_names: Sequence[str] | None = None,
    standardise: bool | None = None,
    show_examples: bool | None = None,
    **settings: Any,
) -> Dataset:
    """Read the bundled "mnist", a file or folder, a data frame, or features and labels apart.

    The keywords are the `[data]` settings of docs/data.md; `test` has the form of the source, so
    after `load(X, y)` it is a pair too. Every refusal is a DataError.
    """
    form, sources, labels = _resolve(source, labels, test)
    options = ReadOptions(labels, **settings)
    name = str(sources[0]) if isinstance(sources[0], Path) else "The source"
    allowed = {*form.settings, "rename_labels", *(["encoding"] if labels else [])}
    allowed |= {"missing"} if options.missing == "fill" else set()
    given = [key for key, value in vars(options).items() if value is not None]
    if useless := [key for key in given if key not in allowed]:
        raise DataError(f"{name} is {form.name} data. Remove {listing(useless)} under [data].")
    with reading(name):
        parts = form.read(sources, options)
        # EMNIST is published column by column, and only its name shows that. Converters to other
        # formats may or may not have turned it.
        is_emnist = re.match(r"(?i)emnist[-_](?!.*\.npz)", Path(parts[0].x.name).name)
        transposed = bool(is_emnist) and form.name in ("IDX", "CSV")
        data = assemble(parts, options, image_shape, class_names)
        data = replace(data, transposed=transposed, show_examples=show_examples)
        if standardise or (standardise is None and data.has_unlike_units()):
            data = replace(data.standardise(), is_standardised_unasked=not standardise)
    for doubt in data.doubts:
        warnings.warn(doubt.message, DataWarning, stacklevel=2)
    return data


def files(source: str | Path = "mnist", labels: Path | None = None, test: Any = None) -> list[Path]:
    """Return the files that `load` would read."""
    form, paths, ys = _resolve(source, labels, test)
    with reading(paths[0]):
        return [*(file for path in paths for file in form.files(path)), *(ys or [])]


def _resolve(source: Any, labels: Any, test: Any) -> tuple[Format, list[Any], list[Any] | None]:
    """Return the format, the source and any test set, and their labels if those are apart."""
    if isinstance(source, str) and source == "mnist":
        source = _BUNDLED
    sets = [source if labels is None else (source, labels), *([] if test is None else [test])]
    pairs = [one for one in sets if isinstance(one, tuple | list) and len(one) == 2]
    for x, y in pairs:
        frames.check_pairing(x, y)
    xs = [*map(_found, [x for x, _ in pairs] or sets, ("source", "test"))]
    form, *others = (_format(x, has_labels=bool(pairs)) for x in xs)
    if len(xs) < len(sets):
        raise DataError(
            "Give source and test in the same form. With labels apart, test is a pair too: "
            'test = ["x_test.npy", "y_test.npy"], or in Python test=(X_test, y_test).'
        )
    if others not in ([], [form]):
        raise DataError(
            f"{test if isinstance(test, str | Path) else 'test'} is not {form.name} data, as the "
            "source is. Under [data], give source and test in the same form, or remove test."
        )
    return form, xs, [_found(y, "labels") for _, y in pairs] or None


def _found(given: Any, setting: str) -> Any:
    """Return a path as a Path, if it exists, and anything else as the readers take it."""
    if not isinstance(given, str | os.PathLike):
        return frames.from_polars(given)
    with reading(path := Path(given)):
        if path.is_file() or path.is_dir():
            return path
    bundled = ', or to "mnist" for the bundled copy' if setting == "source" else ""
    raise DataError(
        f"{path} does not exist, or is no ordinary file. Set {setting} under [data] to "
        f"the path of a file or folder on this computer{bundled}."
    )


def _format(path: Any, has_labels: bool) -> Format:
    if frames.is_frame(path):
        return _FRAMES
    if not isinstance(path, Path):
        if has_labels:
            return _ARRAYS
        raise DataError(
            "source and test must be paths, data frames, or examples with their labels, as in "
            f"load(X, y, test=(X_test, y_test)). One is of the type {type(path).__name__}."
        )
    with reading(path):
        for log, kind in _VERSIONED.items():
            if (path / log).is_dir():
                raise DataError(
                    f"{path} is a {kind} table, whose files also hold its deleted rows. "
                    "Save its present version as one Parquet or CSV file."
                )
        for form in FORMATS:
            if form.files(path):
                return form
        raise idx.nothing_found(path)
