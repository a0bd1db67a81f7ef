"""The map of the equal-work study: batch size against step size, coloured by the final distance."""

import numpy as np
import pandas as pd

from ...figures.analysis import Analysis
from ...figures.figure_text import names
from ...figures.shapes import CROSS, GREY, Chart, Matrix, Style, tint
from ...tables import ResultTables
from ...wording import formats

_NEAR = "#6f63d8"  # no batch size has this colour
_FAINTEST, _STRONGEST = 0.05, 0.65  # opacities; text stays readable on both


def cells(tables: ResultTables) -> pd.DataFrame:
    """A row for each batch size and step size that was tried, with its mean over the seeds."""
    found = (
        tables.frames["equal_work"]
        .groupby(["batch_size", "step_size"], as_index=False)
        .agg(distance=("distance", "mean"), unstable=("unstable", "any"), best=("best", "any"))
    )
    (setup,) = tables.rows("equal_work_setup")
    logs = np.log(found["distance"].clip(lower=max(setup.distance_bound, 1e-300)))
    furthest = np.log(max(setup.start, 1e-300))
    nearest = min(logs.min(), furthest - np.log(2))  # so that runs that hardly move stay faint
    found["opacity"] = np.interp(
        logs.fillna(furthest), (nearest, furthest), (_STRONGEST, _FAINTEST)
    )
    found["colour"] = _NEAR
    found.loc[found["unstable"], ["colour", "opacity"]] = GREY, 0.15
    return found


def step_size_label(step_size: float) -> str:
    return formats.exact(step_size if step_size >= 1 else float(f"{step_size:.3g}"))


def equal_work_map(analysis: Analysis) -> Chart:
    words, tried = analysis.words, cells(analysis.tables)
    sizes, step_sizes = sorted(set(tried["batch_size"])), sorted(set(tried["step_size"]))[::-1]
    tints = np.full((len(step_sizes), len(sizes), 4), tint(_NEAR, 0))
    entries, framed, crossed = {}, [], []
    for cell in tried.to_dict("records"):
        place = step_sizes.index(cell["step_size"]), sizes.index(cell["batch_size"])
        if cell["best"]:
            framed.append(place)
        if cell["unstable"]:
            crossed.append(place)
        else:
            entries[place] = formats.number(cell["distance"])
        tints[place] = tint(cell["colour"], cell["opacity"])
    matrix = Matrix(
        (words.text("axes", "batch_size"), words.text("axes", "step_size")),
        names([formats.number(size) for size in sizes]),
        names([step_size_label(step_size) for step_size in step_sizes]),
        tints,
        entries,
        tuple(framed),
        tuple(crossed),
    )
    keys = [
        (Style(_NEAR, mark="patch", opacity=_STRONGEST), "near"),
        (Style(_NEAR, mark="patch", opacity=2 * _FAINTEST), "far"),
        (Style(mark="frame"), "best_step"),
    ]
    if crossed:
        keys.append((CROSS, "unstable"))
    return Chart([matrix], [(style, words.text("legends", key)) for style, key in keys])
