"""This module sorts runs into experiments, both as they are planned and as rows of results."""

from collections.abc import Iterable
from typing import Protocol, TypeVar


class InExperiment(Protocol):
    @property
    def experiment(self) -> str: ...

    @property
    def publication(self) -> str: ...

    @property
    def borrowed(self) -> bool: ...


R = TypeVar("R", bound=InExperiment)


def by_experiment(runs: Iterable[R]) -> dict[str, list[R]]:
    found: dict[str, list[R]] = {}
    for run in runs:
        found.setdefault(run.experiment, []).append(run)
    return found


def is_published(run: InExperiment) -> bool:
    """Tell whether a run has a publication's settings, on its data or on other data."""
    return bool(run.publication or run.borrowed)


def first_experiment(runs: Iterable[R]) -> list[R]:
    """Return the runs that the summary is about: published ones only if all runs are."""
    experiments = list(by_experiment(runs).values())
    own = [members for members in experiments if not all(map(is_published, members))]
    return (own or experiments)[0]
