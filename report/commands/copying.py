"""Brings the data into a new report's folder, so that a clone of the folder can be built."""

import filecmp
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import mnistreg

from ..config import data as data_config
from ..support import terminal
from ..support.errors import InputError
from .git import MAX_BYTES

_HOME = "data"


def bring_in(folder: Path, given: Mapping[str, str]) -> dict[str, str]:
    """`given` has the `source`, and perhaps the `test`. Gives them as the settings name them."""
    source, test = data_config.paths(Path(), data_config.Data.model_validate(given))
    if isinstance(source, str):  # MNIST, which every installation has
        return dict(given)
    folder = folder.resolve()
    paths = {key: _absolute(path) for key, path in (("source", source), ("test", test)) if path}
    files = [_absolute(file) for file in mnistreg.data.files(source, test)]
    if all(path.resolve().is_relative_to(folder) for path in (*paths.values(), *files)):
        return {key: _seen_from(folder, path) for key, path in paths.items()}
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        terminal.complain(
            f"The data has {size / 2**20:,.0f} MB, which is too much for git, so it stays where "
            "it is. A clone of this folder cannot be built without it: put the site on the web "
            "with `publish`."
        )
        return {key: _seen_from(folder, path) for key, path in paths.items()}

    top = os.path.commonpath([path.parent for path in (*paths.values(), *files)])
    _copy({file: folder / _HOME / file.relative_to(top) for file in files})
    terminal.say(
        f"Copied the data to {folder / _HOME}, and the report reads that copy. "
        "Whoever can see your repository will see it."
    )
    return {key: Path(_HOME, path.relative_to(top)).as_posix() for key, path in paths.items()}


def _copy(targets: Mapping[Path, Path]) -> None:
    for file, target in targets.items():
        if target.exists() and not filecmp.cmp(file, target, shallow=False):
            raise InputError(
                f"{target} is there already and differs from {file}, and init overwrites "
                "nothing. Move it away, or choose another folder."
            )
    for file, target in targets.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)


def _absolute(path: Path) -> Path:
    """A link keeps its own name."""
    return Path(os.path.normpath(path.parent.resolve() / path.name))


def _seen_from(folder: Path, path: Path) -> str:
    """Relative if the data lies in the folder or beside it, so that both can move together."""
    if not path.is_relative_to(folder.parent):
        return path.as_posix()
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return "./mnist" if relative == "mnist" else relative
