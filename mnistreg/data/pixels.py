"""This module turns examples of any type and layout into rows, and finds their image shape."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mnistreg.arrays import Floats, Numbers
from mnistreg.data.errors import DataError, size_text
from mnistreg.data.readers import LazyArray

ArrayShape = tuple[int, ...]

_CHANNELS = (1, 3, 4)
_BLOCK = 1 << 20  # so many values are converted at a time, to keep memory small
_LEAST_GUESSED_SIDE = 8
_SMOOTH = 0.2  # in images, neighbouring pixels correlate this much more than distant ones


def narrowest(values: Numbers) -> Numbers:
    """Return the values as uint8, float32 or float64: the first type that holds them exactly."""
    if values.dtype == np.uint8:
        return values
    blocks = np.array_split(values.reshape(-1), 1 + values.size // _BLOCK)
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (np.uint8, np.float32):
            if all(np.array_equal(block.astype(dtype), block, equal_nan=True) for block in blocks):
                return values.astype(dtype, copy=False)
        return values.astype(np.float64, copy=False)


def read_rows(images: LazyArray, layout: ArrayShape, keeps_gaps: bool) -> Numbers:
    """Return one row an example, with colour channels last. Refuse what is not finite."""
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
    if rows.dtype == np.uint8:
        return rows
    is_usable = ~np.isinf(rows).any(axis=1) if keeps_gaps else np.isfinite(rows).all(axis=1)
    if not is_usable.all():
        row = int(is_usable.argmin())
        raise DataError(
            f"{images.place(row)} holds {'infinity' if np.isinf(rows[row]).any() else 'NaN'}. "
            'Put a finite number there or remove that example. For NaN, set missing = "fill".'
        )
    return rows


def column_means(rows: Numbers) -> Floats:
    """Return each column's mean without its gaps, or 0 if the column has only gaps."""
    is_filled = ~np.isnan(rows)
    found = rows.sum(axis=0, dtype=np.float64, where=is_filled) / is_filled.sum(axis=0).clip(1)
    # Rounding in a long sum must not give a constant column a second value.
    return np.asarray(np.fmin(np.fmax(found, np.fmin.reduce(rows)), np.fmax.reduce(rows)))


def fill_gaps(rows: Numbers, fills: Floats) -> Numbers:
    gaps = np.isnan(rows)
    return narrowest(np.where(gaps, fills, rows)) if gaps.any() else rows


def choose_layout(images: Sequence[LazyArray], setting: Sequence[int] | None) -> ArrayShape:
    """Return the shape in which one example is stored, given the `image_shape` setting."""
    layout = max((array.shape[1:] for array in images), key=len)
    if len(layout) == 2 and 1 in layout:  # a single row, as of a pooled embedding, is no image
        layout = (math.prod(layout),)
    if not setting or tuple(setting) == image_shape(layout):
        return layout
    wanted = tuple(setting)
    if min(wanted) < 1 or not image_shape(wanted) or math.prod(wanted) != math.prod(layout):
        raise DataError(
            f"image_shape = {list(wanted)} under [data] is no shape for the {math.prod(layout):,} "
            f"values of an example in {images[0].name}. Give [height, width], [height, width, 3] "
            "for colour, [3, height, width] for colour planes, or [] for rows that are not images."
        )
    return wanted


def image_shape(layout: ArrayShape) -> ArrayShape | None:
    """Return (height, width) or (height, width, channels) if the layout is an image's."""
    if _channels_first(layout):
        layout = (*layout[1:], layout[0])
    if len(layout) == 3 and layout[2] in _CHANNELS:
        return layout[:2] if layout[2] == 1 else layout
    return layout if len(layout) == 2 else None


def guess_shape(rows: Numbers, are_pixels: bool | None) -> ArrayShape | None:
    """Guess whether flat rows are square images. A square width alone is not enough."""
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


def check_same_shape(train: LazyArray, test: LazyArray) -> None:
    a, b = ([size for size in array.shape[1:] if size != 1] for array in (train, test))
    if math.prod(a) != math.prod(b) or (a != b and min(len(a), len(b)) > 1):
        raise DataError(
            f"{train.name} has {size_text(a or [1])} values an example, but {test.name} has "
            f"{size_text(b or [1])}. Give training and test examples of the same width and shape."
        )


def check_same_scale(images: Sequence[LazyArray], rows: Sequence[Numbers]) -> None:
    """Refuse two sets of which only one is scaled to 0..1, as nothing later would show it."""
    for i, j in ((0, 1), (1, 0)):
        whole, scaled = rows[i], rows[j]
        if whole.dtype == np.uint8 != scaled.dtype and whole.max() > 127 and scaled.max() <= 1:
            raise DataError(
                f"{images[i].name} has pixels up to {whole.max()}, but {images[j].name} has "
                "none above 1. Save both on the same scale."
            )


def _channels_first(layout: ArrayShape) -> bool:
    return len(layout) == 3 and layout[0] in _CHANNELS and layout[2] not in _CHANNELS
