"""This module finds what would swallow later chapters, or would vanish from the page."""

import re

from . import markup
from .elements import OpenTags
from .mistakes import TextError
from .typed import count_cells


def check(text: str) -> None:
    """Refuse a prepared chapter with an unclosed tag, comment or fence, or too long a row."""
    lines, tags = text.split("\n"), OpenTags()
    *tokens, last = (token for token in markup.blocks(f"{text}\n\n---\n") if token.map)
    if last.type != "hr" and last.map:  # a comment or code, which has swallowed the rule
        typed = lines[last.map[0]].strip()
        raise TextError(f"{typed!r} is never closed.", typed[:4], text, last.map[0])
    columns = 0
    for token in tokens:
        line = token.map[0] if token.map else 0
        if token.type == "table_open":
            columns = count_cells(lines[line])
        elif token.type == "tr_open" and count_cells(lines[line].rstrip("| ")) > columns:
            problem = r"this row has more cells than the table has headings. For a bar, write \|."
            raise TextError(problem, "|", text, line)
        elif token.type == "html_block":
            tags.read(token.content, line)
            if unfinished := re.match("<[a-zA-Z]+", tags.rawdata):
                problem = f"the tag {unfinished[0]} has no end. Look for a missing quote or >."
                raise TextError(problem, unfinished[0], text, tags.line)
        elif token.type == "inline" and "<" in token.content:
            tags.read(markup.inline_html(token.content), line)
    if tags.open:
        tag, line = tags.open[0]
        problem = f"<{tag}> is never closed. Add </{tag}>, or write &lt; if it is no tag."
        as_typed = re.search(f"<{re.escape(tag)}", lines[line], re.IGNORECASE)
        raise TextError(problem, as_typed[0] if as_typed else f"<{tag}", text, line)
