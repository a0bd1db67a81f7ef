"""Reads NumPy's .npz archives. Nothing is ever unpickled."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from numpy.lib import format as npy

from mnistreg.arrays import Numbers
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import check_values
from mnistreg.data.opening import reading, unpacked
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, listing, times

_ROLES = {
    "images": r"x|images?|imgs?|data|features|inputs?|pixels",
    "labels": r"y|labels?|lbls?|targets?",
}
_PARTS = {"train": r"train(ing)?", "test": r"test(ing)?|t10k", "": ""}
_MEND = "Save it with numpy.savez(file, x_train=…, y_train=…, x_test=…, y_test=…)."
_LONGEST_HEADER = 1 << 14
_LONGEST_ITEM = 1 << 12


def read(source: Path, test: Path | None, options: ReadOptions) -> list[RawSplit]:
    """The training set, and the test set if there is one."""
    parts = [_part(source, ["train", ""])]
    if test:
        parts.append(_part(test, ["test", ""]))
    elif any(re.search(_PARTS["test"], name.lower()) for name in _members(source)):
        parts.append(_part(source, ["test"]))
    return parts


def holds_one_array(path: Path) -> bool:
    return len(_members(path)) == 1


def only_array(copies: Sequence[Path]) -> Stored:
    """The array of a file that holds either images or labels."""
    members = _members(copies[0])
    if len(copies) > 1 or len(members) != 1:
        raise DataError(f"{listing(copies)} should be one file with one array. {_MEND}")
    ((key, info),) = members.items()
    return _stored(copies[0], key, info)


def _members(path: Path) -> dict[str, zipfile.ZipInfo]:
    with unpacked(path) as stream:
        if stream.read(2) != b"PK":
            raise DataError(f"{path} is not an .npz archive. {_MEND}")
        if not zipfile.is_zipfile(path):
            raise DataError(
                f"{path} is truncated or damaged: its {path.stat().st_size:,} bytes do not end "
                "in an archive's table of contents. Download or save it again."
            )
        with zipfile.ZipFile(path) as archive:
            return {info.filename.removesuffix(".npy"): info for info in archive.infolist()}


def _part(path: Path, parts: list[str]) -> RawSplit:
    """The first of `parts` that the archive has arrays for."""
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
                f"{parts[0]} {role}; it holds {listing(members) or 'nothing'}. {_MEND}"
            )
    images, labels = (_stored(path, name, members[name]) for (name,) in found.values())
    return RawSplit(images, labels)


def _is_named(name: str, part: str, role: str) -> bool:
    letters = re.sub(r"[-_. ]", "", name.lower())
    return bool(re.fullmatch(f"({part})(set)?({role})|({role})({part})", letters))


def _stored(path: Path, key: str, info: zipfile.ZipInfo) -> Stored:
    name = f"{path} ({key})"
    # zipfile unpacks other methods than NumPy's two without a bound on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataError(f"{name} is compressed in a way that NumPy does not write. {_MEND}")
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
    promised = start.tell() + math.prod(shape) * dtype.itemsize
    if promised != info.file_size:
        raise DataError(
            f"{name} is damaged: its header promises {promised:,} bytes ({times(shape)} values), "
            f"but it holds {info.file_size:,}. Download or save it again."
        )

    def read_array() -> Numbers:
        with reading(name), zipfile.ZipFile(path) as archive, archive.open(info) as member:
            return npy.read_array(member, allow_pickle=False)

    return Stored(name, shape, read_array)
