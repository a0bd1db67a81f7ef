"""This module has a formula, its placeholder in Markdown, and patterns for its parts."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

_PARTS = r"""(?(DEFINE)
    (?<group> \{ (?: \\. | [^{}\\] | (?&group) )*+ \} )
    (?<command> \\ (?: [a-zA-Z]+ | . ) )
    (?<argument> (?&group) | (?&command) | [^\s{}] )
    (?<words> \\ (?: text(?:rm|bf|it|sf|tt|normal|up)? | [mh]box ) \s* (?&group) )
    (?<environment> \\begin\{
        (?: (?&environment) | \\(?!begin\{|end\{). | [^\\] )*+ \\end\{[^}]*\} )
)"""
PLACEHOLDER = regex.compile("\x06([ID])([0-9a-f]*)\x03")


def pattern(source: str) -> regex.Pattern[str]:
    """Compile a verbose pattern, which may use `(?&group)` and the other parts above."""
    return regex.compile(f"{source}\n{_PARTS}", regex.VERBOSE | regex.DOTALL)


def outside_groups(source: str) -> regex.Pattern[str]:
    """Compile a pattern that finds nothing within braces or environments."""
    return pattern(rf"{source} | (?: (?&environment) | (?&group) | \\. ) (*SKIP)(*FAIL)")


TAG = pattern(r"\\tag (?<star> \*? ) \s* (?<text> (?&argument) )")


def unwrapped(argument: str) -> str:
    return argument[1:-1] if argument.startswith("{") else argument


class FormulaError(ValueError):
    """Its message says why a formula cannot be read, and quotes any command at fault."""


@dataclass(frozen=True)
class Formula:
    latex: str
    is_display: bool

    @property
    def placeholder(self) -> str:
        """Return one word for Markdown, which would read the formula's bars, stars and lines."""
        return f"\x06{'D' if self.is_display else 'I'}{self.latex.encode().hex()}\x03"

    @classmethod
    def of(cls, found: regex.Match[str]) -> "Formula":
        return cls(bytes.fromhex(found[2]).decode(), found[1] == "D")


def replace_placeholders(text: str, replacement: Callable[[Formula], str]) -> str:
    return PLACEHOLDER.sub(lambda found: replacement(Formula.of(found)), text)
