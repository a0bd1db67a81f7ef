"""This module reads data sets like MNIST, whose images and labels are in files of their own.

Files are paired by their names. Each is an .npz archive of one array, or an IDX file: two zero
bytes, a type, the number of dimensions, the sizes, and the values.
"""

import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import numpy_arrays
from mnistreg.data.errors import DataError, listing, reading
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, stored_array, unpacked

FilePair = tuple[list[Path], list[Path]]  # the copies of the images, and those of the labels

_START = r"(?i)(.*?)(train|t10k|test)(?:ing)?[-_. ]?(image|img|label)s?"
_IDX_END = (
    r"([-_.]idx\d?)?([-_.](u?byte|short|int|float|double)\d*)?( ?\(\d+\))?(\.idx|\.bin)?(\.gz)*"
)
_DEPTH = 3  # folders are searched this deep, as in data/MNIST/raw/<a folder named like the file>/
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


@dataclass(frozen=True)
class PairedFiles:
    """A PairedFiles finds and reads the data sets whose files are of one type."""

    ending: str  # a pattern for what follows "train-images" in a file's name
    example: str  # such an ending, for messages; {} stands for the number of dimensions
    open_array: Callable[[Sequence[Path]], LazyArray]

    def is_named(self, path: Path) -> bool:
        return bool(re.fullmatch(_START + self.ending, path.name))

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return any(map(self.is_named, _walk(path)))
        return self.is_named(path) and (self is IDX or len(numpy_arrays.members_of(path)) == 1)

    def files(self, *paths: Path) -> list[Path]:
        return [file for images, labels in self._pairs(*paths) for file in images + labels]

    def read(self, paths: list[Path], options: ReadOptions) -> list[RawSplit]:
        return [RawSplit(self.open_array(x), self.open_array(y)) for x, y in self._pairs(*paths)]

    def _pairs(self, source: Path, test: Path | None = None) -> list[FilePair]:
        pairs = self._find(source, "train")
        if test:
            with reading(test):
                pairs["test"] = self._find(test, "test")["test"]
        return list(pairs.values())

    def _find(self, source: Path, required: str) -> dict[str, FilePair]:
        """Return the "train" and "test" files in a folder, or of the data set of one file."""
        folder = source if source.is_dir() else _home(source)
        nearby = [path for path in _walk(folder) if re.match(_START, path.name)]
        members = _one_data_set(source, folder, list(filter(self.is_named, nearby)))
        home, prefix = _data_set(members[0])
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
                raise DataError(
                    f"{home} has {listing(path.name for path in related)}, but no {part} {role} "
                    f"named like {prefix}{start}-{role}{self.example.format(rank)}. "
                    "Add that file, or unpack or rename it."
                )
        return pairs


def _one_data_set(source: Path, folder: Path, files: list[Path]) -> list[Path]:
    """Return those of the folder's `files` that belong to the data set that `source` means."""
    sets: dict[tuple[Path, str], list[Path]] = {}
    for path in files:
        sets.setdefault(_data_set(path), []).append(path)
    if source != folder:
        found = [sets[key] for key in sets if key == _data_set(source)]
    else:
        found = [sets[key] for key in sets if key[0] == folder] or list(sets.values())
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
    wrapped = IDX.is_named(path.parent) or path.parent.name.lower() in ("train", "test")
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
    first, *others = map(open_idx, copies)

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


IDX = PairedFiles(_IDX_END, "-idx{}-ubyte.gz", _open_copies)
NPZ = PairedFiles(r"\.npz", ".npz", numpy_arrays.only_array)  # KMNIST
