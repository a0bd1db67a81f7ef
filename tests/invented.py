"""These functions make up tables of results, whose right verdicts are known."""

from itertools import count
from unittest.mock import patch

import numpy as np
import pandas as pd

from mnistreg.method_traits import METHOD_OPTIONS
from mnistreg.studies.batch_rule import largest_near
from report.findings import endings, experiments, runs
from report.runs.experiments import Ending, Endings
from report.studies import STUDIES, arrival, errors, recommendation
from report.studies import replication as replication_study
from report.studies.search.flattening import ROLES
from report.tables import OptimumRow, ResultTables, RunRow
from report.tables.runs import tabulate_endings

N = 1000  # training examples
OPTIMUM = {
    "l2": 0.001,
    "pixel_scale": 1.0,
    "train_size": N,
    "distance_bound": 1e-10,
    "test_accuracy": 0.9,
    "balanced_accuracy": 0.9,
    "passes": 9,
    "certified": True,
    "test_size": 10_000,
}
SETTINGS = {
    "experiment": "main",
    "experiment_title": "Main",
    "batch_size": 10,
    "step_size": 0.5,
    "epochs": 10,
    "l2": 0.001,
    "sampling": "reshuffle",
    "schedule": "constant",
    "seed": 0,
    "pixel_scale": 1.0,
    "train_size": N,
    "test_size": 10_000,
    "method": "sgd",
    "last_batch": "keep",
    "momentum": 0.9,
    "average_from": 0.5,
    "warmup": 0.0,
    "options": "",
    "status": "ok",
    "diverged_at": np.nan,
    "train_seconds": 1.0,
    "publication": "",
    "borrowed": False,
    "tuned": False,
    "step_size_for": "",
    "recommended": False,
    "distance_to": "optimum",
}
PROBLEM = {"l2": 0.001, "pixel_scale": 1.0, "train_size": N}
METHOD = {"method": "sgd", "last_batch": "scale"} | dict.fromkeys(METHOD_OPTIONS)
STUDY = PROBLEM | METHOD
T = np.linspace(0, 1, 201)  # how far along a run is
ZIGZAG = np.arange(len(T)) % 2
_ids = count()


def brief_noise_floor():
    """Cut the noise-floor study's runs short, for a test that does not need the floor's value."""
    return patch("mnistreg.studies.floor.settling_steps", lambda *_: 2000.0)


def rising(to=0.9, within=0.1):
    return 0.1 + (to - 0.1) * np.minimum(1, T / within)


def falling(to=1.0):
    return 10 * (to / 10) ** T


def run(name="Ada", accuracy=None, distance=None, shift=0, **settings):
    """Make up a run. `shift` moves the test examples that it gets right, so runs can disagree."""
    accuracy = rising() if accuracy is None else accuracy
    distance = falling() if distance is None else distance
    row = SETTINGS | settings | {"id": f"run{next(_ids)}", "name": name, "group": name}
    row |= {"steps": len(T) - 1, "test_accuracy": accuracy[-1], "distance": distance[-1]}
    row["full_batch"] = row["batch_size"] == row["train_size"]
    series = {
        "step": np.arange(len(T)),
        "examples": T * row["epochs"] * N,
        "seconds": T * row["train_seconds"],
        "test_accuracy": accuracy,
        "distance": distance,
    }
    return row, pd.DataFrame(series), np.roll(right(accuracy[-1], row["test_size"]), shift)


def right(accuracy, n=10_000):
    return np.arange(n) < round(accuracy * n)


