"""This module measures how long an edit takes to reach a page that `serve` shows."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

_TASKS = Path(__file__).resolve().parent.parent / "tasks.py"


def retitle(settings: Path, title: str) -> None:
    _, _, rest = settings.read_bytes().rpartition(b"# retitled\n")
    settings.write_bytes(f'title = "{title}"  # retitled\n'.encode() + rest)


def served_title(settings: Path) -> float:
    """Return the seconds from saving a new title until open pages are told to reload."""
    line = [sys.executable, str(_TASKS), "serve", "--config", str(settings), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = next(said for said in server.stdout or () if "Serving" in said).split()[2]
            built = _next_build(address, 0)
            started = time.perf_counter()
            retitle(settings, "A served title")
            _next_build(address, built)
            return time.perf_counter() - started
        finally:
            server.terminate()


def _next_build(address: str, last: int) -> Any:
    while True:
        with urlopen(f"{address}.mnistreg/state") as reply:
            state = json.load(reply)
        if state["error"]:
            raise RuntimeError(state["error"])
        if state["built"] != last:
            return state["built"]
        time.sleep(0.01)
