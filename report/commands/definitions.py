"""This module defines the commands. Each imports what it needs only when it is called."""

from collections.abc import Callable
from pathlib import Path

from ..support import terminal
from ..support.errors import InputError
from ..support.outcome import BuildOptions
from ..support.project import Project
from .arguments import Arguments, Command, Flags, switch, value, whole

COMMANDS: list[Command] = []

_CONFIG = {"--config": value("FILE", "the settings; the default is report.toml")}
_OUTPUT = {
    "--output": value("DIR", "the site's folder; the default is output/ beside the settings")
}
_SET = {
    "--set": value("KEY=VALUE", "override a setting, as in problem.l2=0.01", [], action="append")
}
_STRICT = {"--strict": switch("stop with status 1 if a check fails or a link is broken")}
_VERBOSE = {"--verbose": switch("name each job as it ends, and show the table of all runs")}


def _command(purpose: str, *groups: Flags) -> Callable[[Callable[[Arguments], int | None]], None]:
    """List a function among the commands, by its own name and with these flags."""
    flags = {spelling: details for group in groups for spelling, details in group.items()}

    def add(perform: Callable[[Arguments], int | None]) -> None:
        COMMANDS.append(Command(perform.__name__.lstrip("_"), purpose, perform, flags))

    return add


@_command(
    "Build the site.",
    _CONFIG | _OUTPUT | _SET,
    {"--force": switch("compute everything again")},
    _STRICT | _VERBOSE,
    {"--jobs": value("N", "spread the runs over N processes", 1, type=whole(1, 4096))},
    {"--scheduler": value("ADDRESS", "run on the Dask scheduler at this address")},
)
def _report(given: Arguments) -> int:
    from .report import build

    if given.scheduler and given.jobs > 1:
        terminal.complain("--jobs has no effect with --scheduler: a cluster has its own processes.")
    options = BuildOptions(given.force, given.jobs, given.scheduler, given.verbose)
    outcome = build(Project.find(given.config, given.output, given.set), options)
    return 1 if given.strict and outcome.failed else 0


@_command(
    "Build, serve on this computer only, and rebuild on every edit.",
    _CONFIG | _OUTPUT | _SET | _VERBOSE,
    {"--port": value("N", "the default is 8000; 0 takes a free one", 8000, type=whole(0, 65535))},
)
def _serve(given: Arguments) -> None:
    from .serve import serve

    project = Project.find(given.config, given.output, given.set)
    serve(project, given.port, given.verbose, given.can_install)


@_command(
    "Build the site, and push it to a git branch.",
    _CONFIG | _OUTPUT | _SET,
    {"--remote": value("NAME", "the default is origin", "origin")},
    {"--branch": value("NAME", "the default is gh-pages", "gh-pages")},
    {"--dry": switch("build, say what would be pushed, and push nothing")},
    _STRICT,
    {"--replace": switch("replace files on the branch that publish did not write")},
)
def _publish(given: Arguments) -> int:
    from .publish import publish

    project = Project.find(given.config, given.output, given.set)
    switches = {"dry": given.dry, "strict": given.strict, "replace": given.replace}
    return 0 if publish(project, given.remote, given.branch, **switches) else 1


@_command(
    "Find the batch size and step size for a budget. It builds no site.",
    _CONFIG | _SET,
    {"--epochs": value("N", "the budget; the default is 10", 10, type=whole(1, 1_000_000))},
    {"--method": value("M", "such as momentum or rules.py:name; the default is sgd")},
)
def _advise(given: Arguments) -> None:
    from .advise import advise

    advise(Project.find(given.config, None, given.set), given.epochs, given.method)


@_command(
    "Start the assignment's report, with settings and an example chapter.",
    {"folder": value("DIR", "the folder; no file in it is overwritten")},
    {"--full": switch("also every study, the methods and both languages")},
    {"--data": value("FILE", "write settings that suit this data", [], action="append")},
    {"--label-column": value("C", "the name of the labels' column, or its position from 1")},
    {"--set": value("KEY=VALUE", "write a setting, as in missing=fill", [], action="append")},
)
def _init(given: Arguments) -> None:
    from .init import init

    if given.data[1:]:
        raise InputError(
            f"--data takes one source. Give the other as --set test={given.data[1]} if it is the "
            f"test set, or as --set labels={given.data[1]} if it holds the labels."
        )
    if given.label_column is not None and not given.data:
        raise InputError("--label-column needs --data, the file that has that column.")
    data = Path(given.data[0]).expanduser() if given.data else None
    init(Path(given.folder).expanduser(), data, given.label_column, given.set, given.full)


@_command(
    "Copy one of the product's templates into your folder, to edit it.",
    {"name": value("NAME", "such as summary.md, zh/words.toml or style.css; or a language")},
    _CONFIG,
    {"--diff": switch("show how your copy differs from the product's, and write nothing")},
)
def _eject(given: Arguments) -> None:
    from .eject import eject

    eject(Project.find(given.config), given.name, given.diff)


@_command(
    "Remove the site's files and the cache, and nothing of yours.",
    _CONFIG | _OUTPUT,
    {"--dry": switch("say what would be removed, and remove nothing")},
)
def _clean(given: Arguments) -> None:
    from .report import clean

    clean(Project.find(given.config, given.output), given.dry)
