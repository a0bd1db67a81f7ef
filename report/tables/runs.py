"""This module tabulates the experiments' runs, series, optima and witnesses."""

import json
from typing import Any

import numpy as np
import pandas as pd

from mnistreg import Optimum, Run
from mnistreg.method_traits import METHOD_OPTIONS
from mnistreg.results import SERIES
from mnistreg.rule_file import without_folders
from mnistreg.valid import VALID

from ..config.planning import PlannedRun
from ..runs.experiments import Results
from ..support.lazy import Lazy
from ..wording.run_names import names
from ..wording.words import Words
from . import OptimumRow, ResultTables, RunRow


def tabulate(results: Results, words: Words) -> ResultTables:
    test_size = len(results.data.test_y)
    optima = [_optimum_row(optimum, test_size) for optimum in results.optima.values()]
    witnesses = [
        {"train_size": n, "pairs": found.unbounded.sum(), "features": found.unbounded.any(0).sum()}
        for n, found in results.witnesses.items()
    ]
    always = {
        "summary": _summary(results, words),
        "optimum": pd.DataFrame(optima, columns=list(OptimumRow._fields)),
        "objective": pd.concat(
            map(_objective, results.runs, results.runs.values()), ignore_index=True
        ),
    }
    tables = ResultTables(always, Lazy(results.runs, lambda run_id: _series(results.runs[run_id])))
    tables.add({"witness": pd.DataFrame(witnesses), "tuning": _tuning(results.planned)})
    return tables


def _optimum_row(optimum: Optimum, test_size: int) -> OptimumRow:
    shared = [name for name in OptimumRow._fields if name != "test_size"]
    return OptimumRow(**{name: getattr(optimum, name) for name in shared}, test_size=test_size)


def _series(run: Run) -> pd.DataFrame:
    columns = {name: run.series(name) for name, series in SERIES.items() if series.every_step}
    return pd.DataFrame(columns, copy=False)


def _objective(run_id: str, run: Run) -> pd.DataFrame:
    steps = run.objective_steps
    measured = {name: run.series(name) for name, series in SERIES.items() if not series.every_step}
    where = {"step": steps, "epoch": run.batching.epochs(steps), "examples": run.examples[steps]}
    return pd.DataFrame({"id": run_id, **where, **measured})


def _tuning(planned: list[PlannedRun]) -> pd.DataFrame:
    rows = [
        (plan.id, step_size, objective if objective < np.inf else np.nan)
        for plan in planned
        if plan.tuning
        for step_size, objective in zip(plan.tuning.tried, plan.tuning.objectives, strict=True)
    ]
    return pd.DataFrame(rows, columns=["id", "step_size", "objective"])


def _summary(results: Results, words: Words) -> pd.DataFrame:
    run_names = names(results.planned, words)
    return pd.DataFrame(
        _run_row(results, plan, *run_names[plan.id], words) for plan in results.planned
    )


def _run_row(results: Results, plan: PlannedRun, name: str, group: str, words: Words) -> RunRow:
    run, settings = results.runs[plan.id], plan.settings
    ends = run.test_accuracy[-1], run.train_loss, run.distance[-1], run.gap[-1], run.test_loss[-1]
    accuracy, loss, distance, gap, test_loss = ends if run.status == "ok" else [np.nan] * len(ends)
    tried = plan.tuning.tried if plan.tuning else [np.nan]
    columns: dict[str, Any] = {name: getattr(settings, name) for name in VALID}
    columns["method"] = settings.method_name
    columns["final_batch_size"] = settings.final_batch_size or np.nan
    columns |= {option: np.nan for option in METHOD_OPTIONS if not settings.reads(option)}
    options = json.dumps(settings.options, ensure_ascii=False) if settings.options else ""
    title = (
        words["names"]["recommended"] if plan.recommended else plan.experiment_title(words.language)
    )
    return RunRow(
        **columns,
        id=plan.id,
        experiment=plan.experiment,
        name=name,
        group=group,
        published_accuracy=plan.published_accuracy or np.nan,
        steps=len(run.examples) - 1,
        status=run.status,
        diverged_at=run.diverged_at or np.nan,
        test_accuracy=accuracy,
        train_loss=loss,
        distance=distance,
        distance_to=run.distance_to,
        train_seconds=run.train_seconds,
        tracking_seconds=run.tracking_seconds,
        full_batch=plan.is_full_batch,
        publication=plan.publication,
        series=f"series/{plan.id}.csv",
        gap=gap,
        gap_error=run.gap_error,
        tuned=plan.tuning is not None,
        least_tried=tried[0],
        greatest_tried=tried[-1],
        experiment_title=title,
        borrowed=plan.borrowed,
        step_size_for=plan.step_size_for,
        recommended=plan.recommended,
        options=without_folders(options),
        test_loss=test_loss,
    )
