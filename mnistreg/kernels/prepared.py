"""This module keeps a data set's layouts for the kernels, for as long as the data set lives."""

import threading
from collections.abc import Callable
from itertools import filterfalse
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from mnistreg.data import Dataset

T = TypeVar("T")

_kept: WeakKeyDictionary[Dataset, dict[str, tuple[object, Any]]] = WeakKeyDictionary()
_lock = threading.RLock()


def prepared(data: Dataset, kind: str, key: object, make: Callable[[], T]) -> T:
    """Return the kept layout, or make it. Only the latest of each kind is kept, to bound memory.

    `make` runs under a lock. It must not fill a `cached_property` that calls this function: in
    Python 3.11 that has a lock too, and two threads could each wait for the other's.
    """
    with _lock:
        kinds = _kept.setdefault(data, {})
        if kind not in kinds or kinds[kind][0] != key:
            kinds.pop(kind, None)
            kinds[kind] = key, make()
        return cast(T, kinds[kind][1])


def forget(data: Dataset, is_kept: Callable[[str], bool] = lambda kind: False) -> None:
    """Free the layouts now. They are made again if they are needed."""
    with _lock:
        kinds = _kept.get(data, {})
        for kind in [*filterfalse(is_kept, kinds)]:
            del kinds[kind]
