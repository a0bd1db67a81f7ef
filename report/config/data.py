"""This module defines the keys of `[data]`, and loads the data that they name."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

import mnistreg
from mnistreg.data import DataWarning
from mnistreg.data.readers import SEPARATOR, Missing

from .keys import Count, Text, TomlTable, key, whole

Name = Annotated[Text, Field(min_length=1)]
ColumnKey = Text | Annotated[int, BeforeValidator(whole)]
ColumnKeys = ColumnKey | list[ColumnKey]

PATH_KEYS = "source", "labels", "test"
_COLUMN = "a column's name in quotes, or its position from 1"
_COLUMNS = "a list of columns: names in quotes, or positions from 1"


class Data(TomlTable):
    source: Name = key('"mnist", or a path in quotes', "mnist")
    labels: Name | None = key("a path in quotes")
    test: Name | Annotated[list[Name], Field(min_length=2, max_length=2)] | None = key(
        "a path in quotes, or a list of two: the features and the labels"
    )
    label_column: ColumnKey | Annotated[list[ColumnKey], Field(min_length=1)] | None = key(_COLUMN)
    image_shape: list[Count] | None = key("a list of sizes, such as [28, 28]")
    class_names: list[Text] | None = key("a list of names in quotes")
    standardise: bool | None = key("true or false")
    show_examples: bool | None = key("true or false")
    drop_columns: ColumnKeys | None = key(_COLUMNS)
    keep_columns: ColumnKeys | None = key(_COLUMNS)
    one_hot_columns: ColumnKeys | None = key(_COLUMNS)
    split_column: ColumnKey | None = key(_COLUMN)
    missing: Missing | None = key('"refuse", "drop" or "fill"')
    encoding: Text | None = key('the name of an encoding in quotes, such as "gbk"')
    sheet: ColumnKey | None = key("a sheet's name in quotes, or its position from 1")
    header_rows: Annotated[int, Field(ge=0, le=1000), BeforeValidator(whole)] | None = key(
        "a whole number, 0 or more"
    )
    separator: Annotated[str, Field(pattern=f"^{SEPARATOR}$")] | None = key(
        'one character in quotes, such as ";" or "\\t"'
    )
    quote: Literal['"', "'"] | None = key("""the mark around text: '"' or "'\"""")
    rename_labels: dict[Text, ColumnKey] | None = key(
        'old and new labels, as in { "low." = "low" }'
    )


def paths(folder: Path, keys: Data) -> dict[str, Any]:
    """Return those keys that name files or folders, for settings that lie in `folder`."""

    def beside_settings(path: str | list[str]) -> Any:
        if isinstance(path, list):
            return list(map(beside_settings, path))
        return folder / Path(path.replace("\\", "/")).expanduser()

    found = {key: beside_settings(getattr(keys, key)) for key in PATH_KEYS if getattr(keys, key)}
    if keys.source == "mnist" or (keys.source.lower() == "mnist" and not found["source"].exists()):
        found["source"] = "mnist"
    return found


def load(folder: Path, keys: Data, has_pixel_scale: bool = False) -> mnistreg.Dataset:
    """Read the data. Settings with a `pixel_scale` have chosen the features' units themselves."""
    given = keys.model_dump() | paths(folder, keys)
    if has_pixel_scale and keys.standardise is None:
        given["standardise"] = False
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the report shows them
        data = mnistreg.load(**given)
    return replace(data, is_standardised_unasked=False)  # each planned run has a `pixel_scale`
