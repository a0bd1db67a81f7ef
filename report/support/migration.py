"""This module brings a folder of format version 1 up to date. No other knows of that format.

In version 1, `init` copied every template, and a copy counted only once it was edited. An unedited
file, key of a TOML file, or line of the explorer's form is known by its hash. `version-1.hashes`
lists those of the three releases. From the second on, `init` also wrote `templates/.originals`.
"""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import terminal
from .errors import InputError, explain
from .files import digest, write_whole
from .project import EJECTED, Project, Templates
from .toml import read_texts

# Released templates or docs had these names. Even in a user's own chapter, their place is marked.
GONE_NAMES = {
    # Kinds of finding
    "advice_gain", "advice_route", "approach", "best_step", "budget", "coincide", "crossing",
    "design", "doubt", "other_cases", "race", "regimes", "repeats", "routes", "rule", "setup",
    "soonest", "step_growth",
    # Names of the outline, and a table that runs of unequal work no longer have
    "answer_chapter", "follows_replication", "has_argument", "is_answered", "train_sizes", "paired",
}  # fmt: skip

_ASIDE = "templates-version-1"
_DONE = "README.txt"  # in that folder; it is written last
_EXPLANATION = """\
mnistreg no longer needs copies of its templates in a report's folder. These are the copies that
were never edited, and the former state of the files that it updated. Nothing reads them, and you
may delete this folder. To edit a template, take today's with: mnistreg eject NAME
"""
_NEW_IN_SECOND = "equal-work", "arrival", "published-runs", "conclusion", "details"  # chapters
_NEW_IN_THIRD = ("why-this-size",)
_KEY_OF_THIRD = "en/page.toml", "page", "slides", "Slides"
_MACRO = re.compile(r"\{%[-+]?\s*(?:macro|set)\s+(\w+)")
_CODE = re.compile(
    r"\{%-? *raw.*?endraw|\{\{.*?\}\}|\{%.*?%\}|^```(?P<language>\w*)\n(?P<block>.*?)^```$"
    r"|`(?P<span>[^`\n]+)`|<code>(?P<element>[^<\n]+)</code>",
    re.DOTALL | re.MULTILINE,
)
_EXPLORER_FORM = re.compile(r'<form id="controls".*?</form>', re.DOTALL)
_CONTROL = re.compile(r"\{%|<(form|input|select|option|fieldset)|id=.plot|run\.")  # no plain text
_EXPLORER_SCRIPTS = re.compile(r'<script (id="catalogue"|src="[^"]*}}explore[./]).*?</script>\n?')


def migrate(project: Project) -> None:
    """Move unedited copies aside, and make the edited ones work with today's templates."""
    templates, aside = Templates(project), project.folder / _ASIDE
    list_file = templates.own / ".originals"
    listed = set(list_file.read_text("latin-1").split()) if list_file.is_file() else set()
    hashes = {*listed, *Path(__file__).with_name("version-1.hashes").read_text("ascii").split()}
    names = [
        name
        for name in (*templates.copies(), *_scripts(templates))
        if EJECTED.encode() not in (templates.own / name).read_bytes()
    ]
    if not listed:  # the first release wrote no list, but nor does today's
        was_interrupted = aside.is_dir()
        if (aside / _DONE).exists():
            return
        if not was_interrupted and not any(_is_old(templates, name, hashes) for name in names):
            return

    try:
        if _hash(*_KEY_OF_THIRD) not in listed:
            later = _NEW_IN_THIRD if listed else _NEW_IN_SECOND + _NEW_IN_THIRD
            _share_own_chapters(templates, later, hashes)
        for name in names:
            if (text := _updated(templates, name, hashes)) is not None:
                _replace(templates.own / name, text, aside / name)
        for path in templates.in_languages("*.md"):
            text = path.read_text("utf-8-sig", "surrogateescape")
            if (updated := _CODE.sub(_filled_in_code, text)) != text:
                _replace(path, updated, aside / path.relative_to(templates.own))
        if listed:
            _replace(list_file, "", aside / list_file.name)
        aside.mkdir(exist_ok=True)
        write_whole(aside / _DONE, _EXPLANATION.encode())
    except OSError as error:
        task = f"{templates.own} has copies of an earlier release's templates, to be moved once."
        raise InputError(f"{task}\n{explain(error)}") from None
    kept = ", ".join(name for name in names if (templates.own / name).exists())
    terminal.say(
        f"The templates that you never edited now come from mnistreg itself. Their copies have "
        f"moved to {aside}, and nothing was deleted."
        + (f" These files of yours stay: {kept}." if kept else "")
    )


