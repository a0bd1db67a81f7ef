"""The task runner: `python tasks.py --list`.

It needs only Python 3.11. If packages are missing, it installs the pinned ones into `.venv` and
carries on there. It does the same when a build first needs an extra, such as `pdf`.
"""

from __future__ import annotations

import signal

if __name__ == "__main__":  # until there is work to keep, Ctrl-C ends it without a word
    signal.signal(signal.SIGINT, signal.SIG_DFL)

import operator
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from report.commands.arguments import Command

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
GROUPS = {"test": ["dev"], "lint": ["dev"], "bench": ["dev", "bench"]}
COMPARE = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
}


def is_installed(groups: list[str]) -> bool:
    """Tell whether this Python has what `pyproject.toml` asks for."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = project["project"]["dependencies"]
    wanted += [line for group in groups for line in project["dependency-groups"][group]]
    return all(map(is_met, wanted))


def is_met(requirement: str) -> bool:
    """Check a requirement such as "numba>=0.68,<0.69", without the package `packaging`."""

    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", version)]

    try:
        found = numbers(metadata.version(re.split(r"[^\w.-]", requirement)[0]))
    except metadata.PackageNotFoundError:
        return False
    bounds = re.findall(r"([<>=!]=|<)\s*([\d.]+)", requirement)
    return all(
        COMPARE[sign](found[: len(numbers(bound))], numbers(bound)) for sign, bound in bounds
    )


def set_up(groups: list[str]) -> None:
    """Bring `.venv` up to date. Its `ready` file lists the pins, and is absent while pip runs."""
    files = [ROOT / "requirements" / f"{name}.txt" for name in ("report", *groups)]
    pins = {line for file in files for line in file.read_text(encoding="utf-8").splitlines()}
    ready, ours = VENV / "mnistreg-ready", VENV / "mnistreg-made"
    # SQLite has the standard library's only portable file lock.
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        sound = ready.exists() and PYTHON.exists()
        installed = set(ready.read_text(encoding="utf-8").splitlines()) if sound else set()
        if pins <= installed:
            return
        print(f"Some packages are missing. Installing the pinned versions into {VENV}", flush=True)
        VENV.mkdir(exist_ok=True)
        if not any(VENV.iterdir()):
            ours.touch()
        if ours.exists() and not sound:  # an install was interrupted; a user's own .venv is kept
            for folder in VENV.iterdir():
                shutil.rmtree(folder, ignore_errors=True)
        ready.unlink(missing_ok=True)
        if not sound:
            subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
        pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([PYTHON, *pip, *(f"--requirement={file}" for file in files)], check=True)
        names = {pin.partition("==")[0] for pin in pins}
        kept = {pin for pin in installed if pin.partition("==")[0] not in names}
        ready.write_text("\n".join(sorted(pins | kept)), encoding="utf-8")
        if set(groups) - set(GROUPS["bench"]):
            (VENV / "mnistreg-extras").touch()


def carry_on_in_venv(groups: list[str]) -> NoReturn:
    """Install these groups of pins, and start the same command line there."""
    tried, wanted = os.environ.get("MNISTREG_SET_UP", "").split(), {"report", *groups}
    if in_venv() and wanted <= set(tried):
        sys.exit(f"Packages are missing from {VENV}. Delete that folder and run this again.")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        set_up(groups)
    except (OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
        sys.exit(f"The installation failed: {error}\nMend that, and run this again.")
    except KeyboardInterrupt:
        sys.exit("Stopped. The next run will finish the installation.")
    os.environ["MNISTREG_SET_UP"] = " ".join({*tried, *wanted})
    command = [str(PYTHON), str(ROOT / "tasks.py"), *sys.argv[1:]]
    sys.stdout.flush()
    if os.name == "posix":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child answers Ctrl-C
    sys.exit(subprocess.call(command))


def in_venv() -> bool:
    return Path(sys.prefix).resolve() == VENV.resolve()


def python(*arguments: str) -> int:
    return subprocess.call([sys.executable, "-m", *arguments], cwd=ROOT)


def checkout_commands() -> list[Command]:
    from report.commands.arguments import Command, value

    return [
        Command(
            "test",
            "Run the tests.",
            lambda given: python(
                "pytest", "--numprocesses=auto", "--maxprocesses=4", "-k", given.k
            ),
            {"-k": value("NAME", "run only the tests whose names match this", "")},
        ),
        Command(
            "lint",
            "Run ruff on all code, and strict mypy on the source.",
            lambda _: (
                python("ruff", "check") or python("ruff", "format", "--check") or python("mypy")
            ),
        ),
        Command(
            "arm",
            "Check every kernel and method on an emulated ARM processor.",
            lambda _: python("tests.arm.emulate"),
        ),
        Command(
            "bench",
            "Compare speed and memory with other libraries.",
            lambda given: python(
                "benchmarks", f"--only={given.only}", f"--repeats={given.repeats}"
            ),
            {
                "-o --only": value("SECTIONS", "some of the sections, with commas", ""),
                "-r --repeats": value("N", "the default is 1", "1"),
            },
        ),
    ]


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("mnistreg needs Python 3.11 or later.")
    words = sys.argv[1:]
    groups = [] if {"-h", "--help"} & set(words) else GROUPS.get("".join(words[:1]), [])
    has_extras = (VENV / "mnistreg-extras").exists()  # a build outside would fail again
    if (has_extras and not in_venv()) or not is_installed(groups):
        carry_on_in_venv(groups)

    from report.commands import cli

    try:
        return cli.main(checkout_commands(), "python tasks.py", can_install=True)
    except ImportError as error:
        from mnistreg.extras import MissingExtraError

        if not isinstance(error, MissingExtraError):
            raise
        carry_on_in_venv([error.extra])


if __name__ == "__main__":
    sys.exit(main())
