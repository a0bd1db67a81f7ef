"""This module turns an HTML list into Typst."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .source import call, content, expression, string
from .tables import whole_number

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode as Node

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


def of_items(node: Node, items: list[tuple[Node, str]]) -> str:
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
