"""This module says which settings an edit has changed, and which run has replaced which."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mnistreg.data.errors import in_toml

from ..config.keys import key_path

Table = dict[str, Any]


def renamed_experiments(old: Table, new: Table) -> dict[str, str]:
    """Return each experiment's name now. One that is gone became the next one that is new."""
    before, now = old["experiments"], new["experiments"]
    added = (name for name in now if name not in before)
    return {name: name if name in now else next(added, name) for name in before}


def differences(old: Table, new: Table) -> Iterator[str]:
    """Yield each key that differs, with both its values."""
    names = renamed_experiments(old, new)
    before = [name for name in names if names[name] in new["experiments"]]
    now = [name for name in new["experiments"] if name in names.values()]
    if before != now:  # their order matters, as the summary is about the first
        yield f"experiments: {', '.join(before)} → {', '.join(now)}"
    experiments = {names[name]: table for name, table in old["experiments"].items()}
    yield from _differences(old | {"experiments": experiments}, new)


def most_alike(
    old: Sequence[Mapping[str, Any]], new: Sequence[Mapping[str, Any]]
) -> dict[int, int]:
    """Pair places in `new` with places in `old`, first those that differ in the fewest keys."""
    counts = np.zeros((len(new), len(old)), np.uint8)
    for key in {key for one in (*old, *new) for key in one}:
        _, codes = np.unique([repr(one.get(key)) for one in (*old, *new)], return_inverse=True)
        counts += codes[len(old) :, None] != codes[: len(old)]
    found, is_free = dict[int, int](), np.full(len(old), True)
    for count in np.unique(counts):
        for place, row in enumerate(counts):
            if place not in found and len(alike := np.flatnonzero(is_free & (row == count))):
                found[place], is_free[alike[0]] = int(alike[0]), False
    return found


def _differences(old: Any, new: Any, *path: str | int) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key == "runs" and len(path) == 2 and key in old and key in new:
                yield from _listed_runs(old, new, *path, key)
            else:
                yield from _differences(old.get(key), new.get(key), *path, key)
    elif old != new:
        yield f"{key_path(*path) if path[1:] else path[0]}: {_as_typed(old)} → {_as_typed(new)}"


def _listed_runs(old: Table, new: Table, *path: str | int) -> Iterator[str]:
    """Compare two experiments' `runs`. What a run does not set, it has from its experiment."""
    earlier = most_alike(old["runs"], new["runs"])
    for place, run in enumerate(new["runs"]):
        if place in earlier:
            before = {key: old.get(key) for key in run} | old["runs"][earlier[place]]
            now = {key: new.get(key) for key in before} | run
            yield from _differences(before, now, *path, place)
        else:
            yield from _differences(None, run, *path, place)
    for place in sorted({*range(len(old["runs"]))} - {*earlier.values()}):
        yield from _differences(old["runs"][place], None, *path, place)


def _as_typed(value: Any) -> str:
    """Write a value as it was typed. The schema has made a list of each setting of a run."""
    if isinstance(value, dict):
        pairs = (f"{key} = {_as_typed(one)}" for key, one in value.items() if one != {})
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        items = ", ".join(map(_as_typed, value))
        return items if len(value) == 1 else f"[{items}]"
    return "not set" if value is None else in_toml(value)
