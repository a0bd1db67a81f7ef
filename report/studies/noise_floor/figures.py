"""This module draws the charts of the noise-floor study."""

import numpy as np

from ...figures.analysis import Analysis
from ...figures.palette import DESCENT
from ...figures.shapes import GREY, GUIDE, LOG_LOG, LOG_Y, Chart, Panel, Scales, Style, line


def noise_floor(analysis: Analysis) -> Chart:
    tables, words = analysis.tables, analysis.words
    rows = tables.frames["noise_floor"]
    marks = {"replacement": Style(mark="dot"), "reshuffle": Style(mark="ring")}
    ends = np.array([rows["predicted"].min() / 1.1, rows["predicted"].max() * 1.1])
    lines = [line(ends, ends, GUIDE, LOG_LOG)] + [
        line(part["predicted"], part["measured"], marks[str(sampling)], LOG_LOG)
        for sampling, part in rows.groupby("sampling")
    ]
    legend = [(style, words.text("values", sampling)) for sampling, style in marks.items()]
    labels = words.text("axes", "predicted"), words.text("axes", "measured")
    return Chart(
        [Panel(labels, LOG_LOG, lines)], [*legend, (GUIDE, words.text("legends", "equal"))]
    )


def settling(analysis: Analysis) -> Chart:
    tables, words = analysis.tables, analysis.words
    first, paths = tables.rows("noise_floor")[0], tables.frames["noise_floor_paths"]
    paths = paths[
        (paths["batch_size"] == first.batch_size) & (paths["step_size"] == first.step_size)
    ]
    linear: Scales = "linear", "linear"
    lines, legend = [], []
    for sampling, schedule, style, name in (
        ("replacement", "constant", Style(), "replacement"),
        ("reshuffle", "constant", Style(GREY), "reshuffle"),
        ("replacement", "linear", Style(dash=(1, 1.5)), "decaying"),
    ):
        path = paths[(paths["sampling"] == sampling) & (paths["schedule"] == schedule)]
        lines.append(line(path["step"], path["distance"], style, linear))
        legend.append((style, words.text("values", name)))
    labels = words.text("axes", "step"), words.text("axes", "distance", to="optimum")
    legend.append((GUIDE, words.text("legends", "predicted")))
    return Chart([Panel(labels, linear, lines, first.predicted)], legend)


def descent_rate(analysis: Analysis) -> Chart:
    tables, findings, words = analysis.tables, analysis.findings, analysis.words
    series, found = tables.frames["descent_rate"], findings["descent_rate"]
    style = Style(DESCENT)
    lines = [line(series["step"], series["distance"], style, LOG_Y)]
    legend = [(style, words.text("legends", "descent"))]
    if "last" in found.evidence:
        last, rate = found.evidence["last"], found.evidence["predicted_rate"]
        steps, last_distance = np.array([0, last]), series["distance"].iloc[last]
        with np.errstate(over="ignore"):
            slope = last_distance * rate ** (steps - last)
        lines.append(line(steps, slope, GUIDE, LOG_Y))
        legend.append((GUIDE, words.text("legends", "slope")))
    labels = words.text("axes", "step"), words.text("axes", "distance", to="optimum")
    return Chart([Panel(labels, LOG_Y, lines)], legend)
