"""This module has the data and the clocks that the sections share."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from mnistreg import Dataset, load
from mnistreg.tracking.warmup import warm_up

T = TypeVar("T")
Figures = dict[str, float]

ROOT = Path(__file__).resolve().parent.parent


def timed(work: Callable[[], T]) -> tuple[float, T]:
    time.sleep(0.3)  # until the threads of whatever ran before have stopped spinning
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def agree(what: str, agreed: object) -> None:
    if not agreed:
        raise SystemExit(f"{what} does not agree with mnistreg, so times are not compared.")


@cache
def dataset(source: str | Path = "mnist") -> Dataset:
    data = load(source)
    warm_up(data, "newton", "steps", "tracking")
    return data