def course(*made, commonest=0.1, optimum=None, test_size=10_000, data=None, **frames):
    """Return all findings that these runs and these tables of studies give, by their ids."""
    made = made or [run()]
    summary = pd.DataFrame([row for row, _, _ in made], columns=RunRow._fields)
    optima = pd.DataFrame([OPTIMUM | (optimum or {})], columns=OptimumRow._fields)
    given = {"summary": summary, "optimum": optima}
    given |= {name: pd.DataFrame(frame) for name, frame in frames.items()}
    tables = ResultTables(given, {row["id"]: series for row, series, _ in made})
    ends = [_ending(row, answers) for row, _, answers in made]
    measured = Endings(ends, right(0.9, test_size), right(commonest, test_size))
    tables.add(tabulate_endings(measured, tables))
    tables.add(arrival.tabulate(tables))

    found = [*runs.optima(tables), *runs.each_run(tables), *runs.each_part(tables)]
    found += [*runs.samples(tables, data), *runs.balance(tables, data)] if data else []
    found += [*experiments.each_experiment(tables), *endings.find(tables)]
    found += [*arrival.find(tables), *replication_study.find(tables), *errors.find(tables)]
    for name, study in STUDIES.items():
        if {"search": "equal_work"}.get(name, name) in frames:
            found += study.find(tables)
    return {one.id: one for one in [*found, *recommendation.find(tables)]}


def _ending(row, answers):
    accuracy = answers.mean() if row["status"] == "ok" else np.nan
    both = accuracy, row.get("balanced_accuracy", accuracy)
    ending = Ending(row["id"], row["seed"], True, answers, slice(None), *both, test_loss=np.nan)
    of_optimum = right(0.9, row["test_size"]).mean()
    return ending._replace(distance=row["distance"], optimum_accuracy=of_optimum)


def scaling(steps, step_sizes=None, noise=100.0, target=0.9, commonest=0.1):
    """Make up the scaling study. `steps` has a number, or one for each seed, by batch size."""
    rows = [
        {
            "batch_size": size,
            "seed": seed,
            "step_size": step_sizes[place] if step_sizes else 1.0,
            "steps": needed,
            "examples": needed * size,
            "train_seconds": needed * size / 1e6,
        }
        for place, (size, each) in enumerate(steps.items())
        for seed, needed in enumerate(np.atleast_1d(each))
    ]
    setup = STUDY | {"train_size": 90_000, "validation_size": 10**4, "attainable": None}
    return {
        "scaling": rows,
        "scaling_setup": [setup | {"target": target, "commonest": commonest}],
        "noise_scale": [row | {"step": 1, "noise_scale": noise} for row in rows],
    }


def by_the_model(critical, sizes=(1, 4, 16, 64, 256, 1024, 4096), fewest=30):
    return {size: fewest * (1 + critical / size) for size in sizes}


def search_row(batch_size=128, distance=0.2, **others):
    """Make up what one search found. Its steps may be 0.5 long at the start, and 1.5 at the end."""
    sizes = dict.fromkeys(("batch_size", "least_batch_size", "greatest_batch_size"), batch_size)
    setup = {"study": "equal_work", "epochs": 10, "schedule": "linear", "start": 10.0}
    setup |= {"distance_bound": 1e-10, "optimum_accuracy": 0.9, "seeds": 3, "trials": 9}
    setup["optimum_seconds"] = 30.0
    curvature = {"sharpness_start": 4.0, "sharpness_optimum": 4 / 3, "mean_share": 0.9}
    curvature |= {"step_limit_start": 0.5, "step_limit_optimum": 1.5}
    rule = {"step_per_example": 0.01, "rule_start": 50.0, "rule_optimum": 150.0}
    ends = {
        "step_size": 1.0,
        "distance": distance,
        "least_distance": distance,
        "test_accuracy": 0.9,
    }
    return STUDY | setup | curvature | rule | sizes | ends | others


