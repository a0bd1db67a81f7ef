"""A labelled data set, split into training and test examples."""

import hashlib
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers

_MNIST_CHECKSUMS = {
    "train_x": "741c988805d008ac6e4c904b69001ba184c24b2c540a4ef403f4c71b676cf757",
    "train_y": "e474323ac02fc156161b0bbb1f8c9cfeb327a74bcd9f9680a8385269a24f566c",
    "test_x": "6d87418db22cc8025d05968bec9bd5c3932904b23485740db143a061a2c9d161",
    "test_y": "2fd8de6bdb8d11780b4b96dc57847bcfe6953f7c32aa48bfcd8237c3b7847243",
}
# Relative to a value: a few of float32's last places, and the 15 digits that spreadsheets keep.
_SINGLE_ROUNDING, _DOUBLE_ROUNDING = 4e-7, 2e-14
_UNLIKE = 10  # the ratio of two features' deviations, beyond which their units differ
_OFFSET = 30  # deviations. Divided by a mean so large, a feature varies less than the penalty pulls


class DataError(ValueError):
    """Data that cannot be used. The message names the file, the cause and the mend."""


class DataWarning(UserWarning):
    """A setting has changed the data in a way that may mislead. The message names the mend."""


@dataclass(frozen=True)
class Doubt:
    """What a `DataWarning` said: `missing = "drop"` has changed the balance of the classes."""

    kind: str
    rivals: tuple[str, ...]  # the classes, from the one that lost most
    message: str  # in English
    counts: tuple[tuple[int, int], ...]  # for each, the rows that it lost and those that it had


@dataclass(frozen=True)
class Feature:
    """A column of a table. One of text becomes a feature for each of its categories."""

    name: str
    categories: tuple[str, ...] = ()  # "" stands for a gap

    @property
    def names(self) -> list[str]:
        return [f"{self.name}={word or '(missing)'}" for word in self.categories] or [self.name]


@dataclass(frozen=True, eq=False)
class Origin:
    """The form in which the user gave the data, as far as it is known."""

    features: tuple[Feature, ...] | None = None
    layout: tuple[int, ...] | None = None  # of one example's values
    class_labels: Numbers | None = None  # where they came as values, not as text
    fills: Floats | None = None  # what stands in for each feature's gaps, if gaps are filled


@dataclass(frozen=True, eq=False)
class Standardisation:
    """Each feature's mean and standard deviation in the training set."""

    mean: Floats
    deviation: Floats  # 0 for a constant feature

    def apply(self, rows: Numbers) -> Floats:
        """Raw rows as the model sees them. A constant feature becomes 0."""
        varies = self.deviation > 0
        centred = np.subtract(rows, self.mean, dtype=np.float64)
        np.divide(centred, self.deviation, out=centred, where=varies)
        centred[..., ~varies] = 0
        return np.asarray(centred)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples as rows of feature values, and labels as indices into `class_names`.

    Treat the arrays as read-only: what is derived from them is computed once.
    """

    train_x: Numbers  # (n_train, n_features)
    train_y: Ints  # (n_train,)
    test_x: Numbers  # (n_test, n_features)
    test_y: Ints  # (n_test,)
    class_names: tuple[str, ...]
    image_shape: tuple[int, ...] | None = None  # (height, width) or (height, width, channels)
    # What the reader decided, such as ("label_column", "species").
    notes: tuple[tuple[str, str], ...] = ()
    transposed: bool = False  # images are stored column by column; `picture` turns them upright
    _: KW_ONLY
    feature_names: tuple[str, ...] | None = None  # a table's columns; images have none
    doubts: tuple[Doubt, ...] = ()
    origin: Origin = Origin()
    standardisation: Standardisation | None = None  # these two are set by `standardise`
    unstandardised: "Dataset | None" = None
    is_standardised_unasked: bool = False
    show_examples: bool | None = None  # None is true for MNIST alone

    def __post_init__(self) -> None:
        # Compiled code checks no bounds, so nothing inconsistent may get past this point.
        for part, x, y in (
            ("train", self.train_x, self.train_y),
            ("test", self.test_x, self.test_y),
        ):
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
        """Whether these are MNIST's images and labels, in its order and with its test set."""
        return self.train_x.shape == (60_000, 784) and self.checksums == _MNIST_CHECKSUMS

    @property
    def standardised(self) -> bool:
        return self.standardisation is not None

    @property
    def raw(self) -> "Dataset":
        """The same examples with the values that were read, before any standardising."""
        return self.unstandardised or self

    def deviations(self) -> Floats:
        """Each feature's standard deviation in the training set."""
        x = self.train_x
        low, high = ends = np.array([x.min(axis=0), x.max(axis=0)], np.float64)
        # 0.3 and 0.1 + 0.2 are one value, and their difference must not be divided by.
        with np.errstate(over="ignore"):
            single = (ends == ends.astype(np.float32)).all(axis=0)
        rounding = np.where(single, _SINGLE_ROUNDING, _DOUBLE_ROUNDING) * abs(ends).max(axis=0)
        constant = (high - low <= rounding) & (high - low < 1)
        return np.where(constant, 0.0, x.std(axis=0, dtype=np.float64))

    def has_unlike_units(self) -> bool:
        """Tell whether one scale for all features would silence some of them."""
        if self.image_shape or not (deviations := self.deviations()).any():
            return False
        farthest_mean = abs(self.train_x.mean(axis=0, dtype=np.float64)).max()
        is_offset = farthest_mean > _OFFSET * deviations.max()
        return bool(is_offset or deviations.max() > _UNLIKE * deviations[deviations > 0].min())

    def for_scale(self, pixel_scale: float | None) -> "Dataset":
        """Return the data that a `pixel_scale` applies to: it replaces the default scaling."""
        return self.raw if pixel_scale and self.is_standardised_unasked else self

    @property
    def shows_examples(self) -> bool:
        """Whether a report may draw examples."""
        is_allowed = self.raw.is_mnist if self.show_examples is None else self.show_examples
        return bool(self.image_shape and is_allowed)

    def standardise(self) -> "Dataset":
        """The same examples, with features of mean 0 and deviation 1 in the training set."""
        raw = self.raw
        mean = raw.train_x.mean(axis=0, dtype=np.float64)
        standardisation = Standardisation(mean, raw.deviations())
        return replace(
            raw,
            train_x=standardisation.apply(raw.train_x),
            test_x=standardisation.apply(raw.test_x),
            standardisation=standardisation,
            unstandardised=raw,
        )

    def picture(self, row: Numbers) -> Numbers:
        """One example, or one class's weights, as an upright image. Needs an `image_shape`."""
        if self.image_shape is None:
            raise ValueError("These examples are not images.")
        image = row.reshape(self.image_shape)
        return image.swapaxes(0, 1) if self.transposed else image

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest value in the training set."""
        return float(self.train_x.min()), float(self.train_x.max())

    @property
    def largest_value(self) -> float:
        """The default `pixel_scale`. Standardised features need no scaling."""
        if self.standardised:
            return 1.0
        return max(map(abs, self.value_range)) or 1.0

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each array's values in row order; labels count as 64-bit integers."""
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
        """Identifies everything here that a numerical result can depend on."""
        layout = self.train_x.shape, self.train_x.dtype.str, self.test_x.dtype.str, self.n_classes
        return hashlib.sha256(repr((layout, self.checksums)).encode()).hexdigest()
