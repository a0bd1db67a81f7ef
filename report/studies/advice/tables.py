"""This module tabulates the advice. docs/output.md lists the columns."""

import math
from dataclasses import replace

import pandas as pd

from mnistreg import Advice

from ...tables import Frames, ResultTables
from ..study import limit_columns, method_columns
from .jobs import Measured


def tabulate(study: Measured, _: ResultTables) -> Frames:
    optimum = study.optimum
    setup = {
        "l2": optimum.l2,
        "pixel_scale": optimum.pixel_scale,
        "train_size": optimum.train_size,
        "start": optimum.norm,
        "distance_bound": optimum.distance_bound,
    }
    rows = [_row(one) | limit_columns(study.sharpness, one.settings) for one in study.advice]
    trials = pd.concat([_trials(one, optimum.train_size) for one in study.advice])
    return {
        "advice": pd.DataFrame(rows).replace(math.inf, math.nan),
        "advice_trials": trials.reset_index(drop=True).replace(math.inf, math.nan),
        "advice_setup": pd.DataFrame([setup]),
    }


def _row(advice: Advice) -> dict[str, object]:
    return {
        **method_columns(advice.settings),
        "epochs": advice.settings.epochs,
        "batch_size": advice.batch_size,
        "step_size": advice.step_size,
        "distance": advice.distance,
        "least_distance": advice.least_distance,
        "rule_start": advice.rule.start,
        "rule_optimum": advice.rule.optimum,
        "trials": advice.trials,
    }


def _trials(advice: Advice, n: int) -> pd.DataFrame:
    frame, settings = advice.to_frame(), advice.settings
    frame.insert(0, "epochs", settings.epochs)
    frame.insert(0, "method", settings.method_name)
    steps = [replace(settings, batch_size=size).n_steps(n) for size in frame["batch_size"]]
    return frame.assign(steps=steps)
