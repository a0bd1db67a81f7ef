"""Reads what a notebook already holds: a data frame, or a pair of arrays (X, y)."""

from dataclasses import replace
from typing import Any

import numpy as np

from mnistreg.data.cells import as_text
from mnistreg.data.coding import is_frame
from mnistreg.data.dataset import DataError
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored
from mnistreg.data.tables import examples, frames


def is_table(source: object) -> bool:
    """A data frame, with its labels in it or beside it."""
    return is_frame(source) or (is_pair(source) and is_frame(source[0]))  # type: ignore[index]


def is_pair(source: object) -> bool:
    return isinstance(source, tuple | list) and len(source) == 2


def read_tables(source: Any, test: Any, options: ReadOptions) -> list[RawSplit]:
    if is_pair(source):
        if options.label_column is not None:
            raise DataError("The labels are given as y. Remove label_column.")
        options = replace(options, label_column=-1)
    table = frames.open_frame(_with_labels(source), options)
    if test is None:
        return examples.read(table, None, options)
    test_table = frames.open_frame(_with_labels(test), options, "The test data frame")
    return examples.read(table, test_table, options)


def read_arrays(source: Any, test: Any, options: ReadOptions) -> list[RawSplit]:
    parts = [_part(source, "")]
    if test is not None:
        parts.append(_part(test, "test "))
    return parts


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


def _part(pair: Any, prefix: str) -> RawSplit:
    x, y = pair
    is_sparse = hasattr(x, "toarray")
    if is_sparse:  # it is checked before it is filled in
        images = Stored(f"{prefix}X", x.shape, x.toarray)
    else:
        array = np.asarray(x)
        images = Stored(f"{prefix}X", array.shape, lambda: array)
    given = labels = np.asarray(y)
    if given.dtype == object:
        labels = np.array([as_text(label) for label in given.flat]).reshape(given.shape)
    stored = Stored(f"{prefix}y", labels.shape, lambda: labels)
    single = given.shape[1:] in ((), (1,))
    are_pixels = False if is_sparse else None
    return RawSplit(images, stored, are_pixels, given_labels=given.reshape(-1) if single else None)
