"""This module reads `report.toml`, and explains all that is wrong with it at once."""

import difflib
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mnistreg import DataError, Dataset

from ..support.errors import InputError
from ..support.project import Project
from ..support.toml import BACKSLASH, line_of, read_toml
from . import data
from .data import Data
from .keys import MAX_RUNS, Grid, ProblemTable, TomlTable, key_path
from .overrides import Override, leading_key
from .schema import Config

_HEADINGS: dict[str, type[TomlTable]] = {
    "": Config,
    "[data]": Data,
    "[problem]": ProblemTable,
    "an experiment": Grid,
}
_SHIPPED_TITLES = "en", "zh"  # `init` gives an experiment both, whichever languages it lists
_ALSO_CALLED = {
    "lr": "step_size",
    "learning_rate": "step_size",
    "weight_decay": "l2",
    "optimizer": "method",
    "scheduler": "schedule",
}


def read(
    path: Path,
    schema: type[Config] = Config,
    overrides: Sequence[str] = (),
    needs_runs: bool = True,
) -> Config:
    """Return the checked settings, with the `overrides` that were given to `--set`."""
    raw, parsed = read_toml(path), list(map(Override.parse, overrides))
    for override in parsed:
        override.apply(raw)
    config, mistakes = validated(raw, schema)
    refuse(path, [*mistakes, *(_grid_mistakes(raw) if needs_runs else ())], parsed)
    assert config
    return config


def validated(raw: dict[str, Any], schema: type[Config]) -> tuple[Config | None, list[str]]:
    """Return the settings of a parsed file, or else None and all that is wrong with them."""
    try:
        return schema.model_validate(raw), []
    except ValidationError as error:
        return None, list(dict.fromkeys(_explain(one, raw, schema) for one in error.errors()))


def load_data(project: Project, config: Config) -> Dataset:
    """Read the data. An error that names a key of `[data]` which is set gets that key's line."""
    try:
        return data.load(project.folder, config.data, config.has_pixel_scale())
    except DataError as error:
        named = re.findall(r"(\w+)(?: = \[.*?])? under \[data]", str(error))
        if given := [key for key in named if key in config.data.model_fields_set]:
            raise DataError(f"{place_of(project, f'data.{given[0]}')}: {error}") from None
        raise


def place_of(project: Project, key: str) -> str:
    """Return the line of the settings that has a key, or "--set" if that gives it."""
    [place] = _places(project.config_file, [key], list(map(Override.parse, project.overrides)))
    return place


def unlisted_languages(project: Project, config: Config) -> Iterator[str]:
    """Yield a warning for each title or date in a language that has no edition."""
    texts: dict[str, object] = {"title": config.title, "date": config.date}
    for name, experiment in config.experiments.items():
        title = experiment.title
        if isinstance(title, dict) and not title.keys().isdisjoint(config.languages):
            title = {code: title[code] for code in title if code not in _SHIPPED_TITLES}
        texts[key_path("experiments", name, "title")] = title
    for key, text in texts.items():
        for code in text if isinstance(text, dict) else ():
            if code not in config.languages:
                place = place_of(project, f"{key}.{key_path(code)}")
                yield f"{place}: the {key} for {code!r} is not shown. Add that to languages."


def refuse(path: Path, mistakes: list[str], overrides: Sequence[Override] = ()) -> None:
    """Raise any mistakes. Each starts with its key, by which it is traced to a line or `--set`."""
    if distinct := list(dict.fromkeys(mistakes)):
        located = zip(_places(path, distinct, overrides), distinct, strict=True)
        raise InputError("\n".join(f"{place}: {mistake}" for place, mistake in located))


def _places(path: Path, texts: list[str], overrides: Sequence[Override]) -> Iterator[str]:
    """Yield, for each text, where the key that it starts with is set."""
    settings = path.read_text(encoding="utf-8-sig")
    for text in texts:
        key = text.split()[0]
        if any(one.key.startswith(key) or key.startswith(one.key) for one in overrides):
            yield "--set"
        else:
            line = line_of(settings, leading_key(text))
            yield f"{path}, line {line}" if line else str(path)


