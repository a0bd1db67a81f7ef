"""These findings test the theory of the noise floor, and the rate of gradient descent."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...findings.base import COST_FACTOR, TIE, Finding, finding
from ...findings.trends import NEAR, final_rate
from ...tables import ResultTables

_AGREES = 0.15  # the share by which two floors may differ
_FAR_TOO_FAST = 10  # times the predicted rate
_PAIR = ["batch_size", "step_size"]
# The chapter quotes these columns of the table `curvature`.
_QUOTED = (
    "l2", "last_batch", "smallest", "largest", "noise_trace", "noise_trace_error", "step_size",
    "predicted_rate",
)  # fmt: skip


def find(tables: ResultTables) -> Iterator[Finding]:
    rows = tables.frames["noise_floor"].set_index(_PAIR)
    drawn, shuffled = (rows[rows["sampling"] == kind] for kind in ("replacement", "reshuffle"))
    ratios = (drawn["measured"] / drawn["predicted"]).dropna()
    errors = (ratios - 1).abs()
    within = int((errors <= _AGREES).sum())
    verdict = "agrees" if within == len(drawn) else "deviates"
    if errors.empty:
        verdict = "diverged"
    elif verdict == "deviates" and not drawn["settled"].any():
        verdict = "unsettled"
    yield finding(
        "floor",
        verdict,
        pairs=len(drawn),
        within=within,
        worst=errors.max(),
        factor=max(ratios.max(), 1 / ratios.clip(lower=1e-300).min()),
        tolerance=_AGREES,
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
    """Say whether a decaying step size takes the first pair below its floor."""
    decayed, first = paths.loc[paths["schedule"] != "constant", "distance"].iloc[-1], drawn.iloc[0]
    if np.isfinite([decayed, first["measured"]]).all():
        gap, margin = first["measured"] - decayed, max(first["spread"], 0.05 * first["measured"])
        yield finding(
            "floor_decay",
            TIE if abs(gap) <= margin else "below" if gap > 0 else "above",
            floor=first["measured"],
            final=decayed,
            steps=first["steps"],
        )


def _shared_ratio(drawn: pd.DataFrame) -> Finding:
    """Test if pairs with one ratio share a floor. Report a ratio that fails, or the commonest."""
    ratios = (drawn["step_size"] / drawn["batch_size"]).map("{:.6g}".format)
    found = []
    for ratio, count in ratios.value_counts().items():
        same = drawn[ratios == ratio]
        floors = same["measured"].dropna()
        if count > 1 and len(floors):
            is_shared = len(floors) == count and floors.max() <= floors.min() * (1 + _AGREES)
            found.append(
                finding(
                    "floor_ratio",
                    "shared" if is_shared else "not shared",
                    ratio=float(str(ratio)),
                    sizes=same["batch_size"][floors.index].tolist(),
                    diverged=same["batch_size"].drop(floors.index).tolist(),
                    low=floors.min(),
                    high=floors.max(),
                )
            )
    refuting = [one for one in found if one.verdict != "shared"]
    return (refuting or found or [finding("floor_ratio", "untested")])[0]


def _reshuffling(drawn: pd.DataFrame, shuffled: pd.DataFrame) -> Finding:
    """Say whether reshuffling lowers the floor, against batches drawn with replacement."""
    gap = (drawn["measured"] - shuffled["measured"]).dropna()
    margin = np.maximum(drawn["spread"], shuffled["spread"])[gap.index]
    lower, higher = int((gap > margin).sum()), int((gap < -margin).sum())
    ratio = shuffled["measured"] / drawn["measured"]
    return finding(
        "floor_reshuffle",
        "lower" if 0 < lower == len(gap) else "mixed" if lower + higher else TIE,
        pairs=len(gap),
        diverged=len(drawn) - len(gap),
        lower=lower,
        higher=higher,
        least=ratio.min(),
        greatest=ratio.max(),
    )


def _rate(tables: ResultTables) -> Finding:
    """Compare gradient descent's final rate with the one that the Hessian predicts."""
    (theory,) = tables.rows("curvature")
    quoted = {name: getattr(theory, name) for name in _QUOTED}
    distance = tables.frames["descent_rate"]["distance"].to_numpy()
    rate = final_rate(distance, theory.distance_bound)
    if rate is None or not 0 < theory.predicted_rate < 1:
        return finding("descent_rate", "unmeasured", **quoted)
    trend, last = rate
    predicted_slope = math.log(theory.predicted_rate)
    speed = trend.slope / predicted_slope
    if 1 / COST_FACTOR <= speed <= COST_FACTOR:
        verdict = "agrees"
    elif distance[last] > NEAR * distance[0] or speed > _FAR_TOO_FAST:
        verdict = "too early"
    else:
        verdict = "faster" if speed > 1 else "slower"
    return finding(
        "descent_rate",
        verdict,
        **quoted,
        last=last,
        speed=speed,
        halving=trend.halving,
        predicted_halving=math.log(0.5) / predicted_slope,
        start=distance[0],
        end=distance[last],
    )
