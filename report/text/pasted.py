"""This module removes what exporters and terminals leave in a text, and no reader should see."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

_FRONT_MATTER = MarkdownIt("zero").use(front_matter_plugin)
# A terminal's colours, cursor moves, links and titles, and any other sign that only controls it.
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\].*?(?:\a|\x1b\\)|\x1b\(?\w|[\x00-\x08\v\f\x0e-\x1f]"
)


def as_displayed(text: str, margin: str = "    ") -> str:
    """Return a text without control signs, and with only the last state of a progress bar.

    A bar starts at the `margin` of what a program printed. Elsewhere a return ends a line.
    """
    overwritten = re.compile(rf"^{margin}.*\r(?=[^\r\n])", re.MULTILINE)
    return re.sub(r"\r+\n|\r", "\n", overwritten.sub(margin, _CONTROL.sub("", text)))


def without_front_matter(text: str) -> str:
    """Put blank lines in the place of the YAML that opens a text."""
    for token in _FRONT_MATTER.parse(text) if text.startswith("---") else ():
        if token.type == "front_matter" and token.map and re.match(r"\s*[\w-]+:", token.content):
            return "\n" * token.map[1] + "\n".join(text.split("\n")[token.map[1] :])
    return text
