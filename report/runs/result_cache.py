"""The Cache keeps each job's result under a hash of the job, the data and the numerical code."""

import io
import json
from dataclasses import is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mnistreg import Dataset
from mnistreg.fingerprint import code_fingerprint

from ..support.files import Store, digest
from .forecast import Part
from .jobs import Job

R = TypeVar("R")

# The latest results stay in memory up to this size: all of a usual report, or one long run.
_HELD_BYTES = 32 * 2**20


@cache
def numerics() -> dict[str, str]:
    """Return the versions of the code that a result depends on."""
    libraries = {name: version(name.lower()) for name in ("NumPy", "Numba")}
    return {"numerical code": code_fingerprint()[:12], **libraries}


def decoded(content: bytes, kind: type[R]) -> tuple[R, str]:
    """Return the result and the machine that `Cache.put` has stored."""
    file = io.BytesIO(content)
    numbers, array_names, machine = json.loads(file.readline())
    fields = numbers | {key: np.load(file) for key in array_names}
    return kind(**fields) if is_dataclass(kind) else fields["value"], machine


class Cache:
    def __init__(self, folder: Path, data: Dataset, force: bool) -> None:
        self._store, self._force = Store(folder, forget=force), force
        self._data, self._code = data.fingerprint[:16], digest(numerics())[:16]
        self._finished = Store(folder.with_name("finished"), forget=force)
        self._earlier: dict[str, list[str]] = {}  # the names of the files, by their job's hash
        names = [path.name for path in folder.glob("*-*-" + "?" * 16)]
        for name in names:
            self._earlier.setdefault(name.partition("-")[0], []).append(name)
        self._has_new_data = bool(names) and not any(self._data in name for name in names)
        self._held: dict[str, tuple[Any, str, int]] = {}  # result, machine, bytes; oldest first
        self._held_bytes = 0

    def name(self, job: Job[Any]) -> str:
        return f"{digest(job.description)[:24]}-{self._data}-{self._code}"

    def get(self, job: Job[R]) -> tuple[R, str] | None:
        """Return the result and the machine that computed it, or None if it is not cached."""
        if (name := self.name(job)) in self._held:
            result, machine, _ = self._held[name]
            return result, machine
        if (content := self._store.get(name)) is None:
            return None
        result, machine = decoded(content, job.result)
        self._hold(name, result, machine, len(content))
        return result, machine

    def put(self, job: Job[R], result: R, machine: str) -> None:
        """Store a record, a number or an array: a line of JSON, then arrays in NumPy's format."""
        fields, file = vars(result) if is_dataclass(result) else {"value": result}, io.BytesIO()
        arrays = {key: value for key, value in fields.items() if isinstance(value, np.ndarray)}
        numbers = {key: value for key, value in fields.items() if key not in arrays}
        file.write(json.dumps([numbers, list(arrays), machine]).encode() + b"\n")
        for array in arrays.values():
            np.save(file, array)
        self._store.put(self.name(job), file.getvalue())

    def _hold(self, name: str, result: Any, machine: str, size: int) -> None:
        while self._held and self._held_bytes + size > _HELD_BYTES:
            *_, freed = self._held.pop(next(iter(self._held)))
            self._held_bytes -= freed
        self._held[name] = result, machine, size
        self._held_bytes += size

    def unfinished(self, parts: list[Part]) -> list[Part]:
        """Return the parts that no build has finished with this data and code."""
        finished = set((self._finished.get(self._data + self._code) or b"").split())
        return [part for part in parts if digest(part)[:12].encode() not in finished]

    def note_finished(self, parts: list[Part]) -> None:
        hashes = [digest(part)[:12].encode() for part in parts]
        name = self._data + self._code
        self._finished.put(name, b" ".join([self._finished.get(name) or b"", *hashes]))

    def why_missing(self, job: Job[Any]) -> str:
        name = self.name(job)
        others = self._earlier.get(name.partition("-")[0], [])
        if self._force:
            return "--force"
        if name in others:
            return "its cache file was damaged"
        if any(self._data in other for other in others):
            return "the numerical code changed"
        return "the data changed" if others or self._has_new_data else "new settings"
