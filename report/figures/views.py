"""The address at which the explorer shows what a panel does."""

from collections.abc import Iterable
from urllib.parse import urlencode

from .request import BOTH_DISTANCES, Axis
from .shapes import Range


def view(ids: Iterable[str], x: Axis, y: Axis, zoom: Range | None = None) -> str:
    """The part after the "#"."""
    stretched = [name for name, axis in (("x", x), ("y", y)) if axis.scale in ("log", "accuracy")]
    parts = {
        "runs": ",".join(ids),
        "x": x.name,
        "y": "distance" if y.name == BOTH_DISTANCES else y.name,
        "log": "".join(stretched),
    }
    if zoom:
        parts |= {"from": f"{zoom[0]:.12g}", "to": f"{zoom[1]:.12g}"}
    return urlencode(parts, safe=",")
