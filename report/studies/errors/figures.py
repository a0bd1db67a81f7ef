"""This module draws the confusion matrix, and pictures of mistakes."""

import numpy as np

from ...figures.analysis import Analysis
from ...figures.layout import short_names
from ...figures.pictures import examples
from ...figures.shapes import COLOURS, GREY, Chart, Matrix, tint

_MOST_WITH_COUNTS = 20  # classes


def mistakes(analysis: Analysis) -> Chart:
    results, tables, words = analysis.results, analysis.tables, analysis.words
    rows = tables.rows("mistakes")
    labels = [words.text("legends", "mistake", **row._asdict()) for row in rows]
    return examples(analysis, results.data.raw.test_x[[row.example for row in rows]], labels)


def confusion(analysis: Analysis) -> Chart:
    results, tables, words = analysis.results, analysis.tables, analysis.words
    cells, size = tables.frames["confusion"], results.data.n_classes
    counts = np.zeros((size, size), np.int64)
    counts[cells["true_class"], cells["predicted_class"]] = cells["count"]
    wrong = counts * (1 - np.eye(size))
    tints = np.full((size, size, 4), tint(COLOURS[3], 0))
    tints[..., 3] = 0.75 * wrong / max(1, wrong.max())
    tints[np.diag_indices(size)] = tint(GREY, 0.2)
    written = np.argwhere(counts).tolist() if size <= _MOST_WITH_COUNTS else []
    entries = {(row, column): f"{counts[row, column]:,}" for row, column in written}
    classes = short_names(results.data.class_names)
    labels = words.text("axes", "prediction"), words.text("axes", "label")
    return Chart([Matrix(labels, classes, classes, tints, entries, square=True)])
