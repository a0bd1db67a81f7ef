"""This module turns Markdown into HTML, with MathML for the formulas."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from unicodedata import east_asian_width

import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.footnote import footnote_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from .elements import whole_html_block
from .latex.formula import Formula, replace_placeholders
from .latex.mathml import to_mathml

KEPT_CHAPTERS = 128  # texts that stay parsed for the preview's next build, where few will differ
JOINT = "<!-- -->"  # parts two things for Markdown, and shows as nothing
_INTERRUPTED_BY_HTML = ["paragraph", "reference", "blockquote"]


def _formula(formula: Formula) -> str:
    mathml = to_mathml(formula)
    return f'<span class="formula">{mathml}</span>' if formula.is_display else mathml


def _footnote_number(_: object, tokens: Sequence[Token], place: int, *__: object) -> str:
    return str(tokens[place].meta["id"] + 1)


def _line_break(_: object, tokens: Sequence[Token], place: int, *__: object) -> str:
    """Render a line's end. Chinese has no spaces, so there it leaves none."""
    before = tokens[place - 1].content[-1:] or " "
    after = (tokens[place + 1].content[:1] if place + 1 < len(tokens) else "") or " "
    is_sign = not before.isalnum()
    return "" if _is_wide(before) and (is_sign or _is_wide(after)) else "\n"


def _is_wide(letter: str) -> bool:
    return east_asian_width(letter) in ("W", "F")


@lru_cache
def _highlight(code: str, language: str, _: str) -> str:
    try:
        return pygments.highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _parser() -> MarkdownIt:
    options = {"highlight": _highlight, "tasklists": True, "alerts": True}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.block.ruler.at("html_block", whole_html_block, {"alt": _INTERRUPTED_BY_HTML})
    parser.use(footnote_plugin, inline=False)
    parser.add_render_rule("footnote_caption", _footnote_number)
    parser.add_render_rule("softbreak", _line_break)
    return parser


_PARSER = _parser()
_BLOCK_PARSER = _parser().disable(["inline", "footnote_tail"])


def to_html(markdown: str) -> str:
    """Return the HTML of a text whose formulas are placeholders."""
    return replace_placeholders(html_with_placeholders(markdown), _formula)


def html_with_placeholders(markdown: str) -> str:
    return str(_PARSER.render(markdown))


def inline_html(markdown: str) -> str:
    return str(_PARSER.renderInline(markdown))


def plain(markdown: str) -> str:
    """Return a line's text without its markup."""
    return Markup(replace_placeholders(inline_html(markdown), to_mathml)).striptags()


@lru_cache(KEPT_CHAPTERS)
def blocks(markdown: str) -> list[Token]:
    """Return a text's blocks in the order of their lines, without parsing paragraphs."""
    return _BLOCK_PARSER.parse(markdown)


def headings(markdown: str) -> list[tuple[slice, int, str]]:
    """Return the lines, the level and the title of each heading that is in no list or quote."""
    return [
        (slice(*token.map), int(token.tag[1]), inline.content.replace("\n", " "))
        for token, inline in pairwise(blocks(markdown))
        if token.type == "heading_open" and token.map and not token.level
    ]
