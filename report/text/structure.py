"""This module asks the parser which parts of a text are code or HTML, before anything is sought."""

import re
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from . import markup

_SPANS = MarkdownIt("zero", {"html": True})
_SPANS.enable(["escape", "backticks", "autolink", "html_inline"])
# What these elements hold is no prose. A notebook exports its data frames with that class.
_ELEMENT = re.compile(
    r"<(pre|code|script|style|textarea|table(?=[^>]*dataframe))\b[^>]*>(?P<code>.*?)</\1>"
    r"|<(svg|math)\b.*?</\3>",
    re.DOTALL | re.IGNORECASE,
)


class Kind(StrEnum):
    PROSE = "p"
    CODE = "c"  # also a comment, and what a script or the like holds
    INDENTED = "i"  # code too, unless it lies within a formula
    TAG = "t"
    IN_HTML = "h"  # the words between the tags of an HTML block


@lru_cache(markup.KEPT_CHAPTERS)
def kinds(text: str) -> str:
    """Return a string as long as the text, with the `Kind` of each of its letters."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found = [Kind.PROSE] * (len(text) + 1)
    for token in markup.blocks(text):
        start, stop = (starts[line] for line in token.map or (0, 0))
        if token.type == "code_block":
            found[start:stop] = [Kind.INDENTED] * (stop - start)
        elif token.type == "fence" and token.info.strip() != "math":
            found[start:stop] = [Kind.CODE] * (stop - start)
        elif token.type in ("inline", "html_block"):
            words = Kind.PROSE if token.type == "inline" else Kind.IN_HTML
            found[start:stop] = _within_block(text[start:stop].ljust(stop - start), words)
    return "".join(found[: len(text)])


def is_code(text: str, position: int) -> bool:
    return kinds(text)[position] in (Kind.CODE, Kind.INDENTED)


def _within_block(block: str, words: Kind) -> list[Kind]:
    found, state = [words] * len(block), StateInline(block, _SPANS, {}, [])
    while (start := state.pos) < len(block):
        if element := _ELEMENT.match(block, start):
            state.pos = element.end()
        else:
            _SPANS.inline.skipToken(state)
        span = block[start : state.pos]
        is_formula = block.endswith("$", 0, start) and block.startswith("$", state.pos)  # $`x`$
        if span.startswith("<!--") or (span[0] == "`" and span.strip("`") and not is_formula):
            found[start : state.pos] = [Kind.CODE] * len(span)
        elif span[0] == "<" and span[1:]:
            found[start : state.pos] = [Kind.TAG] * len(span)
        if element and element["code"]:
            found[element.start("code") : element.end("code")] = [Kind.CODE] * len(element["code"])
    return found
