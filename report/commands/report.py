"""The command `report` builds the site, and does no more than the last edits ask for."""

from ..site.folder import Site
from ..site.stamp import Stamp, last_files
from ..support import terminal
from ..support.files import locked
from ..support.migration import migrate
from ..support.outcome import BuildOptions, Outcome
from ..support.project import Project


def build(project: Project, options: BuildOptions) -> Outcome:
    with locked(project.cache):
        migrate(project)
        site = Site(project.output, last_files(project))
        stamp = Stamp(project, site)
        outcome = None if options.force else stamp.reuse()
        if outcome:
            terminal.say(outcome.data)
        else:
            from ..build import build  # pandas and the rest take most of a second to import

            built = build(project, options, site)
            stamp.record(built)
            outcome = built.outcome
    terminal.show_table(outcome.table, text_columns=2)
    for line in outcome.hints:
        terminal.say(line)
    reused = len(outcome.table) - 1 - outcome.computed
    terminal.say(f"{outcome.computed} runs computed, {reused} reused")
    for line in outcome.warnings + outcome.failed:
        terminal.complain(line)
    terminal.say(f"The report is at {site.folder.resolve() / 'index.html'}")
    return outcome
