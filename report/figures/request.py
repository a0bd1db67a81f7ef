"""This module checks which axes a template asks for, in figures of runs and of tables alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlencode

from .shapes import Range, Scale

MOST_CELLS = 24  # also the most lines, and the most names along an x axis
BOTH_DISTANCES = "distances"
Texts = str | Sequence[str]
Each = Literal["", "group", "batch_size", "noise"]  # what gets a cell of its own


@dataclass(frozen=True)
class Axis:
    """An Axis shows a series of runs, or a column of a table."""

    name: str
    scale: Scale
    linear: Scale = "linear"  # its scale if a template asks for "linear"
    log: Scale = "log"  # and if it asks for "log"
    words: tuple[str, ...] = ()  # the values of an x that has words in place of numbers


@dataclass(frozen=True)
class Request:
    xs: list[Axis]
    ys: list[Axis]
    each: Each = ""
    zoom: bool = False

    @property
    def panels(self) -> list[tuple[Axis, Axis]]:
        """List the x and y of each panel of a cell, row by row."""
        return [(x, y) for y in self.ys for x in self.xs]

    @property
    def shares_cells(self) -> bool:
        """Return whether the figure has cells that may hold several lines."""
        return self.each not in ("", "group")


def listed(option: Texts) -> list[Any]:
    return list(option) if isinstance(option, list | tuple) else [option]


def axes(
    option: str, names: list[str], scales: Texts | None, default: Callable[[str], Axis]
) -> list[Axis]:
    """Return the `default` axis of each name in the option x or y, on the scale that is asked."""
    asked = list(scales) if isinstance(scales, list | tuple) else [scales] * len(names)
    if len(asked) != len(names):
        raise ValueError(f"{option}_scale has {len(asked)} entries, but {option} has {len(names)}")
    found = []
    for axis, scale in zip(map(default, names), asked, strict=True):
        if scale not in ("linear", "log", None):
            raise ValueError(f'{option}_scale must be "linear" or "log", not {scale!r}')
        chosen = {None: axis.scale, "linear": axis.linear, "log": axis.log}[scale]
        found.append(replace(axis, scale=chosen))
    return found


def explorer_view(ids: Iterable[str], x: Axis, y: Axis, zoom: Range | None = None) -> str:
    """Return the part after the "#" of the address at which the explorer shows these runs."""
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
