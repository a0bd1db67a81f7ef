"""This study shows which test examples the best model gets wrong."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mnistreg.data.split import fair_sample
from mnistreg.studies.predictions import predictions

from ..figures.analysis import Analysis
from ..figures.layout import short_names
from ..figures.pictures import examples
from ..figures.shapes import COLOURS, GREY, Chart, Matrix, tint
from ..findings.base import TIE, Finding, Z, finding
from ..runs.experiments import Results
from ..tables import Frames, ResultTables

_MOST_WITH_COUNTS = 20  # classes
_MISTAKES = 10  # the most confident ones, which are listed


def mistakes(analysis: Analysis) -> Chart:
    results, tables, words = analysis.results, analysis.tables, analysis.words
    rows = tables.rows("mistakes")
    labels = [words.text("legends", "mistake", **row._asdict()) for row in rows]
    return examples(analysis, results.data.raw.test_x[[row.example for row in rows]], labels)


def confusion(analysis: Analysis) -> Chart:
    results, tables, words = analysis.results, analysis.tables, analysis.words
    cells, size = tables.frames["confusion"], results.data.n_classes
    counts = np.zeros((size, size), np.int64)
    counts[cells["true_class"], cells["predicted_class"]] = cells["count"]
    wrong = counts * (1 - np.eye(size))
    tints = np.full((size, size, 4), tint(COLOURS[3], 0))
    tints[..., 3] = 0.75 * wrong / max(1, wrong.max())
    tints[np.diag_indices(size)] = tint(GREY, 0.2)
    written = np.argwhere(counts).tolist() if size <= _MOST_WITH_COUNTS else []
    entries = {(row, column): f"{counts[row, column]:,}" for row, column in written}
    classes = short_names(results.data.class_names)
    labels = words.text("axes", "prediction"), words.text("axes", "label")
    return Chart([Matrix(labels, classes, classes, tints, entries, square=True)])


def tabulate(results: Results, tables: ResultTables) -> Frames:
    """Predict with the experiments' first optimum, or else with their first finished run."""
    data, examples = results.data, np.arange(len(results.data.test_y))
    finished = [row for row in tables.runs() if row.status == "ok"]
    if any(row.l2 for row in tables.runs()):
        optimum, run_name = next(iter(results.optima.values())), ""
        weights, bias = optimum.weights / optimum.pixel_scale, optimum.bias
    elif finished:
        row, run = finished[0], results.runs[finished[0].id]
        run_name, examples = row.name, examples[fair_sample(data.test_y, row.test_size)]
        weights, bias = run.weights / row.pixel_scale, run.bias
    else:
        return {}
    guess, confidence = predictions(data, weights, bias)
    guess, confidence = guess[examples], confidence[examples]
    truth, names = data.test_y[examples], np.array(data.class_names, object)
    cells, counts = np.unique(truth * len(names) + guess, return_counts=True)
    true_class, predicted_class = np.divmod(cells, len(names))
    wrong = np.flatnonzero(guess != truth)
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
    confusion = {
        "true_class": true_class,
        "predicted_class": predicted_class,
        "count": counts,
        "label": names[true_class],
        "prediction": names[predicted_class],
        "run": run_name,
    }
    mistakes = {
        "example": examples[worst],
        "label": names[truth[worst]],
        "prediction": names[guess[worst]],
        "probability": confidence[worst],
    }
    return {"confusion": pd.DataFrame(confusion), "mistakes": pd.DataFrame(mistakes)}


def find(tables: ResultTables) -> Iterator[Finding]:
    """Name the most common mistake, unless the second is too near it."""
    if "confusion" not in tables.frames:
        return
    cells = tables.frames["confusion"]
    wrong = cells[cells["true_class"] != cells["predicted_class"]]
    top = wrong.sort_values("count", ascending=False, kind="stable").head(2).to_dict("records")
    verdict = "winner" if top else "none"
    if len(top) == 2:  # two counts differ if they are further apart than a fair coin would put them
        first, second = (cell["count"] for cell in top)
        verdict = TIE if first - second <= Z * (first + second) ** 0.5 else verdict
    as_common = int((wrong["count"] >= top[-1]["count"]).sum()) - len(top) if top else 0
    yield finding(
        "confusion",
        verdict,
        total=cells["count"].sum(),
        wrong=wrong["count"].sum(),
        as_common=as_common,  # other mistakes, that are as common as the last of `top`
        top=[{key: cell[key] for key in ("label", "prediction", "count")} for cell in top],
    )
