"""This module tabulates the experiments: their runs, series and optima, and how the runs end."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mnistreg import Run
from mnistreg.method_traits import METHOD_OPTIONS
from mnistreg.results import SERIES
from mnistreg.rule_file import without_folders
from mnistreg.settings import VALID
from mnistreg.studies.statistics import paired

from ..config.planning import PlannedRun
from ..runs.experiments import Endings, Results
from ..support.lazy import Lazy
from ..wording.names import Names
from . import Frames, OptimumRow, ResultTables, RunRow

_SETTING = ["experiment", "name"]
_RESULTS = "test_accuracy", "balanced_accuracy", "test_loss", "gap", "distance"
_OF_FIRST_RUN = (
    "id", "experiment_title", "l2", "pixel_scale", "train_size", "test_size", "method", "momentum",
    "options", "batch_size", "full_batch", "final_batch_size", "epochs", "schedule", "warmup",
    "step_size", "tuned", "steps", "gap_error", "distance_bound",
)  # fmt: skip


def tabulate(results: Results, names: Names) -> ResultTables:
    test_size = len(results.data.test_y)
    of_optimum = [name for name in OptimumRow._fields if name != "test_size"]
    optima = [
        {name: getattr(optimum, name) for name in of_optimum} | {"test_size": test_size}
        for optimum in results.optima.values()
    ]
    witnesses = [
        {"train_size": n, "pairs": found.sum(), "features": found.any(0).sum()}
        for n, found in results.witnesses.items()
    ]
    runs = [_run_row(results, plan, *names[plan.id]) for plan in results.planned]
    always = {
        "summary": pd.DataFrame(runs),
        "optimum": pd.DataFrame(optima, columns=list(OptimumRow._fields)),
        "objective": pd.concat(
            map(_objective, results.runs, results.runs.values()), ignore_index=True
        ),
    }
    tables = ResultTables(always, Lazy(results.runs, lambda run_id: _series(results.runs[run_id])))
    tables.add({"witness": pd.DataFrame(witnesses), "tuning": _tuning(results.planned)})
    return tables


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


def _run_row(results: Results, plan: PlannedRun, title: str, name: str, group: str) -> RunRow:
    run, settings = results.runs[plan.id], plan.settings
    ends = run.test_accuracy[-1], run.train_loss, run.distance[-1], run.gap[-1], run.test_loss[-1]
    accuracy, loss, distance, gap, test_loss = ends if run.status == "ok" else [np.nan] * len(ends)
    tried = plan.tuning.tried if plan.tuning else [np.nan]
    columns: dict[str, Any] = {name: getattr(settings, name) for name in VALID}
    columns["method"] = settings.method_name
    columns["final_batch_size"] = settings.final_batch_size or np.nan
    columns |= {option: np.nan for option in METHOD_OPTIONS if not settings.reads(option)}
    options = json.dumps(settings.options, ensure_ascii=False) if settings.options else ""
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
        balanced_accuracy=run.balanced_accuracy if run.status == "ok" else np.nan,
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


def tabulate_endings(measured: Endings, tables: ResultTables) -> Frames:
    ends = pd.DataFrame(measured.endings)
    summary = tables.frames["summary"].drop(columns=ends.columns.drop("id"), errors="ignore")
    runs = ends.merge(summary, how="left")
    runs = runs.assign(name=runs["group"], status=_status(runs))
    firsts = runs.drop_duplicates(_SETTING)
    step_sizes = runs.groupby(_SETTING, sort=False)["step_size"]  # each seed tunes its own
    groups = firsts[[*_SETTING, *_OF_FIRST_RUN]].assign(
        step_size_low=step_sizes.min().array, step_size_high=step_sizes.max().array
    )
    groups = groups.merge(over_seeds(runs, _SETTING))
    groups["status"] = _status(groups)
    groups["optimum_accuracy"] = firsts["optimum_accuracy"].array
    return {
        "endings": runs[["id", *_SETTING, "seed", "tracked", "status", *_RESULTS]],
        "groups": groups,
        "comparisons": pd.DataFrame(_comparisons(runs)),
        "baseline": pd.DataFrame(_baseline(measured)),
    }


def _status(rows: pd.DataFrame) -> pd.Series:
    return rows["test_accuracy"].isna().map({True: "diverged", False: "ok"})


def over_seeds(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return each result's mean over the seeds, and its range in NAME_low and NAME_high.

    A setting that diverges under any seed has no results.
    """
    groups = runs.groupby(by, sort=False, dropna=False)
    columns = {"seeds": groups.size()}
    for name in _RESULTS:
        columns[name] = groups[name].mean(skipna=False)
        columns[f"{name}_low"] = groups[name].min(skipna=False)
        columns[f"{name}_high"] = groups[name].max(skipna=False)
    columns["train_seconds"] = groups["train_seconds"].mean()
    return pd.DataFrame(columns).reset_index()


def _comparisons(runs: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Test each setting against its experiment's best, on the smallest of their test sets."""
    stable = runs.groupby(_SETTING).filter(lambda seeds: (seeds["status"] == "ok").all())
    for experiment, members in stable.groupby("experiment", sort=False):
        n, rows = members.sort_values("test_size")[["test_size", "rows"]].iloc[0]
        right = {
            name: np.array([answers[rows] for answers in seeds])
            for name, seeds in members.groupby("name", sort=False)["right"]
        }
        best = max(right, key=lambda name: right[name].mean())
        for name, answers in sorted(right.items(), key=lambda item: -item[1].mean()):
            yield {
                "experiment": experiment,
                "first": best,
                "second": name,
                "test_size": n,
                "seeds": len(answers),
                "test_accuracy": answers.mean(),
                "spread": np.ptp(answers.mean(axis=1)),
                **vars(paired(right[best], answers)),
            }


def _baseline(measured: Endings) -> Iterator[dict[str, object]]:
    """Test the first optimum against always naming the commonest class."""
    if measured.first_optimum is not None:
        yield {
            "test_size": len(measured.commonest),
            "optimum_accuracy": measured.first_optimum.mean(),
            "commonest_accuracy": measured.commonest.mean(),
            **vars(paired(measured.first_optimum[None], measured.commonest[None])),
        }
