"""Whole commands in processes of their own: their time, and their peak memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from .measuring import ROOT, Figures, dataset
from .preview import edit_chapter, served_edit

# A child inherits its parent's peak, so a small process stands between this one and the work.
_MEASURE = """
import subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started)
if sys.platform != "win32":
    import resource
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def run_command(*given: str | Path, kernels: Path | None = None) -> tuple[float, float]:
    """Return a command's seconds, and the most megabytes that its processes held together."""
    words = "-c", _MEASURE, "tasks.py", *map(str, given)
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(kernels)} if kernels else {})
    child = subprocess.Popen(
        [sys.executable, *words], env=environment, cwd=ROOT, stdout=subprocess.PIPE
    )
    peak = 0.0
    while child.poll() is None:
        with suppress(psutil.Error):  # one has just ended
            family = psutil.Process(child.pid).children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    printed, _ = child.communicate()
    if child.returncode:
        raise SystemExit("The build failed.")
    seconds, *largest_alone = map(float, printed.split())
    return seconds, max([peak, *largest_alone]) / 1e6


def _report(folder: Path, kernels: Path | None = None) -> tuple[float, float]:
    return run_command("report", "--config", folder / "report.toml", kernels=kernels)


def command() -> Figures:
    """The shipped report in both languages. Cold means no cache and no compiled kernels."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "report.toml", folder)
        cold, peak = _report(folder, folder / "kernels")
        unchanged, _ = _report(folder)
        edit_chapter(folder, "This is new.")
        edited, _ = _report(folder)
        served = served_edit(folder)
    return {
        "cold build (s)": cold,
        "peak memory (MB)": peak,
        "no change (s)": unchanged,
        "a chapter's edit (s)": edited,
        "a chapter's edit under serve (s)": served,
        "a chapter's edit, serve over report": served / edited,
    }


def growth() -> Figures:
    """A whole build on MNIST with one run and its optimum, then with ten times the work."""
    data, found = dataset(), dict[str, tuple[float, float]]()
    with tempfile.TemporaryDirectory() as name:
        for case, copies, batch_size, epochs, runs in (
            ("base", 1, 1, 1, 1),
            ("10× the examples", 10, 10, 1, 1),
            ("10× the steps", 1, 1, 10, 1),
            ("10× the runs", 1, 1, 1, 10),
        ):
            (folder := Path(name, str(len(found)))).mkdir()
            x, y = np.tile(data.train_x, (copies, 1)), np.tile(data.train_y, copies)
            np.savez(
                folder / "data.npz", x_train=x, y_train=y, x_test=data.test_x, y_test=data.test_y
            )
            (folder / "report.toml").write_text(
                f'[data]\nsource = "data.npz"\n[experiments.main]\nbatch_size = {batch_size}\n'
                f"step_size = 0.003\nepochs = {epochs}\nseed = {list(range(runs))}\n"
            )
            found[case] = _report(folder)
    seconds, peak = found.pop("base")
    figures = {"base: 60,000 examples and steps (s)": seconds, "base: peak memory (MB)": peak}
    for case, (its_seconds, its_peak) in found.items():
        figures[f"{case}: time over base"] = its_seconds / seconds
        figures[f"{case}: memory over base"] = its_peak / peak
    return figures
