"""This module sets up Matplotlib: bare axes, text that needs no font, and a small SVG file.

Matplotlib's own ticks and its measuring of text would take most of a drawing's time. Measuring
would also warn of each Chinese character, and make the result depend on the installed fonts.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from ..wording.formats import one_line
from .layout import MEAN_LETTER, POINTS, shortened
from .shapes import INK


class _UnmeasuredText(Text):
    """This text stands on its baseline, and the reader's browser aligns it sideways."""

    def draw(self, renderer: RendererBase) -> None:
        pen = renderer.new_gc()
        pen.set_foreground(self.get_color())
        x, y = self.get_transform().transform(self.get_position())
        _, height = renderer.get_canvas_width_height()
        font, angle = self.get_fontproperties(), self.get_rotation()
        renderer.draw_text(pen, x, height - y, self.get_text(), font, angle, mtext=self)


@contextmanager
def new_figure(size: tuple[float, float]) -> Iterator[Figure]:
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's matplotlibrc must not change the site
        mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mnistreg"})
        mpl.rcParams.update({"text.color": INK, "font.size": POINTS, "path.simplify": False})
        yield Figure(figsize=size)


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add bare axes at this place, in inches. Their x and y run from 0 to 1."""
    across, up = figure.get_size_inches()
    place = left / across, bottom / up, width / across, height / up
    axes = figure.add_axes(place, xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    return axes


def write(
    axes: Axes, text: str, x: float, y: float, shift: tuple[float, float], **options: Any
) -> None:
    """Write a text at a point of the axes, shifted by so many points."""
    transform = offset_copy(axes.transData, axes.figure, *shift, units="points")  # type: ignore[arg-type]
    _add_text(axes.figure, text, x, y, transform=transform, **options)


def write_label(
    figure: Figure, text: str, x: float, y: float, width: float, **options: Any
) -> None:
    """Write a text at a place in inches, and cut it if it is wider than `width`."""
    letters = round(72 * width / (MEAN_LETTER * options.get("size", POINTS)))
    _add_text(figure, shortened(text, letters), x, y, transform=figure.dpi_scale_trans, **options)


def _add_text(figure: Any, text: str, x: float, y: float, **options: Any) -> None:
    if text:
        options = {"ha": "center", "rotation_mode": "anchor", **options}
        figure.add_artist(_UnmeasuredText(x, y, one_line(text), **options))


def as_svg(figure: Figure) -> bytes:
    file, no_metadata = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(file, format="svg", metadata=no_metadata, transparent=True)
    svg = file.getvalue()
    return re.sub(r"(<[^>]*>)([^<]*)", _compacted, svg[svg.index("<svg") :]).encode()


def _compacted(element: re.Match[str]) -> str:
    """Drop a tag's fonts and needless digits. Escape quotes, so that no text looks like markup."""
    tag, text = element.groups()
    tag = "<g>" if re.fullmatch(r'<g id="[^"]*">', tag) else " ".join(tag.split())
    tag = re.sub(r'font-family: [^;"]*;? ?', "", tag)
    tag = re.sub(r' [dxy]="[^"]*"', lambda place: re.sub(r"(?<=\.\d\d)\d+", "", place[0]), tag)
    return tag + text.strip().replace('"', "&quot;")
