"""This module sets up Jinja: its syntax, its bytecode cache, and what a template's error does."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.bccache import Bucket
from jinja2.compiler import CodeGenerator, Frame
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from ..support.errors import InputError, some_of
from ..support.files import Store, digest
from ..support.project import BUILT_IN

# Where a statement fails, a template calls this global with its own name, its file and the line.
ON_ERROR = "_on_error"
NO_EVIDENCE, ALL_NAMES = "this finding has no evidence", "The names are:"  # parts of messages

_THIS_CODE = digest(jinja2.__version__, Path(__file__).read_bytes())
_TRY = nodes.Const("try")  # as the test of an `If`, whose `else` is then its exception handler


class EvidenceDict(dict[str, Any]):
    """This holds a finding's evidence, whose names change with the verdict and the version."""


def environment(loader: jinja2.BaseLoader, bytecode: Store, **options: Any) -> jinja2.Environment:
    """Return Jinja as all templates need it. Its globals must still get `ON_ERROR`."""
    made = jinja2.Environment(
        loader=loader,
        bytecode_cache=_BytecodeCache(bytecode),
        optimized=False,  # languages share the bytecode, so it must hold no result of a filter
        autoescape=True,
        undefined=_Undefined,
        trim_blocks=True,
        lstrip_blocks=True,
        comment_start_string="{##",  # "{#" occurs in LaTeX
        comment_end_string="##}",
        **options,
    )
    made.code_generator_class = _GuardingGenerator
    return made


def cause_of(error: BaseException | None) -> str:
    """Say what a template did wrong. Return nothing for an error that has its own message."""
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template {error.name}"
    if isinstance(error, RecursionError):
        return "this includes or calls itself. For the theme's file of a name, write !NAME."
    return "" if isinstance(error, InputError | OSError) else str(error) or repr(error)


class _BytecodeCache(jinja2.BytecodeCache):
    """Compiling takes longer than filling in. A `Store` notices a damaged file."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get_source_checksum(self, source: str) -> str:
        return digest(_THIS_CODE, source)

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._store.get(bucket.key) or b"")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # it only saves time
            self._store.put(bucket.key, bucket.bytecode_to_string())


class _Guard(NodeTransformer):
    """Give each statement a fallback: what `ON_ERROR` returns, and then the text inside it."""

    def __init__(self, name: str | None, file: str | None) -> None:
        self._name, self._file = name, file
        # The product's own can fail only where it calls a user's macro. Guarding more would
        # compile each body twice.
        is_built_in = Path(file or "").is_relative_to(BUILT_IN)
        self._with_body = nodes.CallBlock if is_built_in else (nodes.CallBlock, nodes.If, nodes.For)

    def visit_Output(self, node: nodes.Output) -> list[nodes.Node]:
        """Guard each `{{ … }}` by itself, so that the text around a failed one stays."""
        parts: list[nodes.Node] = []
        for part in node.nodes:
            output = nodes.Output([part], lineno=part.lineno)
            is_text = isinstance(part, nodes.TemplateData)
            parts.append(output if is_text else self._guarded(output, []))
        return parts

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.If) and node.elif_:  # each test must be able to fail alone
            first, *others = node.elif_
            first.elif_, first.else_ = others, node.else_
            node.elif_, node.else_ = [], [first]
        if isinstance(node, nodes.FilterBlock) and node.filter.name == "code":
            for output in node.find_all(nodes.Output):  # in code, a value needs no escapes
                output.nodes = [_as_safe(part) for part in output.nodes]
        super().generic_visit(node)
        if isinstance(node, nodes.Import | nodes.FromImport | nodes.Include | nodes.Assign):
            return self._guarded(node, [])
        # Jinja allows no second copy of a named block.
        if isinstance(node, self._with_body) and not node.find(nodes.Block):
            return self._guarded(node, list(node.iter_child_nodes(only=("body", "else_"))))
        return node

    def _guarded(self, node: nodes.Node, inside: list[nodes.Node]) -> nodes.Node:
        place = [nodes.Const(one) for one in (self._name, self._file, node.lineno)]
        marker: list[nodes.Expr] = [nodes.Call(nodes.Name(ON_ERROR, "load"), place, [], None, None)]
        if not isinstance(node, nodes.Output):
            marker.append(nodes.TemplateData("\n\n"))  # a heading may follow
        return nodes.If(_TRY, [node], [], [nodes.Output(marker), *inside]).set_lineno(node.lineno)


def _as_safe(value: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, "safe", [], [], None, None, lineno=value.lineno)


class _GuardingGenerator(CodeGenerator):
    """Jinja has no `try`, and allows no new kind of node. This compiles `_TRY` to Python's."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        guarded = _Guard(self.name, self.filename).visit(node).set_environment(self.environment)
        super().visit_Template(guarded, frame)

    def visit_If(self, node: nodes.If, frame: Frame) -> None:
        if node.test is not _TRY:
            return super().visit_If(node, frame)
        marker, *inside = node.else_
        failed = self.temporary_identifier()
        self.writeline(f"{failed} = False")
        self._clause("try:", node.body, frame)
        self._clause("except Exception:", [marker], frame, then=f"{failed} = True")
        if inside:  # outside the handler, since Python limits how deeply those nest
            self._clause(f"if {failed}:", inside, frame)
        return None

    def _clause(self, head: str, body: list[nodes.Node], frame: Frame, then: str = "") -> None:
        self.writeline(head)
        self.indent()
        self.blockvisit(body, frame.soft())
        self.writeline(then)
        self.outdent()


class _Undefined(jinja2.StrictUndefined):
    """Tell a template that asks an object for a name that it lacks which names it has."""

    __slots__ = ()

    def __init__(
        self, hint: str | None = None, obj: Any = missing, name: Any = None, **rest: Any
    ) -> None:
        if hint is None and obj is not missing and isinstance(name, str):
            hint = _hint(obj, name)
        super().__init__(hint, obj, name, **rest)


def _hint(owner: Any, name: str) -> str:
    if isinstance(owner, list):
        return f"a list has no {name!r}. Choose one of its items with [0], or loop over it."
    if isinstance(owner, EvidenceDict):
        return f"{NO_EVIDENCE} {name!r}"
    names = _names(owner)
    if close := difflib.get_close_matches(name, names, 1):
        return f"there is no {name!r} here. Did you mean {close[0]}?"
    return f"there is no {name!r} here. {ALL_NAMES} {some_of(names, 40) or 'none'}"


def _names(owner: Any) -> list[str]:
    if isinstance(owner, Mapping):
        return [str(key) for key in owner]
    for listing in ("_fields", "columns"):  # of a table's row, and of a table
        if hasattr(type(owner), listing):
            return [str(name) for name in getattr(owner, listing)]
    return [name for name in dir(owner) if not name.startswith("_")]
