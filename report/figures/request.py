"""The options of a figure of runs, checked, with the scales that were left out filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..tables import RunRow
from . import series
from .shapes import Scale

MOST_CELLS = 24
BOTH_DISTANCES = "distances"
Texts = str | Sequence[str]
Each = Literal["", "group", "batch_size", "noise"]  # what gets a cell of its own

_CELLS: dict[object, Each] = {
    False: "",
    True: "group",
    "batch_size": "batch_size",
    "noise": "noise",
}


@dataclass(frozen=True)
class Axis:
    name: str
    scale: Scale

    @property
    def series(self) -> tuple[str, ...]:
        return ("distance_w", "distance_b") if self.name == BOTH_DISTANCES else (self.name,)


@dataclass(frozen=True)
class Request:
    runs: list[RunRow]
    xs: list[Axis]
    ys: list[Axis]
    each: Each
    zoom: bool

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(name for y in self.ys for name in y.series))

    @property
    def shares_cells(self) -> bool:
        """Whether a cell may have several lines."""
        return self.each not in ("", "group")


def request(
    runs: Sequence[RunRow],
    x: Texts = "step",
    y: Texts = "test_accuracy",
    *,
    x_scale: Texts | None = None,
    y_scale: Texts | None = None,
    each: bool | str = False,
    zoom: bool = False,
) -> Request:
    if not (runs := list(runs)):
        raise ValueError("a figure of runs needs at least one run")
    xs, ys = _names("x", x, list(series.X)), _names("y", y, (*series.Y, BOTH_DISTANCES))
    if "gap" in ys and all(run.distance_to != "optimum" for run in runs):
        raise ValueError('a gap needs an optimum, so l2 above 0; for these runs use y="objective"')
    if each not in list(_CELLS):
        raise ValueError(f'each must be true, false, "batch_size" or "noise", not {each!r}')
    cells = _CELLS[each or zoom]
    each = bool(cells)
    if each and len(xs) > 1:
        raise ValueError(f"with each or zoom, a figure has one x, not {len(xs)}")
    x_axes = [
        Axis(name, asked or _x_scale(name, runs, each, len(xs)))
        for name, asked in zip(xs, scales("x", x_scale, len(xs)), strict=True)
    ]
    if zoom and x_axes[0].scale == "linear":
        x_axes = [Axis(xs[0], "tight")]
    y_axes = [
        Axis(name, _y_scale(name, asked, runs, each, zoom))
        for name, asked in zip(ys, scales("y", y_scale, len(ys)), strict=True)
    ]
    return Request(runs, x_axes, y_axes, cells, zoom)


def listed(given: Texts) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _names(option: str, given: Texts, known: Sequence[str]) -> list[str]:
    names = listed(given) or [given]
    for name in names:
        if name not in known:
            choices = ", ".join(known)
            raise ValueError(f"a figure cannot show {name!r}; for {option}, choose from {choices}")
    return names


def scales(option: str, given: Texts | None, count: int) -> list[Scale | None]:
    asked = list(given) if isinstance(given, list | tuple) else [given] * count
    if len(asked) != count:
        raise ValueError(f"{option}_scale has {len(asked)} entries, but {option} has {count}")
    for scale in asked:
        if scale not in ("linear", "log", None):
            raise ValueError(f'{option}_scale must be "linear" or "log", not {scale!r}')
    return asked  # type: ignore[return-value]


def _x_scale(name: str, runs: Sequence[RunRow], each: bool, count: int) -> Scale:
    """Logarithmic where a linear axis would squeeze the shortest run into its corner."""
    if each:
        return "linear"
    column = {"step": "steps", "seconds": "train_seconds"}.get(name, "epochs")
    sound = [run for run in runs if run.status == "ok"] or runs
    ends = [getattr(run, column) for run in sound]
    return "log" if max(ends) > 5 * min(ends) or count > 1 else "linear"


def _differ_widely(runs: Sequence[RunRow]) -> bool:
    """In their step sizes, which they may also halve for themselves."""
    sizes = [run.step_size for run in runs]
    return any(run.may_choose_steps for run in runs) or max(sizes) > 5 * min(sizes)


def _y_scale(
    name: str, asked: Scale | None, runs: Sequence[RunRow], each: bool, zoom: bool
) -> Scale:
    if name == "test_accuracy":
        plain = asked == "linear" or (zoom and not asked)
        return "percent" if plain else "accuracy"
    if asked is None and name == "step_size":
        asked = "log" if _differ_widely(runs) else "linear"
    if asked is None:
        asked = "log"
        # A distance to the last iterate ends at zero, which shows if no line squeezes another.
        alone = each or len({(run.experiment, run.group) for run in runs}) == 1
        if name in series.DISTANCES and alone and all(run.distance_to != "optimum" for run in runs):
            asked = "linear"
    return "tight" if zoom and asked == "linear" else asked
