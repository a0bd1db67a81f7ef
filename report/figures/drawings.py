"""This module gets shapes drawn: from the cache, or by a helper while this process writes pages."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from mnistreg.kernels import threads

from ..support.files import Store, digest
from ..support.processes import Helper
from ..wording import formats
from .shapes import Panel, Shape

_DRAW = f"{__package__}.draw:draw"  # by name, so that only the process that draws imports it


class Drawings:
    """Drawings are cached by their content, and by the code that draws them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._helper: Helper | None = None
        sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(formats.__file__)]
        self._code = digest(version("matplotlib"), *(path.read_bytes() for path in sources))
        self._ordered: dict[str, Future[bytes]] = {}

    def get_ready(self) -> Helper | None:
        """Start the helper and return it, unless this process had better draw by itself."""
        # The build process of `serve` keeps Matplotlib for the next edit.
        draws_here = "matplotlib" in sys.modules or multiprocessing.parent_process()
        if not self._helper and not draws_here and threads.count() > 1:
            self._helper = Helper()
            blank = Panel(("", ""), ("linear", "linear"), [])
            self._helper.submit(_DRAW, blank, 1)  # so that it imports Matplotlib meanwhile
        return self._helper

    def order(self, shape: Shape, columns: int) -> Callable[[], str]:
        """Start a drawing, and return a function that waits for its SVG."""
        with np.printoptions(formatter={"all": repr}, override_repr=lambda a: digest(a.tobytes())):
            key = digest(self._code, shape, columns)

        def make() -> bytes:
            order = self._ordered.pop(key, None)
            if order and not order.exception():
                return order.result()
            return bytes(resolve_name(_DRAW)(shape, columns))

        if key not in self._ordered and self._store.get(key) is None:
            if helper := self.get_ready():
                self._ordered[key] = helper.submit(_DRAW, shape, columns)
            else:
                self._store.put(key, make())
        return lambda: self._store.get_or_make(key, make).decode()

    def close(self) -> None:
        if self._helper:
            self._helper.close()
