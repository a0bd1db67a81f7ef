"""This module rewrites a report's Markdown, so that GitHub shows what the page shows."""

import html
import re
from collections.abc import Iterator

import regex

from . import markup
from .latex.formula import PLACEHOLDER, TAG, Formula, pattern, replace_placeholders, unwrapped
from .structure import Kind, kinds

# The signs of quotes and list items that a line starts with.
_CONTAINERS = re.compile(r"(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t]))*[ \t]*")
_FIGURE = re.compile(r'<figure id="([^"]+)">')
_OPERATOR = pattern(r"\\operatorname (?<star> \* | withlimits )? \s* (?<name> (?&argument) )")
_PHANTOM = pattern(r"\\ (?<kind> [hv]? ) phantom \s* (?<hidden> (?&argument) )")
_UNSEEN = re.compile(r"<(script|style)\b.*?</\1>", re.DOTALL)  # GitHub prints their source
_FOOTNOTE = re.compile(
    r"(?P<margin>^ {0,3})?\[\^(?P<name>[^\]\s]+)\](?(margin):[ \t]*)", re.MULTILINE
)


def for_github(markdown: str) -> str:
    markdown = _with_plain_footnotes(markdown)
    lines = markdown.split("\n")
    for token in reversed(markup.blocks(markdown)):
        if not token.map:
            continue
        start, stop = token.map
        source = "\n".join(lines[start:stop])
        if token.type == "html_block":  # GitHub strips <figure>, and its id with it
            source = _FIGURE.sub(r'<figure><a id="\1"></a>', _in_one_block(source))
            source = replace_placeholders(source, _in_html)
        elif token.type == "tr_open":
            source = replace_placeholders(source, _in_table)
        elif token.type == "paragraph_open" and _can_be_split(source):
            source = _with_fences(source)
        lines[start:stop] = source.split("\n")
    return replace_placeholders("\n".join(lines), _in_line).strip("\n") + "\n"


def _in_one_block(source: str) -> str:
    """Fill the blank lines of HTML with comments, or GitHub would read on as Markdown."""
    source = _UNSEEN.sub(markup.JOINT, source)
    return re.sub(r"(?m)^[ \t]*$", markup.JOINT, source)


def _with_plain_footnotes(markdown: str) -> str:
    """GitHub shows no formula in a footnote. If one has any, write all as items with links."""
    depth, has_formula, numbers = 0, False, dict[str, int]()
    for token in markup.blocks(markdown):
        depth += token.nesting if token.type.startswith("footnote_reference") else 0
        has_formula |= bool(depth and PLACEHOLDER.search(token.content))
    if not has_formula:
        return markdown
    every = [
        one for one in _FOOTNOTE.finditer(markdown) if kinds(markdown)[one.start()] == Kind.PROSE
    ]
    for call in (one for one in every if one["margin"] is None):
        numbers.setdefault(call["name"], len(numbers) + 1)
    for found in reversed(every):
        number = numbers.get(found["name"], "")
        plain = f"<sup>[{number}](#note-{number})</sup>"
        if found["margin"] is not None:
            plain = f'-   <a id="note-{number}"></a><sup>{number}</sup> '
        markdown = markdown[: found.start()] + plain + markdown[found.end() :]
    return markdown


def _latex(formula: Formula) -> str:
    r"""Return a formula's LaTeX without what GitHub refuses, or `\tag`, which it garbles."""

    def operator(found: regex.Match[str]) -> str:
        limits = "" if found["star"] else r"\nolimits "
        return rf"\mathop{{\mathrm{{{unwrapped(found['name'])}}}}}{limits}"

    def phantom(found: regex.Match[str]) -> str:
        hidden = _PHANTOM.sub(phantom, found["hidden"])
        return "{}" if found["kind"] == "v" else rf"{{\color{{transparent}}{hidden}}}"

    def tag(found: regex.Match[str]) -> str:
        text = unwrapped(found["text"])
        return rf"\qquad\text{{{text if found['star'] else f'({text})'}}}"

    return TAG.sub(tag, _PHANTOM.sub(phantom, _OPERATOR.sub(operator, formula.latex)))


def _in_line(formula: Formula) -> str:
    r"""Put a formula between backticks, where GitHub leaves its `_`, `*` and `\` alone."""
    style = r"\displaystyle " if formula.is_display else ""
    return f"$`{style}{_latex(formula)}`$"


def _in_table(formula: Formula) -> str:
    """Escape a formula's bars, since GitHub takes one backslash from before each."""
    return _in_line(formula).replace(r"\|", r"\Vert ").replace("|", r"\|")


def _in_html(formula: Formula) -> str:
    dollars = "$$" if formula.is_display else "$"
    return f"{dollars}{html.escape(_latex(formula), quote=False)}{dollars}"


def _can_be_split(paragraph: str) -> bool:
    """Tell whether a paragraph has display formulas, outside a footnote and not in bold."""
    starts = [one.start() for one in PLACEHOLDER.finditer(paragraph) if Formula.of(one).is_display]
    is_bold = any(paragraph.endswith("*", 0, start) for start in starts)
    return bool(starts) and not is_bold and not paragraph.startswith("[^")


def _with_fences(paragraph: str) -> str:
    """Make each display formula a block of its own, within the same list or quote."""
    opening = paragraph[: next(_CONTAINERS.finditer(paragraph)).end()]
    margin = re.sub(r"[^>\t]", " ", opening)
    return opening + f"\n{margin}".join(_lines(paragraph.removeprefix(opening)))


def _lines(text: str) -> Iterator[str]:
    position = 0
    for found in PLACEHOLDER.finditer(text):
        if (formula := Formula.of(found)).is_display:
            if before := text[position : found.start()].lstrip(" \t\n>"):
                yield re.sub(r"\s*(\n[ \t>]*)?$", "", before)
                if before.endswith("</a>"):  # an anchor alone would start HTML, up to a blank line
                    yield ""
            yield from ("```math", _latex(formula), "```")
            position = found.end()
    if after := text[position:].lstrip(" \t\n>"):
        yield after