def _explain(error: ErrorDetails, raw: dict[str, Any], table: type[TomlTable]) -> str:
    wanted, value, names = "", raw, list(error["loc"])
    path: list[str | int] = []
    for name in names:  # pydantic's location also names the members of unions
        is_key = isinstance(value, dict) and name in value
        is_item = isinstance(value, list) and isinstance(name, int)
        if is_key and path != ["experiments"] and (field := table.model_fields.get(str(name))):
            wanted = field.description or ""
            table = _table_within(field.annotation) or table
        if is_key or is_item:
            value = value[name]  # type: ignore[index]
            path.append(name)
    where = key_path(*path)
    if error["type"] == "missing":
        return f"{where} needs a {names[-1]}."
    if error["type"] == "extra_forbidden":
        return f"{where} is not a setting. {_suggest(str(names[-1]), table)}"
    return f"{where} must be {wanted}{_instead_of(error['input'], wanted)}"


def _table_within(annotation: Any) -> type[TomlTable] | None:
    if isinstance(annotation, type) and issubclass(annotation, TomlTable):
        return annotation
    return next(filter(None, map(_table_within, get_args(annotation))), None)


def _instead_of(given: Any, wanted: str) -> str:
    """Return the end of a message: what was given, and the likely slip."""
    if isinstance(given, float):
        return f", not {given}."
    shown = json.dumps(given, default=str, ensure_ascii=False)
    if isinstance(given, str):
        if "\\" not in given and re.search(r"[\a\b\f\n\r\t]", given):
            return f". {BACKSLASH}"
        if re.fullmatch(r"[-+.\deE_ ]+", given) and "text" not in wanted:
            return f", not {shown[:80]}. Leave the quotes out."
    return f", not {shown[:80]}."


def _suggest(key: str, table: type[TomlTable]) -> str:
    known = list(table.model_fields)
    spelt = _ALSO_CALLED.get(key.lower(), key.lower())
    if spelt not in known:  # a line typed under the wrong heading
        for heading, other in _HEADINGS.items():
            if spelt in other.model_fields and spelt + "s" not in known:
                return f"It belongs under {heading}." if heading else "It belongs at the top."
    nearby = [*known, *Data.model_fields] if "data" in known else known  # as --set takes them
    if close := difflib.get_close_matches(spelt, nearby, 1):
        return f"Did you mean {close[0]}?"
    own = " A parameter of your own rule goes in options." if "options" in known else ""
    return f"The settings here are {', '.join(known)}.{own}"


def _options(table: dict[str, Any]) -> dict[str, Any]:
    options = table.get("options")
    return options if isinstance(options, dict) else {}


def _grid_mistakes(raw: dict[str, Any]) -> Iterator[str]:
    """Yield what the runs lack, and whether they are too many. The file may have other mistakes."""
    experiments, total = raw.get("experiments"), 0
    if not experiments:
        yield "there is no experiment. Add [experiments.main] with a batch_size and a step_size."
    for name, experiment in experiments.items() if isinstance(experiments, dict) else ():
        runs = experiment.get("runs", [{}]) if isinstance(experiment, dict) else None
        for place, run in enumerate(runs if isinstance(runs, list) else ()):
            if not isinstance(run, dict):
                continue
            merged = {**experiment, **run, "runs": None}
            options = _options(experiment) | _options(run)
            values = [*merged.values(), *options.values()]
            total += math.prod(len(value) for value in values if isinstance(value, list))
            where = key_path("experiments", name)
            if "runs" in experiment:
                where = key_path("experiments", name, "runs", place)
            for key in ("batch_size", "step_size"):
                if key not in merged:
                    yield f"{where} needs a {key}."
    if total > MAX_RUNS:
        yield f"the experiments have {total:,} runs, and the limit is {MAX_RUNS:,}. Shorten a list."
