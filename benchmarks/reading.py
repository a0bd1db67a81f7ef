"""Reading large tables: against pandas, and at ten times the rows or the columns."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, save_npz

import mnistreg
from mnistreg.arrays import Floats, Singles

from .measuring import ROOT

_SIZES = ("rows", (40_000, 30), (400_000, 30)), ("columns", (100, 5_000), (100, 50_000))
_LIBRARIES = (
    ", pandas, pyarrow.dataset, pyarrow.parquet, scipy.sparse"  # their imports vary in time
)
_MEASURED = """
import re, time, {module}{more}
started = time.process_time()
{module}.{function}({path!r}, **{keys!r})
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


def tables() -> dict[str, float]:
    """Tables of fractions, words and gaps, read with `missing = "fill"`. Needs Linux.

    Time and memory are those beyond what a tiny table takes.
    """
    found = {}
    for form in _FORMS:
        idle = _cost(form, 30, 10)
        for grown, small, large in _SIZES:
            time, memory = (_cost(form, *large) - idle) / (_cost(form, *small) - idle)
            found[f"{form}, ten times the {grown}, time"] = time
            found[f"{form}, ten times the {grown}, memory"] = memory
    return found | {"csv, 8 rows of 170,000 columns, CPU seconds": _cost("csv", 8, 170_000)[0]}


def vectors() -> dict[str, float]:
    """Embeddings of 384 numbers in each form, at ten times 4,000 rows. Needs Linux."""
    found = {}
    for form in _VECTOR_FORMS:
        idle, small, large = (_vectors_cost(form, rows) for rows in (30, 4000, 40_000))
        time, memory = (large - idle) / (small - idle)
        found[f"{form}, ten times the rows, time"] = time
        found[f"{form}, ten times the rows, memory"] = memory
        found[f"{form}, 40,000 rows, CPU seconds"], found[f"{form}, 40,000 rows, MB"] = large
    return found


def _vectors_cost(form: str, rows: int) -> Floats:
    x, y = np.random.default_rng(0).standard_normal((rows, 384), np.float32), np.arange(rows) % 3
    with tempfile.TemporaryDirectory() as name:
        path, labels = Path(name, form), Path(name, "labels.npy")
        _VECTOR_FORMS[form](x, pd.DataFrame({"embedding": list(x), "label": y}), path)
        np.save(labels, y)
        keys = {"labels": str(labels)} if form.startswith("features") else {}
        return np.array(_measure("mnistreg", "load", path, _LIBRARIES, **keys))


_VECTOR_FORMS: dict[str, Callable[[Singles, pd.DataFrame, Path], object]] = {
    "features.npy": lambda x, _, path: np.save(path, x),
    "features-sparse.npz": lambda x, _, path: save_npz(path, csr_array(x * (x > 1))),
    "features.csv": lambda x, _, path: np.savetxt(path, x, "%.6f", ","),
    "vectors.parquet": lambda _, table, path: table.to_parquet(path),
    "vectors.csv": lambda x, table, path: table.assign(embedding=x.tolist()).to_csv(path),
    "vectors.json": lambda _, table, path: table.to_json(path, orient="records"),
    "vectors.jsonl": lambda _, table, path: table.to_json(path, orient="records", lines=True),
}


def _cost(form: str, rows: int, columns: int) -> Floats:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, f"table.{form}")
        _FORMS[form](_table(rows, columns), path)
        return np.array(_measure("mnistreg", "load", path, missing="fill"))


def _table(rows: int, columns: int) -> pd.DataFrame:
    """A tenth of the columns hold words, and a hundredth of the cells nothing."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(rows, columns - columns // 10)).round(3))
    words = pd.DataFrame(rng.choice(["oak", "ash"], (rows, columns // 10)), dtype=object)
    table = pd.concat([numbers.add_prefix("x"), words.add_prefix("wood")], axis=1)
    return table.mask(rng.random(table.shape) < 0.01).assign(label=np.arange(rows) % 2)


def _to_arff(table: pd.DataFrame, path: Path) -> None:
    kinds = ("{oak,ash}" if name.startswith("wood") else "real" for name in table.columns)
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table, kinds, strict=True))
    rows = table.to_csv(header=False, index=False, na_rep="?")
    path.write_text(f"@relation made\n{head}@data\n{rows}", encoding="utf-8")


_FORMS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "arff": _to_arff,
    "parquet": lambda table, path: table.to_parquet(path),
}


def _measure(
    module: str, function: str, path: Path, more: str = "", **keys: str
) -> tuple[float, float]:
    program = _MEASURED.format(
        module=module, function=function, path=str(path), keys=keys, more=more
    )
    said = subprocess.check_output([sys.executable, "-Wignore", "-c", program], cwd=ROOT)
    seconds, megabytes = map(float, said.split())
    return seconds, megabytes
