"""This module reads `--set KEY=VALUE`, which gives a key of `report.toml` on the command line.

A key is written as in TOML, and one of `[data]` needs no `data.`. A value is TOML or a bare word.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Self

from mnistreg.rule_file import without_folders

from ..support.errors import InputError
from .data import PATH_KEYS, Data
from .keys import PROBLEM_KEYS, Grid, key_path, listed
from .schema import Config

_NAME = r"""(?:[^\s."'=\[\]]+|"[^"]*"|'[^']*')"""
_PART = re.compile(rf"({_NAME})(?:\[(\d{{1,9}})\])?")  # a name, and perhaps a place in its list
_KEY = re.compile(rf"(?:{_PART.pattern}\.)*{_PART.pattern}")
_OVERRIDE = re.compile(rf"\s*(?P<key>{_KEY.pattern})\s*=(?P<value>.*)", re.S)
_LIST_OF_NAMES = re.compile(
    r"\w+_columns|label_column|class_names|image_shape|\w*chapters|languages"
)


def leading_key(text: str) -> tuple[str | int, ...]:
    """Return the names in the key that a text starts with, such as `experiments.main.runs[2]`."""
    names: list[str | int] = []
    for name, place in _PART.findall(key[0] if (key := _KEY.match(text)) else ""):
        names.append(name[1:-1] if name[0] in "\"'" else name)
        if place:
            names.append(int(place) - 1)
    return tuple(names)


@dataclass(frozen=True)
class Override:
    names: tuple[str | int, ...]  # from the top of the file; the items of a list count from 0
    text: str  # the value, as it was typed

    @classmethod
    def parse(cls, typed: str) -> Self:
        if not (match := _OVERRIDE.fullmatch(typed)):
            raise InputError(f"--set takes KEY=VALUE, as in problem.l2=0.01, not {typed!r}.")
        names = leading_key(match["key"])
        if names[0] in Data.model_fields:
            names = ("data", *names)
        return cls(names, match["value"].strip())

    @property
    def value(self) -> Any:
        """Return the value. In a list of names, commas will do without the brackets."""
        value = _value(self.text)
        has_bare_commas = value == self.text and "," in value
        is_list = _LIST_OF_NAMES.fullmatch(str(self.names[-1]))
        is_pair = self.key == "data.test" and re.search(r"\.\w+,", self.text)
        return _value(f"[{value}]") if (is_list or is_pair) and has_bare_commas else value

    @property
    def key(self) -> str:
        return key_path(*self.names)

    @property
    def shown(self) -> str:
        """Return it as the page shows it, without the folders of the author's machine."""
        if self.names[0] != "data" or {*self.names}.isdisjoint(PATH_KEYS):
            return f"{self.key}={without_folders(self.text)}"
        return f"{self.key}={','.join(PureWindowsPath(path).name for path in listed(self.value))}"

    def apply(self, raw: dict[str, Any]) -> None:
        """Set the key in a parsed file, and add any table on the way that the file lacks."""
        within: Any = raw
        for depth, name in enumerate(self.names):
            owner = key_path(*self.names[:depth])
            if isinstance(name, int) and not (isinstance(within, list) and 0 <= name < len(within)):
                raise InputError(f"--set {self.key}: {owner} has no item {name + 1}.")
            if isinstance(name, str) and not isinstance(within, dict):
                fix = (
                    f" Name one of its items, as in {owner}[1]." if isinstance(within, list) else ""
                )
                raise InputError(f"--set {self.key}: {owner} is not a table.{fix}")
            if depth == len(self.names) - 1:
                within[name] = self.value
            elif isinstance(name, int):
                within = within[name]
            else:
                within = within.setdefault(name, {})


def _value(text: str) -> Any:
    """Read TOML, or else a bare word, since a shell takes quotes away, also within a list."""
    with suppress(ValueError, RecursionError):
        [value] = tomllib.loads(f"value = {text}").values()
        return value
    if re.fullmatch(r"-?(\.\d+|\d+\.)(e-?\d+)?", text):  # TOML wants a digit on both sides
        return float(text)
    if words := re.fullmatch(r"\[([^\[\]{}]+)\]", text):
        return [_value(word.strip()) for word in words[1].split(",")]
    return text


def without_effect(overrides: Sequence[Override], config: Config) -> Iterator[str]:
    """Yield a warning for each override whose key is set again where it would hold."""
    studies = [keys for name, keys in config.study_tables().items() if name != "comparison"]
    for override in overrides:
        useless = f"--set {override.key} changes nothing"
        match override.names:
            case ("problem", str(name)) if name in PROBLEM_KEYS:
                if all(name in keys for keys in (*config.run_tables(), *studies)):
                    yield f"{useless}, because every experiment and study sets its own {name}."
            case ("experiments", str(experiment), *names) if experiment in config.experiments:
                grids = config.experiments[experiment].runs or []
                own = [place for place, grid in enumerate(grids, 1) if _sets(grid, names)]
                if own and len(own) == len(grids):
                    yield f"{useless}, because each of its runs sets its own {names[-1]}."
                elif own:
                    yield f"--set {override.key} does not reach runs{own}, which set their own."


def _sets(grid: Grid, names: Sequence[str | int]) -> bool:
    """Tell whether a run sets this key itself. Its options add to those of its experiment."""
    match names:
        case ["options", str(name)]:
            return name in grid.options
        case [str(name)] if name != "options":
            return bool(getattr(grid, name, None))
    return False
