"""This module finds the pictures and local links of the written pages that lead nowhere."""

import posixpath
import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from ..support.project import Project
from ..text.addresses import CONVERTED
from .folder import Site

_ELSEWHERE = re.compile(
    r"//|(?!file:|attachment:)[a-z][a-z0-9+.-]+:", re.IGNORECASE
)  # "C:" is no scheme


class _Page(HTMLParser):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self.anchors = {"", "top"}
        self.targets: dict[str, str] = {}  # each with its kind
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ("id", "name"):
                self.anchors.add(value)
            elif value and name in ("src", "href") and not _ELSEWHERE.match(value):
                self.targets[value] = "picture" if tag == "img" else "link"


def check(project: Project, site: Site, pages: dict[str, str]) -> tuple[list[str], list[str]]:
    """Return the faults of these pages, and the files they link to that no build makes."""
    read = {name: _Page(site.folder / name) for name in pages.values()}
    made, faults, foreign = set(site.made()), list[str](), list[str]()
    in_other_case = {name.casefold() for name in made}  # found on Windows, but not on a server
    for language, page in pages.items():
        for target, kind in read[page].targets.items():
            address, _, anchor = target.partition("#")
            path = unquote(address.partition("?")[0])
            if path.startswith("/") and kind == "link":
                continue  # it depends on where the site is put
            name = (
                posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
            )
            if name in read:
                is_there = unquote(anchor) in read[name].anchors
            elif name.casefold() in in_other_case or Path(path).is_absolute():
                is_there = name in made
            else:
                foreign.append(name)
                is_there = (site.folder / name).exists()
            if not is_there:
                faults.append(_fault(project, language, site.folder / page, target, kind))
    return list(dict.fromkeys(faults)), foreign


def _fault(project: Project, language: str, page: Path, target: str, kind: str) -> str:
    typed = re.sub(r"^(\.\./)+(?=static/|data/)", "", CONVERTED.sub("", unquote(target)))
    place = _place(project, language, typed) or page
    if kind == "picture":
        return (
            f"{place}: the picture {typed} is missing. "
            "Put it in templates/static/, and write static/NAME."
        )
    return f"{place}: the link to {typed} leads nowhere."


def _place(project: Project, language: str, typed: str) -> str:
    """Find the line that names a target, preferably in the user's files and in this language."""
    own = project.template_folders[0]
    files = [
        path
        for path in project.template_files(hidden=True)
        if path.suffix in (".md", ".ipynb", ".toml", ".html")
    ]
    files.sort(key=lambda path: (own not in path.parents, path.parent.name != language))
    texts = {path: unquote(path.read_text(encoding="utf-8", errors="replace")) for path in files}
    for needle in (typed, posixpath.basename(typed)):  # a template may have joined its parts
        whole = re.compile(rf"(?<![\w-])(?<!\w/){re.escape(needle)}(?![\w/-])")
        for path, text in texts.items():
            if needle and (found := whole.search(text)):
                line = text.count("\n", 0, found.start()) + 1
                return str(path) if path.suffix == ".ipynb" else f"{path}, line {line}"
    return ""
