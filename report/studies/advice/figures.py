"""This module draws the advised batch size against the budget."""

from dataclasses import replace

import numpy as np

from mnistreg.method_traits import traits_of

from ...figures.analysis import Analysis
from ...figures.charts import uncovered
from ...figures.shapes import GREY, LOG_LOG, SPREAD, Area, Chart, Note, Panel, Style, line
from ...wording import formats
from ...wording.names import method_in_words
from .findings import predicted, usable_rows

_MOST_TICKS, _MOST_NOTES = 7, 12
_MARGIN = 1.25  # the factor by which the axis reaches beyond the budgets


def advice(analysis: Analysis) -> Chart:
    words, rows = analysis.words, usable_rows(analysis.tables)
    (setup,) = analysis.tables.rows("advice_setup")
    lines, areas, legend = [], [], []
    methods = list(dict.fromkeys(row.method for row in rows))
    colours = analysis.palette.of_values("method", methods)
    for method in methods:
        own = [row for row in rows if row.method == method]
        style, name = Style(colours[method]), method_in_words(method, False, words)
        points = [row.epochs for row in own], [row.batch_size for row in own]
        lines.append(replace(line(*points, style, LOG_LOG), name=name, has_dots=True))
        legend.append((style, name))
        if traits_of(method).is_plain:
            areas.append(_rule(points[0], [predicted(row, setup.train_size) for row in own]))
    if areas:
        legend.append((SPREAD, words.text("legends", "rule")))

    budgets = sorted({row.epochs for row in rows})
    shown = sorted({(row.epochs, row.batch_size) for row in rows})
    notes = [
        Note(epochs, size, formats.number(size), "below" if (epochs, 2 * size) in shown else "left")
        for epochs, size in shown
    ]
    panel = Panel(
        (words.text("axes", "budget"), words.text("axes", "advised")),
        LOG_LOG,
        lines,
        areas=areas,
        notes=notes if len(notes) <= _MOST_NOTES else [],
        x_range=(budgets[0] / _MARGIN, budgets[-1] * _MARGIN),
        x_ticks=tuple(budgets) if len(budgets) <= _MOST_TICKS else (),
    )
    sizes = panel.values("y")
    panel, _ = uncovered(replace(panel, y_range=(sizes.min() / _MARGIN**2, sizes.max())))
    return Chart([panel], legend)


def _rule(budgets: list[int], ranges: list[tuple[float, float]]) -> Area:
    """Return the band of the batch sizes that the rule predicts for these budgets."""
    epochs = np.array(budgets, float)
    if len(budgets) == 1:  # it would have no width
        epochs, ranges = epochs * [1 / _MARGIN, _MARGIN], 2 * ranges
    low, high = np.transpose(ranges)
    return Area(epochs, low, high, GREY)
