"""`mnistreg X` and `python tasks.py X` both start here, and every failure becomes an exit status.

Nothing slow is imported at the top, so that Ctrl-C is quiet from the start.
"""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence

from .arguments import Command, parse

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

_interrupted = threading.Event()


def run(
    words: list[str],
    more: Sequence[Command] = (),
    program: str = "mnistreg",
    can_install: bool = False,
) -> int:
    """Carry out a command line. Raise a `MissingExtraError` if the caller `can_install` it."""
    from mnistreg import __version__
    from mnistreg.extras import MissingExtraError

    from ..support import terminal
    from ..support.errors import FIXABLE, explain
    from .definitions import COMMANDS

    terminal.tolerate_any_letter()
    try:
        for command, given in parse(words, [*COMMANDS, *more], program, __version__):
            given.can_install = can_install
            if status := command.perform(given):
                return status
    except SystemExit as stop:  # argparse has given help, or named a mistake
        return int(stop.code or 0)
    except FIXABLE as error:
        is_for_caller = can_install and isinstance(error, MissingExtraError)
        if is_for_caller or isinstance(error, BrokenPipeError) or _interrupted.is_set():
            raise
        terminal.complain(explain(error))
        return BAD_INPUT
    return 0


def main(more: Sequence[Command] = (), program: str = "mnistreg", can_install: bool = False) -> int:
    signal.signal(signal.SIGINT, _interrupt)
    gc.set_threshold(50_000)  # imports and the compiler make millions of objects, and keep most
    try:
        status = run(sys.argv[1:], more, program, can_install)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would try to flush again as it ends
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return PIPE_CLOSED
    except BaseException:  # a library that is being imported can turn Ctrl-C into any error
        if not _interrupted.is_set():
            raise
        print("Stopped. Finished runs are kept.", file=sys.stderr)
        return INTERRUPTED
    gc.freeze()  # or Python would go through them all once more as it ends
    return status


def _interrupt(*_: object) -> None:
    _interrupted.set()
    sys.unraisablehook = lambda _: None  # it may strike in a destructor, which cannot pass it on
    # Compiled code hears nothing, so the process ends soon in any case. No file is left half done.
    timer = threading.Timer(1.0, os._exit, [INTERRUPTED])
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt
