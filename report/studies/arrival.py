"""This study says how each setting converges, in an experiment that compares methods."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mnistreg.arrays import Floats
from mnistreg.batching import even_marks
from mnistreg.method_traits import traits_of
from mnistreg.settings import TO_ZERO
from mnistreg.studies.batch_rule import NEAR_ENOUGH

from ..findings.base import COST_FACTOR, Evidence, Finding, finding
from ..findings.groups import compared_groups, shared_optimum
from ..findings.trends import NEAR, Trend, count_above, final_rate
from ..tables import Frames, ResultTables, RunRow

_POINTS = 1000  # of a noisy curve, that are judged
_FEWEST = 8  # points; fewer show no rate
_STEADY = 0.8  # of the third quarter's rate, that the last must keep. Any power law keeps 0.71.
# A noisy run looks straight on its way to a floor. These falls, in its second half and in all,
# rule that out.
_LATE_FALL, _WHOLE_FALL = 10, 1000
_STRAIGHT = 0.25  # of a fall, that the swings around it may be
_AT_OPTIMUM = 1e-4  # a run within this distance has arrived
_NEARLY = 2  # a growing batch nearly replaces a decay if it ends within this factor of it
_ALIKE = ["method", "options", "momentum", "batch_size", "epochs", "warmup", "sampling"]


def tabulate(tables: ResultTables) -> Frames:
    """Make a row for each setting of each experiment that compares methods on one problem."""
    rows = []
    for name, runs in tables.by_experiment().items():
        optimum = shared_optimum(tables, runs)
        if optimum and len({run.method for run in runs}) > 1:
            for group, seeds in compared_groups(tables, runs).items():
                judged = _judge(tables, seeds, optimum.distance_bound)
                rows.append({"experiment": name, "name": group, **judged})
    return {"convergence": tables.frames["groups"].merge(pd.DataFrame(rows))} if rows else {}


def _judge(tables: ResultTables, seeds: list[RunRow], bound: float) -> dict[str, object]:
    """Judge the mean distance over a setting's seeds."""
    run = seeds[0]
    steps = even_marks(run.steps, run.steps + 1 if run.full_batch else _POINTS)
    curves = [tables.series[seed.id]["distance"].to_numpy()[steps] for seed in seeds]
    epochs = steps * run.epochs / run.steps
    verdict, halving = _shape(epochs, np.mean(curves, axis=0), bound, run)
    cost = tables.series[run.id]["examples"].iloc[-1] / run.epochs
    return {"verdict": verdict, "halving": halving, "examples_per_epoch": cost}


