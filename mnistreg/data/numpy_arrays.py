"""This module reads arrays: from memory, or from .npy and .npz files, which are never unpickled."""

import csv
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.lib import format as npy

from mnistreg.arrays import Numbers, as_array
from mnistreg.data.cells import as_text, is_number
from mnistreg.data.errors import DataError, listing, reading
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, lines, stored_array, unpacked

Members = dict[str, tuple[str, Callable[[], Any]]]  # each array's name in messages, and its opener

_ROLES = {
    "features": r"x|images?|imgs?|data|feat(ure)?s|inputs?|pixels|emb(ed|edding)?s?|vectors",
    "labels": r"y|labels?|lbls?|targets?",
}
_PARTS = {"train": r"train(ing)?", "test": r"test(ing)?|t10k", "": ""}
_LABEL_FORMS = "with numpy.save or to_csv(index=False, header=False)"
_SPARSE = {"format", "shape", "data"}  # SciPy saves these arrays for any sparse matrix
_FIX = "Save it with numpy.savez(file, x_train=…, y_train=…, x_test=…, y_test=…)."
_LONGEST_HEADER = 1 << 14
_LONGEST_ITEM = 1 << 12


def files(path: Path) -> list[Path]:
    """Return the file if it is one of NumPy's, or a folder's .npy files."""
    found = sorted(path.glob("[!.]*.npy")) if path.is_dir() else [path]
    return [file for file in found if file.suffix.lower() in (".npy", ".npz")]


def read(sources: list[Any], options: ReadOptions) -> list[RawSplit]:
    """Read features with their `labels`, or find both by name in an archive or a folder."""
    if options.labels:
        pairs = zip(sources, options.labels, ("", "test "), strict=False)
        return [_pair(x, y, prefix, options) for x, y, prefix in pairs]
    members = [members_of(path) for path in sources]
    if (is_sparse := _SPARSE.issubset(members[0])) or len(members[0]) == 1:
        holds = "a SciPy sparse matrix" if is_sparse else "a single array"
        raise DataError(f"{sources[0]} holds {holds}. Set labels under [data] to its labels' file.")
    parts = [_part(sources[0], members[0], ["train", ""])]
    if sources[1:] or re.search(_PARTS["test"], " ".join(members[0]).lower()):
        parts.append(_part(sources[-1], members[-1], ["test", ""] if sources[1:] else ["test"]))
    notes = tuple(("unused_part", name) for unused in members for name in unused)
    return [RawSplit(x, y, notes=notes) for x, y in parts]


def as_rows(x: Any) -> Numbers:
    """Return examples as an array, even from a sparse matrix, a tensor or a column of vectors."""
    x = x.toarray() if hasattr(x, "toarray") else x
    array = as_array(x) if hasattr(x, "detach") else np.asarray(x)
    return np.array(array.tolist()) if array.dtype == object and array.ndim == 1 else array


def open_labels(y: Any, name: str, options: ReadOptions) -> LazyArray:
    """Open an array of labels, or a file: one of NumPy's, or text with a label on each line."""
    if not isinstance(y, Path) or files(y):
        return only_array(y) if isinstance(y, Path) else LazyArray.of(name, np.asarray(y))
    is_text = not re.search(r"(?i)\.(parquet|pq|jsonl?|xlsx)$", y.name)
    rows = list(csv.reader(line for _, line in lines(y, options.encoding))) if is_text else []
    if min(map(len, rows), default=0) != 1:
        raise DataError(f"{y} is no plain list of labels. Save them alone, {_LABEL_FORMS}.")
    first, *rest = map(",".join, rows)
    has_header = first not in rest and not is_number(first)
    name = f"{y} (read {'below its' if has_header else 'as having no'} header)"
    return LazyArray.of(name, np.array(rest if has_header else [first, *rest], StringDType()))


def _pair(x: Any, y: Any, prefix: str, options: ReadOptions) -> RawSplit:
    name = str(x) if isinstance(x, Path) else f"{prefix}X"
    if isinstance(x, Path) and _SPARSE.issubset(members_of(x)):
        from scipy.sparse import load_npz

        if hasattr(x := load_npz(x), "check_format"):  # or else damaged indices would be followed
            x.check_format(full_check=True)
    if hasattr(x, "toarray"):  # its size is checked before it is made dense
        features, are_pixels = LazyArray(name, x.shape, x.toarray), False
    else:
        features = only_array(x) if isinstance(x, Path) else LazyArray.of(name, as_rows(x))
        are_pixels = None
    labels = (opened := open_labels(y, f"{prefix}y", options)).read()
    has_own_type = labels.shape[1:] in ((), (1,)) and labels.dtype.kind != "T"
    original = labels.reshape(-1) if has_own_type else None
    if labels.dtype == object:
        labels = np.array([as_text(label) for label in labels.flat]).reshape(labels.shape)
    return RawSplit(features, LazyArray.of(opened.name, labels), are_pixels, original)


def only_array(path: Path) -> LazyArray:
    if len(members := members_of(path)) != 1:
        raise DataError(f"{path} should hold one array, and has {listing(members) or 'none'}.")
    return _open_array(*members.popitem()[1])


def members_of(path: Path) -> Members:
    if path.suffix.lower() != ".npz" or path.is_dir():
        return {file.stem: (str(file), partial(unpacked, file)) for file in files(path)}
    with unpacked(path):
        if not zipfile.is_zipfile(path):
            raise DataError(f"{path} is truncated, or not an .npz archive. {_FIX}")
        archive = zipfile.ZipFile(path)  # it is closed once no member refers to it
    infos = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
    # zipfile unpacks other methods than NumPy's two without a bound on memory.
    if {info.compress_type for info in infos.values()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise DataError(f"{path} is compressed in a way that NumPy does not write. {_FIX}")
    return {key: (f"{path} ({key})", partial(archive.open, infos[key])) for key in infos}


def _part(path: Path, members: Members, parts: list[str]) -> list[LazyArray]:
    """Take the features and labels of the first of `parts` that has arrays out of `members`."""
    plain = {name: re.sub(r"[-_. ]", "", name.lower()) for name in members}
    found = {}
    for part in map(_PARTS.get, parts):
        for role, word in _ROLES.items():  # a name says both, in either order
            pattern = f"({part})(set)?({word})|({word})({part})"
            found[role] = [name for name in members if re.fullmatch(pattern, plain[name])]
        if any(found.values()):
            break
    for role, names in found.items():
        if len(names) != 1:
            raise DataError(
                f"{path} has {'several arrays' if names else 'no array'} named as the "
                f"{parts[0]} {role}; it holds {listing(members) or 'nothing'}. {_FIX}"
            )
    return [_open_array(*members.pop(name)) for (name,) in found.values()]


def _open_array(name: str, opened: Callable[[], Any]) -> LazyArray:
    with reading(name), opened() as stream:
        start = io.BytesIO(stream.read(_LONGEST_HEADER))
        old = npy.read_magic(start) == (1, 0)
        header = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(start)
    shape, is_by_columns, dtype = header
    if dtype.hasobject:
        raise DataError(
            f"{name} holds pickled Python objects, which are never loaded because they can run "
            "code. Convert it with .astype(float) or .astype(str), and save it again."
        )
    if dtype.kind not in "biufSU" or dtype.itemsize > _LONGEST_ITEM:
        raise DataError(f"{name} has the type {dtype}. Save real numbers, or short text as labels.")
    array = stored_array(name, opened, start.tell(), shape[::-1] if is_by_columns else shape, dtype)
    return LazyArray(name, shape, lambda: array.read().T) if is_by_columns else array
