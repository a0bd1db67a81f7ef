"""Checks what a reader found and makes a Dataset of it, in the same way for every form."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mnistreg.data import gaps, labels, pixels
from mnistreg.data.dataset import DataError, Dataset, Origin
from mnistreg.data.limits import check_values
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, times
from mnistreg.data.split import repeats, stratified_split


def assemble(
    parts: Sequence[RawSplit],
    options: ReadOptions,
    image_shape: Sequence[int] | None,
    class_names: Sequence[str] | None,
    transposed: bool,
) -> Dataset:
    """`parts` is the training set, then the test set if there is one.

    Shapes are checked first and labels next, so most refusals come before any pixel is read.
    """
    train = parts[0]
    images = [part.images for part in parts]
    _check_shapes(parts)
    layout = pixels.choose_layout(images, image_shape)
    ys, names = labels.encode(parts, options.renames)
    doubts = list(train.doubts)
    class_labels = None
    if class_names is not None:
        names = labels.name_classes(train.labels.name, names, class_names)
    else:
        counts = Counter(dict(zip(names, np.bincount(ys[0]).tolist(), strict=True)))
        doubts += labels.spelling_doubts(train.labels.name, counts, "class_names")
        if train.given_labels is not None and not options.renames:
            firsts = np.unique(ys[0], return_index=True)[1]
            class_labels = np.array(train.given_labels[firsts].tolist())
    xs = [pixels.read_rows(array, layout, options.missing == "fill") for array in images]
    notes = list(train.notes)
    notes += [("renamed_label", f"{old} → {new}") for old, new in options.renames.items()]

    shape = pixels.image_shape(layout) if image_shape is None or len(image_shape) else None
    if image_shape is None and len(layout) == 1:
        shape = pixels.guess_shape(xs[0], train.named_as_pixels)
        if shape:
            notes.append(("guessed_shape", times(shape)))

    if len(parts) == 2:
        pixels.check_same_scale(images, xs)
    else:
        kept, held = stratified_split(ys[0], max(1, round(len(ys[0]) / 7)))
        if not len(held):
            raise DataError(
                f"{train.labels.name} has only one example of each class, so none can be held "
                f"out for testing. Add examples, or set test under [data].{train.label_hint}"
            )
        xs, ys = [xs[0][kept], xs[0][held]], [ys[0][kept], ys[0][held]]
        notes.append(("held_out", str(len(held))))
        doubts += repeats(train.images.name, xs, ys)
    fills = None
    if options.missing == "fill":
        fills = gaps.means(xs[0])
        if count := sum(int(np.isnan(x).sum()) for x in xs):
            notes.append(("filled_numbers", str(count)))
        xs = [gaps.filled(x, fills) for x in xs]
    xs = [x.astype(np.result_type(*xs), copy=False) for x in xs]
    feature_names = None
    if train.features and not shape:
        feature_names = tuple(name for feature in train.features for name in feature.names)
    return Dataset(
        train_x=xs[0],
        train_y=ys[0],
        test_x=xs[1],
        test_y=ys[1],
        class_names=names,
        image_shape=shape,
        notes=tuple(notes),
        transposed=transposed,
        feature_names=feature_names,
        doubts=tuple(doubts),
        origin=Origin(train.features, layout, class_labels, fills),
    )


def _check_shapes(parts: Sequence[RawSplit]) -> None:
    for part in parts:
        x, y = part.images, part.labels
        for array in (x, y):
            if not array.shape or min(array.shape) < 1:
                raise DataError(
                    f"{array.name} holds no examples: its shape is {array.shape}. "
                    "Save it again with one entry for each example."
                )
        if len(x.shape) == 1:
            raise DataError(
                f"{x.name} holds a plain list of {x.shape[0]:,} values, as labels do. Check that "
                "images and labels are not swapped, and save the images with a row for each."
            )
        if x.shape[0] != y.shape[0]:
            raise DataError(
                f"{x.name} has {x.shape[0]:,} images, but {y.name} has {y.shape[0]:,} labels. "
                "Give one label for each image, from the same data set."
            )
    images = [part.images for part in parts]
    if len(images) == 2:
        pixels.check_same_shape(*images)
    names = " with ".join(array.name for array in images)
    check_values(names, sum(math.prod(array.shape) for array in images))
