"""This module turns the page's HTML into Typst, so users' own HTML is in the PDF too."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from textwrap import shorten
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from ...text.document import Document
from ...text.markup import to_html
from ...wording.words import Words
from ..pixels import NoPictureError
from . import blocks, mathematics
from .pictures import Pictures
from .typesetter import RefusedError, call, content, expression, string, text

# Typst's functions, each with the tags that it stands for.
_FUNCTIONS = {
    "strong": "b strong dt summary",
    "emph": "i em cite var dfn",
    "strike": "s del strike",
    "underline": "u ins",
    "sub": "sub",
    "super": "sup",
    "quote": "q",
    "marked": "mark",
    "quoted": "blockquote dd",
    "caption": "figcaption",
    "centred": "center",
}
_WRAPPERS = {tag: function for function, tags in _FUNCTIONS.items() for tag in tags.split()}
_PARAGRAPH = re.compile(
    "p|div|section|article|aside|header|footer|nav|address|details|summary|dl|dt|form|fieldset"
)
_HEADING = re.compile("h[1-6]")
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_POINTS_PER_PIXEL = 0.75
_BREAK = call("parbreak") + "\n"


class Body:
    """This is a page as Typst markup. An unknown element gives its content, as in a browser.

    What cannot be typeset leaves a note in its place, and is listed in `omitted` with the reason.
    """

    def __init__(
        self,
        document: Document,
        pictures: Pictures,
        words: Words,
        is_slides: bool,
        trial: Callable[[str], object] | None = None,
    ) -> None:
        """Convert the HTML. `trial` gets each formula, picture and block, and may refuse it."""
        self._numbers = {heading.anchor: heading.number for heading in document.headings}
        self._pictures, self._words, self._trial = pictures, words, trial
        self._is_slides, self._labelled = is_slides, set[str]()
        self.omitted: dict[str, str] = {}
        page = LexborHTMLParser(f"<!doctype html><body>{to_html(document.markdown)}")
        self._footnotes = {f"#{note.id}": note for note in page.css(".footnote-item")}
        nodes = [node for body in page.css("body") for node in body.iter(include_text=True)]
        self.markup = "".join(self._slides(nodes) if is_slides else map(self._node, nodes))

    def _slides(self, nodes: list[Node]) -> Iterator[str]:
        """Yield a slide for each heading of the first two levels."""
        starts = sorted({0, *(n for n, node in enumerate(nodes) if node.tag in ("h1", "h2"))})
        for start, stop in pairwise([*starts, len(nodes)]):
            if markup := "".join(map(self._node, nodes[start:stop])).strip():
                yield call("slide", content(markup))

    def _inside(self, node: Node) -> str:
        return "".join(map(self._node, node.iter(include_text=True)))

    def _node(self, node: Node) -> str:
        if node.is_text_node:
            return text(node.text())
        if not node.is_element_node or _is_unseen(node):
            return ""
        try:
            markup = self._placed(node)
            if self._trial and (node.tag in ("math", "img", "svg") or _is_outermost(node)):
                self._trial(markup)
        except (NoPictureError, RefusedError) as error:
            return self._note(node, str(error))
        return markup

    def _note(self, node: Node, reason: str) -> str:
        """Return a note in place of an element, with its words and a link to what it shows."""
        address = _source(node)
        name = address[:30] + "…" if address.startswith("data:") else unquote(address)
        said = node.attributes.get("alt") or node.text(strip=True, separator=" ")
        self.omitted[name or f"<{node.tag}> {shorten(said, 40)}".strip()] = reason
        what = " ".join(filter(None, (said, name))) or f"<{node.tag}>"
        note = text(self._words.text("page", "omitted", what=what))
        return call("marked", content(_link(address, note)))

    def _placed(self, node: Node) -> str:
        """Return an element with its anchor, and as a paragraph if it is one."""
        if node.tag == "figure":
            return self._figure(node)
        if _HEADING.fullmatch(node.tag or ""):
            return self._heading(node)
        markup = self._anchor(node) + self._element(node)
        if not _PARAGRAPH.fullmatch(node.tag or ""):
            return markup
        if (side := blocks.alignment(node)) == "center":
            markup = call("centred", content(markup))
        elif side == "right":
            markup = call("align", side, content(markup))
        return _BREAK + markup + _BREAK

    def _element(self, node: Node) -> str:
        match node.tag:
            case "sup" if _has_class(node, "footnote-ref"):
                return self._footnote(node)
            case "math":
                return mathematics.equation(node)
            case "table":
                return blocks.table(node, self._inside)
            case "ul" | "ol":
                items = ((item, self._node(item)) for item in node.iter(include_text=True))
                return blocks.item_list(node, [item for item in items if item[1].strip()])
            case "a":
                return _link(node.attributes.get("href") or "", self._inside(node))
            case "img" | "svg":
                return self._picture(node)
            case "iframe" | "video" | "audio" | "canvas" | "embed" | "object":
                return self._note(node, "only a browser can show it.")
            case "pre":
                return _listing(node)
            case "code" | "kbd" | "samp" | "tt":
                return call("raw", string(node.text()))
            case "input" if node.attributes.get("type") in ("checkbox", "radio"):
                return text("☑" if "checked" in node.attributes else "☐")
            case "input":
                return text(node.attributes.get("value") or "")
            case "br":
                return call("linebreak")
            case "hr":
                return call("rule")
            case "div" if _has_class(node, "warnings"):
                return call("warnings", content(self._inside(node)))
            case "div" if _has_class(node, "markdown-alert"):
                return call("quoted", content(self._inside(node)))
            case "p" if _has_class(node, "markdown-alert-title"):
                return call("strong", content(self._inside(node)))
            case tag if tag in _WRAPPERS:
                return call(_WRAPPERS[tag], content(self._inside(node)))
        return self._inside(node)

    def _anchor(self, node: Node) -> str:
        """Return an element's anchor. As in a browser, the first element with a name keeps it."""
        name = node.id or node.attributes.get("name")
        if not name or name in self._labelled:
            return ""
        self._labelled.add(name)
        return call("anchor", string(name))

    def _anchors(self, node: Node) -> str:
        """Return an element's own anchor, and all those within it."""
        return content("".join(map(self._anchor, node.css("[id]"))))

    def _heading(self, node: Node) -> str:
        number, first = "", node.first_child
        if first and first.id in self._numbers and first.next:
            number = self._numbers[first.id]
            first.next.replace_with(first.next.text().removeprefix(number).lstrip())
        level = max(1, int((node.tag or "").removeprefix("h")) - 1)  # <h1> is the title
        anchors = self._anchors(node)  # outside the text, which the contents repeat
        return call("section", str(level), string(number), anchors, content(self._inside(node)))

    def _footnote(self, reference: Node) -> str:
        """Put a footnote at the foot of the page that first refers to it."""
        address = "".join(link.attributes.get("href") or "" for link in reference.css("a"))
        name = expression("label", string(address))
        if not (note := self._footnotes.pop(address, None)):
            return call("footnote", name)
        paragraphs = (self._element(one) for one in note.iter() if one.is_element_node)
        return call("footnote", content(_BREAK.join(paragraphs))) + f"#{name};"

    def _figure(self, node: Node) -> str:
        """Return a figure. One of the report's own is the sheet that the page offers to download.

        One that is too tall comes in parts, each with the caption.
        """
        sheet, may_float = node.css_first(".takeaway a[download]"), _is_outermost(node)
        signpost = call("signpost") if may_float and _is_announced(node) else ""
        if not sheet:
            return signpost + _framed(self._anchor(node) + self._inside(node), may_float)
        pages = "" if self._is_slides else sheet.attributes.get("data-pages")
        paths = (pages or sheet.attributes.get("href") or "").split()
        alt = "; ".join(filter(None, (img.attributes.get("alt") for img in node.css("img"))))
        parts = []
        for number, path in enumerate(paths, 1):
            caption = "".join(map(self._node, node.css("figcaption")))
            if len(paths) > 1:
                caption += call("caption", content(text(f"({number}/{len(paths)})")))
            file, anchors = self._pictures.sheet(path), self._anchors(node)
            chart = call("chart", file, string(alt), anchors, content(caption))
            parts.append(_framed(chart, may_float))
        return signpost + "".join(parts)

    def _picture(self, node: Node) -> str:
        if node.tag == "svg":
            file, pixels = self._pictures.drawing(node.html or ""), None
        else:
            file, pixels = self._pictures.linked(_source(node))
        width, height = _length(node, "width"), _length(node, "height")
        if pixels and width == height == "auto":
            width = f"{_POINTS_PER_PIXEL * pixels}pt"
        return call("picture", file, string(node.attributes.get("alt") or ""), width, height)


