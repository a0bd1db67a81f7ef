"""What users wait for, against the last release, which is taken from git's history."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sklearn.datasets import load_wine

from .commands import run_command
from .measuring import ROOT, Figures
from .races import FASHION

_RELEASE = "a91152d"
_GRID = """
import dataclasses, time, mnistreg
stated = dict(l2=0, pixel_scale=1, sampling="in-order", step_size=1e-5)
grid = (1, 1), (10, 1), (100, 2), (1000, 10), ("full", 500)
data = mnistreg.load("mnist")
mnistreg.train(dataclasses.replace(data), mnistreg.Settings(batch_size=1000, **stated))
started = time.perf_counter()
for size, epochs in grid:
    mnistreg.train(data, mnistreg.Settings(batch_size=size, epochs=epochs, **stated))
print(time.perf_counter() - started)
"""

Cold = Callable[[Path, Path], tuple[float, float]]  # is given the code and an empty folder


def _built(settings: Path | None, code: Path, folder: Path) -> tuple[float, float]:
    """With those settings, or else with the folder's, or else with the code's own."""
    file = folder / "report.toml"
    if not file.exists():
        shutil.copy(settings or code / "report.toml", file)
    return run_command("report", "--config", file, kernels=folder / "kernels", code=code)


def _from_init(data: Path, code: Path, folder: Path) -> tuple[float, float]:
    at_first, _ = run_command("init", folder, "--data", data, code=code)
    seconds, peak = _built(None, code, folder)
    return at_first + seconds, peak


def _grid_seconds(code: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(code)}
    return float(subprocess.check_output([sys.executable, "-c", _GRID], cwd=code, env=environment))


def release() -> Figures:
    """Builds with no cache and no compiled kernels, and the article's grid with them."""
    with tempfile.TemporaryDirectory() as name:
        old, archive, wine = (Path(name, file) for file in ("old", "old.zip", "wine.csv"))
        subprocess.run(["git", "archive", f"--output={archive}", _RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, old)
        load_wine(as_frame=True).frame.to_csv(wine, index=False)
        seconds = {"the article's grid": [_grid_seconds(code) for code in (old, ROOT)]}
        works: dict[str, Cold] = {
            "MNIST, with the release's settings": partial(_built, old / "report.toml"),
            "wine, from init": partial(_from_init, wine),
        }
        if FASHION.is_dir():
            works["Fashion-MNIST, from init"] = partial(_from_init, FASHION)
        peaks = {}
        for title, work in works.items():
            both = [work(code, Path(tempfile.mkdtemp(dir=name))) for code in (old, ROOT)]
            seconds[title], peaks[title] = map(list, zip(*both, strict=True))
        shipped = _built(None, ROOT, Path(tempfile.mkdtemp(dir=name)))

    on_mnist = next(iter(works))
    for figures, ours in zip((seconds, peaks), shipped, strict=True):
        figures["MNIST, each with its own settings"] = [figures[on_mnist][0], ours]
    found: Figures = {}
    for unit, what, figures in (("s", "time", seconds), ("MB", "memory", peaks)):
        for title, (before, now) in figures.items():
            found |= {f"{title} ({unit})": now, f"{title}: {what} over the release's": now / before}
    return found
