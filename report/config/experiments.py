"""This module defines the keys of `[experiments.NAME]`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from mnistreg.valid import VALID, Valid

from .keys import FRACTION, TEXT, Several, Text, TomlTable, accepted_by, key, whole
from .problem import ProblemTable

_KINDS: dict[type, Any] = {
    int: Annotated[int, Field(lt=2**63), BeforeValidator(whole)],
    float: float,
    str: Text,
}


def _setting(valid: Valid) -> Any:
    kind = _KINDS[valid.kind] | Literal[valid.word] if valid.word else _KINDS[valid.kind]
    values = Several[Annotated[kind, accepted_by(valid)]]  # type: ignore[valid-type]
    return values | None, key(valid.wanted)


_RUN_KEYS: Any = create_model(
    "RunKeys", __base__=TomlTable, **{name: _setting(valid) for name, valid in VALID.items()}
)


def _option_lists(options: dict[str, Any]) -> dict[str, list[Any]]:
    lists = {name: one if isinstance(one, list) else [one] for name, one in options.items()}
    if not all(map(str.isidentifier, lists)) or not all(lists.values()):
        raise ValueError
    try:
        json.dumps(lists)
    except TypeError:  # a date, which `summary.csv` could not tell from text
        raise ValueError from None
    return lists


class Grid(_RUN_KEYS):  # type: ignore[misc]
    """A grid has the settings of runs. Each may be a list, and then every combination is a run."""

    options: Annotated[dict[str, Any], AfterValidator(_option_lists)] = key(
        "a table of your rule's parameters, such as { beta = 0.9 } or { beta = [0.5, 0.9] }", {}
    )
    name: Text | None = key(TEXT)
    published_accuracy: Annotated[float, Field(gt=0, le=1)] | None = key(FRACTION)


class Experiment(Grid):
    title: Text | dict[str, Text] | None = key(f"{TEXT}, or a table with one for each language")
    step_sizes_for: ProblemTable | None = key("a problem, such as { l2 = 1e-3 }")
    only_for: Literal["mnist"] | None = key('"mnist"')
    runs: Annotated[list[Grid], Field(min_length=1)] | None = key(
        "a list of runs, such as [{ batch_size = 100, step_size = 0.3 }]"
    )

    def lists(self) -> Iterator[tuple[dict[str, list[Any]], Grid]]:
        """Yield each entry of `runs`, with the values that it or the experiment gives each key."""
        for grid in self.runs or [Grid()]:
            yield {key: value for key, value in [*self, *grid] if value and key in VALID}, grid

    def methods(self) -> list[str]:
        return [method for lists, _ in self.lists() for method in lists.get("method", ())]
