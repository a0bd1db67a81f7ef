"""This module draws the first screen's figure: the evidence for the recommendation."""

from collections.abc import Container
from dataclasses import replace

import numpy as np
import pandas as pd

from ..config.planning import first_experiment
from ..figures.analysis import Analysis
from ..figures.curves import curves
from ..figures.shapes import GREY, LOG_LOG, SPREAD, Area, Chart, Note, Panel, Style, line
from ..findings import Finding
from ..findings.groups import of_first_groups
from .advice.findings import advised_sizes
from .scaling.findings import reached

_MOST_TICKS, _MOST_GROUPS = 6, 8
_HEIGHT = 1.2  # inches, so that the figure fits on the first screen


def answer(analysis: Analysis) -> Chart:
    found = analysis.findings["recommendation"]
    source = found.value("source", str)
    if source == "scaling":
        return _to_the_target(analysis, found.value("batch_size", int))
    if source == "equal_work":
        return _at_equal_work(analysis, found, analysis.tables.frames["equal_work_best"])
    if source == "advice":
        return _at_equal_work(analysis, found, advised_sizes(analysis.tables, found.evidence))
    compared = found.value("distances", dict) if "distances" in found.evidence else {}
    return _of_runs(analysis, compared)


def _at_equal_work(analysis: Analysis, found: Finding, best: pd.DataFrame) -> Chart:
    words, bound = analysis.words, found.value("distance_bound", float)
    means = best.set_index("batch_size")
    # Distances below the error of the optimum itself cannot be told apart.
    distances, steps = means["distance"].clip(lower=2 * bound), means["steps"]
    near = _panel(analysis, distances, words.text("axes", "final_distance"))
    cost = _panel(analysis, steps, words.text("axes", "steps_taken"))
    if "batch_size" not in found.evidence:
        return Chart([near, cost])

    chosen, tolerance = found.value("batch_size", int), found.value("tolerance", float)
    near = _ringed(near, distances, chosen, words.text("notes", "use", size=chosen))
    ends, lowest = distances.index[[0, -1]].to_numpy(float), np.full(2, distances.min())
    good = Area(ends, lowest, lowest * (1 + tolerance), GREY)
    saving = steps.iloc[0] / steps[chosen]
    note = words.text("notes", "fewer_steps", factor=round(saving)) if saving >= 2 else ""
    key = words.text("legends", "near_enough", tolerance=tolerance)
    return Chart([replace(near, areas=[good]), _ringed(cost, steps, chosen, note)], [(SPREAD, key)])


def _to_the_target(analysis: Analysis, chosen: int) -> Chart:
    words = analysis.words
    means = reached(analysis.tables).groupby("batch_size")[["examples", "steps"]].mean()
    notes = {"examples": words.text("notes", "use", size=chosen), "steps": ""}
    panels = []
    for column, note in notes.items():
        panel = _panel(analysis, means[column], words.text("axes", f"target_{column}"))
        panels.append(_ringed(panel, means[column], chosen, note))
    return Chart(panels)


def _panel(analysis: Analysis, values: pd.Series, label: str) -> Panel:
    """Make a panel with a dot for the value at each batch size."""
    sizes = values.index.tolist()
    colours = analysis.palette.of_values("batch_size", sizes)
    lines = [line(sizes, values, Style(GREY), LOG_LOG)]
    lines += [
        line([size], [values[size]], Style(colours[size], mark="dot"), LOG_LOG) for size in sizes
    ]
    ticks = tuple(sizes) if len(sizes) <= _MOST_TICKS else ()
    labels = analysis.words.text("axes", "batch_size"), label
    return Panel(labels, LOG_LOG, lines, x_ticks=ticks, height=_HEIGHT)


def _ringed(panel: Panel, values: pd.Series, chosen: int, note: str) -> Panel:
    """Put a ring around the chosen batch size's dot, with a note beside it."""
    ring = line([chosen], [values[chosen]], Style(mark="halo"), LOG_LOG)
    # The note leans away from the rising side of the curve, unless the edge is there.
    leans_left = values.iloc[-1] > values.iloc[0]
    place = values.index.tolist().index(chosen) / max(len(values) - 1, 1)
    on_left = place >= 0.25 if leans_left else place > 0.65
    notes = [Note(chosen, values[chosen], note, "left" if on_left else "right")] if note else []
    return replace(panel, lines=[*panel.lines, ring], notes=notes)


def _of_runs(analysis: Analysis, compared: Container[str]) -> Chart:
    """Draw the first experiment's runs, and those that the answer has `compared` with them."""
    every = analysis.tables.runs()
    groups = {(run.experiment, run.group) for run in every if run.id in compared}
    groups |= {(run.experiment, run.group) for run in first_experiment(every)}
    runs = of_first_groups(
        [run for run in every if (run.experiment, run.group) in groups], _MOST_GROUPS
    )
    chart = curves(analysis, runs, "epochs", ["distance", "test_accuracy"])
    low = [replace(one, height=_HEIGHT) for one in chart.panels if isinstance(one, Panel)]
    return replace(chart, panels=low)
