"""This study shows which test examples the best model gets wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mnistreg.arrays import Floats, Ints
from mnistreg.studies.predictions import predictions

from ..figures.analysis import Analysis
from ..figures.layout import short_names
from ..figures.pictures import examples
from ..figures.shapes import COLOURS, GREY, Chart, Matrix, tint
from ..findings.base import TIE, Finding, Z, finding
from ..runs.experiments import Results
from ..runs.runner import Runner
from ..tables import Frames, ResultTables
from .study import Study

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


@dataclass(frozen=True)
class Measured:
    run_id: str  # empty for the optimum
    class_names: tuple[str, ...]
    examples: Ints  # their places in the test set
    truth: Ints
    guess: Ints
    confidence: Floats


def measure(_: None, results: Results, runner: Runner) -> Measured | None:
    """Predict with the first optimum, or else with the first run that did not diverge."""
    data, examples = results.data, np.arange(len(results.data.test_y))
    finished = [plan for plan in results.planned if results.runs[plan.id].status == "ok"]
    if results.optima:
        optimum = next(iter(results.optima.values()))
        run_id, rows = "", examples
        weights, bias = optimum.weights / optimum.pixel_scale, optimum.bias
    elif finished:
        run, settings = results.runs[finished[0].id], finished[0].settings
        run_id, rows = finished[0].id, examples[settings.test_rows(data)]
        weights, bias = run.weights / settings.scale(data), run.bias
    else:
        return None
    guess, confidence = predictions(data, weights, bias)
    return Measured(
        run_id, data.class_names, rows, data.test_y[rows], guess[rows], confidence[rows]
    )


def tabulate(study: Measured | None, tables: ResultTables) -> Frames:
    if study is None:
        return {}
    truth, guess, names = study.truth, study.guess, np.array(study.class_names, object)
    cells, counts = np.unique(truth * len(names) + guess, return_counts=True)
    true_class, predicted_class = np.divmod(cells, len(names))
    wrong = np.flatnonzero(guess != truth)
    worst = wrong[np.argsort(-study.confidence[wrong], kind="stable")[:_MISTAKES]]
    confusion = {
        "true_class": true_class,
        "predicted_class": predicted_class,
        "count": counts,
        "label": names[true_class],
        "prediction": names[predicted_class],
        "run": tables.frames["summary"].set_index("id")["name"].get(study.run_id, ""),
    }
    mistakes = {
        "example": study.examples[worst],
        "label": names[truth[worst]],
        "prediction": names[guess[worst]],
        "probability": study.confidence[worst],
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


_FIGURES = {"confusion": confusion, "mistakes": mistakes}
STUDY = Study(None, measure, tabulate, find, _FIGURES)
