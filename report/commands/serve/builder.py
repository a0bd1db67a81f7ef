"""The Builder builds in a child process, which keeps its imports and can be stopped at once."""

import threading
import time
import traceback
from collections import defaultdict
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from mnistreg.extras import MissingExtraError

from ...support import processes, terminal
from ...support.errors import FIXABLE, explain
from ...support.outcome import PAGES, BuildOptions, Changes
from ...support.project import Project
from ..report import build
from .web import State

_STARTING = "Reading the settings and the data"
_DIED = "The build's process died, perhaps for want of memory. Save a file to try again."

_Heard = dict[str, list[str]]  # what the terminal has "said" in a build, and "complained" of


class Builder:
    def __init__(self, project: Project, state: State, notice: str, verbose: bool) -> None:
        self._state, self._arguments = state, (project, notice, verbose)
        self._process: BaseProcess | None = None
        self._latest = 0  # the number of the last request
        self._was_overtaken = False  # whether an edit came during the last build
        self._lock = threading.Lock()
        self.missing_extra: MissingExtraError | None = None

    def request(self, same_runs: bool) -> None:
        """Ask for a new build. One in progress is stopped, unless it computes the same runs."""
        doing = self._state.doing
        is_outdated = doing and (not same_runs or doing.startswith(PAGES))
        if is_outdated or not (self._process and self._process.is_alive()):
            self.close()
            self._start()
        with self._lock:
            self._latest += 1
            self._state.doing, self._state.error = self._state.doing or _STARTING, ""
            with suppress(OSError):  # it has just died, which `_listen` will report
                self._pipe.send(self._latest)

    def close(self) -> None:
        """Kill the process. That loses little: files are whole or absent, and runs are cached."""
        if process := self._process:
            self._process = None
            process.kill()
            process.join()
            self._listener.join()
            self._pipe.close()
            self._state.doing = ""
            terminal.restore()

    def _start(self) -> None:
        self._pipe, other_end = processes.SPAWN.Pipe()
        # It is no daemon, because a daemon may not start the helper that compiles.
        process = processes.SPAWN.Process(target=_work, args=(other_end, *self._arguments))
        self._listener = threading.Thread(target=self._listen, daemon=True)
        with processes.starting():
            process.start()
            other_end.close()
            self._process = process
            self._listener.start()

    def _listen(self) -> None:
        heard: _Heard = defaultdict(list)
        with suppress(EOFError, OSError):
            while True:
                kind, *details = self._pipe.recv()
                with self._lock:
                    if kind == "doing":
                        self._state.doing = details[0]
                    elif kind == "page":
                        self._state.built = _now()
                    elif kind == "extra":
                        self.missing_extra = MissingExtraError(details[0], "This report")
                    elif kind == "finished":
                        self._finished(heard, *details)
                        heard.clear()
                    else:
                        heard[kind] += details
        if self._process:
            self._state.doing, self._state.error = "", _DIED

    def _finished(self, heard: _Heard, request: int, error: str, changes: Changes) -> None:
        state = self._state
        if not error:
            state.built = _now()
            # A summary stays if an editor wrote a file twice, or if nobody could read it yet.
            if not (changes.was_up_to_date and state.summary):
                state.warnings = "\n".join(heard["complained"])
                if changes.details or not self._was_overtaken:
                    state.summary, state.sections = "\n".join(heard["said"]), {}
            state.sections = state.sections | changes.sections
            state.successors = state.successors | changes.successors
            state.former = changes.former or state.former
            self._was_overtaken = request != self._latest
        state.error, state.doing = (error, "") if request == self._latest else ("", _STARTING)


def _now() -> int:
    return time.time_ns() // 10**6


def _work(pipe: Connection, project: Project, notice: str, verbose: bool) -> None:
    processes.follow_parent()
    terminal.tolerate_any_letter()

    def show_first_page() -> None:
        pipe.send(("page",))
        terminal.log(notice)

    terminal.observers.append(lambda kind, text: pipe.send((kind, text)))
    options = BuildOptions(verbose=verbose, on_first_page=show_first_page)
    with suppress(EOFError, BrokenPipeError):
        while True:
            request = pipe.recv()
            while pipe.poll():
                request = pipe.recv()
            error, changes = "", Changes([])
            try:
                changes = build(project, options).changes or changes
            except Exception as cause:  # whatever it was, the next edit may fix it
                error = explain(cause) if isinstance(cause, FIXABLE) else traceback.format_exc()
                terminal.complain(error)
                if isinstance(cause, MissingExtraError):
                    pipe.send(("extra", cause.extra))
            pipe.send(("finished", request, error, changes))
            terminal.log(notice)
