"""The command `report` builds what the last edits ask for, and `clean` removes what builds made."""

from contextlib import suppress
from dataclasses import replace

from ..site.folder import Site
from ..site.stamp import Stamp, last_files
from ..support import terminal
from ..support.files import LOCK, locked, remove
from ..support.migration import migrate
from ..support.outcome import BuildOptions, Changes, Outcome
from ..support.project import Project


def build(project: Project, options: BuildOptions) -> Outcome:
    with locked(project.cache):
        migrate(project)
        site = Site(project.output, last_files(project))
        stamp = Stamp(project, site)
        outcome = None if options.force else stamp.reuse()
        if outcome:
            terminal.log(outcome.data)
            same = ["Nothing changed since the last build.", f"The answer: {outcome.answer}"]
            outcome = replace(outcome, changes=Changes(same, was_up_to_date=True))
        else:
            from ..build import build  # pandas and the rest take most of a second to import

            outcome = build(project, options, site, stamp)
    _tell(outcome, options.verbose)
    terminal.log(f"The report is at {site.page.resolve()}")
    return outcome


def _tell(outcome: Outcome, verbose: bool) -> None:
    if verbose or not outcome.changes:
        terminal.log(terminal.table(outcome.table, text_columns=2))
    reused = len(outcome.table) - 1 - outcome.computed
    terminal.log(f"{outcome.computed} runs computed, {reused} reused\n")
    changes = outcome.changes or Changes([f"The answer: {outcome.answer}"])
    said = [*changes.lines, *changes.details, *outcome.hints]
    warnings = outcome.warnings + outcome.failed
    terminal.say("\n".join(said))
    for line in warnings:
        terminal.complain(line)
    if terminal.overflows([*said, *warnings]):
        terminal.log("\n".join(["", *changes.lines]))


def clean(project: Project, dry: bool = False) -> None:
    site = Site(project.output, last_files(project))
    if dry:
        cache = f"the cache {project.cache}, and " if project.cache.exists() else ""
        terminal.say(f"Would remove {cache}{len(site.made())} files from {project.output}")
        return
    with locked(project.cache):
        count = site.clean()
        for path in project.cache.iterdir():
            if path.name != LOCK:
                remove(path)
        with suppress(PermissionError):  # on Windows it goes when it is released
            (project.cache / LOCK).unlink()  # later it could be another build's
    with suppress(OSError):  # another build has begun, or other programs' files are there too
        project.cache.rmdir()
        project.cache.parent.rmdir()
    terminal.say(f"Removed the cache, and {count} files from {project.output}")
