import shutil
import subprocess
import sys

from folders import ROOT

GRADIENT = """
import numpy as np
from mnistreg import Dataset
from mnistreg.fingerprint import code_fingerprint
from mnistreg.objective import Objective
from mnistreg.settings import Problem
x, y = np.array([[1], [0], [0]], np.uint8), np.arange(3)
f = Objective(Dataset(x, y, x, y, ("a", "b", "c")), Problem())
print(code_fingerprint(), f.batch_gradient(np.zeros(f.shape), np.arange(1))[0, 0])
"""


def test_an_edit_to_a_kernels_helper_is_compiled_and_outdates_results(tmp_path):
    """Numba's own cache watches only the file of the kernel itself."""

    def run():
        line = [sys.executable, "-c", GRADIENT]
        fingerprint, gradient = subprocess.check_output(line, cwd=tmp_path, text=True).split()
        return fingerprint, float(gradient)

    shutil.copytree(ROOT / "mnistreg", tmp_path / "mnistreg", ignore=shutil.ignore_patterns("*.gz"))
    old_fingerprint, old_gradient = run()
    helper = tmp_path / "mnistreg/kernels/layout.py"
    source = helper.read_text("utf-8")
    helper.write_text(source.replace("= times * gain", "= times * gain / 2"), "utf-8")
    fingerprint, gradient = run()
    assert fingerprint != old_fingerprint
    assert gradient == old_gradient / 2 < 0
