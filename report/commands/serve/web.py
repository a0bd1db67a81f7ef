"""This module serves the site on loopback, and adds a script that follows the builds to pages."""

import io
import json
import sys
from dataclasses import asdict, dataclass, field
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

from mnistreg import Run

from ...support.errors import InputError
from ...support.files import Store
from ...support.project import Project

_OWN = "/.mnistreg/"  # the preview's own addresses start so
_NO_PAGE = b'<!doctype html><link rel="icon" href="data:,"><body data-no-page>'


@dataclass
class State:
    """`reload.js` is told this about the builds."""

    built: int = 0  # changes with each build
    doing: str = ""  # empty between builds
    error: str = ""
    # The rest is about the last build that ended well.
    summary: str = ""
    warnings: str = ""
    sections: dict[str, str] = field(default_factory=dict)  # these three are as in `Changes`
    former: dict[str, str] = field(default_factory=dict)
    successors: dict[str, str] = field(default_factory=dict)  # and this is for all edits so far


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, *args: Any, project: Project, state: State) -> None:
        self.project, self.state = project, state
        super().__init__(*args, directory=project.output)

    def send_head(self) -> io.BytesIO | BinaryIO | None:
        # Another site can point its own name at this port; its requests then carry that name.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return None
        if self.path == f"{_OWN}state":
            return self._head(json.dumps(asdict(self.state)).encode(), "application/json")
        if script := self._former_curve(self.path.removeprefix(f"{_OWN}former/")):
            return self._head(script, "text/javascript")
        built = self.state.built  # before the page is read, so that no build is missed
        address, file = self.path.partition("?")[0], Path(self.translate_path(self.path))
        page = file / "index.html" if address.endswith("/") else file
        if page.suffix == ".html" and page.is_file():
            return self._page(page.read_bytes(), built)
        if address in ("/", "/index.html"):
            return self._page(_NO_PAGE, built)
        if not file.exists():  # a later build may bring it, and the tab must then follow
            return self._page(_NO_PAGE, built, HTTPStatus.NOT_FOUND)
        return super().send_head()

    def _former_curve(self, run_id: str) -> bytes | None:
        """Return the explorer's script for the run that this one replaced, from the cache."""
        if run_id not in self.state.former:
            return None
        from ...runs.result_cache import decoded  # these are slow to import
        from ...site.explorer import script

        content = Store(self.project.cache / "results").get(self.state.former[run_id])
        return content and script(f"former/{run_id}", decoded(content, Run)[0])

    def _page(self, html: bytes, built: int, status: HTTPStatus = HTTPStatus.OK) -> io.BytesIO:
        script = Path(__file__).with_name("reload.js").read_text(encoding="utf-8")
        call = f"<script>({script})({_OWN!r}, {built});</script>"
        return self._head(html + call.encode(), "text/html; charset=utf-8", status)

    def _head(self, content: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> io.BytesIO:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return io.BytesIO(content)

    def guess_type(self, path: Any) -> str:
        # Some browsers would download text/markdown, not show it.
        kind = "text/plain" if Path(path).suffix == ".md" else super().guess_type(path)
        return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        """Log nothing, as the terminal is for the builds."""


class _Server(ThreadingHTTPServer):
    def server_bind(self) -> None:
        # On Windows this option would let a second server take a port that is in use.
        self.allow_reuse_address = sys.platform != "win32"
        super().server_bind()

    def handle_error(self, *_: Any) -> None:
        """Ignore a dropped connection, since a browser drops them whenever it reloads."""


def listen(project: Project, port: int, state: State) -> ThreadingHTTPServer:
    try:
        return _Server(("127.0.0.1", port), partial(_Handler, project=project, state=state))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
