"""This module turns a Jupyter notebook into a chapter. Nothing is run, and no script is kept."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nh3
from markupsafe import Markup

from ..support.errors import InputError
from ..wording.formats import as_code, in_html, in_markdown
from ..wording.words import Words
from . import addresses, markup, pasted, proofreading, typed
from .addresses import PICTURES
from .latex.formula import Macros
from .mistakes import TextError
from .structure import Kind, kinds

_TAGS = nh3.ALLOWED_TAGS | {"font", "tfoot"}
_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    clean_content_tags={"script", "style", "title", "button", "svg", "iframe", "video", "audio"},
    attributes={
        **nh3.ALLOWED_ATTRIBUTES,
        "*": {"align", "class", "color", "height", "id", "name", "style", "title", "width"},
    },
    filter_style_properties={"color", "font-weight", "height", "text-align", "width"},
    url_schemes={"http", "https", "mailto", "attachment", "data", "file"},
    link_rel=None,
)
_CELL_COLOURS = re.compile(r"(?:#T_\w+[,\s]*)+\{[\w\s:;#.,%-]*\}")  # of a styled data frame
_INTERACTIVE = re.compile(r"<(iframe|video|audio|canvas|svg|embed|object)|\+json|pdf\b")
_PREAMBLE = 30  # lines of badges, credits or imports that may stand before a title
_HOME = re.compile(r"/(home|Users)/[^/\s]+(?=/)|\w:\\Users\\[^\\\n]+(?=\\)")  # names the author
_BARE_TAG = re.compile(r"<([a-zA-Z][\w-]*)>")
_HEADING = re.compile(r"^<h(\d)\b[^>]*>(.*)</h\1>$", re.MULTILINE)
_BARE_NAME = re.compile(r"<[\w.]+( object| at 0x\w+)+>|")  # what Python prints for lack of better


@dataclass
class Notebook:
    """This is a notebook as prepared Markdown, with the files that it shows."""

    text: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def read(path: Path, words: Words) -> Notebook:
    """Read a notebook. The words are for the note that replaces an output that needs a script."""
    return _converted(path, path.read_bytes(), words["page"]["needs_script"])


@lru_cache(16)
def _converted(path: Path, content: bytes, note: str) -> Notebook:
    import nbformat  # slow to import

    try:
        saved = nbformat.convert(nbformat.reader.reads(content), 4)
        return _Converter(path, saved.metadata, note).convert(saved.cells)
    except (ValueError, TypeError, AttributeError, KeyError, nbformat.ValidationError) as error:
        raise InputError(
            f"{path} is no notebook that can be read: {error.__cause__ or error!s:.100}\n"
            "Open it in Jupyter, and save it again."
        ) from None


class _Converter:
    def __init__(self, path: Path, metadata: Mapping[str, Any], note: str) -> None:
        self._path, self._note, self._macros, self._result = path, note, Macros(), Notebook()
        self._language = metadata.get("language_info", {}).get("name", "python")
        self._place, self._attachments = "", dict[str, Any]()  # of the cell in progress

    def convert(self, cells: list[Any]) -> Notebook:
        parts = list[str]()
        for number, cell in enumerate(cells, 1):
            self._place = f"{self._path}, cell {number}"
            self._attachments = cell.get("attachments") or {}
            try:
                parts += [part for part in self._cell(cell, is_first=not parts) if part.strip()]
            except TextError as error:
                raise InputError(f"{self._place}: {error.problem}") from None
        # An indented cell must not continue a list that ends the one before.
        apart = (f"{markup.JOINT}\n\n{part}" if part[0].isspace() else part for part in parts)
        self._result.text = _titled("\n\n".join(apart), self._path.stem)
        return self._result

    def _cell(self, cell: Any, is_first: bool) -> Iterator[str]:
        tags = {tag.replace("_", "-") for tag in cell.metadata.get("tags", ())}
        if "remove-cell" in tags or cell.metadata.get("id") == "view-in-github":  # Colab hides it
            return
        source = "" if "remove-input" in tags else pasted.as_displayed("".join(cell.source))
        source = pasted.without_front_matter(source) if is_first else source
        if cell.cell_type == "markdown":
            yield self._markdown(source)
        else:
            yield _block(source, self._language if cell.cell_type == "code" else "text")
        outputs = () if "remove-output" in tags else cell.get("outputs", ())
        for stream, together in groupby(outputs, lambda output: output.get("name")):
            if stream:
                printed = "".join(text for one in together for text in one.text)
                yield _printed(_HOME.sub("~", printed) if stream == "stderr" else printed)
            else:
                yield from map(self._output, together)

    def _output(self, output: Any) -> str:
        """Return the plainest form that loses nothing."""
        if output.output_type == "error":
            traceback = "\n".join(output.traceback) or f"{output.ename}: {output.evalue}"
            return _printed(_HOME.sub("~", traceback))
        forms = {kind: "".join(data) for kind, data in output.data.items() if "json" not in kind}
        plain, html = forms.get("text/plain", ""), forms.get("text/html", "")
        if kind := _picture_type(forms):
            width = output.metadata.get(kind, {}).get("width")
            size = f' width="{in_html(str(width))}"' if width else ""
            picture = f'<img src="{self._picture(kind, forms[kind])}" alt="{in_html(plain)}"{size}>'
            return f'<p class="output" align="center">{picture}</p>'
        has_switches = "<input" in html  # as a model's diagram and an animation have
        needs_html = ("<table" in html or "<img" in html) and not has_switches
        if not needs_html and (text := forms.get("text/markdown") or forms.get("text/latex")):
            try:
                return self._markdown(pasted.as_displayed(text))
            except TextError:  # nobody typed it, so nobody can mend it
                return _printed(text if _BARE_NAME.fullmatch(plain) else plain)
        if not needs_html and not _BARE_NAME.fullmatch(plain):
            return _printed(plain)
        shown = self._html(pasted.as_displayed(html))
        if not has_switches and ("<img" in shown or Markup(shown).striptags()):
            colours = " ".join(" ".join(_CELL_COLOURS.findall(html)).split())
            style = f"<style>{colours}</style>" if colours else ""
            return f'<div class="output" tabindex="0">{style}{shown}</div>'
        if set(output.data) <= {"text/plain"}:
            return _printed(plain)
        if not (shown or _INTERACTIVE.search(" ".join([html, *output.data]))):
            return ""  # it only sets something up
        self._result.remarks.append(
            f"{self._place}: an output needs a script, so a note has its place. "
            "Show it as a picture, or tag the cell remove-output."
        )
        return f'<p class="output"><i>{in_html(self._note)}</i></p>'

    def _markdown(self, source: str) -> str:
        """Prepare a cell. As in Jupyter, its HTML loses its scripts, and ends with the cell."""
        ready = typed.prepare(source, self._path.stem, self._macros)
        self._result.remarks += [f"{self._place}: {remark.problem}" for remark in ready.remarks]
        text = addresses.replaced(ready.text.strip("\n"), self._embedded)
        if not {Kind.TAG, Kind.IN_HTML} & set(kinds(text)):
            proofreading.check(text)
            return text
        html = markup.html_with_placeholders(text)
        for word in set(_BARE_TAG.findall(html)):  # such as List<int>, which is no HTML
            if word.lower() not in _TAGS and f"</{word}>" not in html:
                html = html.replace(f"<{word}>", f"&lt;{word}&gt;")
        return _HEADING.sub(_as_markdown, self._html(html))

    def _html(self, html: str) -> str:
        """Return clean HTML, without the blank lines at which Markdown would take over."""
        cleaned = _CLEANER.clean(html).strip()
        cleaned = re.sub(r"(?s)<pre.*?</pre>", lambda pre: pre[0].replace("\n", "&#10;"), cleaned)
        return addresses.replaced(re.sub(r"\s*\n\s*", "\n", cleaned), self._embedded)

    def _embedded(self, address: str, _: bool) -> str:
        """Return the address of a file in place of an attachment's, or of a picture's own data."""
        forms = self._attachments.get(unquote(address).removeprefix("attachment:"), {})
        if inline := re.fullmatch(r"data:(.*?);base64,(.*)", address):
            forms = {inline[1]: inline[2]}
        kind = _picture_type(forms)
        return self._picture(kind, "".join(forms[kind])) if kind else address

    def _picture(self, kind: str, data: str) -> str:
        content = data.encode() if "<" in data else b64decode(data)  # SVG may be text
        return addresses.own_picture(content, PICTURES[kind], self._result.files)


def _picture_type(forms: Mapping[str, object]) -> str | None:
    return next((kind for kind in PICTURES if kind in forms), None)


def _titled(text: str, name: str) -> str:
    """Let a text open with a chapter's heading: its own title, or else the file's name."""
    headings, lines = markup.headings(text), text.split("\n")
    highest = min([2, *(level for _, level, _ in headings)])
    titles = [place for place, level, _ in headings if level == highest]
    if not text or (titles and titles[0].start == 0):
        return text
    if len(titles) == 1 and titles[0] == headings[0][0] and titles[0].start < _PREAMBLE:
        (place,) = titles
        return "\n".join([*lines[place], "", *lines[: place.start], *lines[place.stop :]])
    for place, level, title in reversed(headings) if highest == 1 else ():  # they become sections
        lines[place] = [f"{'#' * min(level + 1, 6)} {title}"]
    return "\n".join([f"# {in_markdown(re.sub('[_-]+', ' ', name))}", "", *lines])


def _block(text: str, language: str) -> str:
    return as_code(text.strip("\n").rstrip(), language).strip("\n") if text.strip() else ""


def _printed(text: str) -> str:
    return _block(pasted.as_displayed(text, margin=""), "output")


def _as_markdown(heading: re.Match[str]) -> str:
    """Return an HTML heading as Markdown, which is numbered and listed in the contents."""
    title = re.sub(r"[*_`~\[\\]", lambda sign: f"&#{ord(sign[0])};", heading[2])
    return f"\n{'#' * int(heading[1])} {title}\n"
