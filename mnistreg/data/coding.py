"""How the user's rows and labels relate to the model's, so that new rows can be classified."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data import gaps, pixels
from mnistreg.data.cells import plain_spelling
from mnistreg.data.dataset import DataError, Dataset, Feature, Origin, Standardisation
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import Stored, listing, quoted
from mnistreg.data.tables import faults, frames, values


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
            texts = next(word_columns)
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
    origin: Origin
    standardisation: Standardisation | None

    @classmethod
    def of(cls, data: Dataset) -> "Coding":
        labels = data.origin.class_labels
        if labels is None:
            labels = _labels_named(data.class_names)
        return cls(data.n_features, labels, data.origin, data.standardisation)

    def labels(self, indices: Ints) -> Numbers:
        return np.asarray(self.class_labels[indices])

    def rows(self, raw: Any) -> Numbers:
        """A data frame, rows, images or one of them, in the units of `train_x`."""
        rows = self._from_frame(raw) if is_frame(raw) else self._from_array(np.asarray(raw))
        if self.origin.fills is not None:
            rows = gaps.filled(rows, self.origin.fills)
        return self.standardisation.apply(rows) if self.standardisation else rows

    def _from_frame(self, frame: Any) -> Numbers:
        table, features = frames.open_frame(frame, ReadOptions()), self.origin.features
        named = {name: i for i, name in reversed(list(enumerate(table.names)))}
        if features is None or all(feature.name[0] == "#" for feature in features):
            if not features or len(features) != table.width:
                return self._from_array(frame.to_numpy())
            places = list(range(table.width))
        elif absent := [feature.name for feature in features if feature.name not in named]:
            raise DataError(f"The data frame lacks the columns {listing(map(quoted, absent))}.")
        else:
            places = [named[feature.name] for feature in features]
        known = {i: f.categories for i, f in zip(places, features, strict=True) if f.categories}
        found, its_faults = values.read(table, [i for i in places if i not in known], [*known], [])
        if its_faults := [f for f in its_faults if not f.is_gap or self.origin.fills is None]:
            advice = 'To have gaps filled, train on data that was loaded with missing="fill".'
            has_gaps = any(fault.is_gap for fault in its_faults)
            raise DataError(
                faults.described(table, its_faults) + (f"\n{advice}" if has_gaps else "")
            )
        for i, categories in known.items():
            usual = {plain_spelling(word): word for word in categories}
            variants = {*found.words[i]} - {*categories}
            found.respell(i, {word: usual.get(plain_spelling(word), word) for word in variants})
            if unknown := {*found.words[i]} - {*categories, ""}:
                raise DataError(
                    f"The data frame, {table.describe(i)} holds {quoted(min(unknown))}, but the "
                    f"model knows only {listing(map(quoted, filter(None, categories)))}."
                )
        return self._from_array(expand(features, found.numbers, [*found.words.values()]))

    def _from_array(self, array: Numbers) -> Numbers:
        if array.size == self.n_features:
            array = array.reshape(1, -1) if array.ndim < 3 else array.reshape(1, *array.shape[-3:])
        if array.ndim < 2 or not array.size or array[0].size != self.n_features:
            raise DataError(
                f"The rows have the shape {array.shape}, but the model has {self.n_features:,} "
                "features. Give a row of that many values for each example."
            )
        # Flat rows are stored as the data's were; images show their own layout.
        layout = self.origin.layout if array.ndim == 2 and self.origin.layout else array.shape[1:]
        stored = Stored("The array", array.shape, lambda: array)
        return pixels.read_rows(stored, layout, keeps_gaps=self.origin.fills is not None)
