"""Charts of the noise-floor study."""

import numpy as np

from ...figures.analysis import Analysis
from ...figures.shapes import GREY, GUIDE, Chart, Panel, Scale, Style, line

_LOGS: tuple[Scale, Scale] = "log", "log"
_OVER_STEPS: tuple[Scale, Scale] = "linear", "log"
_SEED, _MEAN, _MODEL = Style(mark="ring"), Style(), Style(GREY)


def noise_floor(analysis: Analysis) -> Chart:
    tables, words = analysis.tables, analysis.words
    rows = tables.frames["noise_floor"]
    marks = {"replacement": Style(mark="dot"), "reshuffle": _SEED}
    ends = np.array([rows["predicted"].min() / 1.1, rows["predicted"].max() * 1.1])
    lines = [line(ends, ends, GUIDE, _LOGS)] + [
        line(part["predicted"], part["measured"], marks[str(sampling)], _LOGS)
        for sampling, part in rows.groupby("sampling")
    ]
    legend = [(style, words.text("values", sampling)) for sampling, style in marks.items()]
    texts = words.text("axes", "predicted"), words.text("axes", "measured")
    return Chart([Panel(texts, _LOGS, lines)], [*legend, (GUIDE, words.text("legends", "equal"))])


def settling(analysis: Analysis) -> Chart:
    tables, words = analysis.tables, analysis.words
    first, paths = tables.rows("noise_floor")[0], tables.frames["noise_floor_paths"]
    paths = paths[
        (paths["batch_size"] == first.batch_size) & (paths["step_size"] == first.step_size)
    ]
    linear: tuple[Scale, Scale] = "linear", "linear"
    lines, legend = [], []
    for sampling, schedule, style, name in (
        ("replacement", "constant", Style(), "replacement"),
        ("reshuffle", "constant", Style(GREY), "reshuffle"),
        ("replacement", "linear", Style(dash=(1, 1.5)), "decaying"),
    ):
        path = paths[(paths["sampling"] == sampling) & (paths["schedule"] == schedule)]
        lines.append(line(path["step"], path["distance"], style, linear))
        legend.append((style, words.text("values", name)))
    texts = words.text("axes", "step"), words.text("axes", "distance", to="optimum")
    legend.append((GUIDE, words.text("legends", "predicted")))
    return Chart([Panel(texts, linear, lines, first.predicted)], legend)


def descent_rate(analysis: Analysis) -> Chart:
    tables, findings, words = analysis.tables, analysis.findings, analysis.words
    series, found = tables.frames["descent_rate"], findings["descent_rate"].evidence
    lines = [line(series["step"], series["distance"], _MEAN, _OVER_STEPS)]
    legend = [(_MEAN, words.text("legends", "descent"))]
    if "last" in found:
        steps = np.array([0, found["last"]])
        with np.errstate(over="ignore"):
            slope = series["distance"].iloc[found["last"]] * found["predicted_rate"] ** (
                steps - steps[1]
            )
        lines.append(line(steps, slope, GUIDE, _OVER_STEPS))
        legend.append((GUIDE, words.text("legends", "slope")))
    texts = words.text("axes", "step"), words.text("axes", "distance", to="optimum")
    return Chart([Panel(texts, _OVER_STEPS, lines)], legend)
