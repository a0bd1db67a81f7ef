"""This module keeps the output folder. Its manifest lists the product's files, not the user's.

Changed files are first written aside, and renamed only when all are whole. The manifest lists a
file before it exists and until it is gone, so a build that is killed orphans nothing.
"""

import json
import shutil
import tempfile
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath

from ..support.errors import InputError, some_of
from ..support.files import file_digest, locked, remove, write_whole
from ..support.outcome import FIRST_PAGE

PRIVATE = ".mnistreg"
_PAGES = "index.html", "report.md", "explore.html"

# Each file, by its path in the site, is written as it is yielded: a large site is never in memory.
# One that depends on the results alone comes as a function, which is called only if they are new.
Files = Iterator[tuple[str, bytes | Callable[[], bytes]]]


class Site:
    def __init__(self, folder: Path, remembered: Mapping[str, str]) -> None:
        """If the manifest is lost, the product's files are known by their `remembered` digests."""
        self.folder, self._private = folder, folder / PRIVATE
        self.page = folder / "index.html"
        self._manifest, self._remembered = self._private / "files.json", remembered

    def made(self) -> list[str]:
        names = self._listed() or [
            name for name, known in self._remembered.items() if self._digest(name) == known
        ]
        folder = self.folder.resolve()
        places = {name: PurePath(name).parent for name in names}
        inside = {
            one for one in set(places.values()) if (folder / one).resolve().is_relative_to(folder)
        }
        return [name for name in names if places[name] in inside]

    def is_whole(self) -> bool:
        return self.page.is_file() and FIRST_PAGE.encode() not in self.page.read_bytes()

    def digests(self) -> dict[str, str]:
        return {name: self._digest(name) for name in self._listed()}

    def check(self) -> None:
        """Refuse now what would otherwise fail after minutes of work."""
        try:
            self._private.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise InputError(
                f"The output folder {self.folder} cannot be written: {error.strerror}. "
                "Choose another with --output."
            ) from None
        made = self.made()
        self._refuse([name for name in _PAGES if name not in made])

    def write(self, files: Files, is_whole: bool = True, current: Container[str] = ()) -> None:
        """Write files one at a time. If they are the whole site, remove those of earlier builds.

        A file that comes as a function is not made, if it is among the `current` ones.
        """
        with locked(self._private):
            made, staging = set(self.made()), self._private / "staging"
            names, staged = set[str](), dict[str, Path]()
            spellings = set(map(_folded, made))
            remove(staging)
            staging.mkdir()
            try:
                for place, (name, content) in enumerate(files):
                    names.add(name)
                    if callable(content):
                        if name in current:
                            continue
                        content = content()
                    is_respelt = name not in made and _folded(name) in spellings
                    if is_respelt or not self._holds(name, content):
                        staged[name] = staging / str(place)
                        staged[name].write_bytes(content)
                    del content  # before the next one is made
                new = set(map(_folded, staged))
                self._remove(name for name in made - names if _folded(name) in new)
                made = {name for name in made if name in names or _folded(name) not in new}
                self._refuse([name for name in staged if name not in made])
                for name in staged:
                    (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._record(made | names)
                # Pages come after what they show.
                for name in sorted(staged, key=lambda name: name.endswith((".html", ".md"))):
                    staged[name].replace(self.folder / name)
            finally:
                shutil.rmtree(staging)
            if is_whole:
                self._remove(made - names)
                self._record(names)

    def clean(self) -> int:
        """Remove the product's files, and return how many there were."""
        if not self._private.is_dir():
            return 0
        with locked(self._private):
            self._remove(made := self.made())
        shutil.rmtree(self._private)
        with suppress(OSError):
            self.folder.rmdir()
        return len(made)

    def _listed(self) -> list[str]:
        try:
            names = json.loads(self._manifest.read_bytes())
        except (OSError, ValueError):
            return []
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    def _digest(self, name: str) -> str:
        return file_digest(self.folder / name) if (self.folder / name).is_file() else ""

    def _holds(self, name: str, content: bytes) -> bool:
        path = self.folder / name
        return path.is_file() and path.read_bytes() == content

    def _refuse(self, names: list[str]) -> None:
        if theirs := [name for name in names if (self.folder / name).exists()]:
            raise InputError(
                f"{self.folder} holds {some_of(theirs)}, which this program has no record of "
                "making and will not overwrite. If they are yours, move them away or choose "
                "another folder with --output. If an earlier build made them, take your own files "
                f"out of {self.folder} and delete it."
            )

    def _record(self, names: Iterable[str]) -> None:
        write_whole(self._manifest, json.dumps(sorted(names), indent=0).encode())

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            if (self.folder / name).is_file():
                (self.folder / name).unlink()
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):  # not empty
                    (self.folder / parent).rmdir()


def _folded(name: str) -> str:
    """Return a name in a form that ignores what the usual disks of Windows and macOS ignore."""
    return unicodedata.normalize("NFC", name).casefold()
