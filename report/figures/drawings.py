"""Gets shapes drawn: from the cache, or by a second process while this one writes the pages."""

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
from ..support.helper import Helper
from .shapes import Shape

_DRAW = f"{__package__}.draw:draw"


class Drawings:
    """They are cached by their content, and by the code that draws them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._helper: Helper | None = None
        here = Path(__file__).parent
        sources = [here / f"{name}.py" for name in ("shapes", "scales", "frames", "figure_text")]
        sources += [*sorted(here.glob("draw/*.py")), here.parent / "wording/formats.py"]
        self._code = digest(version("matplotlib"), *(path.read_bytes() for path in sources))
        self._ordered: dict[str, Future[bytes]] = {}

    def get_ready(self) -> Helper | None:
        """Without help if there is one core, or if Matplotlib is here or will be wanted again."""
        keeps_it = "matplotlib" in sys.modules or multiprocessing.parent_process()  # as in `serve`
        if not self._helper and not keeps_it and threads.count() > 1:
            self._helper = Helper(_DRAW)
        return self._helper

    def order(self, shape: Shape, columns: int) -> Callable[[], bytes]:
        """Gives a function that waits for the SVG."""
        with np.printoptions(formatter={"all": repr}, override_repr=lambda a: digest(a.tobytes())):
            key = digest(self._code, shape, columns)

        def draw() -> bytes:
            return bytes(resolve_name(_DRAW)(shape, columns))

        if key not in self._ordered and self._store.get(key) is None:
            if helper := self.get_ready():
                self._ordered[key] = helper.submit(shape, columns)
            else:
                self._store.put(key, draw())

        def make() -> bytes:
            order = self._ordered.pop(key, None)
            return order.result() if order and not order.exception() else draw()

        return lambda: self._store.get_or_make(key, make)

    def close(self) -> None:
        if self._helper:
            self._helper.close()
