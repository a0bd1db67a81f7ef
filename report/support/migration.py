"""This module brings a folder of format version 1 up to date. No other knows of that format.

In version 1, `init` copied every template, and a copy counted only once it was edited. An unedited
file, or key of a TOML file, is known by its hash. `version-1.hashes` lists those of the releases,
and `templates/.originals` those of the program that made the folder, unless it was the first.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from . import terminal
from .files import digest, write_whole
from .project import EJECTED, Project, Templates
from .toml import read_toml

# A user's own chapter may name these, as the docs once did. The place is marked, not refused.
GONE_NAMES = {"doubt", "repeats", "train_sizes"}

_ASIDE = "templates-version-1"
_DONE = "README.txt"  # in that folder; it is written last
_EXPLANATION = """\
mnistreg no longer needs copies of its templates in a report's folder. These are the copies that
were never edited, and the former state of the files that it updated. Nothing reads them, and you
may delete this folder. To edit a template, take today's with: mnistreg eject NAME
"""
_LATER_CHAPTERS = "equal-work", "arrival", "published-runs", "conclusion", "details"
_MACRO = re.compile(r"\{%[-+]?\s*(?:macro|set)\s+(\w+)")
_EXPLORER_FORM = re.compile(r'<form id="controls".*?</form>', re.DOTALL)
_EXPLORER_SCRIPTS = re.compile(r'<script (id="catalogue"|src="[^"]*}}explore[./]).*?</script>\n?')


def migrate(project: Project) -> None:
    """Move unedited copies aside, and make the edited ones work with today's templates."""
    templates, aside = Templates(project), project.folder / _ASIDE
    listed = templates.own / ".originals"
    lists = filter(Path.is_file, [Path(__file__).with_name("version-1.hashes"), listed])
    hashes = {one for path in lists for one in path.read_text("latin-1").split()}
    names = [
        name
        for name in (*templates.copies(), *_scripts(templates))
        if EJECTED.encode() not in (templates.own / name).read_bytes()
    ]
    if not listed.is_file():  # the first release wrote no list, but nor does today's
        was_interrupted = aside.is_dir()
        if (aside / _DONE).exists():
            return
        if not was_interrupted and not any(_is_old(templates, name, hashes) for name in names):
            return
        _share_own_chapters(templates, hashes)

    for name in names:
        if (text := _updated(templates, name, hashes)) is not None:
            _replace(templates.own / name, text, aside / name)
    if listed.is_file():
        _replace(listed, "", aside / listed.name)
    aside.mkdir(exist_ok=True)
    write_whole(aside / _DONE, _EXPLANATION.encode())
    kept = ", ".join([*templates.copies(), *_scripts(templates)])
    terminal.say(
        f"The templates that you never edited now come from mnistreg itself. Their copies have "
        f"moved to {aside}, and nothing was deleted."
        + (f" Your edited copies stay: {kept}." if kept else "")
    )


def unused_scripts(templates: Templates) -> dict[Path, str]:
    """Return each edited script of the explorer, with the step that upgrades it."""
    step = (
        "the explorer's scripts are no longer templates, so this copy has no effect. To upgrade, "
        "move your changes to a script in static/, and load it in the layout's block footer"
    )
    return {templates.own / name: step for name in _scripts(templates)}


def _scripts(templates: Templates) -> list[str]:
    parts = "chart", "lines", "map", "readout", "scales", "series", "zoom"
    names = "explore.js", *(f"explore-{part}.js" for part in parts)
    return [name for name in names if (templates.own / name).is_file()]


def _is_old(templates: Templates, name: str, hashes: set[str]) -> bool:
    """Tell whether a file holds what a release wrote and today's product would not."""
    path, today = templates.own / name, templates.original(name)
    if path.suffix == ".toml" and today:
        current = {text for file in today.parent.glob("*.toml") for text in _texts(file)}
        released = {text for text in _texts(path) if _hash(name, *text) in hashes}
        return len(released - current) > 1  # a user may hit on one former label by chance
    if _released_form(name, path, hashes):
        return True
    is_today = today and _file_hash(name, today) == _file_hash(name, path)
    return _file_hash(name, path) in hashes and not is_today


