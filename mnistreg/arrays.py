"""This module names the array types that are used throughout, and converts users' arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = NDArray[Any]  # any real dtype


def as_array(values: Any) -> Floats:
    """Return a user's array, or PyTorch's tensor on any device, as NumPy's floats."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double()
    return np.asarray(values, float)
