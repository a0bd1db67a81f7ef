"""Findings of the noise-floor study."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...findings.base import FACTOR, TIE, Finding, finding
from ...findings.trends import Trend, count_above
from ...tables import ResultTables

AGREES = 0.15
_NEAR = 0.5  # of the distance at the start; further out, the Hessian at the optimum says little
_FAR_TOO_FAST = 10  # times the predicted rate
_PAIR = ["batch_size", "step_size"]


def find(tables: ResultTables) -> Iterator[Finding]:
    rows = tables.frames["noise_floor"].set_index(_PAIR)
    drawn, shuffled = (rows[rows["sampling"] == kind] for kind in ("replacement", "reshuffle"))
    errors = (drawn["measured"] / drawn["predicted"] - 1).abs().dropna()
    within = int((errors <= AGREES).sum())
    verdict = "agrees" if within == len(drawn) else "deviates"
    if errors.empty:
        verdict = "diverged"
    yield finding(
        "floor",
        "",
        verdict,
        pairs=len(drawn),
        within=within,
        worst=errors.max(),
        tolerance=AGREES,
        unsettled=(~drawn["settled"]).sum(),
        diverged=len(drawn) - len(errors),
    )
    if len(errors):
        yield _shared_ratio(drawn.loc[errors.index].reset_index())
        yield _reshuffling(drawn.loc[errors.index], shuffled.loc[errors.index])
    paths = tables.frames["noise_floor_paths"]
    decayed, first = paths.loc[paths["schedule"] != "constant", "distance"].iloc[-1], drawn.iloc[0]
    if np.isfinite([decayed, first["measured"]]).all():
        gap, margin = first["measured"] - decayed, max(first["spread"], 0.05 * first["measured"])
        yield finding(
            "floor_decay",
            "",
            TIE if abs(gap) <= margin else "below" if gap > 0 else "above",
            floor=first["measured"],
            final=decayed,
            steps=first["steps"],
        )
    yield _rate(tables)


def _shared_ratio(drawn: pd.DataFrame) -> Finding:
    ratios = (drawn["step_size"] / drawn["batch_size"]).map("{:.6g}".format)
    ratio = ratios.value_counts().index[0]
    same = drawn[ratios == ratio]
    same = same[same["predicted"] < 1.05 * same["predicted"].min()]  # short last batches add noise
    if len(same) < 2:
        return finding("floor_ratio", "", "untested")
    low, high = same["measured"].min(), same["measured"].max()
    return finding(
        "floor_ratio",
        "",
        "shared" if high <= low * (1 + AGREES) else "not shared",
        ratio=float(ratio),
        sizes=same["batch_size"].tolist(),
        low=low,
        high=high,
    )


def _reshuffling(drawn: pd.DataFrame, shuffled: pd.DataFrame) -> Finding:
    gap = drawn["measured"] - shuffled["measured"]
    margin = np.maximum(drawn["spread"], shuffled["spread"])
    lower, higher = int((gap > margin).sum()), int((gap < -margin).sum())
    ratio = shuffled["measured"] / drawn["measured"]
    return finding(
        "floor_reshuffle",
        "",
        "lower" if lower == len(gap) else "mixed" if lower + higher else TIE,
        pairs=len(gap),
        lower=lower,
        higher=higher,
        least=ratio.min(),
        greatest=ratio.max(),
    )


def _rate(tables: ResultTables) -> Finding:
    """Over the last fifth of the steps at which the distance is well above the certificate."""
    (hessian,) = tables.rows("curvature")
    distance = tables.frames["descent_rate"]["distance"].to_numpy()
    last = count_above(distance, 100 * hessian.distance_bound) - 1
    evidence = hessian._asdict()
    if last < 5 or not 0 < hessian.predicted_rate < 1:
        return finding("descent_rate", "", "unmeasured", **evidence)
    first = last - last // 5
    ends = np.array([first, last])
    trend, predicted_slope = Trend.fit(ends, distance[ends]), math.log(hessian.predicted_rate)
    speed = trend.slope / predicted_slope
    if 1 / FACTOR <= speed <= FACTOR:
        verdict = "agrees"
    elif distance[last] > _NEAR * distance[0] or speed > _FAR_TOO_FAST:
        verdict = "too early"
    else:
        verdict = "faster" if speed > 1 else "slower"
    return finding(
        "descent_rate",
        "",
        verdict,
        **evidence,
        measured_rate=math.exp(trend.slope),
        first=first,
        last=last,
        speed=speed,
        tenfold=math.log(0.1) / predicted_slope,
        halving=trend.halving,
        predicted_halving=math.log(0.5) / predicted_slope,
        start=distance[0],
        end=distance[last],
    )
