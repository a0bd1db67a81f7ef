"""Draws a shape as SVG. This is all that needs Matplotlib, which is slow to import."""

import io
import re

import matplotlib as mpl

from ..figure_text import GRID
from ..frames import POINTS, stacked
from ..shapes import GREY, INK, Matrix, Shape
from . import matrices, panels

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mnistreg",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": POINTS,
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
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "grid.color": GRID,
    "axes.linewidth": 0.7,
    "grid.linewidth": 0.5,
    "path.simplify": False,
}


def draw(shape: Shape, columns: int) -> bytes:
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's matplotlibrc must not change the site
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        if isinstance(shape, Matrix):
            figure = matrices.matrix(shape)
        else:
            figure = panels.stack(stacked(shape), columns)
        text = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=blank, transparent=True)
    svg = text.getvalue()
    svg = re.sub(r"font-family: [^;\"]*;? ?", "", svg[svg.index("<svg") :])
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r' (d|x|y)="[^"]*"', lambda place: re.sub(r"(\.\d\d)\d+", r"\1", place[0]), svg)
    return re.sub(r"\s+", " ", svg).encode()
