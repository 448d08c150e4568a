"""Helpers for the types that the kernels use."""

from collections.abc import Callable
from typing import Any

import numpy as np

# numba's `int` keeps a value 32 bits wide, and a callee is then compiled for both widths.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]
# An unsigned index spares an inner loop numba's check for a negative one.
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]


def record(**fields: str) -> np.dtype:
    """Return an aligned structured dtype."""
    return np.dtype(list(fields.items()), align=True)
