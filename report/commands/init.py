"""The command `init`, which starts a report folder."""

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from mnistreg import Dataset

from ..support import terminal
from ..support.errors import InputError
from ..support.project import HOME
from ..support.templates import MARKS, marks

_BUILT = "/.cache/", "/output/"
_LARGE = 10**5  # values. With fewer, a report takes a few seconds


def init(
    folder: Path,
    data: Path | None = None,
    label_column: str | None = None,
    more: Sequence[str] = (),
) -> None:
    templates = (path for path in sorted((HOME / "templates").rglob("*")) if path.is_file())
    contents: dict[Path, Path | bytes] = {
        path.relative_to(HOME): path
        for path in (*templates, HOME / "report.toml")
        if path.name != "reload.js"
    }
    contents[Path("templates", MARKS)] = marks(HOME / "templates").encode()
    loaded, private = None, list[str]()
    if data is not None:
        from .suggestions import settings_for

        if (folder / "report.toml").exists():
            raise InputError(
                f"{folder / 'report.toml'} is there already, and init overwrites nothing. "
                "Move it away, or choose another folder."
            )
        settings, loaded, placed = settings_for(folder, data, label_column, more)
        contents |= {Path("report.toml"): settings.encode(), **placed.copies}
        private = ["/data/"] if placed.copies else []
        private += ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", one.as_posix()) for one in placed.inside]
    contents[Path(".gitignore")] = _lines([*_BUILT, "/data/"])
    _write_all_or_none(folder, contents)
    _ignore(folder / ".gitignore", private)
    if loaded:
        if placed.copies:
            terminal.say(f"Copied the data to {folder / 'data'}, and the report reads that copy.")
        _tell_the_time(folder / "report.toml", loaded)
    terminal.say(
        f"Edit {folder / 'report.toml'}, then build it with the `report` or `serve` command."
    )


def _write_all_or_none(folder: Path, contents: Mapping[Path, Path | bytes]) -> None:
    """Write the files that are not there yet, each from its bytes or its original."""
    with ExitStack() as undo:
        for name, content in contents.items():
            if (path := folder / name).exists():
                terminal.say(f"Kept your {path}")
                continue
            for parent in reversed([one for one in path.parents if not one.exists()]):
                parent.mkdir()
                undo.callback(parent.rmdir)
            undo.callback(path.unlink, missing_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            else:
                shutil.copyfile(content, path)  # without its permissions: it may be read-only
        undo.pop_all()


def _ignore(gitignore: Path, private: Sequence[str]) -> None:
    """Add the data to what git ignores. What builds make is the user's to add or not."""
    lines = gitignore.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    listed = {line.strip().removesuffix("/*").strip("/") for line in lines}
    if missing := [line for line in private if line.strip("/") not in listed]:
        with gitignore.open("ab") as file:
            file.write(_lines(["", *missing]))
    if private:
        terminal.say(f"{gitignore} keeps the data out of git.")
    if missing := [line for line in _BUILT if line.strip("/") not in listed]:
        advice = "".join(f"\n    {line}" for line in missing)
        terminal.say(f"To keep what builds make out of git, add to {gitignore}:{advice}")


def _lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _tell_the_time(file: Path, data: Dataset) -> None:
    if data.train_x.size < _LARGE:  # the imports would take longer than the answer is worth
        return
    from .. import studies
    from ..config.planning import plan
    from ..config.reading import read
    from ..runs.forecast import Forecast

    config = read(file, studies.SCHEMA)
    keys, mistakes = studies.plan(file.parent, config, data)
    seconds = Forecast(studies.parts(keys, plan(file, config, data, mistakes), data)).seconds
    terminal.say(f"On two cores, the first report takes about {terminal.duration(seconds)}.")
