"""This module brings a folder of format version 1 up to date. No other knows of that format.

In version 1, `init` copied every template, and a copy counted only once it was edited. An unedited
file, or key of a TOML file, is known by its hash. `version-1.hashes` lists those of the releases,
and `templates/.originals` those of the program that made the folder, unless it was the first.
"""

import re
import shutil
from pathlib import Path

from . import terminal
from .files import digest, write_whole
from .project import Project
from .templates import Templates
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
    names = [*templates.copies(), *_scripts(templates)]
    unedited = [name for name in names if _file_hash(name, templates.own / name) in hashes]
    # A new folder has no list either, and may well hold a copy of one of today's templates.
    has_old_copies = any(_differs_from_today(templates, name) for name in unedited)
    is_due = (has_old_copies or aside.is_dir()) and not (aside / _DONE).exists()
    if not is_due and not listed.is_file():
        return

    if not listed.is_file():
        _share_own_chapters(templates, hashes)
    for name in names:
        path = templates.own / name
        text = "" if name in unedited else _updated(templates, name, hashes)
        if text is not None:
            _replace(path, text, aside / name)
    if listed.is_file():
        _replace(listed, "", aside / listed.name)
    write_whole(aside / _DONE, _EXPLANATION.encode())
    kept = ", ".join([*templates.copies(), *_scripts(templates)]) or "none"
    terminal.say(
        f"The templates that you never edited now come from mnistreg itself. Their copies have "
        f"moved to {aside}, and nothing was deleted. Your edited copies stay: {kept}."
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


def _differs_from_today(templates: Templates, name: str) -> bool:
    today = templates.original(name)
    return not today or _file_hash(name, today) != _file_hash(name, templates.own / name)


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
    """Return the new text of an edited copy, which is empty if it goes and None if it stays."""
    path = templates.own / name
    if path.suffix == ".toml":
        return _edited_keys(name, path, hashes)
    text = path.read_text("utf-8-sig", "surrogateescape")
    if name.endswith("_figures-and-tables.md"):
        today = (templates.built_in / path.name).read_text("utf-8")
        macros = re.findall(r"\{% macro (\w+)", today)
        if missing := [macro for macro in macros if macro not in _MACRO.findall(text)]:
            lines = (f"{{% set {macro} = built_in.{macro} %}}" for macro in missing)
            return "\n".join([text, f'{{% import "!{path.name}" as built_in %}}', *lines, ""])
    form = _EXPLORER_FORM.search(text)
    if name == "explore.html" and form and _hash(name, form[0]) in hashes:
        return _EXPLORER_SCRIPTS.sub("", text).replace(form[0], '{% include "_explorer.html" %}')
    return None


def _edited_keys(name: str, path: Path, hashes: set[str]) -> str | None:
    """Return a TOML file without its unedited keys, or None if it has no such keys."""
    import tomlkit  # it keeps the user's comments and layout

    tables = {table: keys for table, keys in read_toml(path).items() if isinstance(keys, dict)}
    before = path.read_text("utf-8-sig")
    document = tomlkit.parse(before)
    for table, keys in tables.items():
        unedited = [key for key, text in keys.items() if _hash(name, table, key, text) in hashes]
        for key in unedited:
            del document[table][key]
        if len(unedited) == len(keys):
            del document[table]
    after = re.sub(r"\n{3,}(?=\[|$)", "\n\n", tomlkit.dumps(document)) if document else ""
    return None if after == before else after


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


def _file_hash(name: str, path: Path) -> str:
    """Hash a file without its byte-order mark and line endings, which editors and git change."""
    return _hash(name, path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines())


def _hash(*parts: object) -> str:
    return digest(*parts)[:12]
