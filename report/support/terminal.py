"""This module writes to the terminal. It never reads users' text as markup."""

import io
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WORTH_TELLING = 5  # seconds that are left
_LOG_EVERY = 30  # seconds between lines of progress, where there is no terminal to draw a bar in

# Each is told what a build is "doing", what it has "said", and of what it has "complained".
observers: list[Callable[[str, str], None]] = []


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means a failed check


_console = _Console(markup=False, highlight=False, emoji=False)


def tolerate_any_letter() -> None:
    """Replace letters that the console lacks, as in a run's name, instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def restore() -> None:
    """Show the cursor again, after a process was killed while its progress bar was on show."""
    _console.show_cursor()


def log(text: str) -> None:
    """Print a line on the work itself, which the preview does not show."""
    _console.print(text, soft_wrap=True)


def say(text: str) -> None:
    log(text)
    _notify("said", text)


def complain(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
    _notify("complained", text)


def _notify(kind: str, text: str) -> None:
    for observer in observers:
        observer(kind, text)


def overflows(texts: Sequence[str]) -> bool:
    """Tell whether the first of these texts would scroll off the screen, before two more lines."""
    lengths = map(cell_len, "\n".join(texts).splitlines())
    return sum(length // _console.width + 1 for length in lengths) + 2 > _console.height


def table(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Lay out a table, whose first row is the heading."""
    made = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False, pad_edge=False)
    for place, heading in enumerate(rows[0]):
        made.add_column(heading, justify="left" if place < text_columns else "right")
    for row in rows[1:]:
        made.add_row(*map(Text, row))
    console = _Console(width=10_000, color_system=None)  # so wide that no number is folded or cut
    with console.capture() as captured:
        console.print(made)
    return captured.get().rstrip()


@contextmanager
def progress(
    title: str, total: float, left: Callable[[float], float]
) -> Iterator[Callable[..., None]]:
    """Yield `show(done, detail="")`. `left` turns the fraction done into the seconds left."""
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal)
    task = bar.add_task(title, total=total)
    logged = time.monotonic()
    shown = ""

    def show(done: float, detail: str = "") -> None:
        nonlocal logged, shown
        now, text = time.monotonic(), f"{title} {done / total:.0%}"
        if (seconds := left(done / total)) >= _WORTH_TELLING:
            text += f", about {duration(seconds)} left in all"
        if detail:
            text += f" ({detail})"
        bar.update(task, completed=done, description=text)
        if not _console.is_terminal and now - logged > _LOG_EVERY:
            logged = now
            log(text)
        if text != shown:
            shown = text
            _notify("doing", text)

    with bar:
        show(0)
        yield show


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(1, seconds):.0f} s"
