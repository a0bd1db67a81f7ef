"""This module says how much time and disk a report needs, before any of it is computed."""

import shutil

from mnistreg import Dataset

from ..config.planning import PlannedRun
from ..config.reading import refuse
from ..support import terminal
from ..support.project import Project

MAX_TOTAL_STEPS = 500_000_000

_SITE_BYTES = 7e6  # for a site with no steps; most of it is the explorer's library
_SITE_BYTES_A_STEP = 70  # a line of CSV, and the explorer's copy
_CACHE_BYTES_A_STEP = 40
_LONG_BUILD = 10  # from so many seconds on, the time is announced


def announce(project: Project, planned: list[PlannedRun], data: Dataset, seconds: float) -> None:
    """Print the size of the build, warn if the disk is too small, and refuse too many steps."""
    steps = sum(run.settings.n_steps(run.settings.n_train(data)) for run in planned)
    site = _SITE_BYTES + _SITE_BYTES_A_STEP * steps
    runs = "1 run" if len(planned) == 1 else f"{len(planned):,} runs"
    if steps > MAX_TOTAL_STEPS:
        mistake = (
            f"the {runs} have {steps:,} steps together, and the limit is {MAX_TOTAL_STEPS:,}. "
            f"The site would take about {_size(site)}. "
            "Shorten a list, lower the epochs or raise the batch sizes."
        )
        refuse(project.config_file, [mistake])
    terminal.say(f"{runs}, {steps:,} steps in all; the site will take about {_size(site)}")
    if seconds >= _LONG_BUILD:
        terminal.say(f"On two cores, this build takes about {terminal.duration(seconds)}")
    needed, free = site + _CACHE_BYTES_A_STEP * steps, shutil.disk_usage(project.folder).free
    if needed > free:
        terminal.complain(
            f"The site and the cache need about {_size(needed)}, and only {_size(free)} is free."
        )


def _size(n_bytes: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9)):
        if n_bytes >= length:
            return f"{n_bytes / length:,.1f} {unit}"
    return f"{n_bytes / 1e6:.0f} MB"
