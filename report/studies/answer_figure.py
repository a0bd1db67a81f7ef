"""The figure of the first screen: the evidence on which the recommendation rests."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..config.grouping import first_experiment
from ..figures.analysis import Analysis
from ..figures.curves import curves
from ..figures.request import request
from ..figures.shapes import GREY, INK, SPREAD, Area, Chart, Note, Panel, Scale, Shape, Style, line
from ..findings.groups import of_first_groups
from .scaling.findings import reached

_LOGS: tuple[Scale, Scale] = "log", "log"
_MOST_TICKS, _MOST_GROUPS = 6, 8


def answer(analysis: Analysis) -> Chart:
    advice = analysis.findings["recommendation"]
    if advice.verdict == "from scaling":
        return _to_the_target(analysis, advice.evidence["batch_size"])
    if advice.verdict in ("recommended", "smallest", "largest"):
        return _at_equal_work(analysis, advice.evidence)
    return _first_experiment(analysis)


def _at_equal_work(analysis: Analysis, evidence: dict[str, Any]) -> Chart:
    words, chosen = analysis.words, evidence["batch_size"]
    runs = analysis.tables.frames["equal_work"]
    means = runs[runs["best"]].groupby("batch_size")[["distance", "steps"]].mean()
    # Nothing nearer than the optimum's own bound is told apart.
    distances = means["distance"].clip(lower=2 * evidence["distance_bound"])
    label = words.text("axes", "final_distance")
    near = _panel(analysis, distances, label, chosen, words.text("notes", "use", size=chosen))
    ends = distances.index[[0, -1]].to_numpy(float)
    lowest = np.full(2, distances.min())
    good = Area(ends, lowest, lowest * (1 + evidence["tolerance"]), GREY)

    saving = means["steps"].iloc[0] / means["steps"][chosen]
    note = words.text("notes", "fewer_steps", factor=round(saving)) if saving >= 2 else ""
    cost = _panel(analysis, means["steps"], words.text("axes", "steps_taken"), chosen, note)
    key = words.text("legends", "near_enough", tolerance=evidence["tolerance"])
    return Chart([replace(near, areas=[good]), cost], [(SPREAD, key)])


def _to_the_target(analysis: Analysis, chosen: int) -> Chart:
    words = analysis.words
    means = reached(analysis.tables).groupby("batch_size")[["examples", "steps"]].mean()
    notes = {"examples": words.text("notes", "use", size=chosen), "steps": ""}
    return Chart(
        [
            _panel(analysis, means[column], words.text("axes", f"target_{column}"), chosen, note)
            for column, note in notes.items()
        ]
    )


def _panel(analysis: Analysis, values: pd.Series, label: str, chosen: int, note: str) -> Panel:
    """A value for each batch size, with a ring around the chosen one."""
    sizes, colours = values.index.tolist(), analysis.batch_colours
    lines = [line(sizes, values, Style(GREY), _LOGS)]
    lines += [
        line([size], [values[size]], Style(colours.get(size, INK), mark="dot"), _LOGS)
        for size in sizes
    ]
    lines.append(line([chosen], [values[chosen]], Style(mark="halo"), _LOGS))
    # The note leans away from the rising side of the curve, unless the edge is there.
    leans_left = values.iloc[-1] > values.iloc[0]
    place = sizes.index(chosen) / max(len(sizes) - 1, 1)
    on_left = place >= 0.25 if leans_left else place > 0.65
    return Panel(
        (analysis.words.text("axes", "batch_size"), label),
        _LOGS,
        lines,
        notes=[Note(chosen, values[chosen], note, "left" if on_left else "right")] if note else [],
        x_ticks=tuple(sizes) if len(sizes) <= _MOST_TICKS else (),
        low=True,
    )


def _first_experiment(analysis: Analysis) -> Chart:
    runs = of_first_groups(first_experiment(analysis.tables.runs()), _MOST_GROUPS)
    chart = curves(analysis, request(runs, "epochs", ["distance", "test_accuracy"]))
    low: list[Shape] = [replace(one, low=True) for one in chart.panels if isinstance(one, Panel)]
    return replace(chart, panels=low)
