"""Results as tables. Nothing here computes a result or judges one."""

from .collection import Frames, ResultTables
from .rows import OptimumRow, RunRow

__all__ = ["Frames", "OptimumRow", "ResultTables", "RunRow"]
