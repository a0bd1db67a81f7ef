"""The command `serve` watches a report's inputs, and shows a preview that follows every edit."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import watchfiles

from ...config.reading import read
from ...site.stamp import source_files
from ...support import terminal
from ...support.errors import FIXABLE
from ...support.project import Project
from .builder import Builder
from .web import State, listen

_QUIET = 20  # milliseconds without an event, after which an editor has finished saving
_AT_LEAST_EVERY = 1000  # milliseconds; a network disk sends no events


def serve(project: Project, port: int, verbose: bool, can_install: bool = False) -> None:
    """Serve until Ctrl-C. Raise a `MissingExtraError` if the caller `can_install` the extra."""
    state = State()
    with listen(project, port, state) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        notice = f"Serving at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)"
        terminal.log(notice)
        with closing(Builder(project, state, notice, verbose)) as builder:
            seen = None
            for now in snapshots(project):
                if builder.missing_extra and can_install:
                    raise builder.missing_extra
                is_idle = not (state.doing or state.error)
                was_cleaned = is_idle and not (project.output / "index.html").exists()
                if now != seen or was_cleaned:
                    builder.request(same_runs=seen is not None and seen.runs == now.runs)
                    seen = now


@dataclass(frozen=True)
class Snapshot:
    runs: object  # differs if the results may
    text: object
    folders: set[Path] = field(compare=False)


def snapshots(project: Project) -> Iterator[Snapshot]:
    """Yield the state of the inputs now, and whenever one of them may have changed.

    Folders are watched, not files, because editors save by replacing a file.
    """
    while True:
        yield (first := _snapshot(project))
        events = watchfiles.watch(
            *first.folders,
            watch_filter=None,
            recursive=False,  # a report may lie beside anything, such as a whole .venv
            step=_QUIET,
            rust_timeout=_AT_LEAST_EVERY,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with suppress(FileNotFoundError):  # a folder has just gone
            for _ in events:
                yield (now := _snapshot(project))
                if now.folders != first.folders:
                    break


def _snapshot(project: Project) -> Snapshot:
    sources: list[Path] = []
    try:
        config = read(project.config_file, overrides=project.overrides)
        sources, settings = source_files(project, config), config.of_results()
    except FIXABLE as error:
        settings = str(error)
    texts = [project.config_file]
    with suppress(OSError):  # an editor is just replacing a chapter
        texts += project.text_files()
    folders = {path.resolve().parent for path in (*sources, *texts)}
    return Snapshot((settings, _states(sources)), _states(texts), set(filter(Path.is_dir, folders)))


def _states(paths: Iterable[Path]) -> list[object]:
    found: list[object] = []
    for path in paths:
        with suppress(OSError):  # its absence is a change too
            status = path.stat()
            found.append((path, status.st_mtime_ns, status.st_size))
    return found
