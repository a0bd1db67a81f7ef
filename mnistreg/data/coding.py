"""How the user's rows and labels relate to the model's, so that new rows can be classified."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data import pixels
from mnistreg.data.cells import as_text
from mnistreg.data.dataset import DataError, Dataset, Feature, Standardisation
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import Stored, listing, quoted
from mnistreg.data.tables import frames, values


def is_frame(value: object) -> bool:
    """Asks without importing pandas, which is slow."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def expand(features: Sequence[Feature], numbers: Numbers, words: Sequence[Numbers]) -> Numbers:
    """Numeric and one-hot coded columns side by side, in the order of `features`."""
    if not words:
        return numbers
    number_columns, word_columns = iter(numbers.T), iter(words)
    columns = []
    for feature in features:
        if feature.categories:
            texts = np.array([as_text(cell) for cell in next(word_columns)], object)
            columns += [texts == category for category in feature.categories]
        else:
            columns.append(next(number_columns))
    return np.column_stack(columns)


def _labels_named(class_names: Sequence[str]) -> Numbers:
    """Numbers if the names are numbers as Python writes them, and otherwise the names."""
    for kind in (int, float):
        with suppress(ValueError):
            if all(str(kind(name)) == name for name in class_names):
                return np.array([kind(name) for name in class_names])
    return np.array(class_names)


@dataclass(frozen=True, eq=False)
class Coding:
    """All that a model must remember of its data. It holds no examples."""

    n_features: int
    class_labels: Numbers
    features: tuple[Feature, ...] | None
    layout: tuple[int, ...] | None
    standardisation: Standardisation | None

    @classmethod
    def of(cls, data: Dataset) -> "Coding":
        origin = data.origin
        labels = origin.class_labels
        if labels is None:
            labels = _labels_named(data.class_names)
        return cls(data.n_features, labels, origin.features, origin.layout, data.standardisation)

    def labels(self, indices: Ints) -> Numbers:
        return np.asarray(self.class_labels[indices])

    def rows(self, raw: Any) -> Numbers:
        """A data frame, rows, images or one of them, in the units of `train_x`."""
        rows = self._from_frame(raw) if is_frame(raw) else self._from_array(np.asarray(raw))
        return self.standardisation.apply(rows) if self.standardisation else rows

    def _from_frame(self, frame: Any) -> Numbers:
        table = frames.open_frame(frame, ReadOptions())
        if self.features is None or all(feature.name[0] == "#" for feature in self.features):
            if not self.features or len(self.features) != table.width:
                return self._from_array(frame.to_numpy())
            places = list(range(table.width))
        elif absent := [f.name for f in self.features if f.name not in table.names]:
            raise DataError(f"The data frame lacks the columns {listing(map(quoted, absent))}.")
        else:
            places = [table.names.index(feature.name) for feature in self.features]
        coded = [i for i, feature in zip(places, self.features, strict=True) if feature.categories]
        found = values.read(table, [i for i in places if i not in coded], coded, [], drop=False)
        for i, feature in zip(places, self.features, strict=True):
            if unknown := {*map(as_text, found.cells.get(i, ()))} - {*feature.categories}:
                raise DataError(
                    f"The data frame, {table.describe(i)} holds {quoted(min(unknown))}, but the "
                    f"model knows only {listing(map(quoted, feature.categories))}."
                )
        return self._from_array(expand(self.features, found.numbers, [*found.cells.values()]))

    def _from_array(self, array: Numbers) -> Numbers:
        if array.size == self.n_features:
            array = array.reshape(1, -1) if array.ndim < 3 else array.reshape(1, *array.shape[-3:])
        if array.ndim < 2 or not array.size or array[0].size != self.n_features:
            raise DataError(
                f"The rows have the shape {array.shape}, but the model has {self.n_features:,} "
                "features. Give a row of that many values for each example."
            )
        # Flat rows are stored as the data's were; images show their own layout.
        layout = self.layout if array.ndim == 2 and self.layout else array.shape[1:]
        return pixels.read_rows(Stored("The array", array.shape, lambda: array), layout)
