"""This module parses a command line, on which several commands may stand."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Arguments = argparse.Namespace
Flags = Mapping[str, Mapping[str, Any]]  # a flag's spellings, and the rest of `add_argument`


@dataclass(frozen=True)
class Command:
    name: str
    purpose: str
    perform: Callable[[Arguments], int | None]  # gives the exit status, if that is not 0
    flags: Flags = field(default_factory=dict)


def value(name: str, purpose: str, default: object = None, **rest: Any) -> dict[str, Any]:
    return {"metavar": name, "help": purpose, "default": default, **rest}


def switch(purpose: str) -> dict[str, Any]:
    return {"action": "store_true", "help": purpose}


def whole(least: int, most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if text.isdecimal() and len(text) < 9 and least <= int(text) <= most:
            return int(text)
        raise argparse.ArgumentTypeError(
            f"must be a whole number from {least} to {most}, not {text!r}"
        )

    return convert


def parse(
    words: Sequence[str], commands: Sequence[Command], program: str, version: str
) -> list[tuple[Command, Arguments]]:
    """Return each command with its arguments. A request for help, or a mistake, exits."""
    parser = argparse.ArgumentParser(
        program,
        description="A report on gradient descent and SGD for softmax regression.",
        epilog=f"`{program} COMMAND --help` lists a command's flags.",
        allow_abbrev=False,
    )
    parser.add_argument("-l", "--list", action="help", help="list the commands and exit")
    parser.add_argument("-V", "--version", action="version", version=f"mnistreg {version}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {}
    for command in commands:
        own = parsers[command.name] = choices.add_parser(
            command.name, help=command.purpose, description=command.purpose, allow_abbrev=False
        )
        for spellings, details in command.flags.items():
            own.add_argument(*spellings.split(), **details)

    leading, parts = _split(words, commands)
    if not parts or {"-l", "--list", "-V", "--version"} & set(leading):
        parser.parse_args(words or ["--help"])
    return [
        (command, parsers[command.name].parse_args([*leading, *rest])) for command, rest in parts
    ]


def _split(
    words: Sequence[str], commands: Sequence[Command]
) -> tuple[list[str], list[tuple[Command, list[str]]]]:
    """Return the flags before the first command, which hold for all, and each with its own."""
    by_name = {command.name: command for command in commands}
    valued = {
        spelling
        for command in commands
        for spellings, details in command.flags.items()
        for spelling in spellings.split()
        if spelling.startswith("-") and "metavar" in details
    }
    leading: list[str] = []
    parts: list[tuple[Command, list[str]]] = []
    current, previous, awaits_name = leading, "", False
    for word in words:
        is_bare = not word.startswith("-") and previous not in valued
        if is_bare and word in by_name and not awaits_name:  # `init report` names a folder
            current, awaits_name = [], any(flag[0] != "-" for flag in by_name[word].flags)
            parts.append((by_name[word], current))
        else:
            current.append(word)
            if is_bare:
                awaits_name = False
        previous = word
    return leading, parts
