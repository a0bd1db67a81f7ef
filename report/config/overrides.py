"""`--set KEY=VALUE`, which overrides a key of `report.toml` for one call."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Self

from mnistreg.rule_file import without_folders

from ..support.errors import InputError
from .experiments import Grid
from .keys import key_path
from .problem import PROBLEM_KEYS
from .schema import Config

_NAME = r"""(?:[^\s."'=\[\]]+|"[^"]*"|'[^']*')"""
_PART = re.compile(rf"({_NAME})(?:\[(\d{{1,9}})\])?")  # a name, and perhaps a place in its list
_KEY = re.compile(rf"(?:{_PART.pattern}\.)*{_PART.pattern}")
_OVERRIDE = re.compile(rf"\s*(?P<key>{_KEY.pattern})\s*=(?P<value>.*)", re.S)


def leading_key(text: str) -> tuple[str | int, ...]:
    """The names in the key that a text starts with, such as `experiments.main.runs[2]`."""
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
        return cls(leading_key(match["key"]), match["value"].strip())

    @property
    def key(self) -> str:
        return key_path(*self.names)

    @property
    def shown(self) -> str:
        """For the page, which gives away no folder of the author's machine."""
        is_path = self.key in ("data.source", "data.test")
        value = PureWindowsPath(_value(self.text)).name if is_path else without_folders(self.text)
        return f"{self.key}={value}"

    def apply(self, raw: dict[str, Any]) -> None:
        """Tables that the file lacks are added."""
        within: Any = raw
        for depth, name in enumerate(self.names):
            owner = key_path(*self.names[:depth])
            if isinstance(name, int) and not (isinstance(within, list) and 0 <= name < len(within)):
                raise InputError(f"--set {self.key}: {owner} has no item {name + 1}.")
            if isinstance(name, str) and not isinstance(within, dict):
                mend = (
                    f" Name one of its items, as in {owner}[1]." if isinstance(within, list) else ""
                )
                raise InputError(f"--set {self.key}: {owner} is not a table.{mend}")
            if depth == len(self.names) - 1:
                within[name] = _value(self.text)
            elif isinstance(name, int):
                within = within[name]
            else:
                within = within.setdefault(name, {})


def _value(text: str) -> Any:
    """TOML, or else a bare word. A shell takes the quotes away, also from the words in a list."""
    with suppress(ValueError, RecursionError):
        [value] = tomllib.loads(f"value = {text}").values()
        return value
    if re.fullmatch(r"-?(\.\d+|\d+\.)(e-?\d+)?", text):  # TOML wants a digit on both sides
        return float(text)
    if words := re.fullmatch(r"\[([^\[\]{}]+)\]", text):
        return [_value(word.strip()) for word in words[1].split(",")]
    return text


def without_effect(overrides: Sequence[Override], config: Config) -> Iterator[str]:
    """A warning for each whose key is set again where it would hold."""
    studies = [keys for name, keys in config.study_tables().items() if name != "comparison"]
    for override in overrides:
        match override.names:
            case ("problem", str(name)) if name in PROBLEM_KEYS:
                runs = (lists for one in config.experiments.values() for lists, _ in one.lists())
                if all(name in keys for keys in (*runs, *studies)):
                    yield _no_effect(override, f"every experiment and study sets its own {name}")
            case ("experiments", str(experiment), *names) if experiment in config.experiments:
                grids = config.experiments[experiment].runs or []
                own = [place for place, grid in enumerate(grids, 1) if _sets(grid, names)]
                if own and len(own) == len(grids):
                    yield _no_effect(override, f"each of its runs sets its own {names[-1]}")
                elif own:
                    yield f"--set {override.key} does not reach runs{own}, which set their own."


def _sets(grid: Grid, names: Sequence[str | int]) -> bool:
    """A run's options add to its experiment's, so only a single one can be set again."""
    match names:
        case ["options", str(name)]:
            return name in grid.options
        case [str(name)] if name != "options":
            return bool(getattr(grid, name, None))
    return False


def _no_effect(override: Override, reason: str) -> str:
    return f"--set {override.key} changes nothing, because {reason}."
