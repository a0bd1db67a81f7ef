"""This module reads data sets like MNIST, whose images and labels are in files of their own.

Files are paired by their names. Each is an .npz archive of one array, or an IDX file: two zero
bytes, a type, the number of dimensions, the sizes, and the values.
"""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data.errors import DataError, listing, reading
from mnistreg.data.numpy_arrays import members_of, only_array
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, stored_array, unpacked

FilePair = tuple[list[Path], list[Path]]  # the copies of the images, and those of the labels

_START = r"(?i)(.*?)(train|t10k|test)(?:ing)?[-_. ]?(image|img|label)s?"
_IDX_END = (
    r"([-_.]idx\d?)?([-_.](u?byte|short|int|float|double)\d*)?( ?\(\d+\))?(\.idx|\.bin)?(\.gz)*"
)
_DEPTH = 3  # folders are searched this deep, as in data/MNIST/raw/<a folder named like the file>/
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def files(path: Path) -> list[Path]:
    """Return the files of the data set that this folder or file stands for, if it does."""
    return _one_data_set(path) if _named(_walk(path) if path.is_dir() else [path]) else []


def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    return [RawSplit(_open_copies(x), _open_copies(y)) for x, y in _pairs(*paths)]


def _named(paths: Iterable[Path]) -> list[Path]:
    """Return the IDX files among these, or else the archives of one array that are named alike."""
    named = [path for path in paths if re.match(_START, path.name)]
    archives = (path for path in named if re.fullmatch(_START + r"\.npz", path.name))
    found = [path for path in named if re.fullmatch(_START + _IDX_END, path.name)]
    return found or [path for path in archives if len(members_of(path)) == 1]


def _pairs(source: Path, test: Path | None = None) -> list[FilePair]:
    pairs = _find(source, "train")
    if test:
        with reading(test):
            pairs["test"] = _find(test, "test")["test"]
    return list(pairs.values())


def _find(source: Path, required: str) -> dict[str, FilePair]:
    """Return the "train" and "test" files in a folder, or of the data set of one file."""
    members = files(source)
    home, prefix = _data_set(members[0])
    nearby = (path for path in _walk(home) if re.match(_START, path.name))
    related = [path for path in nearby if _data_set(path) == (home, prefix)]
    # If misnamed test files were ignored, users would think that their test set is in use.
    has_tests = any("test" in _contents(path) for path in related)
    pairs = {}
    for part in ("train", "test"):
        images = [path for path in members if _contents(path) == (part, "images")]
        labels = [path for path in members if _contents(path) == (part, "labels")]
        if images and labels:
            pairs[part] = images, labels
        elif part == required or (part == "test" and has_tests):
            role, rank = ("labels", 1) if images else ("images", 3)
            start = "t10k" if part == "test" else part
            end = ".npz" if members[0].suffix.lower() == ".npz" else f"-idx{rank}-ubyte.gz"
            raise DataError(
                f"{home} has {listing(path.name for path in related)}, but no {part} {role} "
                f"named like {prefix}{start}-{role}{end}. Add that file, or unpack or rename it."
            )
    return pairs


def _one_data_set(source: Path) -> list[Path]:
    folder, sets = source if source.is_dir() else _home(source), dict[object, list[Path]]()
    nearby = [path for path in _walk(folder) if re.match(_START, path.name)]
    if source != folder:
        nearby = [path for path in nearby if _data_set(path) == _data_set(source)]
    for path in _named(nearby):
        sets.setdefault(_data_set(path), []).append(path)
    found = [one for one in sets.values() if _home(one[0]) == folder] or list(sets.values())
    if not found:
        raise nothing_found(folder)
    if len(found) > 1:
        examples = [min(one, key=lambda p: _contents(p) != ("train", "images")) for one in found]
        raise DataError(
            f"{folder} holds several data sets: "
            f"{listing((path.relative_to(folder).as_posix() for path in examples), 30)}. "
            "Set source under [data] to one of these files, and the rest of its set is found."
        )
    return found[0]


def _data_set(path: Path) -> tuple[Path, str]:
    """Return what the files of one data set share: their folder, and their names' prefix."""
    prefix, _, _ = re.findall(_START, path.name.lower())[0]
    return _home(path), prefix


def _contents(path: Path) -> tuple[str, str]:
    """Return what a file's name says that it holds, such as ("test", "labels")."""
    _, part, role = re.findall(_START, path.name.lower())[0]
    return "train" if part == "train" else "test", "labels" if role == "label" else "images"


def _walk(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif depth:
            with suppress(PermissionError):  # such as lost+found
                yield from _walk(path, depth - 1)


def _home(path: Path) -> Path:
    """Return the folder of a file's data set, above any that only wraps the file or its pair."""
    wrapped = re.fullmatch(f"{_START}{_IDX_END}|train|test", path.parent.name)
    return path.parent.parent if wrapped else path.parent


def nothing_found(folder: Path) -> DataError:
    names = (path.relative_to(folder).as_posix() for path in _walk(folder))
    return DataError(
        f"{folder} holds no IDX files named like train-images-idx3-ubyte.gz, and no folder of "
        f"images for each class; it holds {listing(names) or 'nothing'}. Set source under [data] "
        "to the file of training examples, and test to any labelled test file. Unpack any archive."
    )


def _open_copies(copies: Sequence[Path]) -> LazyArray:
    """Open one array, of which there may be several copies, such as a packed and a plain one."""
    first, *others = map(only_array if copies[0].suffix.lower() == ".npz" else open_idx, copies)

    def read() -> Numbers:
        array = first.read()
        for other in others:
            if not np.array_equal(array, other.read(), equal_nan=True):
                raise DataError(
                    f"{first.name} and {other.name} should be copies of one file, but they differ. "
                    "Remove the one that is out of date."
                )
        return array

    # In QMNIST's labels, seven more columns follow the class.
    if re.match(r"(?i)(qmnist|xnist).*label", copies[0].name) and first.shape[1:] == (8,):
        return LazyArray(first.name, first.shape[:1], lambda: read()[:, 0])
    return LazyArray(first.name, first.shape, read)


def open_idx(path: Path) -> LazyArray:
    with unpacked(path) as stream:
        magic = stream.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or not magic[3]:
            raise DataError(
                f"{path} is not an IDX file: it starts with the bytes {magic.hex(' ')}, where one "
                "starts like 00 00 08 03. Download it again, or write it with big-endian numbers."
            )
        shape, dtype = struct.unpack(f">{magic[3]}I", stream.read(4 * magic[3])), _TYPES[magic[2]]
        return stored_array(
            str(path), lambda: unpacked(path), stream.tell(), shape, np.dtype(dtype)
        )
