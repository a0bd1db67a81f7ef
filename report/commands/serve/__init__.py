"""The command `serve` shows a preview on this computer, which follows every edit."""

import threading
from contextlib import closing

from ...support import terminal
from ...support.project import Project
from .builder import Builder
from .watching import snapshots
from .web import State, listen


def serve(project: Project, port: int, can_install: bool = False) -> None:
    """Serve until Ctrl-C. Raise a `MissingExtraError` if the caller `can_install` the extra."""
    state = State()
    with listen(project.output, port, state) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        notice = f"Serving at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)"
        terminal.say(notice)
        with closing(Builder(project, state, notice)) as builder:
            seen = None
            for now in snapshots(project):
                if builder.missing_extra and can_install:
                    raise builder.missing_extra
                is_idle = not (state.doing or state.error)
                was_cleaned = is_idle and not (project.output / "index.html").exists()
                if now != seen or was_cleaned:
                    builder.request(same_runs=seen is not None and seen.runs == now.runs)
                    seen = now
