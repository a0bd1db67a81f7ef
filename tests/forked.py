"""A command in a process of its own, which can be killed, limited or sent Ctrl-C.

A new Python takes seconds to import the libraries and load the kernels. These processes are forked
from a server that has done that once, in `preloaded.py`.
"""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path

import pytest

from report.commands import cli

TESTS = Path(__file__).resolve().parent
PATIENCE = 120  # seconds


class Forked:
    def __init__(self, words, logs, largest_file=None):
        """What it prints goes to files in the new folder `logs`."""
        if os.name != "posix":
            pytest.skip("needs fork, and POSIX signals and limits")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", os.pathsep.join(map(str, [TESTS, TESTS.parent])))
            forkserver.set_forkserver_preload(["preloaded"])
            forkserver.ensure_running()
        logs.mkdir()
        self._out, self._err = logs / "out", logs / "err"
        self._out.touch()
        self._err.touch()
        arguments = list(map(str, words)), self._out, self._err, largest_file
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_carry_out, args=arguments
        )
        self._process.start()

    def kill(self):
        """With its children."""
        with suppress(ProcessLookupError):
            self.signal(signal.SIGKILL)
        self._process.kill()  # it may have no group of its own yet
        self._process.join()

    def wait_for(self, phrase, times=1):
        deadline = time.monotonic() + PATIENCE
        while True:
            may_say_more = self._process.is_alive() and time.monotonic() < deadline
            if self._out.read_text("utf-8", "replace").count(phrase) >= times:
                return
            assert may_say_more, f"it never said {phrase!r}: {self._err.read_text('utf-8')}"
            time.sleep(0.005)

    def signal(self, number):
        """To its children too, as a terminal does."""
        os.killpg(self._process.pid, number)

    def finish(self):
        """The exit status, and what it printed to each stream."""
        self._process.join(PATIENCE)
        return self._process.exitcode, self._out.read_text("utf-8"), self._err.read_text("utf-8")


def _carry_out(words, out, err, largest_file):
    import resource

    os.setsid()
    for stream, path in ((sys.stdout, out), (sys.stderr, err)):
        os.dup2(os.open(path, os.O_WRONLY), stream.fileno())
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv[1:] = words
    sys.exit(cli.main())
