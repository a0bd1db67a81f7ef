"""This module plans where a new report keeps its data, so that its folder can be moved whole."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import mnistreg

from ..config import data as data_config
from ..support import terminal
from ..support.errors import InputError
from .git import MAX_BYTES


class Placement(NamedTuple):
    keys: dict[str, str]  # `source` and perhaps `test`, as the settings name them
    copies: dict[Path, Path]  # by its path from the folder, the original of each copy to be made
    inside: list[Path]  # the data that lies in the folder already, by its path from there


def place(folder: Path, given: Mapping[str, str]) -> Placement:
    """Plan where the `source` goes, and the `test` set if `given` has one."""
    source, test = data_config.paths(Path(), data_config.Data.model_validate(given))
    if isinstance(source, str):  # MNIST, which every installation has
        return Placement(dict(given), {}, [])
    folder = folder.resolve()
    paths = {key: _absolute(path) for key, path in (("source", source), ("test", test)) if path}
    files = [_absolute(file) for file in mnistreg.data.files(source, test)]
    every = [*paths.values(), *files]
    within = {path for path in every if folder in path.parents}
    inside = sorted(path.relative_to(folder) for path in within if not within & {*path.parents})
    unmoved = Placement({key: _seen_from(folder, path) for key, path in paths.items()}, {}, inside)
    if all(path.resolve().is_relative_to(folder) for path in every):
        return unmoved
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        terminal.say(f"The data has {size / 2**20:,.0f} MB, so the report reads it where it is.")
        return unmoved

    copy_of = dict(zip(every, below_data(every), strict=True))
    for file in files:
        if (target := folder / copy_of[file]).exists() and not filecmp.cmp(file, target, False):
            raise InputError(
                f"{target} is there already and differs from {file}, and init overwrites "
                "nothing. Move it away, or choose another folder."
            )
    keys = {key: copy_of[path].as_posix() for key, path in paths.items()}
    return Placement(keys, {copy_of[file]: file for file in files}, inside)


def below_data(paths: Sequence[PurePath]) -> list[Path]:
    """Return where each is copied to. They keep their layout, and each drive gets a folder."""
    tops: dict[str, PurePath] = {}  # by drive
    for path in paths:
        top = tops.get(path.drive.lower(), path.parent)
        tops[path.drive.lower()] = next(one for one in (top, *top.parents) if one in path.parents)
    drives = {drive: str(number) if len(tops) > 1 else "" for number, drive in enumerate(tops, 1)}
    return [
        Path("data", drives[path.drive.lower()], *path.relative_to(tops[path.drive.lower()]).parts)
        for path in paths
    ]


def _absolute(path: Path) -> Path:
    """Return the absolute path. A link keeps its own name."""
    return Path(os.path.normpath(path.parent.resolve() / path.name))


def _seen_from(folder: Path, path: Path) -> str:
    """Return a relative path for data in the folder or beside it, so both can move together."""
    if not path.is_relative_to(folder.parent):
        return path.as_posix()
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return "./mnist" if relative == "mnist" else relative
