"""Findings of the noise-floor study."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...findings.base import FACTOR, TIE, Finding, finding
from ...findings.trends import NEAR, final_rate
from ...tables import ResultTables

AGREES = 0.15
_FAR_TOO_FAST = 10  # times the predicted rate
_PAIR = ["batch_size", "step_size"]


def find(tables: ResultTables) -> Iterator[Finding]:
    rows = tables.frames["noise_floor"].set_index(_PAIR)
    drawn, shuffled = (rows[rows["sampling"] == kind] for kind in ("replacement", "reshuffle"))
    ratios = (drawn["measured"] / drawn["predicted"]).dropna()
    errors = (ratios - 1).abs()
    within = int((errors <= AGREES).sum())
    verdict = "agrees" if within == len(drawn) else "deviates"
    if errors.empty:
        verdict = "diverged"
    elif verdict == "deviates" and not drawn["settled"].any():
        verdict = "unsettled"
    yield finding(
        "floor",
        "",
        verdict,
        pairs=len(drawn),
        within=within,
        worst=errors.max(),
        factor=max(ratios.max(), 1 / ratios.clip(lower=1e-300).min()),
        tolerance=AGREES,
        unsettled=(~drawn["settled"]).sum(),
        unsettled_sizes=sorted({size for size, _ in drawn.index[~drawn["settled"]]}),
        diverged=len(drawn) - len(errors),
    )
    if verdict in ("agrees", "deviates"):
        yield _shared_ratio(drawn.reset_index())
        yield _reshuffling(drawn, shuffled)
        yield from _decay(tables.frames["noise_floor_paths"], drawn)
    yield _rate(tables)


def _decay(paths: pd.DataFrame, drawn: pd.DataFrame) -> Iterator[Finding]:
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


def _shared_ratio(drawn: pd.DataFrame) -> Finding:
    """Every shared ratio is tested. The evidence is one that fails, or else the commonest."""
    ratios = (drawn["step_size"] / drawn["batch_size"]).map("{:.6g}".format)
    found = []
    for ratio, count in ratios.value_counts().items():
        same = drawn[ratios == ratio]
        floors = same["measured"].dropna()
        if count > 1 and len(floors):
            is_shared = len(floors) == count and floors.max() <= floors.min() * (1 + AGREES)
            evidence = {
                "ratio": float(str(ratio)),
                "sizes": same["batch_size"][floors.index].tolist(),
                "diverged": same["batch_size"].drop(floors.index).tolist(),
                "low": floors.min(),
                "high": floors.max(),
            }
            found.append(
                finding("floor_ratio", "", "shared" if is_shared else "not shared", **evidence)
            )
    refuting = [one for one in found if one.verdict != "shared"]
    return (refuting or found or [finding("floor_ratio", "", "untested")])[0]


def _reshuffling(drawn: pd.DataFrame, shuffled: pd.DataFrame) -> Finding:
    gap = (drawn["measured"] - shuffled["measured"]).dropna()
    margin = np.maximum(drawn["spread"], shuffled["spread"])[gap.index]
    lower, higher = int((gap > margin).sum()), int((gap < -margin).sum())
    ratio = shuffled["measured"] / drawn["measured"]
    return finding(
        "floor_reshuffle",
        "",
        "lower" if 0 < lower == len(gap) else "mixed" if lower + higher else TIE,
        pairs=len(gap),
        diverged=len(drawn) - len(gap),
        lower=lower,
        higher=higher,
        least=ratio.min(),
        greatest=ratio.max(),
    )


def _rate(tables: ResultTables) -> Finding:
    (hessian,) = tables.rows("curvature")
    distance = tables.frames["descent_rate"]["distance"].to_numpy()
    rate, evidence = final_rate(distance, hessian.distance_bound), hessian._asdict()
    if rate is None or not 0 < hessian.predicted_rate < 1:
        return finding("descent_rate", "", "unmeasured", **evidence)
    trend, first, last = rate
    predicted_slope = math.log(hessian.predicted_rate)
    speed = trend.slope / predicted_slope
    if 1 / FACTOR <= speed <= FACTOR:
        verdict = "agrees"
    elif distance[last] > NEAR * distance[0] or speed > _FAR_TOO_FAST:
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
