"""Charts of the scaling study."""

import numpy as np
import pandas as pd

from ...figures.analysis import Analysis
from ...figures.shapes import (
    GREY,
    GUIDE,
    SPREAD,
    Chart,
    Line,
    Panel,
    Scale,
    Shape,
    Style,
    area,
    line,
)
from .findings import noise_scales, reached

_LOGS: tuple[Scale, Scale] = "log", "log"
_OVER_STEPS: tuple[Scale, Scale] = "linear", "log"
_SEED, _MEAN, _MEASURED = Style(mark="ring"), Style(), Style(mark="dot")


def _seeds_and_mean(rows: pd.DataFrame, column: str) -> list[Line]:
    means = rows.groupby("batch_size")[column].mean()
    return [
        line(means.index, means, _MEAN, _LOGS),
        line(rows["batch_size"], rows[column], _SEED, _LOGS),
    ]


def scaling(analysis: Analysis) -> Chart:
    tables, findings, words = analysis.tables, analysis.findings, analysis.words
    rows, is_fitted = reached(tables), findings["critical_batch"].verdict == "fitted"
    regimes = findings["regimes"] if is_fitted else None
    legend = [(_SEED, words.text("legends", "seed")), (_MEAN, words.text("legends", "mean"))]
    # The model counts a gradient for each example of a batch, and some methods need more.
    takes_more = (rows["examples"] > rows["steps"] * rows["batch_size"]).any()
    modelled = ["steps"] if takes_more else ["steps", "examples"]
    panels: list[Shape] = []
    for column in ("steps", "examples", "train_seconds", "step_size"):
        lines, band = _seeds_and_mean(rows, column), None
        texts = [words.text("axes", "batch_size"), words.text("axes", f"target_{column}")]
        if regimes:
            band = regimes.evidence["low"], regimes.evidence["high"]
            for zone in ("perfect", "diminishing", "saturated"):
                texts += ["", *words.text("zones", zone).split("|")][-2:]
        if regimes and column in modelled:
            fit = findings["critical_batch"].evidence
            sizes = np.geomspace(rows["batch_size"].min(), rows["batch_size"].max(), 60)
            steps = fit["fewest_steps"] * (1 + fit["critical"] / sizes)
            lines.insert(
                0, line(sizes, steps * (sizes if column == "examples" else 1), GUIDE, _LOGS)
            )
        panels.append(Panel(tuple(texts), _LOGS, lines, band=band))
    if regimes:
        legend.append((GUIDE, words.text("legends", "fit")))
    return Chart(panels, legend)


def noise_scale(analysis: Analysis) -> Chart:
    """The same measurements twice: along the way to the target, and by the run's batch size."""
    tables, findings, words = analysis.tables, analysis.findings, analysis.words
    logs = noise_scales(tables).groupby(["batch_size", "progress"])["log"].mean()
    is_fitted = findings["critical_batch"].verdict == "fitted"
    critical = findings["critical_batch"].evidence["critical"] if is_fitted else None
    panels: list[Shape] = []
    for x, scales in (("progress", _OVER_STEPS), ("batch_size", _LOGS)):
        found = logs.groupby(x).agg(["mean", "min", "max"]).apply(np.exp)
        lines = [line(found.index, found["mean"], look, scales) for look in (_MEAN, _MEASURED)]
        spread = area(found.index, found["min"], found["max"], GREY, scales)
        texts = words.text("axes", x), words.text("axes", "noise_scale")
        panels.append(Panel(texts, scales, lines, critical, areas=[spread]))
    keys = [(_MEASURED, "all_sizes"), (SPREAD, "range")]
    if is_fitted:
        keys.append((GUIDE, "critical"))
    return Chart(panels, [(style, words.text("legends", key)) for style, key in keys])
