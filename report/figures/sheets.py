"""This module makes a figure's files: each panel for the page, and the whole on a white sheet."""

import base64
import math
import re
from collections.abc import Sequence

from ..wording.formats import in_html
from .layout import MEAN_LETTER, POINTS, frame, longest, shortened, wrapped
from .shapes import COLOURS, GRID, INK, SYMBOLS, Chart, Style, text_colour

_SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
_FONTS = (
    "-apple-system,'Segoe UI','Noto Sans',Roboto,Helvetica,Arial,'Liberation Sans',"
    "'PingFang SC','Noto Sans CJK SC','Microsoft YaHei',sans-serif"
)
# Dark mode replaces these colours.
_FILLS = {INK: "#d8d8d8", **{text_colour(one): text_colour(one, on_dark=True) for one in COLOURS}}
_STROKES = {INK: _FILLS[INK], GRID: "#363a40"}
# All lengths on a sheet are in points.
_MARGIN, _ROW, _KEY, _TILE, _LEAST_WIDTH = 5, 12, 22, 44, 340
_TALLEST = 540  # the height of the panels on one page
_LETTER = 4.3
_TILES_IN_A_ROW = 10


def for_page(drawing: str) -> str:
    return drawing.replace("</style>", f"text{{font-family:{_FONTS}}}{_dark(drawing)}</style>", 1)


def _dark(svg: str) -> str:
    """Return dark mode as style rules, which programs that do not know it can ignore."""
    rules = [
        f'[style*="{kind}: {light}"]{{{kind}:{dark}!important}}'
        for kind, colours in (("fill", _FILLS), ("stroke", _STROKES))
        for light, dark in colours.items()
        if f"{kind}: {light}" in svg
    ]
    return f"@media (prefers-color-scheme:dark){{{''.join(rules)}}}"


def _size(drawing: str) -> tuple[float, float]:
    width, height = re.findall(r'"([\d.]+)pt"', drawing)[:2]
    return float(width), float(height)


def key_for_page(style: Style) -> str:
    key = _key(style)
    return f'{_SVG} viewBox="0 0 26 12"><style>{_dark(key)}</style>{key}</svg>'


def _key(style: Style) -> str:
    """Draw what a legend shows for a style, in a box of 26 by 12."""
    stroke = f'style="fill: none; stroke: {style.colour}" stroke-opacity="{style.opacity}"'
    fill = f'style="fill: {style.colour}" fill-opacity="{style.opacity}"'
    dashes = " ".join(f"{1.8 * length:g}" for length in style.dash) or "none"
    shape = {
        "line": f'<path d="M0 6H26" stroke-width="2" stroke-dasharray="{dashes}" {stroke}/>',
        "dot": f'<circle cx="13" cy="6" r="3.5" {fill}/>',
        "ring": f'<circle cx="13" cy="6" r="3.5" {stroke}/>',
        "halo": f'<circle cx="13" cy="6" r="5" stroke-width="2" {stroke}/>',
        "cross": f'<path d="M9 2l8 8m0-8l-8 8" stroke-width="1.8" {stroke}/>',
        "patch": f'<path d="M2 0H24V12H2z" {fill}/>',
        "frame": f'<path d="M3 1H23V11H3z" stroke-width="1.8" {stroke}/>',
    }[style.mark]
    if style.symbol:
        corners = " ".join(f"{13 + 5 * x:g},{6 - 5 * y:g}" for x, y in SYMBOLS[style.symbol])
        shape += f'<polygon points="{corners}" {fill}/>'
    return shape


def pages(chart: Chart) -> list[slice]:
    """Split the panels into pages."""
    up = max((72 * frame(shape, chart.columns).size[1] for shape in chart.panels), default=1)
    count = max(int(_TALLEST / up), 1) * max(chart.columns, 1)
    return [slice(first, first + count) for first in range(0, len(chart.panels), count)]


def whole(chart: Chart, drawings: Sequence[str]) -> str:
    """Put the legend, the panels as they were drawn, and the remark on one sheet."""
    if chart.tiles:
        cells, columns = _tiles(chart.tiles), _TILES_IN_A_ROW
    else:
        cells = [(_inside(one, place), *_size(one)) for place, one in enumerate(drawings)]
        columns = chart.columns
    columns = max(1, min(columns, len(cells)))
    across = max((cell[1] for cell in cells), default=0.0)
    up = max((cell[2] for cell in cells), default=0.0)
    width = max(columns * across, _LEAST_WIDTH if chart.legend or chart.remark else 0) + 2 * _MARGIN

    parts, y = [], float(_MARGIN)
    for row in _legend_rows(chart.legend, width - 2 * _MARGIN):
        x = (width - sum(length for *_, length in row)) / 2
        for style, text, length in row:
            parts.append(f'<g transform="translate({x:.1f} {y + 2}) scale(0.7)">{_key(style)}</g>')
            parts.append(_text(x + _KEY, y + 9, text, "start"))
            x += length
        y += _ROW
    left = (width - columns * across) / 2
    for place, (content, *_) in enumerate(cells):
        row_number, column = divmod(place, columns)
        corner = f"{left + column * across:.1f} {y + row_number * up:.1f}"
        parts.append(f'<g transform="translate({corner})">{content}</g>')
    y += math.ceil(len(cells) / columns) * up
    for text in wrapped(chart.remark, int(width / _LETTER)):
        parts.append(_text(width / 2, y + 9, text, "middle"))
        y += _ROW

    height = y + _MARGIN
    return (
        f'{_SVG} width="{width:.0f}pt" height="{height:.0f}pt" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="{_FONTS}" stroke-linejoin="round">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _inside(drawing: str, place: int) -> str:
    """Return a drawing's content, with ids that no other panel has."""
    content = drawing[drawing.index(">") + 1 : drawing.rindex("</svg>")]
    content = re.sub(r"<style.*?</style>", "", content)
    return re.sub(r'( id="| xlink:href="#|="url\(#)', rf"\1n{place}", content)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    font = f'font-size="{POINTS}" text-anchor="{anchor}" fill="{INK}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {font}>{in_html(text)}</text>'


def _legend_rows(
    legend: Sequence[tuple[Style, str]], width: float
) -> list[list[tuple[Style, str, float]]]:
    """Break the legend into rows, and give each entry with its width."""
    rows: list[list[tuple[Style, str, float]]] = []
    free = 0.0
    for style, text in legend:
        short = shortened(text, int((width - _KEY) / _LETTER))
        length = _KEY + MEAN_LETTER * POINTS * longest([short]) + 16
        if length > free:
            rows.append([])
            free = width
        rows[-1].append((style, short, length))
        free -= length
    return rows


def _tiles(tiles: Sequence[tuple[bytes, str]]) -> list[tuple[str, float, float]]:
    cells = []
    for png, label in tiles:
        box = f'x="3" width="{_TILE}" height="{_TILE}"'
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        content = f'<image {box} image-rendering="optimizeSpeed" xlink:href="{source}"/>'
        content += f'<rect {box} fill="none" stroke="{GRID}" stroke-width="0.6"/>'
        lines = wrapped(label, 11)[:5]
        for row, text in enumerate(lines, 1):
            content += _text(3 + _TILE / 2, _TILE + 10 * row, text, "middle")
        cells.append((content, _TILE + 6.0, _TILE + 10.0 * len(lines) + 8))
    return cells
