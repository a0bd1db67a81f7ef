"""Names at the ends of lines. Where they have no room, the legend has them."""

from dataclasses import replace

from rich.cells import cell_len

from .figure_text import wrapped
from .frames import TEXT_LINE, stacked
from .shapes import Chart, Matrix, Panel, with_panels

_LETTERS, _ROWS = 15, 2  # of a name
_LETTERS_IN_THREE_COLUMNS = 2
_FULLEST = 0.8  # of a panel's height


def settled(chart: Chart) -> Chart:
    """Either all names stand at their lines or none does. Then the legend need not repeat them."""
    stacks = [stacked(shape) for shape in chart.panels if not isinstance(shape, Matrix)]
    panels = [panel for stack in stacks for panel in stack.panels]
    names = {name for panel in panels for line in panel.lines for name in line.texts}
    rows = {name: _broken(name) for name in names}
    longest = max((cell_len(row) for its in rows.values() for row in its), default=0)
    has_room = (
        longest <= (_LETTERS if chart.columns < 3 else _LETTERS_IN_THREE_COLUMNS)
        and all(len(its) <= _ROWS for its in rows.values())
        and all(_fit(panel, rows) for panel in panels)
    )

    def named(panel: Panel) -> Panel:
        lines = [
            replace(line, texts=rows[line.texts[0]] if line.texts and has_room else ())
            for line in panel.lines
        ]
        letters = max((cell_len(row) for line in lines for row in line.texts), default=0)
        return replace(panel, lines=lines, name_room=letters)

    # Of lines that share a colour, only the legend shows whose dashes are whose.
    written = {line.texts for panel in panels for line in panel.lines if len(line.y)}
    colours = [style.colour for style, text in chart.legend if (text,) in written]
    legend = chart.legend
    if has_room and len(set(colours)) == len(colours):
        legend = [(style, text) for style, text in legend if (text,) not in written]
    return replace(chart, panels=[with_panels(one, named) for one in chart.panels], legend=legend)


def _broken(name: str) -> tuple[str, ...]:
    """After its first part, if that leaves two rows that fit."""
    first, comma, rest = name.partition(", ")
    if cell_len(name) > _LETTERS >= max(cell_len(first + comma), cell_len(rest)):
        return f"{first},", rest
    return tuple(wrapped(name, _LETTERS))


def _fit(panel: Panel, rows: dict[str, tuple[str, ...]]) -> bool:
    count = sum(len(rows[name]) for line in panel.lines for name in line.texts)
    return TEXT_LINE * count <= _FULLEST * panel.height
