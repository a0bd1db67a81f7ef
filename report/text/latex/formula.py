"""A formula, the mark that stands for it in Markdown, and patterns for its parts."""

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
MARK = regex.compile("\x06([ID])([0-9a-f]*)\x03")


def pattern(source: str) -> regex.Pattern[str]:
    """A verbose one, in which `(?&group)` and the other parts above can be used."""
    return regex.compile(f"{source}\n{_PARTS}", regex.VERBOSE | regex.DOTALL)


def outside_groups(source: str) -> regex.Pattern[str]:
    """It finds nothing within braces or environments."""
    return pattern(rf"{source} | (?: (?&environment) | (?&group) | \\. ) (*SKIP)(*FAIL)")


TAG = pattern(r"\\tag (?<star> \*? ) \s* (?<text> (?&argument) )")


def unwrapped(argument: str) -> str:
    return argument[1:-1] if argument.startswith("{") else argument


class FormulaError(ValueError):
    """Why a formula cannot be read. It quotes the command at fault, if there is one."""


@dataclass(frozen=True)
class Formula:
    latex: str
    is_display: bool

    @property
    def mark(self) -> str:
        """One word to Markdown, which would otherwise read the formula's bars, stars and lines."""
        return f"\x06{'D' if self.is_display else 'I'}{self.latex.encode().hex()}\x03"

    @classmethod
    def of(cls, mark: regex.Match[str]) -> "Formula":
        return cls(bytes.fromhex(mark[2]).decode(), mark[1] == "D")


def replace_marks(text: str, replacement: Callable[[Formula], str]) -> str:
    return MARK.sub(lambda mark: replacement(Formula.of(mark)), text)
