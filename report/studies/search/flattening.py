"""This module tests the reason for the answer: it flattens the sharpest curvature, and draws that.

If that curvature limits the batch size, then the batch must grow by the factor by which it falls.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mnistreg.studies.batch_rule import near_limit

from ...figures.analysis import Analysis
from ...figures.shapes import Chart, Line, Panel, Stack, Style
from ...findings.base import NOTHING, TIE, Evidence, Finding, finding
from ...tables import ResultTables
from .tables import SearchRow

# These name the valley's runs: the answer, and then three with a larger batch.
ROLES = "answer", "same step", "longer step", "flattened"

_GRID = 2  # the factor between the batch sizes that are tried, within which a prediction holds
_MOSTLY, _HARDLY = 0.75, 0.1  # shares of the sharpest curvature that come from the inputs' mean
_ARRIVES = 1.5  # times the answer's distance, which allows for the chance in one seed
_BOUNCES = 3  # from one wall to the other, and at least at one point of the path in twenty
_PAST = 0.25  # of the distance at the start, by which a run goes clearly past the optimum
_SHOWN = 3  # a path leaves the figure beyond so many times the distance at the start
_FAR = 10  # times that, where points are held so that the drawing can cut their lines off
_OPTIMUM, _START = Style(mark="cross"), Style(mark="ring")


def find(tables: ResultTables) -> Iterator[Finding]:
    if "valley" in tables.frames:
        yield _valley(tables.frames["valley"])
    if "flattening" in tables.frames:
        plain, *flattened = tables.records("flattening", SearchRow)
        yield from (tests := [_growth(plain, row) for row in flattened])
        if plain.has_answer:
            yield _centring(plain.mean_share, tests)


def _growth(plain: SearchRow, flat: SearchRow) -> Finding:
    """Set the factor by which the batch grows against the factor by which the curvature falls."""
    fall = plain.sharpness_optimum / flat.sharpness_optimum
    growth = flat.batch_size / plain.batch_size
    predicted = min(fall, plain.train_size / plain.batch_size)
    least = flat.least_batch_size / plain.greatest_batch_size  # the growth under other seeds
    most = flat.greatest_batch_size / plain.least_batch_size
    if not (plain.has_answer and flat.has_answer):
        verdict = NOTHING
    elif predicted / _GRID <= growth <= predicted * _GRID and (growth > 1 or predicted < _GRID):
        verdict = "holds" if predicted >= _GRID else "no room" if fall >= _GRID else "nothing"
    elif least < most and predicted / _GRID <= most and least <= predicted * _GRID:
        verdict = TIE
    else:
        verdict = "grows more" if growth > predicted else "grows less"
    return finding(
        f"flattening:{flat.directions}",
        verdict,
        directions=flat.directions,
        fall=fall,
        growth=growth,
        predicted=round(predicted * plain.batch_size),
        before=plain.batch_size,
        after=flat.batch_size,
        distance_before=plain.distance,
        distance_after=flat.distance,
        is_worse=flat.distance > near_limit(plain.distance, plain.distance_bound),
        train_size=plain.train_size,
    )


def proof(tests: list[Finding]) -> Finding | None:
    """Return the first test in which the batch grew as predicted or more, and ended as near.

    If the batch also grew where the curvature hardly fell, then growth proves nothing.
    """
    if any(test.verdict == "grows more" and test.evidence["fall"] < _GRID for test in tests):
        return None
    for test in tests:
        agrees = test.verdict == "holds" or test.evidence["growth"] > test.evidence["fall"] >= _GRID
        if agrees and test.verdict != NOTHING and not test.evidence["is_worse"]:
            return test
    return None


def _centring(share: float, tests: list[Finding]) -> Finding:
    """Say whether subtracting the inputs' mean would do what flattening did."""
    grown = [test for test in tests if test.evidence["growth"] >= _GRID]
    helped = any(not test.evidence["is_worse"] for test in grown)
    if share >= _MOSTLY and helped:
        return finding("centring", "helps", share=share)
    return finding("centring", "done" if share < _HARDLY else "unproven", share=share)


def _valley(points: pd.DataFrame) -> Finding:
    """Say how each of the four runs goes, against the first."""
    paths, described = [points[points["run"] == role] for role in ROLES], list[Evidence]()
    for path in paths:
        end = path.to_dict("records")[-1]
        shown = {key: end[key] for key in ("batch_size", "step_size", "directions", "distance")}
        described.append({"course": _course(path, paths[0]), **shown})
    return finding("valley", "drawn", paths=described)


def _course(path: pd.DataFrame, answer: pd.DataFrame) -> str:
    if path["step"].max() < path["steps"].max():
        return "diverges"
    if path["distance"].iloc[-1] <= _ARRIVES * answer["distance"].iloc[-1]:
        return "arrives"
    walls = np.sign(path["across"][path["across"].abs() > answer["across"].abs().max()])
    goes_past = path["along"].max() > _PAST * path["distance"].iloc[0]
    if np.count_nonzero(np.diff(walls)) >= max(_BOUNCES, len(path) / 20):
        return "thrown past" if goes_past else "thrown"
    if goes_past:
        return "past"
    return "short" if (path["along"] < 0).all() else "astray"


def valley(analysis: Analysis) -> Chart:
    """Draw each of the four paths in a panel of its own, all with the same axes."""
    words, points = analysis.words, analysis.tables.frames["valley"]
    limit = _SHOWN * points["distance"].iloc[0]
    paths = [path for _, path in points.groupby("run", sort=False)]
    x, y = (points[axis].clip(-limit, limit).to_numpy() for axis in ("along", "across"))
    # The widest swings may leave the figure, so that the jitter of the other paths still shows.
    usual = max(path["across"].abs().quantile(0.9) for path in paths)
    width = min(max(abs(y[0]), 1.5 * usual), abs(y).max())
    axes = Panel(
        (words.text("axes", "along"), words.text("axes", "across")),
        ("tight", "tight"),
        [Line(np.zeros(1), np.zeros(1), _OPTIMUM), Line(x[:1], y[:1], _START)],
        x_range=(x.min(), max(x.max(), 0)),
        y_range=(-width, width),
        height=1.25,
    )
    colours, stacks = analysis.palette.of_values("batch_size", points["batch_size"]), []
    for path in paths:
        [run] = path[-1:].itertuples()
        along, across = path[["along", "across"]].clip(-_FAR * limit, _FAR * limit).to_numpy().T
        drawn = Line(along, across, Style(colours[run.batch_size]), "dot")
        title = words.text("legends", "valley", run=run)
        stacks.append(Stack((title,), [replace(axes, lines=[drawn, *axes.lines])]))
    keys = (_START, "start"), (_OPTIMUM, "the_optimum"), (Style(mark="dot"), "end")
    return Chart(stacks, [(style, words.text("legends", key)) for style, key in keys])
