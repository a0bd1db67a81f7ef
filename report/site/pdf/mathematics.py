"""This module turns math-core's MathML into Typst, so the PDF has every formula of the page.

Typst spaces operators by TeX's classes, as MathML does by its dictionary, so only the spaces that
the MathML spells out are carried over.
"""

import re
import unicodedata
from collections.abc import Callable

from selectolax.lexbor import LexborNode as Node

from .typesetter import array, call, content, expression, string, text

_INVISIBLE = "\u2061\u2062\u2063\u2064"  # operators; one also stands for the fence `\left.`
_STRETCHED = {
    "‾": "line",
    "_": "line",
    "⏞": "brace",
    "⏟": "brace",
    "⏜": "paren",
    "⏝": "paren",
    "⎴": "bracket",
    "⎵": "bracket",
}
_TEXT_STYLES = {"b": "math.bold", "i, em": "math.italic", "code": "math.mono", "s": "strike"}
_SIZES = {"1": "math.script", "2": "math.sscript"}  # by `scriptlevel`
# After their base, these have a script for the bottom, for the top, or for both.
_PLACES = {"msub": "b", "msup": "t", "msubsup": "bt"}
_PLACES |= {"munder": "b", "mover": "t", "munderover": "bt"}
# How many children these take. With any other number they are a plain row, as in a browser.
_PARTS = {"mfrac": 2, "mroot": 2} | {tag: 1 + len(places) for tag, places in _PLACES.items()}
_ALIGNMENT_POINT = "#$&$.body;"


def equation(node: Node) -> str:
    if table := node.css_first('math > mtable[style*="width: 100%"]'):
        return _numbered(table)
    is_display = node.attributes.get("display") == "block"
    return call("math.equation", content(_row(node)), block="true" if is_display else None)


def _numbered(table: Node) -> str:
    """Convert numbered rows, which math-core centres between two cells: the last is the number."""
    rows = [_children(row) for row in _children(table)]
    numbers = array(content(_row(row[-1])) for row in rows)
    cells = [_cells(row[1:-1]) for row in rows]
    if _style(rows[0][0], "width") != "50%":  # `multline`, whose rows step from left to right
        steps = (_space(f"{4 * place}em") + _row(row[1]) for place, row in enumerate(rows))
        cells = [array([content(_ALIGNMENT_POINT + step)]) for step in steps]
    return call("numbered", array(cells), numbers)


def _markup(node: Node) -> str:
    tag = node.tag or ""
    is_whole = tag not in _PARTS or len(_children(node)) == _PARTS[tag]
    markup = _ELEMENTS.get(tag, _row)(node) if is_whole else _row(node)
    if colour := re.search(r"(?<![-\w])color: ?(#[0-9A-Fa-f]{6})", _attribute(node, "style")):
        markup = call("text", content(markup), fill=expression("rgb", string(colour[1])))
    if size := _SIZES.get(_attribute(node, "scriptlevel")):
        markup = call(size, content(markup))
    elif node.tag != "mtable" and (style := _attribute(node, "displaystyle")):
        markup = call("math.display" if style == "true" else "math.inline", content(markup))
    return markup


def _children(node: Node) -> list[Node]:
    return [child for child in node.iter() if child.is_element_node]


def _arguments(node: Node) -> list[str]:
    return [content(_markup(child)) for child in _children(node)]


def _attribute(node: Node, name: str) -> str:
    return node.attributes.get(name) or ""


def _name(node: Node) -> str:
    """Return the Unicode name of an element's first sign."""
    return unicodedata.name(node.text()[:1] or " ", "")


def _space(length: str) -> str:
    found = re.search(r"(-?\d*\.?\d+)r?em", length)
    return call("h", f"{found[1]}em") if found else ""


def _style(node: Node, name: str) -> str:
    found = re.search(rf"{name}: ?([^;]*)", _attribute(node, "style"))
    return found[1] if found else ""