def _shape(epochs: Floats, distances: Floats, bound: float, run: RunRow) -> tuple[str, float]:
    """Return how the curve ends and, if that is "linear", the epochs in which the distance halves.

    Only what lies well above `bound`, the optimum's precision, is judged. A full batch must
    come with all of its steps.
    """
    count = count_above(distances, 10 * bound)
    has_arrived = count < len(distances)
    if distances[-1] > distances[0]:
        return "unstable", math.nan
    if count < _FEWEST:
        return "closing" if distances[-1] < distances[0] else "stalls", math.nan
    if run.schedule in TO_ZERO and not has_arrived:
        return "decays", math.nan
    if run.grows and not has_arrived and not traits_of(run.method).cancels_noise:
        return "grows", math.nan

    def trend(start: int, stop: int = count) -> Trend:
        return Trend.fit(epochs[start:stop], distances[start:stop])

    second_half, last_quarter = trend(count // 2), trend(3 * count // 4)
    falls = "closing" in (second_half.verdict, last_quarter.verdict) and last_quarter.rise < 0
    if not falls and not has_arrived:
        return "stalls", math.nan

    third_quarter = trend(count // 2, 3 * count // 4)
    is_steady = last_quarter.slope <= _STEADY * third_quarter.slope
    falls_late = second_half.rise <= -math.log(_LATE_FALL)
    falls_far = distances[0] >= _WHOLE_FALL * distances[count - 1]
    is_near = distances[-1] <= NEAR * distances[0]
    has_no_floor = run.full_batch or traits_of(run.method).cancels_noise
    if (falls_late and falls_far) or (is_steady and has_no_floor and is_near):
        rate = final_rate(distances, bound) if run.full_batch else None
        # Momentum can swing so slowly that the last fifth is too short to show its rate.
        measured = rate[0] if rate and _is_straight(rate[0]) else second_half
        return ("linear", measured.halving) if _is_straight(second_half) else ("uneven", math.nan)
    if is_steady:
        return "closing", math.nan
    return "uneven" if last_quarter.verdict == "wanders" else "slows", math.nan


def _is_straight(trend: Trend) -> bool:
    return trend.swings <= _STRAIGHT * -trend.rise


def find(tables: ResultTables) -> Iterator[Finding]:
    """Yield one finding for all the settings whose curves end alike."""
    if "convergence" not in tables.frames:
        return
    for name, rows in tables.frames["convergence"].groupby("experiment", sort=False):
        for verdict, alike in rows.groupby("verdict", sort=False):
            yield _finding(str(name), str(verdict), alike)
        samplings = tables.frames["summary"][["id", "sampling"]]
        yield from _in_place_of_decay(str(name), rows.merge(samplings))
        arrived = rows[rows["distance_high"] + rows["distance_bound"].fillna(0) < _AT_OPTIMUM]
        if len(arrived):
            yield _finding(str(name), "arrived", arrived)


def _finding(experiment: str, verdict: str, rows: pd.DataFrame) -> Finding:
    return finding(
        f"arrival:{experiment}:{verdict}",
        verdict,
        names=rows["name"].tolist(),
        full=rows.loc[rows["full_batch"], "name"].tolist(),
        ids=rows["id"].tolist(),
        low=rows["distance"].min(),
        high=rows["distance"].max(),
        within=_AT_OPTIMUM,
        are_tuned=rows["tuned"].all(),
        **(_rates(rows.sort_values("halving")) if verdict == "linear" else {}),
    )


def _in_place_of_decay(experiment: str, rows: pd.DataFrame) -> Iterator[Finding]:
    """Compare the best run whose batch grows with the best similar run whose step size decays."""
    grows = rows["verdict"] == "grows"
    growing = rows[grows & (rows["schedule"] == "constant")]
    decaying = rows[rows["schedule"].isin(TO_ZERO) & rows["final_batch_size"].isna()]
    pairs = growing.merge(decaying, on=_ALIKE, suffixes=("", "_decaying"))
    are_tuned = pairs["tuned"] & pairs["tuned_decaying"]
    pairs = pairs[are_tuned | (pairs["step_size"] == pairs["step_size_decaying"])]
    for pair in pairs.sort_values(["distance", "distance_decaying"])[:1].to_dict("records"):
        ratio = pair["distance"] / max(pair["distance_decaying"], pair["distance_bound"])
        yield finding(
            f"growth:{experiment}",
            "replaces" if ratio <= NEAR_ENOUGH else "nearly" if ratio <= _NEARLY else "falls short",
            is_only=grows.sum() == 1,
            name=pair["name"],
            decaying=pair["name_decaying"],
            distance=pair["distance"],
            step_size=pair["step_size"],
            decaying_step_size=pair["step_size_decaying"],
            steps=pair["steps"],
            decaying_steps=pair["steps_decaying"],
        )


def _rates(rows: pd.DataFrame) -> Evidence:
    """Group the settings by their rounded rate. Name the cheapest, unless they are the fastest."""
    names, halving, cost = rows["name"], rows["halving"], rows["examples_per_epoch"]
    alike = names.groupby(halving.map(lambda epochs: float(f"{epochs:.2g}"))).agg(list)
    work = halving * cost
    fastest, cheapest = (names[its <= COST_FACTOR * its.min()].tolist() for its in (halving, work))
    return {
        "rates": [{"halving": epochs, "names": its} for epochs, its in alike.items()],
        "cheapest": cheapest if set(cheapest) != set(fastest) else [],
    }
