"""These findings say how the cost of reaching the target depends on the batch size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.studies import statistics

from ...findings import warnings
from ...findings.base import CLEAR_LEAD, NOTHING, Finding, finding, sampling_error
from ...tables import ResultTables

_GOOD_GUESS, _FAIR_GUESS = 3, 10  # factors between the noise scale and the critical batch size
_FEWEST_STEPS = 3  # a target that takes fewer measures the first gradient, not the descent
_WIDEST = 16  # the ratio of an interval's ends, beyond which it spans all three regimes


def reached(tables: ResultTables) -> pd.DataFrame:
    """Return the searches of the batch sizes that reach the target under every seed.

    The others would look too good, because only their lucky seeds have results.
    """
    return tables.frames["scaling"].groupby("batch_size").filter(lambda r: r["steps"].notna().all())


def find(tables: ResultTables) -> Iterator[Finding]:
    """Yield the findings. Under a trivial target they keep their ids, for chapters to refer to."""
    (setup,) = tables.rows("scaling_setup")
    every, rows = tables.frames["scaling"], reached(tables)
    yield (target := _target(every, rows, setup))
    yield from warnings.of_study("scaling", setup, every["batch_size"])
    for found in _critical(tables, rows) if len(rows) else ():
        yield replace(found, verdict=NOTHING) if target.verdict == "trivial" else found


def _critical(tables: ResultTables, rows: pd.DataFrame) -> Iterator[Finding]:
    """Fit the critical batch size, and test the noise scale against it."""
    sizes = rows["batch_size"]
    fit = statistics.fit(sizes.to_numpy(), rows["steps"].to_numpy())
    if fit is None:
        yield finding("critical_batch", "too few", count=sizes.nunique())
        return
    is_easy = rows.groupby("batch_size")["steps"].mean().min() < _FEWEST_STEPS
    is_pinned = sizes.min() <= fit.critical <= sizes.max() and fit.high <= _WIDEST * fit.low
    verdict = "too easy" if is_easy else "fitted" if is_pinned else "unbounded"
    yield finding("critical_batch", verdict, **vars(fit))
    if fit.low and math.isfinite(fit.high):
        found = _noise_scale(tables, fit.critical)
        yield found if verdict == "fitted" else replace(found, verdict=NOTHING)


def _target(every: pd.DataFrame, rows: pd.DataFrame, setup: Any) -> Finding:
    """Judge the target. It is trivial if naming the commonest class could reach it by chance."""
    missed = sorted({*every["batch_size"].tolist()} - {*rows["batch_size"].tolist()})
    if setup.target <= setup.commonest + sampling_error(setup.commonest, setup.validation_size):
        verdict = "trivial"
    elif rows.empty:
        verdict = "none"
    else:
        verdict = "some" if missed else "all"
    return finding(
        "target",
        verdict,
        missed=missed,
        target=setup.target,
        needed=math.ceil(setup.target * setup.validation_size - 1e-9),
        attainable=setup.attainable,
        commonest=setup.commonest,
        too_few=verdict == "trivial" and setup.target >= setup.commonest + CLEAR_LEAD,
        l2=setup.l2,
        train_size=setup.train_size,
        validation_size=setup.validation_size,
        method=setup.method,
        momentum=setup.momentum,
        seeds=every["seed"].nunique(),
    )


def noise_scales(tables: ResultTables) -> pd.DataFrame:
    """Return each noise scale's logarithm, and how far along its run it was taken, in percent."""
    rows = tables.frames["noise_scale"]
    rows = rows[rows["batch_size"].isin(reached(tables)["batch_size"])]
    runs = rows.groupby(["batch_size", "seed"])["step"]
    progress = 100 * (runs.cumcount() + 0.5) / runs.transform("size")
    return rows.assign(progress=progress, log=np.log(rows["noise_scale"].clip(lower=1e-300)))


def _noise_scale(tables: ResultTables, fitted: float) -> Finding:
    """Say whether the noise scale predicts the critical batch size.

    All batch sizes count alike: choosing one by the fit would put the answer into the test.
    """
    rows = noise_scales(tables)
    by_size = np.exp(rows.groupby("batch_size")["log"].mean())
    by_progress = np.exp(rows.groupby("progress")["log"].mean().to_numpy())
    value = math.exp(np.log(by_size).mean())
    factor = max(value / fitted, fitted / value)
    verdict = "good" if factor <= _GOOD_GUESS else "fair" if factor <= _FAIR_GUESS else "poor"
    return finding(
        "noise_scale",
        verdict,
        value=value,
        factor=factor,
        first=by_progress[0],
        last=by_progress[-1],
        least=by_size.min(),
        greatest=by_size.max(),
    )
