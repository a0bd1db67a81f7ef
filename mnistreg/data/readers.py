"""This module holds what all readers share: their settings, their result, and opening files."""

import bz2
import gzip
import io
import lzma
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import as_text
from mnistreg.data.dataset import Doubt, Feature
from mnistreg.data.errors import DOWNLOAD_AGAIN, DataError, check_values, reading, size_text

Column: TypeAlias = str | int  # a name, or a position from 1; -1 is the last
Columns: TypeAlias = Column | Sequence[Column]
Missing: TypeAlias = Literal["refuse", "drop", "fill"]
SEPARATOR = "[^\"'\r\n]"  # a regular expression for the characters that are allowed
NumberedLine = tuple[int, str]  # a line's number from 1, and its text

COLUMN_SETTINGS = "label_column", "drop_columns", "keep_columns", "one_hot_columns", "split_column"
LONGEST_ROW = 1 << 24
_TRUSTED_BYTES = 1 << 26
_MOST_BLANK_ROWS = 1 << 21  # twice what a spreadsheet can hold
_INVISIBLE = "\ufeff\x1a\n"  # a byte-order mark, and DOS's end-of-file character
# The keys of these dictionaries are patterns for a file's first bytes.
_BAD_DOWNLOADS = {
    rb"\Z": f"is empty (0 bytes). {DOWNLOAD_AGAIN}",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|html|head|body|\?xml)": (
        "is a web page, not data: the download failed. Download the file itself again."
    ),
    rb"version https://git-lfs": "is a Git LFS pointer, not data. Run `git lfs pull`.",
    rb"\x1f\x8b": "was compressed twice. Unpack it once with gunzip.",
}
_DECOMPRESSORS: dict[bytes, Callable[[io.BufferedReader], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_NOT_TEXT = {
    rb"PK\x03\x04": "is a zip archive. Unpack it; if it is a spreadsheet, save it as .xlsx or CSV.",
    rb"\xd0\xcf\x11\xe0": "is in an old Office format. Save it as .xlsx or CSV.",
    rb"PAR1\x15": "is a Parquet file. Give it a name that ends in .parquet.",
    rb"\x93NUMPY": "is a NumPy array. Give it a name that ends in .npy.",
    rb"\x80[\x02-\x05]": "is a pickle, which is never loaded as it can run code. Save it as CSV.",
    rb"\x89PNG|\xff\xd8\xff": "is one image. Give a folder with a folder of images for each class.",
    rb"\x00\x00[\x08-\x0e][\x01-\x04]": "is an IDX file. Name it like train-images-idx3-ubyte.gz.",
}


@dataclass(frozen=True)
class ReadOptions:
    """These keys of `[data]` say how to read a source. A key that was left out is None."""

    labels: Sequence[Any] | None = None  # the source's and any test set's, as paths or arrays
    label_column: Columns | None = None
    drop_columns: Columns | None = None
    keep_columns: Columns | None = None
    one_hot_columns: Columns | None = None
    split_column: Column | None = None
    missing: Missing | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header_rows: int | None = None
    separator: str | None = None
    quote: str | None = None
    rename_labels: Mapping[Any, Any] | None = None

    def __post_init__(self) -> None:
        rows, separator = self.header_rows, str(self.separator)
        for setting, is_valid, wanted in (
            ("missing", self.missing in get_args(Missing), '"refuse", "drop" or "fill"'),
            ("header_rows", isinstance(rows, Integral) and rows >= 0, "a whole number, 0 or more"),
            ("separator", re.fullmatch(SEPARATOR, separator), 'one character, such as ";"'),
            ("quote", self.quote in ('"', "'"), "a double or a single quotation mark"),
            ("rename_labels", isinstance(self.rename_labels, Mapping), "a dict of old: new"),
        ):
            if (value := getattr(self, setting)) is not None and not is_valid:
                raise DataError(f"{setting} must be {wanted}, not {value!r}.")

    @cached_property
    def renames(self) -> dict[str, str]:
        return {as_text(old): as_text(new) for old, new in (self.rename_labels or {}).items()}


@dataclass(frozen=True)
class LazyArray:
    """A LazyArray has a shape before it is read, so it can be refused before it takes memory."""

    name: str  # for messages
    shape: tuple[int, ...]
    read: Callable[[], Numbers]
    rows: Ints | None = None  # each example's row in a text file

    @classmethod
    def of(cls, name: str, array: Numbers, rows: Ints | None = None) -> "LazyArray":
        return cls(name, array.shape, lambda: array, rows)

    def place(self, index: int) -> str:
        return f"{self.name}, row {index + 1 if self.rows is None else self.rows[index]}"


@dataclass(frozen=True)
class RawSplit:
    """A RawSplit is the training set or the test set as a reader found it, before any checks."""

    x: LazyArray
    y: LazyArray
    are_pixels: bool | None = None  # None if neither the format nor the columns' names say
    original_labels: Numbers | None = None  # the labels in their own type, if they were not text
    notes: tuple[tuple[str, str], ...] = ()
    # Only tables have the rest.
    label_hint: str = ""  # is added to messages whose cause may be a wrong label column
    class_names: Sequence[str] = ()  # those that the file declares for the labels 0, 1, 2, …
    declares_labels: bool = False  # the file gives their type, so "NA" is a class like any other
    doubts: tuple[Doubt, ...] = ()
    features: tuple[Feature, ...] | None = None
    kept_columns: frozenset[str] = frozenset()  # in `keep_columns` or `one_hot_columns`
    dropped_columns: tuple[Column, ...] = ()  # in `drop_columns`
    dropped_labels: frozenset[str] = frozenset()  # the labels of the rows that were left out


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Open a file, decompressed if its first bytes say so: browsers unpack but keep `.gz`."""
    with reading(path), path.open("rb") as file:
        openers = [
            opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, file.peek(10))
        ]
        with openers[0](file) if openers else file as stream:
            _refuse(path, stream.peek(256), _BAD_DOWNLOADS)
            yield stream


def stored_array(
    name: str, opened: Callable[[], Any], start: int, shape: tuple[int, ...], dtype: np.dtype
) -> LazyArray:
    """Open the values that follow a header of `start` bytes."""
    check_values(name, math.prod(shape), "has a header that promises")
    promised = start + math.prod(shape) * dtype.itemsize

    def read() -> Numbers:
        content = bytearray()
        with reading(name), opened() as stream:
            # Seeking finds the early end of a large, packed file without taking any memory.
            if promised < _TRUSTED_BYTES or stream.seek(promised) == promised:
                stream.seek(start)
                while stream.tell() <= promised and (block := stream.read(1 << 20)):
                    content += block
            if (found := stream.tell()) != promised:
                short = f"is truncated, and holds {found:,} bytes"
                raise DataError(
                    f"{name} {short if found < promised else 'is too long'}: its header promises "
                    f"{promised:,} bytes ({size_text(shape)} values). {DOWNLOAD_AGAIN}"
                )
        return np.frombuffer(content, dtype).reshape(shape)

    return LazyArray(name, shape, read)


def lines(path: Path, encoding: str | None) -> Iterator[NumberedLine]:
    """Yield the lines of a text file that are not blank, each with its number."""
    wrong = (
        f"{path} cannot be read as {encoding or 'UTF-8'} text. Set encoding under [data] to the "
        'one it was saved in: "utf-16" for Excel\'s "Unicode Text", "gbk" on Chinese Windows, '
        '"cp1252" on Western Windows. If it is a binary file, it is in a form that is not read: '
        "save it as CSV, ARFF, JSON, LIBSVM, .xlsx, Parquet, .npy, .npz, IDX or folders of images."
    )
    with unpacked(path) as stream:
        _refuse(path, stream.peek(256), _NOT_TEXT)
        try:
            with io.TextIOWrapper(stream, encoding or "utf-8") as text:
                filled = 0
                for number, line in enumerate(iter(lambda: text.readline(LONGEST_ROW), ""), 1):
                    if len(line) == LONGEST_ROW:
                        raise DataError(
                            f"{path}, row {number} is past the limit of {LONGEST_ROW:,} "
                            "characters. Put each example on a line of its own, or use .npz."
                        )
                    if "\0" in line:
                        raise DataError(f"{wrong} Row {number} holds a NUL character.")
                    if line := line.strip(_INVISIBLE).rstrip(" \n"):
                        filled += 1
                        yield number, line + "\n"
                    elif number > _MOST_BLANK_ROWS + 4 * filled:
                        raise DataError(f"{path} has millions of blank rows. Remove them.")
        except (UnicodeError, LookupError) as error:
            raise DataError(wrong) from error


def _refuse(path: Path, start: bytes, problems: dict[bytes, str]) -> None:
    for pattern, problem in problems.items():
        if re.match(pattern, start):
            raise DataError(f"{path} {problem}")
