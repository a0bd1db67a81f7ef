"""The predictions of the first optimum, or else of the first run that did not diverge."""

from dataclasses import dataclass

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.studies.predictions import predictions

from ...runs.experiments import Results
from ...runs.runner import Runner


@dataclass(frozen=True)
class Measured:
    run_id: str  # empty for the optimum
    class_names: tuple[str, ...]
    examples: Ints  # their places in the test set
    truth: Ints
    guess: Ints
    confidence: Floats


def measure(_: None, results: Results, runner: Runner) -> Measured | None:
    data, examples = results.data, np.arange(len(results.data.test_y))
    sound = [plan for plan in results.planned if results.runs[plan.id].status == "ok"]
    if results.optima:
        optimum = next(iter(results.optima.values()))
        run_id, rows = "", examples
        weights, bias = optimum.weights / optimum.pixel_scale, optimum.bias
    elif sound:
        run, settings = results.runs[sound[0].id], sound[0].settings
        run_id, rows = sound[0].id, examples[settings.test_rows(data)]
        weights, bias = run.weights / settings.scale(data), run.bias
    else:
        return None
    guess, confidence = predictions(data, weights, bias)
    return Measured(
        run_id, data.class_names, rows, data.test_y[rows], guess[rows], confidence[rows]
    )