def unused_scripts(templates: Templates) -> dict[Path, str]:
    """Return each edited script of the explorer, with the step that upgrades it."""
    step = (
        "the explorer's scripts are no longer templates, so this copy has no effect. To upgrade, "
        "move your changes to a script in static/, load that in layout.html, and delete this copy"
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
        current = read_texts(*today.parent.glob("*.toml"))
        outdated = _unedited_texts(name, path, hashes).items() - current.items()
        return len(outdated) > 1  # a user may hit on one former label by chance
    if name == "explore.html" and b"catalogue | tojson" in path.read_bytes():
        return True
    is_today = today and _file_hash(name, today) == _file_hash(name, path)
    return _file_hash(name, path) in hashes and not is_today


def _share_own_chapters(templates: Templates, chapters: Sequence[str], hashes: set[str]) -> None:
    """Keep in every edition those chapters of the user's whose names the product took later."""
    for name in (f"{chapter}.md" for chapter in chapters):
        found = [f"{path.parent.name}/{name}" for path in templates.in_languages(name)]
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
    if name == "explore.html" and (form := _EXPLORER_FORM.search(text)):
        own = [line for line in form[0].splitlines() if _hash(name, line) not in hashes]
        if not any(map(_CONTROL.search, own)):
            new_form = "\n".join([*own, '{% include "_explorer.html" %}'])
            return _EXPLORER_SCRIPTS.sub("", text).replace(form[0], new_form)
    if path.name == "_figures-and-tables.md":  # today's chapters call macros that it may lack
        macros = re.findall(r"\{% macro (\w+)", (templates.built_in / path.name).read_text("utf-8"))
        if missing := [macro for macro in macros if macro not in _MACRO.findall(text)]:
            lines = (f"{{% set {macro} = built_in.{macro} %}}" for macro in missing)
            return "\n".join([text, f'{{% import "!{path.name}" as built_in %}}', *lines, ""])
    return None


def _filled_in_code(found: re.Match[str]) -> str:
    """Let Jinja go on filling in the values in a piece of code, as it did in version 1."""
    code = found["block"] or found["span"] or found["element"] or ""
    if not re.search(r"\{\{ |\{% ", code):
        return found[0]
    if found["block"]:
        return f'{{% filter code("{found["language"]}") %}}\n{code}{{% endfilter %}}'
    return f"{{%+ filter code %}}{code}{{% endfilter +%}}"


def _edited_keys(name: str, path: Path, hashes: set[str]) -> str | None:
    """Return a TOML file without its unedited keys, or None if it has no such keys."""
    import tomlkit  # it keeps the user's comments and layout

    if not (unedited := _unedited_texts(name, path, hashes)):
        return None
    document = tomlkit.parse(path.read_text("utf-8-sig"))
    for table, key in unedited:
        del document[table][key]
        if not document[table]:
            del document[table]
    return re.sub(r"\n{3,}(?=\[|$)", "\n\n", tomlkit.dumps(document)) if document else ""


def _unedited_texts(name: str, path: Path, hashes: set[str]) -> dict[tuple[str, str], str]:
    texts = read_texts(path)
    return {key: text for key, text in texts.items() if _hash(name, *key, text) in hashes}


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