def _share_own_chapters(templates: Templates, hashes: set[str]) -> None:
    """Keep in every edition those chapters of the user's whose names the product took later."""
    for name in (f"{chapter}.md" for chapter in _LATER_CHAPTERS):
        found = [f"{path.parent.name}/{name}" for path in sorted(templates.own.glob(f"*/{name}"))]
        own = [one for one in found if _file_hash(one, templates.own / one) not in hashes]
        for language in ("en", "zh") if own else ():
            if not (path := templates.own / language / name).exists():
                path.parent.mkdir(exist_ok=True)
                write_whole(path, f'{{% include "{own[0]}" %}}\n'.encode())


def _updated(templates: Templates, name: str, hashes: set[str]) -> str | None:
    """Return the new text of a copy, which is empty if it goes and None if it stays as it is."""
    path = templates.own / name
    if _file_hash(name, path) in hashes:
        return ""
    if path.suffix == ".toml":
        return _edited_keys(name, path, hashes)
    text = path.read_text("utf-8-sig", "surrogateescape")
    if form := _released_form(name, path, hashes):
        return _EXPLORER_SCRIPTS.sub("", text).replace(form, '{% include "_explorer.html" %}')
    if path.name == "_figures-and-tables.md":  # today's chapters call macros that it may lack
        macros = re.findall(r"\{% macro (\w+)", (templates.built_in / path.name).read_text("utf-8"))
        if missing := [macro for macro in macros if macro not in _MACRO.findall(text)]:
            lines = (f"{{% set {macro} = built_in.{macro} %}}" for macro in missing)
            return "\n".join([text, f'{{% import "!{path.name}" as built_in %}}', *lines, ""])
    return None


def _released_form(name: str, path: Path, hashes: set[str]) -> str:
    """Return the form of the explorer's page, if this file has it unedited."""
    form = _EXPLORER_FORM.search(path.read_text("utf-8", "replace"))
    return form[0] if form and _hash(name, form[0]) in hashes else ""


def _edited_keys(name: str, path: Path, hashes: set[str]) -> str | None:
    """Return a TOML file without its unedited keys, or None if it has no such keys."""
    import tomlkit  # it keeps the user's comments and layout

    unedited = [text for text in _texts(path) if _hash(name, *text) in hashes]
    document = tomlkit.parse(path.read_text("utf-8-sig"))
    for table, key, _ in unedited:
        del document[table][key]
        if not document[table]:
            del document[table]
    if not unedited:
        return None
    return re.sub(r"\n{3,}(?=\[|$)", "\n\n", tomlkit.dumps(document)) if document else ""


def _texts(path: Path) -> list[tuple[str, str, str]]:
    """Return each table, key and text of a TOML file."""
    tables = [(table, keys) for table, keys in read_toml(path).items() if isinstance(keys, dict)]
    return [(table, key, str(text)) for table, keys in tables for key, text in keys.items()]


def _replace(path: Path, text: str, backup: Path) -> None:
    """Keep a backup of a file, and then give it this text, or remove it if the text is empty."""
    while backup.exists() and backup.read_bytes() != path.read_bytes():
        backup = backup.with_name(f"{backup.name}~")
    backup.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, backup)
    if text:
        write_whole(path, text.encode(errors="surrogateescape"))
    else:
        path.unlink()
        with suppress(OSError):  # unless it is empty, the folder stays
            path.parent.rmdir()


def _file_hash(name: str, path: Path) -> str:
    """Hash a file without its byte-order mark and line endings, which editors and git change."""
    return _hash(name, path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines())


def _hash(*parts: object) -> str:
    return digest(*parts)[:12]
