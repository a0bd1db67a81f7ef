"""One finding for all the settings whose curves end alike."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mnistreg.studies.batch_rule import NEAR_ENOUGH
from mnistreg.valid import TO_ZERO

from ...findings.base import FACTOR, Finding, finding
from ...tables import ResultTables

_NEAR = 1e-4  # a distance at which a run counts as being at the optimum
_NEARLY = 2  # times the distance
_ALIKE = ["method", "options", "momentum", "batch_size", "epochs", "warmup", "sampling"]


def find(tables: ResultTables) -> Iterator[Finding]:
    if "convergence" not in tables.frames:
        return
    for name, rows in tables.frames["convergence"].groupby("experiment", sort=False):
        for verdict, alike in rows.groupby("verdict", sort=False):
            yield _finding(str(name), str(verdict), alike)
        samplings = tables.frames["summary"][["id", "sampling"]]
        yield from _in_place_of_decay(str(name), rows.merge(samplings))
        if len(arrived := rows[rows["distance_high"] + rows["distance_bound"].fillna(0) < _NEAR]):
            yield _finding(str(name), "arrived", arrived)


def _finding(experiment: str, verdict: str, rows: pd.DataFrame) -> Finding:
    by_rate = rows.sort_values("halving")
    return finding(
        "arrival",
        f"{experiment}:{verdict}",
        verdict,
        names=rows["name"].tolist(),
        ids=rows["id"].tolist(),
        low=rows["distance"].min(),
        high=rows["distance"].max(),
        within=_NEAR,
        are_tuned=rows["tuned"].all(),
        fastest=by_rate["name"].iloc[0],
        slowest=by_rate["name"].iloc[-1],
        least_halving=rows["halving"].min(),
        greatest_halving=rows["halving"].max(),
        **(_rates(by_rate) if verdict == "linear" else {}),
    )


def _in_place_of_decay(experiment: str, rows: pd.DataFrame) -> Iterator[Finding]:
    """The nearest run with a growing batch, against the nearest like it with a decay instead."""
    grows = rows["verdict"] == "grows"
    growing = rows[grows & (rows["schedule"] == "constant")]
    decaying = rows[rows["schedule"].isin(TO_ZERO) & rows["final_batch_size"].isna()]
    pairs = growing.merge(decaying, on=_ALIKE, suffixes=("", "_decaying"))
    are_tuned = pairs["tuned"] & pairs["tuned_decaying"]
    pairs = pairs[are_tuned | (pairs["step_size"] == pairs["step_size_decaying"])]
    for pair in pairs.sort_values(["distance", "distance_decaying"])[:1].to_dict("records"):
        ratio = pair["distance"] / max(pair["distance_decaying"], pair["distance_bound"])
        yield finding(
            "growth",
            experiment,
            "replaces" if ratio <= NEAR_ENOUGH else "nearly" if ratio <= _NEARLY else "falls short",
            is_only=grows.sum() == 1,
            name=pair["name"],
            decaying=pair["name_decaying"],
            distance=pair["distance"],
            decaying_distance=pair["distance_decaying"],
            step_size=pair["step_size"],
            decaying_step_size=pair["step_size_decaying"],
            steps=pair["steps"],
            decaying_steps=pair["steps_decaying"],
        )


def _rates(rows: pd.DataFrame) -> dict[str, Any]:
    """Those that read alike share a rate. Where epochs cost unlike, so may the lead."""
    names, halving, cost = rows["name"], rows["halving"], rows["examples_per_epoch"]
    alike = names.groupby(halving.map(lambda epochs: float(f"{epochs:.2g}"))).agg(list)
    work = halving * cost
    fastest, cheapest = (names[its <= FACTOR * its.min()].tolist() for its in (halving, work))
    return {
        "rates": [{"halving": epochs, "names": its} for epochs, its in alike.items()],
        "cheapest": cheapest if set(cheapest) != set(fastest) else [],
    }
