"""This module reads arrays, from memory or from .npz archives. Nothing is ever unpickled."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from mnistreg.arrays import Numbers
from mnistreg.data.cells import as_text
from mnistreg.data.errors import DataError, check_size, check_values, listing, reading
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, unpacked

_ROLES = {
    "images": r"x|images?|imgs?|data|features|inputs?|pixels",
    "labels": r"y|labels?|lbls?|targets?",
}
_PARTS = {"train": r"train(ing)?", "test": r"test(ing)?|t10k", "": ""}
_FIX = "Save it with numpy.savez(file, x_train=…, y_train=…, x_test=…, y_test=…)."
_LONGEST_HEADER = 1 << 14
_LONGEST_ITEM = 1 << 12


def read_pairs(pairs: list[Any], options: ReadOptions) -> list[RawSplit]:
    """Read pairs (X, y) that are already in memory. X may be a sparse matrix."""
    parts = []
    for (x, y), prefix in zip(pairs, ("", "test "), strict=False):
        is_sparse = hasattr(x, "toarray")
        if is_sparse:  # its size is checked before it is made dense
            features = LazyArray(f"{prefix}X", x.shape, x.toarray)
        else:
            features = LazyArray.of(f"{prefix}X", np.asarray(x))
        original = labels = np.asarray(y)
        if original.dtype == object:
            labels = np.array([as_text(label) for label in original.flat]).reshape(original.shape)
        part = RawSplit(
            features,
            LazyArray.of(f"{prefix}y", labels),
            are_pixels=False if is_sparse else None,
            original_labels=original.reshape(-1) if original.shape[1:] in ((), (1,)) else None,
        )
        parts.append(part)
    return parts


def read_npz(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    """Read the training arrays, and the test arrays from a second archive or else the same."""
    parts = [_part(paths[0], ["train", ""])]
    if len(paths) == 2:
        parts.append(_part(paths[1], ["test", ""]))
    elif any(re.search(_PARTS["test"], name.lower()) for name in _members(paths[0])):
        parts.append(_part(paths[0], ["test"]))
    return parts


def holds_one_array(path: Path) -> bool:
    return len(_members(path)) == 1


def only_array(copies: Sequence[Path]) -> LazyArray:
    """Open the one array of a file that holds either images or labels."""
    members = _members(copies[0])
    if len(copies) > 1 or len(members) != 1:
        raise DataError(f"{listing(copies)} should be one file with one array. {_FIX}")
    ((key, info),) = members.items()
    return _open_array(copies[0], key, info)


def _members(path: Path) -> dict[str, zipfile.ZipInfo]:
    with unpacked(path) as stream:
        if stream.read(2) != b"PK":
            raise DataError(f"{path} is not an .npz archive. {_FIX}")
        if not zipfile.is_zipfile(path):
            raise DataError(
                f"{path} is truncated or damaged: its {path.stat().st_size:,} bytes do not end "
                "in an archive's table of contents. Download or save it again."
            )
        with zipfile.ZipFile(path) as archive:
            return {info.filename.removesuffix(".npy"): info for info in archive.infolist()}


def _part(path: Path, parts: list[str]) -> RawSplit:
    """Open the images and labels of the first of `parts` for which the archive has arrays."""
    members = _members(path)
    for part in parts:
        found = {
            role: [name for name in members if _is_named(name, _PARTS[part], pattern)]
            for role, pattern in _ROLES.items()
        }
        if any(found.values()):
            break
    for role, names in found.items():
        if len(names) != 1:
            raise DataError(
                f"{path} has {'several arrays' if names else 'no array'} named as the "
                f"{parts[0]} {role}; it holds {listing(members) or 'nothing'}. {_FIX}"
            )
    images, labels = (_open_array(path, name, members[name]) for (name,) in found.values())
    return RawSplit(images, labels)


def _is_named(name: str, part: str, role: str) -> bool:
    letters = re.sub(r"[-_. ]", "", name.lower())
    return bool(re.fullmatch(f"({part})(set)?({role})|({role})({part})", letters))


def _open_array(path: Path, key: str, info: zipfile.ZipInfo) -> LazyArray:
    name = f"{path} ({key})"
    # zipfile unpacks other methods than NumPy's two without a bound on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataError(f"{name} is compressed in a way that NumPy does not write. {_FIX}")
    with reading(name), zipfile.ZipFile(path) as archive, archive.open(info) as member:
        start = io.BytesIO(member.read(_LONGEST_HEADER))
        old = npy.read_magic(start) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(start)
    if dtype.hasobject:
        raise DataError(
            f"{name} holds pickled Python objects, which are never loaded because they can run "
            "code. Convert it with .astype(float) or .astype(str), and save it again."
        )
    if dtype.kind not in "biufSU" or dtype.itemsize > _LONGEST_ITEM:
        raise DataError(f"{name} has the type {dtype}. Save real numbers, or short text as labels.")
    check_values(name, math.prod(shape), "has a header that promises")
    check_size(name, shape, start.tell() + math.prod(shape) * dtype.itemsize, info.file_size)

    def read_array() -> Numbers:
        with reading(name), zipfile.ZipFile(path) as archive, archive.open(info) as member:
            return npy.read_array(member, allow_pickle=False)

    return LazyArray(name, shape, read_array)
