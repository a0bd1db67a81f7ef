"""This module draws the search's map, its runs at one ratio, and its answer for each budget."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...figures import shapes
from ...figures.analysis import Analysis
from ...figures.charts import Axis, explorer_view, uncovered
from ...figures.layout import short_names
from ...figures.shapes import DASHES, GREY, LOG_LOG, LOG_Y, RAISES, Chart, Line, Note, Style, line
from ...tables import ResultTables
from ...wording import formats
from ...wording.names import method_in_words
from .tables import SearchRow

_NEAR = "#6f63d8"  # no batch size has this colour
_FAINTEST, _STRONGEST = 0.05, 0.65  # opacities; text stays readable on both
_MOST_TICKS, _MOST_NOTES = 7, 12
_MARGIN = 1.25  # the factor by which the axis reaches beyond the budgets
_SHOWN = 10  # a run leaves the figure beyond so many times the distance at the start


def cells(tables: ResultTables) -> pd.DataFrame:
    """Return a row for each batch size and step size that was tried, with the mean over seeds."""
    seeds = tables.frames["equal_work"].groupby(["batch_size", "step_size", "best"])
    found = seeds["distance"].mean(skipna=False).reset_index()
    (setup,) = tables.rows("equal_work_setup")
    logs = np.log(found["distance"].clip(lower=max(setup.distance_bound, 1e-300)))
    furthest = np.log(max(setup.start, 1e-300))
    nearest = min(logs.min(), furthest - np.log(2))  # so that runs that hardly move stay faint
    found["opacity"] = np.interp(
        logs.fillna(furthest), (nearest, furthest), (_STRONGEST, _FAINTEST)
    )
    pairs = zip(found["batch_size"], found["step_size"], strict=True)
    found["id"] = [f"map_{size}_{step_size:g}" for size, step_size in pairs]  # in the explorer
    found["colour"] = _NEAR
    found["is_lost"] = ~(found["distance"] <= setup.start)
    return found


def step_size_label(step_size: float) -> str:
    return formats.exact(step_size if step_size >= 1 else float(f"{step_size:.3g}"))


def equal_work_map(analysis: Analysis) -> Chart:
    words, tried = analysis.words, cells(analysis.tables)
    sizes = sorted(set(tried["batch_size"]))
    powers = np.log2(tried["step_size"]).round().astype(int)
    step_sizes = [2.0**power for power in range(powers.max(), powers.min() - 1, -1)]
    tints = np.full((len(step_sizes), len(sizes), 4), shapes.tint(_NEAR, 0))
    entries, framed, crossed = {}, [], []
    for cell in tried.to_dict("records"):
        place = step_sizes.index(cell["step_size"]), sizes.index(cell["batch_size"])
        if cell["best"]:
            framed.append(place)
        if cell["is_lost"]:
            crossed.append(place)
        else:
            entries[place] = formats.number(cell["distance"], 2)
        tints[place] = shapes.tint(cell["colour"], cell["opacity"])
    (setup,) = analysis.tables.rows("equal_work_setup")
    guides = _guides(setup, sizes, step_sizes[0]) if pd.notna(setup.step_limit_optimum) else {}
    matrix = shapes.Matrix(
        (words.text("axes", "batch_size"), words.text("axes", "step_size")),
        short_names([formats.number(size) for size in sizes]),
        short_names([step_size_label(step_size) for step_size in step_sizes]),
        tints,
        entries,
        tuple(framed),
        tuple(crossed),
        guides=tuple(guides.values()),
    )
    keys = [
        (Style(_NEAR, mark="patch", opacity=_STRONGEST), "near"),
        (Style(_NEAR, mark="patch", opacity=2 * _FAINTEST), "far"),
        (Style(mark="frame"), "best_step"),
    ]
    if crossed:
        keys.append((Style(GREY, mark="cross"), "lost"))
    keys += [(guide.style, key) for key, guide in guides.items()]
    legend = [(style, words.text("legends", key)) for style, key in keys]
    best = tried["id"][tried["best"]]
    view = explorer_view(best, Axis("epochs", "linear"), Axis("distance", "log"))
    return Chart([matrix], legend, views=[("", view)])


def _guides(setup: Any, sizes: list[int], top: float) -> dict[str, Line]:
    """Return the rule's lines, in columns and rows. The first row has the step size `top`."""
    columns, edges = np.arange(len(sizes), dtype=float), np.array([-0.5, len(sizes) - 0.5])
    rising = math.log2(top) - np.log2(setup.step_per_example * np.array(sizes))
    level = math.log2(top) - np.log2(np.full(2, setup.step_limit_optimum))
    return {
        "proportion": Line(columns, rising, Style(RAISES)),
        "limit_optimum": Line(edges, level, Style(RAISES, DASHES[1])),
    }


def one_ratio(analysis: Analysis) -> Chart:
    words, paths = analysis.words, analysis.tables.frames["one_ratio"]
    alike = analysis.findings["one_ratio"].evidence["sizes"]
    (setup,) = analysis.tables.rows("equal_work_setup")
    paths = paths.assign(distance=paths["distance"].clip(lower=2 * setup.distance_bound))
    colours = analysis.palette.of_values("batch_size", paths["batch_size"])
    lines, legend = [], []
    for _, path in paths.groupby("batch_size"):
        size, step_size = int(path["batch_size"].iloc[0]), path["step_size"].iloc[0]
        values = {"size": size, "step_size": float(f"{step_size:.3g}"), "n": setup.train_size}
        style, name = Style(colours[size]), words.text("legends", "at_one_ratio", **values)
        drawn = line(path["epoch"], path["distance"], style, LOG_Y)
        lines.append(replace(drawn, beneath=sum(other > size for other in alike), name=name))
        legend.append((style, name))
    labels = words.text("axes", "epochs"), words.text("axes", "distance", to="optimum")
    reach = paths["distance"].min(), min(paths["distance"].max(), _SHOWN * setup.start)
    return Chart([shapes.Panel(labels, LOG_Y, lines, y_range=reach)], legend)


def advice(analysis: Analysis) -> Chart:
    words, searches = analysis.words, analysis.tables.records("advice", SearchRow)
    rows, lines, legend = [row for row in searches if row.has_answer], [], []
    colours = analysis.palette.of_values("method", [row.method for row in rows])
    for method in dict.fromkeys(row.method for row in rows):
        own = [row for row in rows if row.method == method]
        style, name = Style(colours[method]), method_in_words(method, False, words)
        points = [row.epochs for row in own], [row.batch_size for row in own]
        lines.append(replace(line(*points, style, LOG_LOG), name=name, has_dots=True))
        legend.append((style, name))

    budgets = sorted({row.epochs for row in rows})
    shown = sorted({(row.epochs, row.batch_size) for row in rows})
    notes = [
        Note(epochs, size, formats.number(size), "below" if (epochs, 2 * size) in shown else "left")
        for epochs, size in shown
    ]
    panel = shapes.Panel(
        (words.text("axes", "budget"), words.text("axes", "advised")),
        LOG_LOG,
        lines,
        notes=notes if len(notes) <= _MOST_NOTES else [],
        x_range=(budgets[0] / _MARGIN, budgets[-1] * _MARGIN),
        x_ticks=tuple(budgets) if len(budgets) <= _MOST_TICKS else (),
    )
    sizes = panel.values("y")
    panel, _ = uncovered(replace(panel, y_range=(sizes.min() / _MARGIN**2, sizes.max())))
    return Chart([panel], legend)
