"""Words in drawings. A shape is drawn with numbered blanks, which each language then fills."""

import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ..wording.formats import in_html, one_line
from .shapes import Names, Shape

GRID = "#e3e3e3"
FONTS = (
    "-apple-system,'Segoe UI','Noto Sans',Roboto,Helvetica,Arial,'Liberation Sans',"
    "'PingFang SC','Noto Sans CJK SC','Microsoft YaHei',sans-serif"
)
_LETTER = 0.5  # the mean width of a Latin letter, in units of the font's size
_BLANK = re.compile(r"(<text [^>]*?font-size: ([\d.]+)px[^>]*>)@(\d+)@(\d*)<")


def blanked(shape: Shape) -> tuple[Shape, list[str]]:
    """The shape with a blank for each of its texts, and those texts."""
    texts: list[str] = []

    def blank(text: str) -> str:
        texts.append(text)
        return f"@{len(texts) - 1}@" if text else ""

    def visit(name: str, value: Any) -> Any:
        if name == "text":
            return blank(value)
        if name == "texts":
            return tuple(map(blank, value))
        if isinstance(value, list):
            return [visit("", item) for item in value]
        if is_dataclass(value) and not isinstance(value, type):
            parts = {one.name: visit(one.name, getattr(value, one.name)) for one in fields(value)}
            return replace(value, **parts)
        return value

    return visit("", shape), texts


def within(blank: str, inches: float) -> str:
    """A blank whose text must fit into this room."""
    return f"{blank}{72 * inches:.0f}" if blank else ""


def filled(svg: str, texts: Sequence[str]) -> str:
    def fill(found: re.Match[str]) -> str:
        tag, points, place, room = found.groups()
        text = texts[int(place)]
        if room:
            text = shortened(text, round(int(room) / (_LETTER * float(points))))
        return f"{tag}{in_html(text)}<"

    return _BLANK.sub(fill, svg)


def width(text: str, size: float) -> float:
    """An estimate, as the reader's fonts are not known."""
    return _LETTER * size * cell_len(text)


def shortened(text: str, letters: int) -> str:
    return text if cell_len(text) <= letters else set_cell_size(text, letters - 1).rstrip() + "…"


def wrapped(text: str, letters: int) -> list[str]:
    return [line.plain.strip() for line in Text(one_line(text)).wrap(Console(), letters)]


def names(texts: Sequence[str], letters: int = 14) -> Names:
    """Those that would be cut to the same start lose their middle instead."""
    short = tuple(shortened(text, letters) for text in texts)
    if len(set(short)) < len(set(texts)):
        short = tuple(_without_middle(text, letters) for text in texts)
    return Names(short, max(map(cell_len, short)))


def _without_middle(text: str, letters: int) -> str:
    if cell_len(text) <= letters:
        return text
    end = set_cell_size(text[::-1], letters // 2)[::-1].lstrip()
    return shortened(text, letters - cell_len(end)) + end
