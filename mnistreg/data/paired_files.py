"""Data sets with a file each for images and labels, which are paired by their names."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mnistreg.data import idx, npz
from mnistreg.data.dataset import DataError
from mnistreg.data.opening import reading
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, listing

FilePair = tuple[list[Path], list[Path]]  # the copies of the images, and those of the labels

_START = r"(?i)(?P<prefix>.*?)(?P<part>train|t10k|test)(ing)?[-_. ]?(?P<role>image|img|label)s?"
_IDX_END = (
    r"([-_.]idx\d?)?([-_.](u?byte|short|int|float|double)\d*)?( ?\(\d+\))?(\.idx|\.bin)?(\.gz)*"
)
_DEPTH = 3  # as in data/MNIST/raw/<a folder named like the file>/


@dataclass(frozen=True)
class Kind:
    ending: str  # a pattern for what follows "train-images" in a name
    example: str  # a name, to be filled in
    stored: Callable[[Sequence[Path]], Stored]
    is_single: Callable[[Path], bool] = Path.is_file  # whether a file holds just one array

    def names(self, path: Path) -> bool:
        return bool(re.fullmatch(_START + self.ending, path.name))

    def claims(self, path: Path) -> bool:
        if path.is_dir():
            return any(map(self.names, _walk(path, _DEPTH)))
        return self.names(path) and self.is_single(path)

    def files(self, source: Path, test: Path | None) -> list[Path]:
        return [file for images, labels in self._pairs(source, test) for file in images + labels]

    def read(self, source: Path, test: Path | None, options: ReadOptions) -> list[RawSplit]:
        return [RawSplit(self.stored(x), self.stored(y)) for x, y in self._pairs(source, test)]

    def _pairs(self, source: Path, test: Path | None) -> list[FilePair]:
        pairs = _find(self, source, "train")
        if test:
            with reading(test):
                pairs["test"] = _find(self, test, "test")["test"]
        return list(pairs.values())


IDX = Kind(_IDX_END, "{part}-{role}-idx{rank}-ubyte.gz", idx.stored)
NPZ = Kind(r"\.npz", "{part}-{role}.npz", npz.only_array, npz.holds_one_array)  # as KMNIST has


def _find(kind: Kind, source: Path, wanted: str) -> dict[str, FilePair]:
    """The "train" and "test" files in a folder, or of the set that one file belongs to."""
    folder = source if source.is_dir() else _home(source)
    paths = list(_walk(folder, _DEPTH))
    sets: dict[tuple[Path, str], list[Path]] = {}
    for path in filter(kind.names, paths):
        sets.setdefault(_set_of(path), []).append(path)
    if source != folder:
        keys = [key for key in sets if key == _set_of(source)]
    else:
        keys = [key for key in sets if key[0] == folder] or list(sets)
    if not keys:
        raise nothing_found(folder)
    if len(keys) > 1:
        examples = [
            min(sets[key], key=lambda path: _slot(path) != ("train", "image")) for key in keys
        ]
        raise DataError(
            f"{folder} holds several data sets: "
            f"{listing((path.relative_to(folder).as_posix() for path in examples), 30)}. "
            "Set source under [data] to one of these files, and the rest of its set is found."
        )

    members = sets[keys[0]]
    pairs = {}
    for part in ("train", "test"):
        images, labels = (
            [path for path in members if _slot(path) == (part, role)] for role in ("image", "label")
        )
        if images and labels:
            pairs[part] = images, labels
        elif images or labels or part == wanted:
            role, rank = ("labels", 1) if images else ("images", 3)
            start = "t10k" if part == "test" else part
            name = keys[0][1] + kind.example.format(part=start, role=role, rank=rank)
            raise DataError(
                f"{keys[0][0]} has {listing(path.name for path in members)}, but no {part} "
                f"{role}. Add that file, named like {name}."
            )
    if "test" not in pairs:
        _refuse_misnamed_test_files(keys[0], paths)
    return pairs


def _refuse_misnamed_test_files(key: tuple[Path, str], paths: list[Path]) -> None:
    """Otherwise a seventh would be held out while the user thinks their test set is in use."""
    for path in paths:
        match = re.match(_START, path.name)
        if match and match["part"].lower() != "train" and key == (_home(path), match[1].lower()):
            raise DataError(
                f"{path} looks like test data, but is not named like an IDX file. Unpack or "
                f"rename it (as in {key[1]}t10k-images-idx3-ubyte.gz), or move it away."
            )


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif depth:
            with suppress(PermissionError):  # such as lost+found
                yield from _walk(path, depth - 1)


def _home(path: Path) -> Path:
    """The folder of a file's data set, above any that only wraps the file or its pair."""
    wrapped = IDX.names(path.parent) or path.parent.name.lower() in ("train", "test")
    return path.parent.parent if wrapped else path.parent


def _parse(path: Path) -> dict[str, str]:
    match = re.match(_START, path.name.lower())
    assert match
    return match.groupdict()


def _set_of(path: Path) -> tuple[Path, str]:
    return _home(path), _parse(path)["prefix"]


def _slot(path: Path) -> tuple[str, str]:
    name = _parse(path)
    part = "train" if name["part"] == "train" else "test"
    return part, "label" if name["role"] == "label" else "image"


def nothing_found(folder: Path) -> DataError:
    names = [path.relative_to(folder).as_posix() for path in _walk(folder, _DEPTH)]
    readable = re.compile(r"(?i)\.(npz|parquet|xlsx|arff|data|[ct]sv(\.gz)?)$")
    if usable := list(filter(readable.search, names)):
        return DataError(
            f"{folder} holds no IDX files, but it holds {listing(usable)}. Set source under "
            "[data] to the file of training examples, and test to a labelled test file, if any."
        )
    return DataError(
        f"{folder} holds no IDX files named like train-images-idx3-ubyte.gz; it holds "
        f"{listing(names) or 'nothing'}. Unpack any archive, or set source under [data] to "
        "a file, a folder of IDX files, or a folder with a folder of images for each class."
    )
