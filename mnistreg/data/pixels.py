"""Brings pixel values into one form, whatever type and layout they were stored in."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data.dataset import DataError
from mnistreg.data.parts import Stored, times

ArrayShape = tuple[int, ...]

_CHANNELS = (1, 3, 4)
_BLOCK = 1 << 20
_LEAST_GUESSED_SIDE = 8
_SMOOTH = 0.2  # a difference of correlations
_MEND = "Put a finite number there or remove that example"


def narrowest(values: Numbers) -> Numbers:
    """The same values as uint8, float32 or float64: the first that holds them exactly."""
    if values.dtype != np.uint8:
        flat = values.reshape(-1)
        blocks = [flat[start : start + _BLOCK] for start in range(0, flat.size, _BLOCK)]
        with np.errstate(invalid="ignore", over="ignore"):
            for dtype in (np.uint8, np.float32):
                if all(_holds(dtype, block) for block in blocks):
                    return values.astype(dtype, copy=False)
            return values.astype(np.float64, copy=False)
    return values


def _holds(dtype: type, values: Numbers) -> bool:
    same = values.astype(dtype) == values
    return bool(same.all() or (dtype == np.float32 and np.isnan(values[~same]).all()))


def read_rows(images: Stored, layout: ArrayShape, keeps_gaps: bool) -> Numbers:
    """A row of finite values or gaps for each example, with any colour channels last."""
    array = images.read()
    if array.dtype == object:
        with suppress(TypeError, ValueError):
            array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise DataError(
            f"{images.name} holds text, or other values than real numbers. Give numbers, or a "
            "table, whose text is one-hot coded."
        )
    if _channels_first(layout):
        array = np.moveaxis(array.reshape(-1, *layout), 1, -1)
    rows = narrowest(np.ascontiguousarray(array).reshape(len(array), -1))
    if rows.dtype.kind == "f":
        finite = np.isfinite(rows.min(axis=1)) & np.isfinite(rows.max(axis=1))
        for row in np.flatnonzero(~finite).tolist():
            if np.isinf(rows[row]).any():
                raise DataError(f"{images.place(row)} holds infinity. {_MEND}.")
            if not keeps_gaps:
                raise DataError(f'{images.place(row)} holds NaN. {_MEND}, or set missing = "fill".')
    return rows


def choose_layout(images: Sequence[Stored], setting: Sequence[int] | None) -> ArrayShape:
    """How the values of one example are stored."""
    layout = max((array.shape[1:] for array in images), key=len)
    if not setting or tuple(setting) == image_shape(layout):
        return layout
    wanted = tuple(setting)
    if min(wanted) < 1 or not image_shape(wanted):
        raise DataError(
            f"image_shape = {list(wanted)} under [data] is no shape for the images of "
            f"{images[0].name}. Give [height, width], [height, width, 3] for colour, "
            "[3, height, width] for colour planes, or [] for rows that are not images."
        )
    if math.prod(wanted) != math.prod(layout):
        raise DataError(
            f"{images[0].name} has {math.prod(layout):,} values an example, but image_shape = "
            f"{list(wanted)} under [data] makes {math.prod(wanted):,}. Correct or remove it."
        )
    return wanted


def image_shape(layout: ArrayShape) -> ArrayShape | None:
    """(height, width) or (height, width, channels), if the layout is that of a picture."""
    if _channels_first(layout):
        layout = (*layout[1:], layout[0])
    if len(layout) == 3 and layout[2] in _CHANNELS:
        return layout[:2] if layout[2] == 1 else layout
    return layout if len(layout) == 2 else None


def guess_shape(rows: Numbers, are_pixels: bool | None) -> ArrayShape | None:
    """Return a square if more than the width speaks for it: many tables have 16 or 64 columns."""
    side = math.isqrt(rows.shape[1])
    if side < 2 or side**2 != rows.shape[1] or are_pixels is False:
        return None
    low, high = rows.min(), rows.max()
    if low < 0 and (low, high) != (-1, 1):
        return None
    if are_pixels:
        return side, side
    if side < _LEAST_GUESSED_SIDE or not (rows.dtype == np.uint8 or high <= 1):
        return None
    reaches_white = high > 127 if rows.dtype == np.uint8 else high == 1
    return (side, side) if reaches_white or _is_smooth(rows, side) else None


def _is_smooth(rows: Numbers, side: int) -> bool:
    """Tell whether a pixel is more like the one below it than like one far away."""
    some = rows[:: -(-len(rows) // 500)].astype(float)
    some -= some.mean(axis=0)
    itself, below, far = (
        np.sum(some * np.roll(some, shift, axis=1)) for shift in (0, side, (side + 1) * (side // 2))
    )
    return bool(below - far > _SMOOTH * itself)


def check_same_shape(train: Stored, test: Stored) -> None:
    a, b = ([size for size in array.shape[1:] if size != 1] for array in (train, test))
    if math.prod(a) != math.prod(b) or (a != b and min(len(a), len(b)) > 1):
        sizes = [
            f"{math.prod(shape):,} values" + (f" ({times(shape)})" if len(shape) > 1 else "")
            for shape in (a, b)
        ]
        raise DataError(
            f"{train.name} has {sizes[0]} an example, but {test.name} has {sizes[1]}. "
            "Give training and test examples of the same width and shape."
        )


def check_same_scale(images: Sequence[Stored], rows: Sequence[Numbers]) -> None:
    """Scaling only one of the two sets to 0..1 is a common slip that nothing later would show."""
    for i, j in ((0, 1), (1, 0)):
        whole, scaled = rows[i], rows[j]
        if whole.dtype == np.uint8 != scaled.dtype and whole.max() > 127 and scaled.max() <= 1:
            raise DataError(
                f"{images[i].name} has pixels up to {whole.max()}, but {images[j].name} has "
                "none above 1. Save both on the same scale."
            )


def _channels_first(layout: ArrayShape) -> bool:
    return len(layout) == 3 and layout[0] in _CHANNELS and layout[2] not in _CHANNELS
