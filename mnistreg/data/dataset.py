"""This module defines a `Dataset`: labelled examples, split into a training and a test set."""

import hashlib
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.data.errors import DataError

_MNIST_FINGERPRINT = "fe7c01d65f90045fa28762cba1d91d9e9cf6dbe0ac0228ba95c494b744ef9c97"
# Relative rounding errors: a few of float32's last places, and a spreadsheet's 15 digits.
_SINGLE_ROUNDING, _DOUBLE_ROUNDING = 4e-7, 2e-14
_UNLIKE = 10  # two features have unlike units if their standard deviations differ by this factor
_OFFSET = 30  # scaled by a mean this many deviations from 0, no feature outweighs the penalty


@dataclass(frozen=True)
class Doubt:
    """A Doubt records a `DataWarning`: `missing = "drop"` changed the balance of the classes."""

    rivals: tuple[str, ...]  # the classes, starting with the one that lost the largest share
    message: str  # in English
    counts: tuple[tuple[int, int], ...]  # for each class, the rows lost and the rows that it had


@dataclass(frozen=True)
class Feature:
    """A Feature is a table's column: of numbers, of vectors, or of text that is one-hot coded."""

    name: str
    categories: tuple[str, ...] = ()  # "" stands for a gap
    size: int = 1  # how many numbers a cell holds

    @property
    def names(self) -> list[str]:
        if self.size > 1:
            return [f"{self.name}[{i}]" for i in range(self.size)]
        return [f"{self.name}={word or '(missing)'}" for word in self.categories] or [self.name]


@dataclass(frozen=True, eq=False)
class Origin:
    """An Origin records the form of the user's data, so that new rows can be read alike."""

    features: tuple[Feature, ...] | None = None  # a table's columns
    layout: tuple[int, ...] | None = None  # the shape in which one example was stored
    class_labels: Numbers | None = None  # each class's label in its own type, unless that is text
    fills: Floats | None = None  # with `missing = "fill"`, the value that fills each column