def _framed(markup: str, may_float: bool) -> str:
    return call("framed", content(markup), "true" if may_float else "false")


def _has_class(node: Node, *names: str) -> bool:
    return not set(names).isdisjoint((node.attributes.get("class") or "").split())


def _is_outermost(node: Node) -> bool:
    return node.parent is not None and node.parent.tag == "body"


def _is_announced(figure: Node) -> bool:
    """Tell whether a figure follows a heading or a colon."""
    before = figure.prev
    while before and not before.is_element_node:
        before = before.prev
    if not before:
        return False
    return bool(_HEADING.fullmatch(before.tag or "")) or before.text().endswith((":", "："))


def _is_unseen(node: Node) -> bool:
    attributes = node.attributes
    return (
        node.tag in ("script", "style", "template", "title")
        or _has_class(node, "footnotes", "footnotes-sep", "footnote-backref")
        or "hidden" in attributes
        or attributes.get("type") == "hidden"
        or "display:none" in (attributes.get("style") or "").replace(" ", "")
    )


def _source(node: Node) -> str:
    """Return the address of what an element shows."""
    holder = node.css_first("source[src]") or node
    return holder.attributes.get("src") or holder.attributes.get("data") or ""


def _link(address: str, markup: str) -> str:
    """Return a link. One to another file of the site is plain text, as a PDF travels alone."""
    if address.startswith("#"):
        return call("reference", string(unquote(address[1:])), content(markup))
    if _WEB_ADDRESS.match(address):
        return call("link", string(address), content(markup))
    return markup


def _listing(node: Node) -> str:
    named = re.search(r'class="language-([^" ]+)', node.html or "")
    code = string(node.text().removesuffix("\n"))
    return call("raw", code, block="true", lang=string(named[1]) if named else None)


def _length(node: Node, side: str) -> str:
    styled = re.search(rf"(?:^|;)\s*{side}:\s*([^;]+)", node.attributes.get("style") or "")
    given = styled[1] if styled else node.attributes.get(side) or ""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(%|px)?", given.strip())
    if not found:
        return "auto"
    number, unit = found.groups()
    return f"{number}%" if unit == "%" else f"{_POINTS_PER_PIXEL * float(number)}pt"
