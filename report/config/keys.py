"""This module has the parts of `report.toml`'s tables. An error quotes a key's description."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from mnistreg.valid import Valid

T = TypeVar("T")

MAX_RUNS = 10_000


def whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Count = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(whole)]
Seed = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(whole)]
Positive = Annotated[float, Field(gt=0)]
Batch = Count | Literal["full"]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]
Several = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]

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


class TomlTable(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)
