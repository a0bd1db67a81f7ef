"""Findings of the scaling study."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.studies import critical

from ...findings import last_batch
from ...findings.base import CLEAR_LEAD, NOTHING, TIMEABLE, Finding, finding, sampling_error
from ...findings.contests import Entry, by_cost, contest
from ...tables import ResultTables

_GOOD_GUESS, _FAIR_GUESS = 3, 10  # factors between the noise scale and the critical batch size
_FEWEST_STEPS = 3  # a target that takes fewer measures the first gradient, not the descent
_WIDEST = 16  # the ratio of an interval's ends, beyond which it spans all three regimes


def reached(tables: ResultTables) -> pd.DataFrame:
    """The batch sizes that reach the target under every seed. Others would look too good."""
    return tables.frames["scaling"].groupby("batch_size").filter(lambda r: r["steps"].notna().all())


def best_step_sizes(rows: pd.DataFrame) -> "pd.Series[float]":
    """For each batch size, the median over its seeds."""
    return rows.groupby("batch_size")["step_size"].quantile(0.5, interpolation="lower")


def find(tables: ResultTables) -> Iterator[Finding]:
    """A finding that rests on nothing keeps its id, so that chapters can always refer to it."""
    rows, (setup,) = reached(tables), tables.rows("scaling_setup")
    yield (target := _target(tables.frames["scaling"], rows, setup))
    yield from last_batch.of_study("scaling", setup, tables.frames["scaling"]["batch_size"])
    for found in _from_searches(tables, rows, setup.train_size) if len(rows) else ():
        yield replace(found, verdict=NOTHING) if target.verdict == "trivial" else found


def _from_searches(tables: ResultTables, rows: pd.DataFrame, n: int) -> Iterator[Finding]:
    for cost in ("steps", "examples", "train_seconds"):
        entries = [Entry(size, tuple(seeds[cost])) for size, seeds in rows.groupby("batch_size")]
        verdict, evidence = contest(entries, by_cost(cost))
        evidence.get("tied", []).sort()
        if cost == "train_seconds" and evidence.get("last_value", math.inf) < TIMEABLE:
            verdict = NOTHING
        yield finding("budget", cost, verdict, cost=cost, **evidence, train_size=n)
    if rows["batch_size"].nunique() > 1:
        yield _step_sizes(rows, n)
    yield (fit := _critical_batch(rows))
    if fit.evidence.get("low") and math.isfinite(fit.evidence["high"]):
        fitted, sizes = fit.evidence["critical"], rows["batch_size"].unique().tolist()
        for found in (_regimes(sizes, fitted, n), _noise_scale(noise_scales(tables), fitted)):
            yield found if fit.verdict == "fitted" else replace(found, verdict=NOTHING)


def _target(every: pd.DataFrame, rows: pd.DataFrame, setup: Any) -> Finding:
    missed = sorted({*every["batch_size"].tolist()} - {*rows["batch_size"].tolist()})
    if setup.target <= setup.commonest + sampling_error(setup.commonest, setup.validation_size):
        verdict = "trivial"
    elif rows.empty:
        verdict = "none"
    else:
        verdict = "some" if missed else "all"
    seeds = every["seed"].nunique()
    too_few = verdict == "trivial" and setup.target >= setup.commonest + CLEAR_LEAD
    evidence = {"missed": missed, "seeds": seeds, "too_few": too_few}
    return finding("target", "", verdict, **evidence, **setup._asdict())


def _critical_batch(rows: pd.DataFrame) -> Finding:
    sizes = rows["batch_size"]
    fit = critical.fit(sizes.to_numpy(), rows["steps"].to_numpy())
    if fit is None:
        return finding("critical_batch", "", "too few", count=sizes.nunique())
    steps = rows.groupby("batch_size")["steps"].mean()
    if steps.min() < _FEWEST_STEPS:
        verdict = "too easy"
    elif sizes.min() <= fit.critical <= sizes.max() and fit.high <= _WIDEST * fit.low:
        verdict = "fitted"
    else:
        verdict = "unbounded"
    return finding("critical_batch", "", verdict, **vars(fit), least_measured=steps.min())


def _regimes(sizes: list[int], fitted: float, n: int) -> Finding:
    low, high = fitted / critical.REGIME_FACTOR, fitted * critical.REGIME_FACTOR
    regimes = {
        "perfect": [size for size in sizes if size <= low],
        "diminishing": [size for size in sizes if low < size < high],
        "saturated": [size for size in sizes if size >= high],
    }
    verdict = "all" if all(regimes.values()) else "some"
    return finding("regimes", "", verdict, low=low, high=high, **regimes, train_size=n)


def _step_sizes(rows: pd.DataFrame, n: int) -> Finding:
    """The search's grid has factors of two, so a factor of two is no difference."""
    # After one step from zero, every step size predicts the same classes.
    long_enough = rows.groupby("batch_size").filter(lambda r: r["steps"].mean() >= _FEWEST_STEPS)
    measured = long_enough["batch_size"].nunique() > 1
    best = best_step_sizes(long_enough if measured else rows)
    first, last, top = best.iloc[0], best.iloc[-1], best.max()
    last_low = best.index[best < top / 2].max() if (best < top / 2).any() else 0
    plateau = best.index[best.index > last_low]
    if not measured:
        verdict = "unmeasured"
    elif top <= 2 * best.min():
        verdict = "constant"
    elif 0.5 <= last / first <= 2:
        verdict = "no trend"
    elif last < first:
        verdict = "falls"
    else:
        verdict = "levels off" if len(plateau) > 2 else "rises"
    return finding(
        "best_step",
        "",
        verdict,
        small=best.index[0],
        large=best.index[-1],
        first=first,
        last=last,
        level_from=plateau.min(),
        top=top,
        level=best[plateau].quantile(0.5, interpolation="lower"),
        left_out=sorted(set(rows["batch_size"].tolist()) - set(best.index)),
        train_size=n,
    )


def noise_scales(tables: ResultTables) -> pd.DataFrame:
    """Each measurement's logarithm, and how far along its run it was taken, in percent."""
    rows = tables.frames["noise_scale"]
    rows = rows[rows["batch_size"].isin(reached(tables)["batch_size"])]
    runs = rows.groupby(["batch_size", "seed"])["step"]
    progress = 100 * (runs.cumcount() + 0.5) / runs.transform("size")
    return rows.assign(progress=progress, log=np.log(rows["noise_scale"].clip(lower=1e-300)))


def _noise_scale(rows: pd.DataFrame, fitted: float) -> Finding:
    """All batch sizes count alike: choosing one by the fit would put the answer into the test."""
    by_size = np.exp(rows.groupby("batch_size")["log"].mean())
    by_progress = np.exp(rows.groupby("progress")["log"].mean().to_numpy())
    value = math.exp(np.log(by_size).mean())
    factor = max(value / fitted, fitted / value)
    verdict = "good" if factor <= _GOOD_GUESS else "fair" if factor <= _FAIR_GUESS else "poor"
    return finding(
        "noise_scale",
        "",
        verdict,
        value=value,
        critical=fitted,
        factor=factor,
        first=by_progress[0],
        last=by_progress[-1],
        least=by_size.min(),
        greatest=by_size.max(),
    )
