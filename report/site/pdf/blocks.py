"""This module turns HTML tables and lists into Typst."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from selectolax.lexbor import LexborNode as Node

from .typesetter import array, call, content, expression, string

# What a line does not break within: a few Chinese characters, or a run of anything else.
_WORD = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]{1,4}|[^\s\u2e80-\u9fff\uff00-\uffef]{1,30}")
_LONGEST = 12  # words of a column, by their letters, among which the widest is looked for
_MOST_COLUMNS = 30  # that a cell spans; `colspan="100"` is a common way to say "all"

_STYLES = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
    "lower-greek": "α",
    "cjk-ideographic": "一",
}


@dataclass(frozen=True)
class _Cell:
    node: Node
    x: int
    y: int
    across: int
    down: int


def table(node: Node, inside: Callable[[Node], str]) -> str:
    """Return a table. `inside` gives the markup of an element's content."""
    captions = "".join(call("caption", content(inside(one))) for one in _within(node, "caption"))
    parts = _within(node, "thead", "tbody", "tfoot")
    rows = [_within(row, "th", "td") for part in parts for row in _within(part, "tr")]
    cells = list(_placed([row for row in rows if row]))
    if not cells:
        return captions
    columns = max(cell.x for cell in cells) + 1
    first_row = [cell for cell in cells if cell.y == 0]
    has_head = all(cell.node.tag == "th" and cell.down == 1 for cell in first_row)
    return captions + call(
        "tabular",
        array(_source(cell, inside(cell.node), columns) for cell in cells),
        head=str(len(first_row) if has_head else 0),
        words=array(_longest_words(cells, x) for x in range(columns)),
    )


def alignment(node: Node) -> str:
    """Return the alignment that an element names, or nothing if it names none."""
    styled = re.search(r"text-align:\s*(\w+)", node.attributes.get("style") or "")
    given = (styled[1] if styled else node.attributes.get("align") or "").lower()
    return given if given in ("left", "right", "center") else ""


def _cell_alignment(cell: Node) -> str:
    """Return a cell's alignment, or else that of its row, its group of rows or its table."""
    holder: Node | None = cell
    while holder and holder.tag != "table":
        if side := alignment(holder):
            return side
        holder = holder.parent
    # A table's `align` would place the table itself.
    of_table = alignment(holder) if holder and "align" not in holder.attributes else ""
    if holder and "dataframe" in (holder.attributes.get("class") or ""):
        return "right"
    return of_table or ("center" if cell.tag == "th" else "left")


def _within(node: Node, *tags: str) -> list[Node]:
    return [child for child in node.iter() if child.tag in tags]


def _placed(rows: list[list[Node]]) -> Iterator[_Cell]:
    """Put each cell in the first place that no cell of the rows above reaches down into."""
    taken = set[tuple[int, int]]()
    for y, row in enumerate(rows):
        x = 0
        for node in row:
            across = min(whole_number(node, "colspan", 1) or 1, _MOST_COLUMNS)
            down = min(whole_number(node, "rowspan", 1) or 1, len(rows) - y)
            while any((column, y) in taken for column in range(x, x + across)):
                x += 1
            taken.update(product(range(x, x + across), range(y, y + down)))
            yield _Cell(node, x, y, across, down)


def whole_number(node: Node, attribute: str, default: int) -> int:
    given = node.attributes.get(attribute) or ""
    return int(given) if given.isdecimal() else default


def _source(cell: _Cell, markup: str, columns: int) -> str:
    if cell.node.tag == "th" and cell.y:  # the theme makes the first row bold
        markup = call("strong", content(markup))
    return expression(
        "table.cell",
        content(markup),
        x=str(cell.x),
        y=str(cell.y),
        colspan=str(min(cell.across, columns - cell.x)),
        rowspan=str(cell.down),
        align=_cell_alignment(cell.node),
    )


def _longest_words(cells: list[_Cell], x: int) -> str:
    texts = (cell.node.text(separator=" ") for cell in cells if cell.x == x and cell.across == 1)
    words = {word for text in texts for word in _WORD.findall(text)}
    by_length = sorted(words, key=lambda word: (-len(word.encode()), word))
    return array(map(string, by_length[:_LONGEST]))


def item_list(node: Node, items: list[tuple[Node, str]]) -> str:
    """Return a list, given each item's element and markup."""
    style = re.search(r"list-style(?:-type)?:\s*([\w-]+)", node.attributes.get("style") or "")
    named = style[1] if style else ""
    if node.tag == "ul" or named == "none":
        has_boxes = all(item.css_matches(".task-list-item") for item, _ in items)
        marker = "none" if has_boxes or named == "none" else None
        return call("list", *(content(markup) for _, markup in items), marker=marker)

    kind = _STYLES.get(named) or node.attributes.get("type") or "1"
    step = -1 if "reversed" in node.attributes else 1
    number = whole_number(node, "start", len(items) if step < 0 else 1)
    numbered = []
    for item, markup in items:
        number = max(0, whole_number(item, "value", number))
        numbered.append(expression("enum.item", str(number), content(markup)))
        number += step
    return call("enum", *numbered, numbering=string(f"{kind if kind in _STYLES.values() else 1}."))
