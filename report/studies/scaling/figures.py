"""This module draws the charts of the scaling study."""

import numpy as np

from mnistreg.studies.statistics import REGIME_FACTOR

from ...figures import shapes
from ...figures.analysis import Analysis
from ...figures.shapes import GREY, GUIDE, LOG_LOG, LOG_Y, SPREAD, Chart, Panel, Style, area, line
from .findings import noise_scales, reached

_SEED, _MEAN, _MEASURED = Style(mark="ring"), Style(), Style(mark="dot")
_ZONES = "perfect", "diminishing", "saturated"


def scaling(analysis: Analysis) -> Chart:
    words, fit, rows = analysis.words, analysis.findings["critical_batch"], reached(analysis.tables)
    legend = [(_SEED, words.text("legends", "seed")), (_MEAN, words.text("legends", "mean"))]
    # The model counts a gradient for each example of a batch, and some methods need more.
    takes_more = (rows["examples"] > rows["steps"] * rows["batch_size"]).any()
    modelled = ["steps"] if takes_more else ["steps", "examples"]
    zones = None
    if fit.verdict == "fitted":
        critical = fit.evidence["critical"]
        names = [words.text("zones", zone).split("|") for zone in _ZONES]
        zones = shapes.Zones((critical / REGIME_FACTOR, critical * REGIME_FACTOR), names)
        legend.append((GUIDE, words.text("legends", "fit")))
    panels = []
    for column in ("steps", "examples", "train_seconds", "step_size"):
        means = rows.groupby("batch_size")[column].mean()
        seeds = line(rows["batch_size"], rows[column], _SEED, LOG_LOG)
        lines = [line(means.index, means, _MEAN, LOG_LOG), seeds]
        labels = words.text("axes", "batch_size"), words.text("axes", f"target_{column}")
        if fit.verdict == "fitted" and column in modelled:
            sizes = np.geomspace(rows["batch_size"].min(), rows["batch_size"].max(), 60)
            steps = fit.evidence["fewest_steps"] * (1 + critical / sizes)
            costs = steps * sizes if column == "examples" else steps
            lines.insert(0, line(sizes, costs, GUIDE, LOG_LOG))
        panels.append(Panel(labels, LOG_LOG, lines, zones=zones))
    return Chart(panels, legend)


def noise_scale(analysis: Analysis) -> Chart:
    """Draw the noise scale twice: along the way to the target, and by the run's batch size."""
    tables, words, fit = analysis.tables, analysis.words, analysis.findings["critical_batch"]
    logs = noise_scales(tables).groupby(["batch_size", "progress"])["log"].mean()
    critical = fit.evidence["critical"] if fit.verdict == "fitted" else None
    panels = []
    for x, scales in (("progress", LOG_Y), ("batch_size", LOG_LOG)):
        found = logs.groupby(x).agg(["mean", "min", "max"]).apply(np.exp)
        lines = [line(found.index, found["mean"], style, scales) for style in (_MEAN, _MEASURED)]
        spread = area(found.index, found["min"], found["max"], GREY, scales)
        labels = words.text("axes", x), words.text("axes", "noise_scale")
        panels.append(Panel(labels, scales, lines, critical, areas=[spread]))
    keys = [(_MEASURED, "all_sizes"), (SPREAD, "range")]
    if critical is not None:
        keys.append((GUIDE, "critical"))
    return Chart(panels, [(style, words.text("legends", key)) for style, key in keys])
