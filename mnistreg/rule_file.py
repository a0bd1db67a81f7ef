"""This module reads a user's rule as text, to be cached, printed and sent without running it."""

import ast
import hashlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

Rule = Callable[..., Any]
_Method = TypeVar("_Method")

_MODULE = "mnistreg_rule"
# The folders of a path that starts at a root, a drive, the home folder or the folder above.
_FOLDERS = re.compile(
    r"""(?:^|(?<=["'\[,=]))(\s*)"""
    r"""(?:/|\\\\|(?:\w:|~[\w.-]*|[./\\]*\.\.)[/\\])"""
    r"""(?:(?:(?!',|, ?/)[^"])*[/\\])?"""
)


class RuleError(ValueError):
    """A user's rule cannot be used. The message names the file and the line."""


class Parameters(NamedTuple):
    """These are a rule's parameters after `theta`, `gradient` and `batches`."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    takes_any: bool  # it has **keywords

    def accepts(self, name: str) -> bool:
        return self.takes_any or name in self.required + self.optional

    def misfit(self, names: Collection[str]) -> str:
        """Return why the rule cannot be called with these keywords, or "" if it can."""
        for name in names:
            if not self.accepts(name):
                known = ", ".join(self.required + self.optional) or "none after the first three"
                return f"options has {name}, which is no parameter of the rule. It has {known}"
        for name in self.required:
            if name not in names:
                return f"the rule needs {name}. Give it a default, or a value in options"
        return ""


def names_a_rule(text: str) -> bool:
    """Return whether the text has the form "file.py:name"."""
    file, _, name = text.rpartition(":")
    return file.lower().endswith(".py") and name.isidentifier() and file.isprintable()


def without_folders(text: str) -> str:
    """Return a setting's text with only the file's name of each path outside the report."""
    return _FOLDERS.sub(r"\1", text)


@dataclass(frozen=True, repr=False)
class RuleFile:
    """A RuleFile names a function in a Python file, and holds that file as it was when read."""

    written: str  # "rules.py:name"
    path: str
    source: str
    line: int  # of the function's `def`
    parameters: Parameters

    @classmethod
    def read(cls, written: str, folder: Path) -> Self:
        path = locate(written, folder)
        source, tree = parsed(path, f" The method {written} is in it.")
        name = written.rpartition(":")[2]
        functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        if name not in functions:
            others = f" It has {', '.join(functions)}." if functions else ""
            raise RuleError(f"{path} has no `def {name}(theta, gradient, batches)`.{others}")
        function = functions[name]
        return cls(written, str(path), source, function.lineno, _parameters(function.args))

    @property
    def name(self) -> str:
        return self.written.rpartition(":")[2]

    def __repr__(self) -> str:
        return f"RuleFile({self.written!r}, {hashlib.sha256(self.source.encode()).hexdigest()})"

    def load(self) -> Rule:
        """Run the file afresh, so that no run sees what another left in its variables."""
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        vars(module).update(__file__=self.path, np=np)  # so a printed listing works as it stands
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
            rule: Rule = getattr(module, self.name)
        except (Exception, SystemExit) as error:
            raise blame(error, self.path, self.line) from error
        return rule


def parsed(path: Path, why_needed: str = "") -> tuple[str, ast.Module]:
    """Return the text of a user's Python file, and its syntax tree."""
    try:
        source = path.read_text(encoding="utf-8-sig")
        return source, ast.parse(source, str(path))
    except OSError as error:
        raise RuleError(f"{path}: {error.strerror}.{why_needed}") from None
    except SyntaxError as error:
        raise RuleError(f"{path}, line {error.lineno or 1}: {error.msg}.") from None
    except ValueError:
        raise RuleError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def locate(written: str, folder: Path) -> Path:
    """Return the path of the file in "file.py:name"."""
    return folder / Path(written.rpartition(":")[0].replace("\\", "/")).expanduser()


def blame(error: BaseException, path: str, line: int) -> RuleError:
    """Return the error as a RuleError, at its last line in the user's file, or else at `line`."""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == path:
            line = number
    if isinstance(error, SyntaxError) and error.filename == path:
        return RuleError(f"{path}, line {error.lineno}: {error.msg}.")
    return RuleError(f"{path}, line {line}: {type(error).__name__}: {error}")


def parameters_of(rule: Rule | RuleFile) -> Parameters:
    if isinstance(rule, RuleFile):
        return rule.parameters
    every = list(inspect.signature(rule).parameters.values())
    named = [p for p in every[3:] if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return Parameters(
        required=tuple(p.name for p in named if p.default is p.empty),
        optional=tuple(p.name for p in named if p.default is not p.empty),
        takes_any=any(p.kind == p.VAR_KEYWORD for p in every),
    )


def _parameters(arguments: ast.arguments) -> Parameters:
    positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
    first_optional = max(3, len(positional) - len(arguments.defaults))
    required, optional = positional[3:first_optional], positional[first_optional:]
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        (optional if default else required).append(argument.arg)
    return Parameters(tuple(required), tuple(optional), arguments.kwarg is not None)


def with_rule_read(method: _Method, folder: Path) -> _Method | RuleFile:
    """Return the RuleFile if the method names one, and otherwise the method itself."""
    if isinstance(method, str) and names_a_rule(method):
        return RuleFile.read(method, folder)
    return method