def _symbols(letters: str) -> str:
    clusters = re.findall(r".[\u0300-\u036f\u20d0-\u20ff\ufe00-\ufe0f]*", letters.strip(_INVISIBLE))
    return "".join(call("symbol", string(cluster)) for cluster in clusters)


def _row(node: Node) -> str:
    children = _children(node)
    if not children:
        return text(node.text().strip())  # of MathML typed by hand
    if len(children) < 2 or not (_is_fence(children[0]) and _is_fence(children[-1])):
        return "".join(map(_markup, children))
    first, *inner, last = children
    fenced = _symbols(first.text()) + "".join(map(_markup, inner)) + _symbols(last.text())
    before, after = _space(_attribute(first, "lspace")), _space(_attribute(last, "rspace"))
    return before + call("math.lr", content(fenced)) + after


def _is_fence(node: Node) -> bool:
    sign = node.text()
    if node.tag != "mo" or len(sign) != 1 or "minsize" in node.attributes:
        return False
    is_bracket = unicodedata.category(sign) in ("Ps", "Pe") or sign in "|‖\u2063"
    stretchy = _attribute(node, "stretchy")
    return stretchy == "true" if stretchy else is_bracket


def _identifier(node: Node) -> str:
    name = node.text()
    if len(name.rstrip("\ufe00\ufe01")) != 1:
        return text(name)
    if _attribute(node, "mathvariant") == "normal":
        return call("math.upright", content(_symbols(name)))
    return call("math.class", '"normal"', content(_symbols(name)))


def _operator(node: Node) -> str:
    sign, left, right = node.text(), _attribute(node, "lspace"), _attribute(node, "rspace")
    markup = text(sign) if sign.isalpha() else _symbols(sign)
    if re.search("N-ARY|INTEGRAL", _name(node)):
        return markup  # in any other class it would not grow
    if sign == ":" and "0" in (left, right) and left != right:
        return markup  # half of a relation, such as :=
    if size := re.fullmatch(r"[\d.]+em", _attribute(node, "minsize")):
        markup = call("math.lr", content(markup), size=size[0])
    elif _attribute(node, "stretchy") == "true":
        markup = call("math.mid", content(markup))
    if (left and right) or sign in ("|", "‖") or (sign in ",;" and right):
        markup = call("math.class", '"normal"', content(markup))
    return _space(left) + markup + _space(right)


def _words(node: Node) -> str:
    markup = f"#{string(node.text())};"
    for tags, function in _TEXT_STYLES.items():
        if node.css_first(tags):
            markup = call(function, content(markup))
    return markup


def _blank(node: Node) -> str:
    if depth := re.fullmatch(r"[\d.]+em", _attribute(node, "depth")):  # it parts two rows
        return call("box", height=depth[0], baseline=depth[0])
    return _space(_attribute(node, "width") or _style(node, "margin-left"))


def _fraction(node: Node) -> str:
    if _attribute(node, "linethickness") == "0":
        rows = (array([part]) for part in _arguments(node))
        return call("math.mat", *rows, delim="none")
    return call("math.frac", *_arguments(node))


def _attached(node: Node, base: str, scripts: list[str]) -> str:
    return call("math.attach", base, **dict(zip(_PLACES[str(node.tag)], scripts, strict=True)))


def _scripts(node: Node) -> str:
    base, *scripts = _arguments(node)
    return _attached(node, expression("math.scripts", base), scripts)


def _limits(node: Node) -> str:
    (base, *scripts), children = _arguments(node), _children(node)
    side, sign = "over" if node.tag == "mover" else "under", children[-1].text()
    if len(scripts) == 1 and sign in _STRETCHED:
        return call(f"math.{side}{_STRETCHED[sign]}", base)
    if _attribute(node, "accent") == "true" and len(sign) == 1:
        return call("math.accent", base, string(sign))
    nucleus = children[0]
    if nucleus.tag == "mo" and "ARROW" in _name(nucleus):
        base = expression("math.stretch", base)
    # In a line of text, a sum's limits move to its side.
    is_sum = nucleus.tag == "mo" and "N-ARY" in _name(nucleus)
    may_move = is_sum and _attribute(nucleus, "movablelimits") != "false"
    stacked = expression("math.limits", base, inline="false" if may_move else None)
    return _attached(node, stacked, scripts)


