"""Draws a shape as SVG. This is all that needs Matplotlib, which is slow to import."""

import io
import re

import matplotlib as mpl

from ..figure_text import GRID
from ..shapes import GREY, INK, Matrix, Shape, Stack
from . import matrices, panels

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mnistreg",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.titley": 1.0,  # or else every tick is measured, to place a title that is not there
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "path.simplify": False,
}


def draw(shape: Shape, narrow: bool) -> bytes:
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's matplotlibrc must not change the site
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        if isinstance(shape, Matrix):
            figure = matrices.matrix(shape)
        elif isinstance(shape, Stack):
            figure = panels.stack(shape, narrow)
        else:
            figure = panels.single(shape, narrow)
        text = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=blank, transparent=True)
    svg = text.getvalue()
    svg = re.sub(r"font-family: [^;\"]*;? ?", "", svg[svg.index("<svg") :])
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r' (d|x|y)="[^"]*"', lambda place: re.sub(r"(\.\d\d)\d+", r"\1", place[0]), svg)
    return re.sub(r"\s+", " ", svg).encode()
