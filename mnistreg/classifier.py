"""This module makes a model of the weights, for rows and labels as the user has them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mnistreg import model
from mnistreg.arrays import Floats, Numbers
from mnistreg.data import pixels
from mnistreg.data.dataset import Dataset, Origin, Standardisation
from mnistreg.data.errors import DataError, listing, quoted
from mnistreg.data.labels import plain_spelling
from mnistreg.data.numpy_arrays import as_rows
from mnistreg.data.readers import LazyArray, ReadOptions
from mnistreg.data.tables import frames, values


def exact_scores(x: Numbers, weights: Floats, bias: Floats) -> Floats:
    """Return x W' + b. Unlike in a matrix product, classes with equal weights are sure to tie."""
    x, weights = np.ascontiguousarray(x, float), np.ascontiguousarray(weights)
    return np.asarray(np.vecdot(x[:, None], weights) + bias)


def _labels_named(class_names: Sequence[str]) -> Numbers:
    """Return the names as numbers if Python writes numbers so, and otherwise as text."""
    for kind in (int, float):
        with suppress(ValueError):
            if all(str(kind(name)) == name for name in class_names):
                return np.array([kind(name) for name in class_names])
    return np.array(class_names)


@dataclass(frozen=True, eq=False)
class Coding:
    """A Coding is all that a model must remember of its data. It holds no examples."""

    n_features: int
    class_labels: Numbers
    origin: Origin
    standardisation: Standardisation | None

    @classmethod
    def of(cls, data: Dataset) -> "Coding":
        labels = data.origin.class_labels
        if labels is None:
            labels = _labels_named(data.class_names)
        return cls(data.n_features, labels, data.origin, data.standardisation)

    def for_raw_rows(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Turn weights and biases for `train_x` into those for flat rows as they were loaded."""
        if standard := self.standardisation:
            weights = weights / standard.divisor
            bias = bias - weights @ standard.mean
        places = LazyArray.of("", np.arange(self.n_features)[None])  # colour planes were moved
        (origins,) = pixels.read_rows(places, self.origin.layout or (), keeps_gaps=False)
        return weights[:, origins.argsort()], bias.copy()

    def rows(self, raw: Any) -> Numbers:
        """Return a data frame, rows, images or a single example in the units of `train_x`."""
        raw = frames.from_polars(raw)
        rows = self._from_frame(raw) if frames.is_frame(raw) else self._from_array(as_rows(raw))
        if self.origin.fills is not None:
            rows = pixels.fill_gaps(rows, self.origin.fills)
        return self.standardisation.apply(rows) if self.standardisation else rows

    def _from_frame(self, frame: Any) -> Numbers:
        table, features = frames.open_frame(frame, ReadOptions()), self.origin.features
        place_of = {name: i for i, name in reversed(list(enumerate(table.names)))}
        # Columns are matched by name, or by position if the training table had no names.
        if features is None or all(feature.name[0] == "#" for feature in features):
            if not features or len(features) != table.width:
                return self._from_array(frame.to_numpy())
            places = list(range(table.width))
        elif absent := [feature.name for feature in features if feature.name not in place_of]:
            raise DataError(f"The data frame lacks the columns {listing(map(quoted, absent))}.")
        else:
            places = [place_of[feature.name] for feature in features]
        coded = {i: f.categories for i, f in zip(places, features, strict=True) if f.categories}
        numeric = np.repeat(places, [feature.size for feature in features]).tolist()
        found, unread = values.read(table, numeric, [*coded], [])
        gaps = values.gaps(table, found, numeric, [*coded]) if self.origin.fills is None else {}
        if unread or gaps:
            advice = '\nTo have gaps filled, train on data that was loaded with missing="fill".'
            raise DataError(values.describe_faults(table, unread, gaps) + (advice if gaps else ""))
        for i, categories in coded.items():
            usual = {plain_spelling(word): word for word in categories}
            variants = {*found.words[i]} - {*categories}
            found.respell(i, {word: usual.get(plain_spelling(word), word) for word in variants})
            if unknown := {*found.words[i]} - {*categories, ""}:
                raise DataError(
                    f"The data frame, {table.describe(i)} holds {quoted(min(unknown))}, but the "
                    f"model knows only {listing(map(quoted, filter(None, categories)))}."
                )
        return self._from_array(values.expand(features, found.numbers, [*found.words.values()]))

    def _from_array(self, array: Numbers) -> Numbers:
        if array.size == self.n_features:
            array = array.reshape(1, -1) if array.ndim < 3 else array.reshape(1, *array.shape[-3:])
        if array.ndim < 2 or not array.size or array[0].size != self.n_features:
            raise DataError(
                f"The rows have the shape {array.shape}, but the model has {self.n_features:,} "
                "features. Give a row of that many values for each example, or a data frame."
            )
        # Flat rows are taken to have the training data's layout. Images show their own.
        layout = self.origin.layout if array.ndim == 2 and self.origin.layout else array.shape[1:]
        lazy = LazyArray.of("The array", array)
        return pixels.read_rows(lazy, layout, keeps_gaps=self.origin.fills is not None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier:
    """This is the base of `Run` and `Optimum`. It has scikit-learn's names."""

    weights: Floats  # (n_classes, n_features), for `train_x` divided by `pixel_scale`
    bias: Floats  # (n_classes,)
    pixel_scale: float
    balanced_accuracy: float  # the mean of the classes' test accuracies
    coding: Coding | None = field(default=None, repr=False)

    @property
    def _coding(self) -> Coding:
        if self.coding is None:
            raise ValueError("Only what `train`, `track` or `solve` returns can predict.")
        return self.coding

    @property
    def coef_(self) -> Floats:
        return self._coding.for_raw_rows(self.weights / self.pixel_scale, self.bias)[0]

    @property
    def intercept_(self) -> Floats:
        return self._coding.for_raw_rows(self.weights / self.pixel_scale, self.bias)[1]

    @property
    def classes_(self) -> Numbers:
        return self._coding.class_labels.copy()

    def predict(self, rows: Any) -> Numbers:
        """Return a label for each of `rows`. Both have the form in which `load` was given them."""
        return np.asarray(self.classes_[self._scores(rows).argmax(axis=1)])

    def predict_proba(self, rows: Any) -> Floats:
        """Return the probability of each of `classes_`, for each of `rows`."""
        return np.exp(model.log_softmax(self._scores(rows)))

    def _scores(self, rows: Any) -> Floats:
        return exact_scores(self._coding.rows(rows), self.weights / self.pixel_scale, self.bias)
