"""Log gamma functions of counts, looked up rather than computed."""

import math
from typing import NamedTuple

import numpy as np

from skstruct._numba.jit import subkernel

_MAX_TABLE_SIZE = 2**22


class LogGamma(NamedTuple):
    """A table of lgamma(offset + n)."""

    offset: float
    values: np.ndarray


class Tables(NamedTuple):
    """The log gamma functions of the Dirichlet-multinomial, and the prior of the lengths."""

    word: LogGamma
    total: LogGamma
    lengths: np.ndarray  # the log weight of a segment of each length


def tabulate_log_gamma(offset: float, largest: int) -> LogGamma:
    """Tabulate up to `largest`, if that is not too many."""
    steps = np.arange(-1.0, min(largest, _MAX_TABLE_SIZE)) + offset
    steps[:2] = 1.0, offset
    np.log(steps, out=steps)
    steps[0] = math.lgamma(offset)
    return LogGamma(float(offset), np.cumsum(steps, out=steps))


@subkernel(inline=True)
def log_gamma(table: LogGamma, count: int) -> float:
    """Return lgamma(table.offset + count)."""
    if count < len(table.values):
        return table.values[np.uint64(count)]
    return math.lgamma(table.offset + count)
