"""This module defines the keys of problems and experiments. An error quotes a key's description."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from mnistreg.settings import VALID, Valid

T = TypeVar("T")

MAX_RUNS = 10_000


def whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


Count = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(whole)]
Positive = Annotated[float, Field(gt=0)]
Batch = Count | Literal["full"]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]
Several = Annotated[list[T], Field(min_length=1), BeforeValidator(listed)]

COUNT = "a whole number, 1 or more"
POSITIVE = "a number above 0"
FRACTION = "a fraction, such as 0.91 for 91%"
TEXT = "one line of text in quotes"


def accepted_by(valid: Valid) -> AfterValidator:
    def checked(value: Any) -> Any:
        if not valid.accepts(value):
            raise ValueError(valid.wanted)
        return value

    return AfterValidator(checked)


def key(wanted: str, default: Any = None) -> Any:
    return Field(default, description=wanted)


def key_path(*names: str | int) -> str:
    """Write a key as in TOML, with the items of a list counted from 1."""
    return "".join(
        f"[{name + 1}]"
        if isinstance(name, int)
        else "." + (name if re.fullmatch(r"[\w-]+", name) else json.dumps(name, ensure_ascii=False))
        for name in names
    ).lstrip(".")


def in_language(given: str | dict[str, str] | None, language: str) -> str:
    """Return a setting that is one text, or a table with one for each language."""
    return (given.get(language) if isinstance(given, dict) else given) or ""


class TomlTable(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)


class ProblemTable(TomlTable):
    l2: Annotated[float, accepted_by(VALID["l2"])] | None = key(VALID["l2"].wanted)
    pixel_scale: Positive | None = key(POSITIVE)
    train_size: Count | None = key(COUNT)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


PROBLEM_KEYS = tuple(ProblemTable.model_fields)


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
    lists = {name: listed(one) for name, one in options.items()}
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
