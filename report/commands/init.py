"""The command `init` starts a report's folder."""

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import tomlkit

from mnistreg import Dataset

from ..config.overrides import Override
from ..config.reading import read, validated
from ..config.schema import Config
from ..support import terminal
from ..support.errors import InputError
from ..support.project import HOME

_BUILT = "/.cache/", "/output/"
_BEYOND = re.compile(r"^\[(experiments\.(?!main])|studies\.(?!equal_work]))", re.MULTILINE)
_LANGUAGES_AND_CHAPTERS = re.compile(r"^languages = .*?(?=\n\[data])", re.MULTILINE | re.DOTALL)
_ASSIGNMENT = """\
languages = ["en"]          # ["en", "zh"] adds a Chinese edition

# Take a name out of this list to get that chapter. Each file in templates/en/ is a chapter too.
without_chapters = ["why-this-size", "errors", "details", "appendix"]
"""
_FULL = "# `init DIR --full` also writes the methods and the other studies, to copy from.\n"
_LARGE = 10**5  # values. With fewer, a report takes a few seconds


def init(
    folder: Path, data: Path | None, label_column: str | None, typed: Sequence[str], full: bool
) -> None:
    """Write the settings, an example chapter and `.gitignore`. `typed` were given to `--set`."""
    file, overrides = folder / "report.toml", list(map(Override.parse, typed))
    of_data = [one for one in overrides if one.names[0] == "data"]
    if (of_data and not data) or any(one.key in ("data", "data.source") for one in of_data):
        raise InputError("Name the data with --data. --set can then say how to read it.")
    if file.exists() and (data or overrides or full):
        raise InputError(
            f"{file} is there already, and init overwrites nothing. "
            "Move it away, or choose another folder."
        )
    contents: dict[Path, Path | bytes] = {Path(".gitignore"): _lines([*_BUILT, "/data/"])}
    if not file.exists():
        contents[Path("templates/en/discussion.md")] = Path(__file__).with_name("discussion.md")
    settings, private = (HOME / "report.toml").read_text(encoding="utf-8"), list[str]()
    if misspelt := [one for one in overrides if one.names[0] not in Config.model_fields]:
        _with_overrides(settings, misspelt)  # to refuse them before the data is read
    if data:
        from .suggestions import settings_for

        settings, loaded, placed = settings_for(folder, data, label_column, of_data)
        contents |= placed.copies
        private = ["/data/"] if placed.copies else []
        private += ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", one.as_posix()) for one in placed.inside]
    settings = settings if full else _for_the_assignment(settings)
    if others := [one for one in overrides if one not in of_data]:
        settings = _with_overrides(settings, others)
    _write_all_or_none(folder, {Path(file.name): settings.encode(), **contents})
    _ignore(folder / ".gitignore", private)
    if data:
        if placed.copies:
            terminal.say(f"Copied the data to {folder / 'data'}, and the report reads that copy.")
        _tell_the_time(file, loaded)
    terminal.say(f"Edit {file}, then build it with the `report` or `serve` command.")


def _for_the_assignment(settings: str) -> str:
    """Keep the main runs and the search for the batch size, in English. Tables are paragraphs."""
    kept = "\n\n".join(part for part in settings.split("\n\n") if not _BEYOND.search(part))
    return f"{_LANGUAGES_AND_CHAPTERS.sub(_ASSIGNMENT, kept)}\n\n{_FULL}"


def _with_overrides(settings: str, overrides: Sequence[Override]) -> str:
    from ..studies import SCHEMA

    document = tomlkit.parse(settings)  # it keeps the comments
    for override in overrides:
        override.apply(document)
    if mistakes := validated(document.unwrap(), SCHEMA)[1]:
        raise InputError("\n".join(f"--set: {mistake}" for mistake in mistakes))
    return tomlkit.dumps(document)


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
    from ..runs.forecast import Forecast

    config = read(file, studies.SCHEMA)
    keys, mistakes = studies.plan(file.parent, config, data)
    seconds = Forecast(studies.parts(keys, plan(file, config, data, mistakes), data)).seconds
    terminal.say(f"On two cores, the first report takes about {terminal.duration(seconds)}.")
