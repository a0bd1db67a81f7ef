"""This module plans the first page: the answer and the assignment's chapters, before the rest."""

from collections.abc import Mapping
from typing import NamedTuple

from .config.planning import PlannedRun, by_experiment, first_experiment, is_published
from .studies.search.keys import Searches
from .studies.study import StudyKeys
from .text.chapters import ON_FIRST_PAGE


class FirstPage(NamedTuple):
    keys: dict[str, StudyKeys]  # of the studies that it needs
    planned: list[PlannedRun]
    chapters: list[str]
    coming: list[str]  # the report's other chapters that will have something to say


def plan(
    keys: Mapping[str, StudyKeys], planned: list[PlannedRun], chapters: list[str]
) -> FirstPage:
    """Take the runs that have no chapter of their own, and the search that gives the answer."""
    experiments = by_experiment(planned).items()
    published = {name for name, runs in experiments if all(map(is_published, runs))}
    of_methods = {
        name for name, runs in experiments if len({run.settings.method_name for run in runs}) > 1
    }
    later = (published | of_methods) - {first_experiment(planned)[0].experiment}
    needed = {name: its for name, its in keys.items() if name == "comparison"}
    if isinstance(searches := keys.get("search"), Searches):
        needed["search"] = searches.model_copy(update={"advice": None, "flattening": None})
    will_appear = {
        "noise-floor": "noise_floor" in keys,
        "why-this-size": "search" in keys,
        "details": "search" in keys or "noise_floor" in keys,
        "arrival": of_methods,
        "scaling": "scaling" in keys,
        "replication": any(run.publication or run.published_accuracy for run in planned),
        "published-runs": published & later,
    }
    return FirstPage(
        needed,
        [run for run in planned if run.experiment not in later],
        [name for name in chapters if name in ON_FIRST_PAGE],
        [name for name in chapters if name not in ON_FIRST_PAGE and will_appear.get(name, True)],
    )
