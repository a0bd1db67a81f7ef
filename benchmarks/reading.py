"""Reading a large table, against pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mnistreg

from .measuring import ROOT

_MEASURED = """
import re, time, {module}
started = time.process_time()
{module}.{function}({path!r})
seconds = time.process_time() - started
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def reading() -> dict[str, float]:
    """42,000 digits as Kaggle's CSV, each read in a new process. Needs Linux."""
    data = mnistreg.load("mnist")
    table = np.column_stack([data.train_y, data.train_x])[:42_000]
    header = ",".join(["label", *(f"pixel{i}" for i in range(data.n_features))])
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "train.csv")
        np.savetxt(path, table, "%d", ",", header=header, comments="")
        seconds, megabytes = _measure("mnistreg", "load", path)
        pandas_seconds, pandas_megabytes = _measure("pandas", "read_csv", path)
    return {
        "load, CPU seconds": seconds,
        "load, peak MB": megabytes,
        "pandas.read_csv ÷ load, time": pandas_seconds / seconds,
        "pandas.read_csv ÷ load, peak memory": pandas_megabytes / megabytes,
    }


def _measure(module: str, function: str, path: Path) -> tuple[float, float]:
    program = _MEASURED.format(module=module, function=function, path=str(path))
    said = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT)
    seconds, megabytes = map(float, said.split())
    return seconds, megabytes
