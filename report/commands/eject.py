"""The command `eject` copies one of the product's templates into a report's folder."""

import difflib
import re
from pathlib import Path

import mnistreg

from ..config.keys import key_path
from ..config.reading import read
from ..support import terminal
from ..support.errors import InputError
from ..support.files import locked, write_whole
from ..support.migration import migrate
from ..support.project import EJECTED, LANGUAGE_CODE, Project, Templates
from ..support.toml import read_texts

_HEADER = f"{EJECTED} {mnistreg.__version__}. Later versions may change the names that it uses."
_COMMENTS = {".md": "{## %s ##}", ".html": "{## %s ##}", ".toml": "# %s"}
_RECORDED = re.compile(rf".*{EJECTED} (\S+)\. .*\n")


def eject(project: Project, name: str, diff: bool) -> None:
    """Copy a template or a language's folder, or show how the user's copy differs from it."""
    if not diff:
        with locked(project.cache):
            migrate(project)
    templates = Templates(project)
    originals = _originals(templates, name, read(project.config_file, needs_runs=False).languages)
    copies = {templates.own / name: original for name, original in originals.items()}
    existing = [copy for copy in copies if copy.exists()]
    if diff:
        if not existing:
            raise InputError(f"{templates.own} has no copy of {name} to compare.")
        for copy in existing:
            terminal.say(_difference(copies[copy], copy))
        return
    if existing == list(copies):
        raise InputError(
            f"{existing[0]} is there already, and eject overwrites nothing. "
            "--diff shows how it differs from today's."
        )
    for copy, original in copies.items():
        if copy in existing:
            terminal.say(f"Kept your {copy}")
            continue
        header = _COMMENTS.get(copy.suffix, "/* %s */") % _HEADER
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_whole(copy, f"{header}\n".encode() + original.read_bytes())
        terminal.say(f"Wrote {copy}")
    terminal.say("A copy is used in place of the product's file, until you delete it.")


def _originals(templates: Templates, typed: str, languages: list[str]) -> dict[str, Path]:
    """Return the product's files that a user means, by the names that their copies get."""
    name = typed.replace("\\", "/").removeprefix("./").removeprefix("templates/").rstrip("/")
    shared = sorted(path.name for path in templates.built_in.glob("*.*"))
    worded = sorted(path.name for path in (templates.built_in / "en").glob("*.*"))
    language, _, file = name.rpartition("/")
    if f"{file}.md" in worded:
        file += ".md"
    if name in shared:
        names = [name]
    elif file in worded and re.fullmatch(LANGUAGE_CODE, language or "en"):
        names = [f"{language or languages[0]}/{file}"]
    elif name in languages or re.fullmatch(r"[a-z]{2}(-[A-Za-z]{2,4})?", name):
        names = [f"{name}/{file}" for file in worded]
    else:
        close = difflib.get_close_matches(file, known := shared + worded, 1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
        if name == "extra.css":
            hint = "It is for styles of your own, so just create it in templates/."
        raise InputError(f"There is no template {typed!r}. {hint}")
    return {name: original for name in names if (original := templates.original(name))}


def _difference(original: Path, copy: Path) -> str:
    today, own = (path.read_text("utf-8-sig", "replace") for path in (original, copy))
    title = str(copy)
    if recorded := _RECORDED.match(own):
        own, title = own[recorded.end() :], f"{copy}, ejected from {recorded[1]}"
    if copy.suffix == ".toml":  # it may have just a few keys, and those of any of the files
        own_texts, texts = read_texts(copy), read_texts(*original.parent.glob("*.toml"))
        today, own = (
            "\n".join(f"{key_path(*key)} = {found[key]}" for key in own_texts if key in found)
            for found in (texts, own_texts)
        )
    titles = f"mnistreg {mnistreg.__version__}", title
    lines = difflib.unified_diff(today.splitlines(), own.splitlines(), *titles, lineterm="")
    return "\n".join(lines) or f"{copy} is the same as today's."
