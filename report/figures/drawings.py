"""Gets shapes drawn: from the cache, or by a second process while this one writes the pages."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

from mnistreg.kernels import threads

from ..support import processes
from ..support.files import Store, digest
from .shapes import Shape


class Drawings:
    """They are cached by their content, and by the code that draws them."""

    def __init__(self, store: Store, resources: ExitStack | None = None) -> None:
        """With `resources`, which will end it, a second process may be started."""
        self._store, self._resources = store, resources
        here = Path(__file__).parent
        sources = [here / f"{name}.py" for name in ("shapes", "scales", "frames", "figure_text")]
        sources += [*sorted(here.glob("draw/*.py")), here.parent / "wording/formats.py"]
        self._code = digest(version("matplotlib"), *(path.read_bytes() for path in sources))
        self._ordered: dict[str, Future[bytes]] = {}

    def order(self, shape: Shape, narrow: bool) -> Callable[[], bytes]:
        """Gives a function that waits for the SVG."""
        with np.printoptions(formatter={"all": repr}, override_repr=lambda a: digest(a.tobytes())):
            key = digest(self._code, shape, narrow)
        if key not in self._ordered and self._store.get(key) is None:
            if self._pool:
                with processes.starting():
                    self._ordered[key] = self._pool.submit(_draw, shape, narrow)
            else:
                self._store.put(key, _draw(shape, narrow))
        return lambda: self._store.get_or_make(key, lambda: self._ordered.pop(key).result())

    @cached_property
    def _pool(self) -> ProcessPoolExecutor | None:
        # A process that has Matplotlib already, or will build again, is better off drawing itself.
        is_kept = "matplotlib" in sys.modules or multiprocessing.current_process().daemon
        if not self._resources or is_kept or threads.count() == 1:
            return None
        return self._resources.enter_context(processes.pool(1, processes.follow_parent))


def _draw(shape: Shape, narrow: bool) -> bytes:
    from .draw import draw

    return draw(shape, narrow)
