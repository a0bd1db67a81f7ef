"""Tells the format of a source, and hands it to its reader."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mnistreg.data import paired_files
from mnistreg.data.assemble import assemble
from mnistreg.data.dataset import DataError, Dataset, DataWarning
from mnistreg.data.formats import FORMATS, IN_MEMORY, Format
from mnistreg.data.opening import reading
from mnistreg.data.options import Column, Columns, Missing, ReadOptions
from mnistreg.data.parts import listing

_BUNDLED = Path(__file__).parent / "mnist"
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}  # by the folder that has their log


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
    """Reads the bundled "mnist", a file or folder, a data frame, or arrays: `load(X, y)`.

    The keywords are the `[data]` settings of docs/data.md; `test` has the form of the source, so
    for arrays it is a pair (X, y). Every refusal is a DataError.
    """
    options = ReadOptions(
        label_column=label_column,
        drop_columns=drop_columns,
        keep_columns=keep_columns,
        one_hot_columns=one_hot_columns,
        split_column=split_column,
        missing=missing,
        encoding=encoding,
        sheet=sheet,
        header_rows=header_rows,
        separator=separator,
        quote=quote,
        rename_labels=rename_labels,
    )
    form, source, test = _resolve(source if labels is None else (source, labels), test)
    name = str(source) if isinstance(source, Path) else "The source"
    heeded = {*form.settings, "rename_labels", *(["missing"] if missing == "fill" else [])}
    if unheeded := [setting for setting in options.given() if setting not in heeded]:
        raise DataError(f"{name} is {form.name} data. Remove {listing(unheeded)} under [data].")
    with reading(name):
        parts = form.read(source, test, options)
        # Only its name tells EMNIST, which is published column by column. Converters to other
        # formats may or may not have turned it.
        emnist = re.match(r"(?i)emnist[-_]", Path(parts[0].images.name).name)
        transposed = bool(emnist) and form.name in ("IDX", "CSV")
        data = assemble(parts, options, image_shape, class_names, transposed)
        data = replace(data, show_examples=show_examples)
        if standardise or (standardise is None and data.has_unlike_units()):
            data = replace(data.standardise(), is_standardised_unasked=not standardise)
    for doubt in data.doubts:
        warnings.warn(doubt.message, DataWarning, stacklevel=2)
    return data


def files(source: str | Path = "mnist", test: str | Path | None = None) -> list[Path]:
    """The files that `load` would read."""
    form, path, test_path = _resolve(source, test)
    with reading(path):
        return form.files(path, test_path)


def _resolve(source: Any, test: Any) -> tuple[Format, Any, Any]:
    if isinstance(source, str) and source == "mnist":
        source = _BUNDLED
    form, source = _format(source, "source")
    if test is None:
        return form, source, None
    test_form, test = _format(test, "test")
    if test_form.read != form.read:
        raise DataError(
            f"{test if isinstance(test, Path) else 'test'} is not {form.name} data, as the source "
            "is. Under [data], give source and test in the same form, or remove test."
        )
    return form, source, test


def _format(source: Any, setting: str) -> tuple[Format, Any]:
    if not isinstance(source, str | os.PathLike):
        for form in IN_MEMORY:
            if form.claims(source):
                return form, source
        raise DataError(
            f"{setting} must be a path, a data frame, or examples with their labels, as in "
            f"load(X, y, test=(X_test, y_test)). It is of the type {type(source).__name__}."
        )
    path = Path(source)
    with reading(path):
        if not path.exists():
            bundled = ', or to "mnist" for the bundled copy' if setting == "source" else ""
            raise DataError(
                f"{path} does not exist. Set {setting} under [data] to the path of a file or "
                f"folder on this computer{bundled}."
            )
        for log, kind in _VERSIONED.items():
            if (path / log).is_dir():
                raise DataError(
                    f"{path} is a {kind} table, whose files also hold its deleted rows. "
                    "Save its present version as one Parquet or CSV file."
                )
        for form in FORMATS:
            if form.claims(path):
                return form, path
        if path.is_dir():
            raise paired_files.nothing_found(path)
    raise DataError(f"{path} is no ordinary file. Set {setting} under [data] to a file or folder.")
