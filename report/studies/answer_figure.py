"""This module draws the first screen's figure: the evidence for the recommendation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mnistreg.studies.batch_rule import NEAR_ENOUGH

from ..config.planning import first_experiment
from ..figures.analysis import Analysis
from ..figures.curves import curves
from ..figures.shapes import GREY, LOG_LOG, Area, Chart, Note, Panel, Side, Style, line
from ..findings.groups import of_first_groups

_MOST_GROUPS = 8
_SHORT_NOTE, _LONG_NOTE = 0.07, 0.3  # their widths, as shares of the axis
_HEIGHT = 1.2  # inches, so that the figure fits on the first screen


def answer(analysis: Analysis) -> Chart:
    """Draw the distance and the steps of each batch size, or else the first experiment."""
    tables, words, found = analysis.tables, analysis.words, analysis.findings["recommendation"]
    if "equal_work" not in tables.frames:
        runs = of_first_groups(first_experiment(tables.runs()), _MOST_GROUPS)
        chart = curves(analysis, runs, "epochs", ["distance", "test_accuracy"])
        low = [replace(one, height=_HEIGHT) for one in chart.panels if isinstance(one, Panel)]
        return replace(chart, panels=low)

    (setup,), means = tables.rows("equal_work_setup"), tables.frames["equal_work_best"]
    means = means.set_index("batch_size")
    # Distances below the error of the optimum itself cannot be told apart.
    distances, steps = means["distance"].clip(lower=2 * setup.distance_bound), means["steps"]
    near = _panel(analysis, distances, words.text("axes", "final_distance"))
    cost = _panel(analysis, steps, words.text("axes", "steps_taken"))
    if found.verdict != "recommended":
        return Chart([near, cost])

    chosen = setup.batch_size
    near = _ringed(near, distances, chosen, words.text("notes", "use", size=chosen))
    ends, lowest = distances.index[[0, -1]].to_numpy(float), np.full(2, distances.min())
    good = Area(ends, lowest, lowest * NEAR_ENOUGH, GREY)
    saving = steps.iloc[0] / steps[chosen]
    note = words.text("notes", "fewer_steps", factor=round(saving)) if saving >= 2 else ""
    return Chart([replace(near, areas=[good]), _ringed(cost, steps, chosen, note)])


def _panel(analysis: Analysis, values: pd.Series, label: str) -> Panel:
    """Make a panel with a dot for the value at each batch size."""
    sizes = values.index.tolist()
    colours = analysis.palette.of_values("batch_size", sizes)
    lines = [line(sizes, values, Style(GREY), LOG_LOG)]
    lines += [
        line([size], [values[size]], Style(colours[size], mark="dot"), LOG_LOG) for size in sizes
    ]
    labels = analysis.words.text("axes", "batch_size"), label
    return Panel(labels, LOG_LOG, lines, height=_HEIGHT)


def _ringed(panel: Panel, values: pd.Series, chosen: int, note: str) -> Panel:
    """Put a ring around the chosen batch size's dot, with a note beside it."""
    ring = line([chosen], [values[chosen]], Style(mark="halo"), LOG_LOG)
    # The note stands above, and leans away from the rising side of the curve, unless the edge is
    # there. At the low end of a falling curve it stands before the ring.
    first, last = np.log(values.index[[0, -1]].to_numpy(float))
    place = (np.log(chosen) - first) / (last - first or 1)
    side: Side
    if values.iloc[-1] > values.iloc[0]:
        side = "left" if place >= _SHORT_NOTE else "right"
    else:
        side = "right" if place <= 1 - _LONG_NOTE else "before"
    if side == "before":  # it needs space below the curve
        low, high = values.min(), values.max()
        panel = replace(panel, y_range=(low * (low / high) ** 0.1, high))
    notes = [Note(chosen, values[chosen], note, side)] if note else []
    return replace(panel, lines=[*panel.lines, ring], notes=notes)
