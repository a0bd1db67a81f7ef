"""This module checks what a reader found and makes a `Dataset`, alike for every format."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data import labels, leaks, pixels
from mnistreg.data.dataset import Dataset, Origin
from mnistreg.data.errors import DataError, check_values, in_toml, listing, quoted, size_text
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions
from mnistreg.data.split import stratified_split

# Copies of training rows stay in a test set up to the first share, and are refused above the last.
_FEW_COPIES, _MANY_COPIES = 0.005, 0.2


def assemble(
    parts: Sequence[RawSplit],
    options: ReadOptions,
    image_shape: Sequence[int] | None,
    class_names: Sequence[str] | None,
) -> Dataset:
    """Make a Dataset from `parts`, which are the training set and any test set.

    Shapes are checked first and labels next, so most refusals come before any pixel is read.
    """
    train = parts[0]
    images = [part.x for part in parts]
    for part in parts:
        _check_shapes(part.x, part.y)
    if len(parts) == 2:
        pixels.check_same_shape(*images)
    check_values(" with ".join(x.name for x in images), sum(math.prod(x.shape) for x in images))
    layout = pixels.choose_layout(images, image_shape)
    ys, names = labels.encode(parts, options.renames)
    class_labels, declared = None, labels.declared_names(parts, names)
    class_names = declared if class_names is None else class_names
    if class_names is not None:
        names = labels.name_classes(train.y.name, names, class_names)
    else:
        labels.refuse_typos(train, names, ys[0], options.renames)
        if train.original_labels is not None and not options.renames:
            firsts = np.unique(ys[0], return_index=True)[1]
            class_labels = np.array(train.original_labels[firsts].tolist())
    xs = [pixels.read_rows(array, layout, options.missing == "fill") for array in images]
    if len(parts) == 2:
        pixels.check_same_scale(images, xs)
    xs = [x.astype(np.result_type(*xs), copy=False) for x in xs]
    notes = list(train.notes)
    notes += [("renamed_label", f"{old} → {new}") for old, new in options.renames.items()]

    shape = pixels.image_shape(layout) if image_shape is None or len(image_shape) else None
    if image_shape is None and len(layout) == 1:
        shape = pixels.guess_shape(xs[0], train.are_pixels)
        if shape:
            notes.append(("guessed_shape", size_text(shape)))
    if not shape and xs[0].shape[1] > 1:
        _refuse_leaks(train, xs[0], ys[0])

    originals = leaks.originals(xs, ys)
    if len(parts) == 2:
        is_new = _usable_test_rows(parts, originals[len(ys[0]) :] >= len(ys[0]))
        if not is_new.all():
            xs[1], ys[1] = xs[1][is_new], ys[1][is_new]
            notes.append(("copied_test_rows", str(np.sum(~is_new))))
    else:
        kept, held = stratified_split(ys[0], originals, max(1, round(len(ys[0]) / 7)))
        if not len(held):
            raise DataError(
                f"{train.y.name} has only one example of each class, or copies of it, so "
                "none can be held out for testing. Add examples, or set test under [data]."
                + train.label_hint
            )
        xs, ys = [xs[0][kept], xs[0][held]], [ys[0][kept], ys[0][held]]
        notes.append(("held_out", str(len(held))))
        if copied := len(originals) - len(np.unique(originals)):
            notes.append(("copies_kept_together", str(copied)))
    fills = None
    if options.missing == "fill":
        fills = pixels.column_means(xs[0])
        if count := sum(int(np.isnan(x).sum()) for x in xs):
            notes.append(("filled_numbers", str(count)))
        xs = [pixels.fill_gaps(x, fills) for x in xs]
        xs = [x.astype(np.result_type(*xs), copy=False) for x in xs]
    feature_names = tuple(name for feature in train.features or () for name in feature.names)
    return Dataset(
        train_x=xs[0],
        train_y=ys[0],
        test_x=xs[1],
        test_y=ys[1],
        class_names=names,
        image_shape=shape,
        notes=tuple(notes),
        feature_names=feature_names if feature_names and not shape else None,
        doubts=train.doubts,
        origin=Origin(train.features, layout, class_labels, fills),
    )


def _refuse_leaks(train: RawSplit, x: Numbers, y: Ints) -> None:
    """Refuse the columns that give the labels away, unless the settings name them."""
    features = train.features or ()
    names = [feature.name for feature in features for _ in feature.names]
    names = names or [f"#{i + 1}" for i in range(x.shape[1])]
    for problem, find in (
        ("is the label in another form", leaks.label_copies),
        ("follows the order of the rows, and so do the classes", leaks.sorted_with_the_classes),
    ):
        found = dict.fromkeys(names[i] for i in find(x, y) if names[i] not in train.kept_columns)
        if not found:
            continue
        fix = "Remove it from the features, or else give a table and name it in keep_columns."
        if features:
            keys = [int(name[1:]) if re.fullmatch(r"#\d+", name) else name for name in found]
            drop = in_toml([*train.dropped_columns, *keys])
            fix = (
                f"Under [data], set drop_columns = {drop}, or name it in keep_columns if it is "
                f"known before the label is.{train.label_hint}"
            )
        raise DataError(
            f"{train.x.name}: the feature in column {listing(map(quoted, found))} {problem}, "
            f"so the accuracy would mean nothing. {fix}"
        )


def _usable_test_rows(parts: Sequence[RawSplit], is_new: Numbers) -> Numbers:
    """Return which test rows to use. `is_new` is false for those that copy a training row."""
    test, copied = parts[1].x, np.sum(~is_new)
    if copied > max(2, _MANY_COPIES * len(is_new)) or not is_new.any():
        fix = "remove test"
        if split := dict(parts[0].notes).get("split_column"):
            drop = in_toml([*parts[0].dropped_columns, split])
            fix = f"set drop_columns = {drop} and no split_column"
        raise DataError(
            f"{test.place(int(is_new.argmin()))} is a copy of a training row, as are {copied:,} of "
            f"the {len(is_new):,} test rows, so they test nothing. Give other examples, or {fix} "
            "under [data] to hold out a seventh of the rows."
        )
    return np.asarray(is_new | (copied <= _FEW_COPIES * len(is_new)))


def _check_shapes(x: LazyArray, y: LazyArray) -> None:
    for array in (x, y):
        if not array.shape or min(array.shape) < 1:
            raise DataError(
                f"{array.name} holds no examples: its shape is {array.shape}. "
                "Save it again with one entry for each example."
            )
    if len(x.shape) == 1:
        raise DataError(
            f"{x.name} holds a plain list of {x.shape[0]:,} values, as labels do. Check that "
            "features and labels are not swapped, and give the features a row for each example."
        )
    if x.shape[0] != y.shape[0]:
        raise DataError(
            f"{x.name} has {x.shape[0]:,} examples, but {y.name} has {y.shape[0]:,} labels. "
            "Give one label for each example, from the same data set."
        )
