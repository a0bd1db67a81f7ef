"""Jinja, with each source compiled once in a process. Compiling takes longer than filling in."""

from typing import Any

import jinja2
from jinja2.utils import LRUCache

_compiled = LRUCache(2000)


class CachingEnvironment(jinja2.Environment):
    """All of these share their compiled code, so they must have the same syntax and filter names.

    That code must also hold no result of a filter, which could be in another language. So nothing
    is optimised, and `finalize` has to take the context.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(optimized=False, **options)

    def compile(self, *source_and_place: Any, **options: Any) -> Any:
        key = source_and_place, tuple(options.items())
        if (code := _compiled.get(key)) is None:
            code = _compiled[key] = super().compile(*source_and_place, **options)
        return code
