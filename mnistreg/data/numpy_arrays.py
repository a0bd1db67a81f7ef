"""This module reads arrays, from memory or from .npz archives. Nothing is ever unpickled."""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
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
        if hasattr(x, "toarray"):  # its size is checked before it is made dense
            features, are_pixels = LazyArray(f"{prefix}X", x.shape, x.toarray), False
        else:
            features, are_pixels = LazyArray.of(f"{prefix}X", np.asarray(x)), None
        labels = np.asarray(y)
        original = labels.reshape(-1) if labels.shape[1:] in ((), (1,)) else None
        if labels.dtype == object:
            labels = np.array([as_text(label) for label in labels.flat]).reshape(labels.shape)
        parts.append(RawSplit(features, LazyArray.of(f"{prefix}y", labels), are_pixels, original))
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
    with unpacked(path):
        if not zipfile.is_zipfile(path):
            raise DataError(f"{path} is truncated, or not an .npz archive. {_FIX}")
        with zipfile.ZipFile(path) as archive:
            return {info.filename.removesuffix(".npy"): info for info in archive.infolist()}


def _part(path: Path, parts: list[str]) -> RawSplit:
    """Open the images and labels of the first of `parts` for which the archive has arrays."""
    members = _members(path)
    for part in parts:
        found = {role: _names(members, _PARTS[part], _ROLES[role]) for role in _ROLES}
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


def _names(members: Iterable[str], part: str, role: str) -> list[str]:
    """Return the arrays' names that say both the part and the role, in either order."""
    pattern = re.compile(f"({part})(set)?({role})|({role})({part})")
    return [name for name in members if pattern.fullmatch(re.sub(r"[-_. ]", "", name.lower()))]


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
