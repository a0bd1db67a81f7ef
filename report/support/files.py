"""This module writes files that are whole or absent, and has a store that notices damage."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from . import terminal

LOCK = "lock"
_REMOVALS = 2  # `clean` may remove the lock's folder, and then its parent, just as they are made


def digest(*parts: object) -> str:
    state = hashlib.sha256()
    for part in parts:
        state.update(part if isinstance(part, bytes) else repr(part).encode())
    return state.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """Write under another name, then rename. The caller's lock makes one such name enough."""
    temporary = path.with_name(path.name + ".part")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    except OSError as error:
        temporary.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def remove(path: Path) -> None:
    """Remove a file, or a whole folder."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def locked(folder: Path) -> AbstractContextManager[object]:
    """Hold a folder's lock. The system frees that of a process that dies, so none is stale."""
    for _ in range(_REMOVALS):
        with suppress(FileNotFoundError, FileExistsError):  # a lasting one is raised below
            return _acquire(folder)
    return _acquire(folder)


def _acquire(folder: Path) -> AbstractContextManager[object]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        terminal.log("Waiting for another build to finish.")
        return lock.acquire()


class Store:
    """A store keeps bytes by name. Each file starts with a checksum; a damaged one is absent."""

    def __init__(self, folder: Path, *, forget: bool = False) -> None:
        self.folder, self._forget = folder, forget
        self._used: set[str] = set()

    def get(self, name: str) -> bytes | None:
        is_known = name in self._used  # this store has already checked or written it
        if self._forget and not is_known:
            return None
        try:
            with (self.folder / name).open("rb") as file:
                checksum, content = file.read(64), file.read()
        except OSError:
            return None
        if not is_known and digest(content).encode() != checksum:
            return None
        self._used.add(name)
        return content

    def put(self, name: str, content: bytes) -> None:
        if not self.folder.is_dir():
            remove(self.folder)
            self.folder.mkdir(parents=True)
        if (self.folder / name).is_dir():
            remove(self.folder / name)
        write_whole(self.folder / name, digest(content).encode() + content)
        self._used.add(name)

    def get_or_make(self, name: str, make: Callable[[], bytes]) -> bytes:
        if (content := self.get(name)) is None:
            self.put(name, content := make())
        return content

    def drop_unused(self) -> None:
        for path in self.folder.glob("*"):
            if path.name not in self._used:
                remove(path)