@dataclass(frozen=True, eq=False)
class Standardisation:
    """A Standardisation holds each feature's mean and standard deviation in the training set."""

    mean: Floats
    divisor: Floats  # the deviation, or infinity for a constant feature

    def apply(self, rows: Numbers) -> Floats:
        """Return the rows standardised. A constant feature becomes 0."""
        centred: Floats = np.subtract(rows, self.mean, dtype=np.float64)
        return np.divide(centred, self.divisor, out=centred)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A Dataset holds examples as rows of features, and labels as indices into `class_names`.

    Treat the arrays as read-only: what is derived from them is computed once.
    """

    train_x: Numbers  # (n_train, n_features)
    train_y: Ints  # (n_train,)
    test_x: Numbers  # (n_test, n_features)
    test_y: Ints  # (n_test,)
    class_names: tuple[str, ...]
    image_shape: tuple[int, ...] | None = None  # (height, width) or (height, width, channels)
    _: KW_ONLY
    # What the reader decided, such as ("label_column", "species").
    notes: tuple[tuple[str, str], ...] = ()
    transposed: bool = False  # images are stored column by column; `picture` turns them upright
    feature_names: tuple[str, ...] | None = None  # a table's columns; images have none
    doubts: tuple[Doubt, ...] = ()
    origin: Origin = Origin()
    standardisation: Standardisation | None = None  # these two are set by `standardise`
    unstandardised: "Dataset | None" = None
    is_standardised_unasked: bool = False  # `load` chose to standardise, and not the user
    show_examples: bool | None = None  # None shows MNIST's examples, and no others

    def __post_init__(self) -> None:
        # Compiled code checks no bounds, so nothing inconsistent may get past this point.
        for part in ("train", "test"):
            x, y = getattr(self, f"{part}_x"), getattr(self, f"{part}_y")
            if x.ndim != 2 or not x.size or y.shape != x.shape[:1] or x.shape[1] != self.n_features:
                raise DataError(
                    f"{part}_x has shape {x.shape} and {part}_y has shape {y.shape}. "
                    "Give one row and one label for each example, and rows of one width."
                )
            if y.dtype.kind not in "iu" or y.min() < 0 or y.max() >= self.n_classes:
                raise DataError(f"{part}_y must hold whole numbers from 0 to {self.n_classes - 1}.")
        if self.feature_names is not None and len(self.feature_names) != self.n_features:
            raise DataError(f"feature_names must have {self.n_features} names, one a column.")

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self.train_y)} train, {len(self.test_y)} test, "
            f"{self.n_features} features, {self.n_classes} classes)"
        )

    @property
    def n_features(self) -> int:
        return int(self.train_x.shape[1])

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def is_mnist(self) -> bool:
        """Tell whether these are MNIST's images and labels, in its order and with its test set."""
        return self.train_x.shape == (60_000, 784) and self.fingerprint == _MNIST_FINGERPRINT

    @property
    def standardised(self) -> bool:
        return self.standardisation is not None

    @property
    def raw(self) -> "Dataset":
        """Return the same examples with the values that were read, before any standardising."""
        return self.unstandardised or self

    def deviations(self) -> Floats:
        """Return each feature's standard deviation in training, or 0 if it is only rounding."""
        x = self.train_x
        low, high = ends = np.array([x.min(axis=0), x.max(axis=0)], np.float64)
        # 0.3 and 0.1 + 0.2 are one value, and their difference must not be divided by.
        with np.errstate(over="ignore"):
            single = (ends == ends.astype(np.float32)).all(axis=0)
        rounding = np.where(single, _SINGLE_ROUNDING, _DOUBLE_ROUNDING) * abs(ends).max(axis=0)
        constant = (high - low <= rounding) & (high - low < 1)
        return np.where(constant, 0.0, x.std(axis=0, dtype=np.float64))

    def has_unlike_units(self) -> bool:
        """Tell whether one scale for all features would make some of them too small to count."""
        if self.image_shape or not (deviations := self.deviations()).any():
            return False
        farthest_mean = abs(self.train_x.mean(axis=0, dtype=np.float64)).max()
        is_offset = farthest_mean > _OFFSET * deviations.max()
        return bool(is_offset or deviations.max() > _UNLIKE * deviations[deviations > 0].min())

    def for_scale(self, pixel_scale: float | None) -> "Dataset":
        """Return the data that `pixel_scale` applies to: it undoes automatic standardising."""
        return self.raw if pixel_scale and self.is_standardised_unasked else self

    @property
    def shows_examples(self) -> bool:
        """Tell whether a report may draw examples."""
        is_allowed = self.raw.is_mnist if self.show_examples is None else self.show_examples
        return bool(self.image_shape and is_allowed)

    def standardise(self) -> "Dataset":
        """Return a copy whose features have mean 0 and deviation 1 in the training set."""
        raw = self.raw
        mean, deviations = raw.train_x.mean(axis=0, dtype=np.float64), raw.deviations()
        standardisation = Standardisation(mean, np.where(deviations > 0, deviations, np.inf))
        return replace(
            raw,
            train_x=standardisation.apply(raw.train_x),
            test_x=standardisation.apply(raw.test_x),
            standardisation=standardisation,
            unstandardised=raw,
        )

    def picture(self, row: Numbers) -> Numbers:
        """Return one example, or one class's weights, as an upright image."""
        if self.image_shape is None:
            raise ValueError("These examples are not images.")
        image = row.reshape(self.image_shape)
        return image.swapaxes(0, 1) if self.transposed else image

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """Return the least and the greatest value in the training set."""
        return float(self.train_x.min()), float(self.train_x.max())

    @property
    def largest_value(self) -> float:
        """Return the default `pixel_scale`. Standardised features need no scaling."""
        if self.standardised:
            return 1.0
        return max(map(abs, self.value_range)) or 1.0

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Return the SHA-256 of each array in row order, with labels as 64-bit integers."""
        arrays = {
            "train_x": self.train_x,
            "train_y": self.train_y.astype("<i8"),
            "test_x": self.test_x,
            "test_y": self.test_y.astype("<i8"),
        }
        return {
            name: hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
            for name, array in arrays.items()
        }

    @property
    def fingerprint(self) -> str:
        """Return a hash of everything in the data that a numerical result can depend on."""
        layout = self.train_x.shape, self.train_x.dtype.str, self.test_x.dtype.str, self.n_classes
        return hashlib.sha256(repr((layout, self.checksums)).encode()).hexdigest()
