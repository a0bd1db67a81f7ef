"""This module measures how long an edit takes to reach a page that `serve` shows."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from .measuring import ROOT

_EDITS = 5


def edit_chapter(folder: Path, text: str) -> None:
    chapter = folder / "templates" / "en" / "mine.md"
    chapter.parent.mkdir(parents=True, exist_ok=True)
    chapter.write_text(f"## My chapter\n\n{text}\n", encoding="utf-8")


def served_edit(folder: Path, tasks: Path = ROOT / "tasks.py") -> float:
    """Return the median seconds from saving a chapter until open pages are told to reload."""
    line = [sys.executable, str(tasks), "serve", "--config", str(folder), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = next(said for said in server.stdout or () if "Serving" in said).split()[2]
            built, seconds = _next_build(address, 0), []
            for number in range(_EDITS):
                started = time.perf_counter()
                edit_chapter(folder, f"This is edit {number}.")
                built = _next_build(address, built)
                seconds.append(time.perf_counter() - started)
            return statistics.median(seconds)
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