def equal_work(
    distances, seconds=lambda size: 1.0, in_numpy=lambda size: 1 / size, loss=0.0, apart=N, **setup
):
    """Make up the search that gives the answer. `distances` has the final one, by batch size.

    Larger batches than the answer `loss` so much accuracy. At one ratio, those from `apart` on are
    twice as far away as the others.
    """
    size = largest_near(distances, 1e-10)
    rows = [
        {"batch_size": one, "step_size": 1.0, "steps": 10 * N // one, "distance": distance}
        | {"test_accuracy": 0.9 - loss * (one > size)}
        | {"train_seconds": seconds(one), "numpy_seconds": in_numpy(one)}
        for one, distance in distances.items()
    ]
    answer = search_row(size, distances[size], least_distance=min(distances.values()), **setup)
    return {
        "equal_work": rows,
        "equal_work_best": rows,
        "equal_work_setup": [answer],
        "one_ratio": [
            {"batch_size": one, "step_size": one / 128, "epoch": epoch}
            | {"distance": (1 + (one >= apart)) / (1 + epoch)}
            for one in distances
            for epoch in range(3)
        ],
    }


def advice(sizes, **others):
    """Make up the advice. `sizes` lists, by method, the advised ones for 10, 30 and 100 epochs."""
    return [
        search_row(size, method=method, epochs=epochs, study="advice", **others)
        for method, each in sizes.items()
        for epochs, size in zip((10, 30, 100), each, strict=False)
    ]


def flattening(fall, size, before=100, mean_share=0.9, **others):
    """Make up the answer for SGD, and that `size` for a curvature that is `fall` times lower."""
    plain = search_row(before, directions=0, mean_share=mean_share)
    flat = search_row(size, directions=1, sharpness_optimum=4 / 3 / fall, **others)
    return [plain, flat]


def valley(*others):
    """Make up the four paths. Each of the others has its swing, its furthest point and its end."""
    return [
        {"run": role, "directions": 1, "batch_size": 64, "step_size": 1.0, "steps": 3, "step": step}
        | {"along": along, "across": swing * (-1) ** step, "distance": distance}
        for role, (swing, furthest, end) in zip(ROLES, [(0.1, 0, 0.2), *others], strict=True)
        for step, (along, distance) in enumerate([(-10, 10), (-5, 5), (furthest, 5), (-end, end)])
        if np.isfinite(distance)
    ]


def noise_floor(
    drawn=(1.0, 1.0), shuffled=0.5, decayed=0.1, steps=(0.1, 1.0), descent=None, settled=True
):
    """Make up two pairs whose predicted floor is 1, and a descent that should halve in 69 steps."""
    rows = [
        {"batch_size": size, "step_size": step, "sampling": sampling, "measured": measured}
        for size, step, floor in zip((10, 100), steps, drawn, strict=True)
        for sampling, measured in (("replacement", floor), ("reshuffle", shuffled))
    ]
    alike = {"predicted": 1.0, "spread": 0.01, "steps": 500, "settled": settled}
    hessian = dict.fromkeys(("smallest", "largest", "noise_trace", "noise_trace_error"), 1.0)
    theory = {"distance_bound": 1e-10, "step_size": 1.0, "predicted_rate": 0.99}
    return {
        "noise_floor": [row | alike for row in rows],
        "noise_floor_paths": [{"schedule": "linear", "distance": decayed}],
        "curvature": [STUDY | hessian | theory],
        "descent_rate": {"distance": 0.99 ** np.arange(200) if descent is None else descent},
    }


def confusion(*counts):
    """Make up mistakes with these counts, beside 100 right answers."""
    return [
        {"true_class": 0, "predicted_class": place, "count": n, "label": "a", "prediction": "b"}
        for place, n in enumerate([100, *counts])
    ]


def replication(*verdicts):
    figures = {"published_accuracy": 0.9, "test_accuracy": 0.8, "lowest": 0.7, "highest": 0.85}
    return [
        figures | {"id": place, "starts": 20, "nudge": 1e-15, "verdict": verdict}
        for place, verdict in enumerate(verdicts)
    ]


def article(small=None, full=None, middle=None, helped=(0.9, 0.9), seconds=1.0):
    """Make up the five runs, with a jumpy batch 1. `helped` has accuracies at a smaller step."""
    jumpy = rising(0.8, 0.02) - 0.03 * ZIGZAG
    curves = [jumpy if small is None else small, jumpy, middle, middle, full]
    made = [
        run(f"batch {size}", curve, batch_size=size, publication="article", train_seconds=time)
        for size, curve, time in zip(
            (1, 5, 10, 100, N), curves, (9, 1, seconds, seconds, 9), strict=True
        )
    ]
    probes = [
        {"id": made[place][0]["id"], "smaller_step": 1e-6, "its_accuracy": accuracy}
        for place, accuracy in zip((1, 3), helped, strict=True)
    ]
    return course(*made, smaller_step=probes)
