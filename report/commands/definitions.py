"""This module defines the commands. Each imports what it needs only when it is called."""

from pathlib import Path

from ..support import terminal
from ..support.errors import InputError
from ..support.outcome import BuildOptions
from ..support.project import Project
from .arguments import Arguments, Command, switch, value, whole

_PLACES = {
    "--config": value("FILE", "the settings; the default is report.toml"),
    "--output": value("DIR", "the site's folder; the default is output/ beside the settings"),
}
_SET = value("KEY=VALUE", "override a setting, as in problem.l2=0.01", [], action="append")
_STRICT = switch("stop with status 1 if a check fails or a link is broken")
_VERBOSE = switch("name each job as it ends, and show the table of all runs")


def _report(given: Arguments) -> int:
    from .report import build

    if given.scheduler and given.jobs > 1:
        terminal.complain("--jobs has no effect with --scheduler: a cluster has its own processes.")
    options = BuildOptions(given.force, given.jobs, given.scheduler, given.verbose)
    outcome = build(Project.find(given.config, given.output, given.set), options)
    return 1 if given.strict and outcome.failed else 0


def _serve(given: Arguments) -> None:
    from .serve import serve

    project = Project.find(given.config, given.output, given.set)
    serve(project, given.port, given.verbose, given.can_install)


def _publish(given: Arguments) -> int:
    from .publish import publish

    project = Project.find(given.config, given.output, given.set)
    switches = {"dry": given.dry, "strict": given.strict, "replace": given.replace}
    return 0 if publish(project, given.remote, given.branch, **switches) else 1


def _advise(given: Arguments) -> None:
    from .advise import advise

    advise(Project.find(given.config, None, given.set), given.epochs, given.method)


def _init(given: Arguments) -> None:
    from .init import init

    if given.data[1:]:
        raise InputError(
            f"--data takes one source. If {given.data[1]} is the test set, give it as "
            f"--set test={given.data[1]}."
        )
    if given.label_column is not None and not given.data:
        raise InputError("--label-column needs --data, the file that has that column.")
    data = Path(given.data[0]).expanduser() if given.data else None
    init(Path(given.folder).expanduser(), data, given.label_column, given.set, given.full)


def _eject(given: Arguments) -> None:
    from .eject import eject

    eject(Project.find(given.config), given.name, given.diff)


def _clean(given: Arguments) -> None:
    from .report import clean

    clean(Project.find(given.config, given.output), given.dry)


COMMANDS = (
    Command(
        "report",
        "Build the site.",
        _report,
        {
            **_PLACES,
            "--set": _SET,
            "--force": switch("compute everything again"),
            "--strict": _STRICT,
            "--verbose": _VERBOSE,
            "--jobs": value("N", "spread the runs over N processes", 1, type=whole(1, 4096)),
            "--scheduler": value("ADDRESS", "run on the Dask scheduler at this address"),
        },
    ),
    Command(
        "serve",
        "Build, serve on this computer only, and rebuild on every edit.",
        _serve,
        {
            **_PLACES,
            "--set": _SET,
            "--verbose": _VERBOSE,
            "--port": value(
                "N", "the default is 8000; 0 takes a free one", 8000, type=whole(0, 65535)
            ),
        },
    ),
    Command(
        "publish",
        "Build the site, and push it to a git branch.",
        _publish,
        {
            **_PLACES,
            "--set": _SET,
            "--remote": value("NAME", "the default is origin", "origin"),
            "--branch": value("NAME", "the default is gh-pages", "gh-pages"),
            "--dry": switch("build, say what would be pushed, and push nothing"),
            "--strict": _STRICT,
            "--replace": switch("replace files on the branch that publish did not write"),
        },
    ),
    Command(
        "advise",
        "Find the batch size and step size for a budget. It builds no site.",
        _advise,
        {
            "--config": _PLACES["--config"],
            "--set": _SET,
            "--epochs": value("N", "the budget; the default is 10", 10, type=whole(1, 1_000_000)),
            "--method": value("M", "such as momentum or rules.py:name; the default is sgd"),
        },
    ),
    Command(
        "init",
        "Start the assignment's report, with settings and an example chapter.",
        _init,
        {
            "folder": value("DIR", "the folder; no file in it is overwritten"),
            "--full": switch("also every study, the methods and both languages"),
            "--data": value("FILE", "write settings that suit this data", [], action="append"),
            "--label-column": value("C", "the name of the labels' column, or its position from 1"),
            "--set": value("KEY=VALUE", "write a setting, as in missing=fill", [], action="append"),
        },
    ),
    Command(
        "eject",
        "Copy one of the product's templates into your folder, to edit it.",
        _eject,
        {
            "name": value("NAME", "such as summary.md, zh/words.toml or style.css; or a language"),
            "--config": _PLACES["--config"],
            "--diff": switch("show how your copy differs from the product's, and write nothing"),
        },
    ),
    Command(
        "clean",
        "Remove the site's files and the cache, and nothing of yours.",
        _clean,
        {**_PLACES, "--dry": switch("say what would be removed, and remove nothing")},
    ),
)
