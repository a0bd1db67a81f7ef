"""Names at the ends of lines. Where they have no room, the legend has them."""

import re
from dataclasses import replace

from rich.cells import cell_len

from .figure_text import wrapped
from .frames import TEXT_LINE
from .shapes import Chart, Panel, with_panels

_LETTERS, _ROWS = 15, 2  # of a name
_LETTERS_IN_THREE_COLUMNS = 2
_FULLEST = 0.8  # of a panel's height


def settled(chart: Chart) -> Chart:
    """A panel has all its names or none. If all panels have them, the legend does not."""
    letters = _LETTERS if chart.columns < 3 else _LETTERS_IN_THREE_COLUMNS
    written, left_out = set[str](), set[str]()

    def named(panel: Panel) -> Panel:
        broken = [_broken("".join(line.texts)) for line in panel.lines]
        if not _have_room(broken, letters, panel.height):
            left_out.update(name for line in panel.lines for name in line.texts)
            return replace(panel, lines=[replace(line, texts=()) for line in panel.lines])
        written.update(name for line in panel.lines if len(line.y) for name in line.texts)
        lines = [replace(line, texts=rows) for line, rows in zip(panel.lines, broken, strict=True)]
        longest = max((cell_len(row) for line in lines for row in line.texts), default=0)
        return replace(panel, lines=lines, name_room=longest)

    panels, legend = [with_panels(shape, named) for shape in chart.panels], chart.legend
    # Of lines that share a colour, only the legend shows whose dashes are whose.
    colours = [style.colour for style, text in legend if text in written]
    if not left_out and len(set(colours)) == len(colours):
        legend = [(style, text) for style, text in legend if text not in written]
    return replace(chart, panels=panels, legend=legend)


def _have_room(broken: list[tuple[str, ...]], letters: int, height: float) -> bool:
    rows = [row for name in broken for row in name]
    return (
        all(len(name) <= _ROWS for name in broken)
        and all(cell_len(row) <= letters for row in rows)
        and TEXT_LINE * len(rows) <= _FULLEST * height
    )


def _broken(name: str) -> tuple[str, ...]:
    """After its first part, if that leaves two rows that fit."""
    parts = tuple(part.strip() for part in re.split("(?<=, )|(?<=，)", name, maxsplit=1))
    if cell_len(name) > _LETTERS >= max(map(cell_len, parts)):
        return parts
    return tuple(wrapped(name, _LETTERS)) if name else ()
