"""`python tasks.py arm` runs `check.py` on an emulated ARM processor. It takes some minutes."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / ".cache/arm"
LIBC = Path("/usr/aarch64-linux-gnu")
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # the pins depend on it
KINDS = "bytes", "float32", "float64"  # each is checked by its own process
PACKAGES = "numba", "numpy", "scipy", "threadpoolctl"


def install():
    """Install conda-forge's Python for ARM, and the pinned wheels."""
    if not (HOME / "python/bin/python").exists():
        where = f"--prefix={HOME / 'python'}", "--platform=linux-aarch64", "--channel=conda-forge"
        subprocess.run(["micromamba", "create", "-qy", *where, f"python={PYTHON}"], check=True)
    pins = (ROOT / "requirements/report.txt").read_text(encoding="utf-8")
    pins = [line for line in pins.splitlines() if re.split("[= ]", line)[0] in PACKAGES]
    done = HOME / "packages/pins.txt"
    if not done.exists() or done.read_text(encoding="utf-8").splitlines() != pins:
        shutil.rmtree(done.parent, ignore_errors=True)
        platforms = [f"--platform=manylinux_2_{glibc}_aarch64" for glibc in (17, 27, 28)]
        options = "--quiet", "--only-binary=:all:", f"--target={done.parent}"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, *platforms, *pins], check=True
        )
        done.write_text("\n".join(pins), encoding="utf-8")


def main():
    if not (shutil.which("qemu-aarch64") and shutil.which("micromamba") and LIBC.is_dir()):
        sys.exit("This needs Linux, micromamba, and Debian's qemu-user and libc6-arm64-cross.")
    install()
    plain = sysconfig.get_path("purelib")  # packages without compiled code work on any processor
    paths = HOME / "packages", ROOT, ROOT / "tests", plain
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "NUMBA_CACHE_DIR": str(HOME / "kernels"),
        "NUMBA_CPU_NAME": "apple-m1",
        "NUMBA_CPU_FEATURES": "+neon",
        "OPENBLAS_NUM_THREADS": "1",
    }
    processor = "max,sve=off,pauth=off"  # an M1 has no SVE, and signed pointers are slow to emulate
    emulator = "qemu-aarch64", "-L", LIBC, "-cpu", processor
    program = HOME / "python/bin/python", Path(__file__).with_name("check.py")
    checks = [subprocess.Popen([*emulator, *program, kind], env=environment) for kind in KINDS]
    return max(abs(check.wait()) for check in checks)


if __name__ == "__main__":
    sys.exit(main())