def _corners(node: Node) -> str:
    """Convert a base with the scripts after it, a divider, and the scripts before it."""
    tags, parts = [child.tag for child in _children(node)], _arguments(node)
    divider = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
    after, before = parts[1:divider], parts[divider + 1 :]
    if not parts or len(after) > 2 or len(before) > 2:
        return _row(node)
    scripts = dict(zip(("br", "tr"), after, strict=False))
    scripts |= dict(zip(("bl", "tl"), before, strict=False))
    return call("math.attach", parts[0], **scripts)


def _padded(node: Node) -> str:
    left, right = _space(_style(node, "padding-left")), _space(_style(node, "padding-right"))
    return left + _row(node) + right


def _enclosed(node: Node) -> str:
    notation, inner = _attribute(node, "notation"), content(_row(node))
    up, down = "updiagonal" in notation, "downdiagonal" in notation
    if not (up or down):
        return call("boxed", expression("math.display", inner))
    return call("math.cancel", inner, inverted=str(down).lower(), cross=str(up and down).lower())


def _table(node: Node) -> str:
    rows = [_children(row) for row in _children(node)]
    is_display = _attribute(node, "displaystyle") == "true"
    if not (rows := [row for row in rows if row]):
        return _row(node)
    across = [str(y) for y, row in enumerate(rows) if _style(row[0], "border-top")]
    down = [str(x + 1) for x, cell in enumerate(rows[0]) if _style(cell, "border-right")]
    if _style(node, "border-top"):
        across.append("0")
    if _style(node, "border-left"):
        down.append("0")
    return call(
        "matrix",
        *map(_cells, rows),
        display=str(is_display).lower(),
        hline=array(across),
        vline=array(down),
    )


def _cells(row: list[Node]) -> str:
    return array(_cell(cell, cell is row[0], cell is row[-1]) for cell in row)


def _cell(node: Node, is_first: bool, is_last: bool) -> str:
    left = "" if is_first else _space(_style(node, "padding-left") or "0.4em")
    right = "" if is_last else _space(_style(node, "padding-right") or "0.4em")
    markup = left + _row(node) + right
    if node.parent and node.parent.parent and _attribute(node.parent.parent, "scriptlevel") == "1":
        markup = call("math.script", content(markup))  # the theme's `matrix` sets its own size
    if _style(node, "padding-left") == "0":  # it continues the cell before, so `=` is spaced
        markup = call("box") + markup
    match _style(node, "text-align"):
        case "left":
            return content(_ALIGNMENT_POINT + markup)
        case "right":
            return content(markup + _ALIGNMENT_POINT)
    return content(markup)


_ELEMENTS: dict[str, Callable[[Node], str]] = {
    "mi": _identifier,
    "mn": lambda node: text(node.text()),
    "mo": _operator,
    "mtext": _words,
    "ms": _words,
    "mspace": _blank,
    "mfrac": _fraction,
    "msqrt": lambda node: call("math.sqrt", content(_row(node))),
    "mroot": lambda node: call("math.root", *reversed(_arguments(node))),
    **dict.fromkeys(("msub", "msup", "msubsup"), _scripts),
    **dict.fromkeys(("munder", "mover", "munderover"), _limits),
    "mmultiscripts": _corners,
    "mphantom": lambda node: call("hide", content(_row(node))),
    "mpadded": _padded,
    "menclose": _enclosed,
    "mtable": _table,
    "annotation": lambda _: "",
}
