"""This module follows which HTML elements are open, so that exported HTML stays in one block."""

import re
from html.parser import HTMLParser

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.html_block import HTML_SEQUENCES, html_block

_NEVER_CLOSED = "area base br col embed hr img input link meta param source track wbr"
_CLOSED_BY_THE_NEXT = "p li dt dd tr td th thead tbody tfoot caption colgroup option rt rp"
_NEEDS_NO_END = {*_NEVER_CLOSED.split(), *_CLOSED_BY_THE_NEXT.split()}
_RAW = re.compile("<(pre|script|style|textarea)", re.IGNORECASE)  # these hold no Markdown


def whole_html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse HTML as CommonMark does, but go on past a blank line to more HTML in an open element.

    CommonMark would take the rest of a script for prose, and indented tags for code.
    """
    if not (is_parsed := html_block(state, start, end, silent)) or silent:
        return is_parsed
    token, tags = state.tokens[-1], OpenTags()
    unread = token.content
    while (first := state.skipEmptyLines(state.line)) < end:
        stop = next((line for line in range(first, end) if state.isEmpty(line)), end)
        more = state.getLines(state.line, stop, state.blkIndent, True)
        opening = more.lstrip().partition("\n")[0]
        has_tags = state.is_code_block(first) and (opening.startswith("<") or "</" in more)
        is_html = has_tags or any(pattern.search(opening) for pattern, *_ in HTML_SEQUENCES)
        if state.sCount[first] < state.blkIndent or not (is_html or _RAW.search(token.content)):
            break
        tags.feed(unread)  # only now, as it is slow
        if not any(is_html or _RAW.fullmatch(f"<{tag}") for tag, _ in tags.open):
            break
        unread = more
        state.line, token.map, token.content = stop, [start, stop], token.content + more
    return True


class OpenTags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[tuple[str, int]] = []  # each with its line
        self._offset = 0

    def read(self, html: str, line: int) -> None:
        self._offset = line - self.getpos()[0]
        self.feed(html)

    @property
    def line(self) -> int:
        return self._offset + self.getpos()[0]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag not in _NEEDS_NO_END:
            self.open.append((tag, self.line))

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        """Open <tag/> as a browser does, which heeds the slash only in SVG and MathML."""
        if tag not in ("a", "svg") and not {"svg", "math"} & dict(self.open).keys():
            self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if same := [one for one in self.open if one[0] == tag]:
            self.open.remove(same[-1])
