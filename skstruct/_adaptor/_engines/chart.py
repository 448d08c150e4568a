"""What both engines fill for a text, and the arithmetic of its weights."""

import math
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record
from skstruct._numba.jit import subkernel

# How a chart combines weights: sums of probabilities, sums in logs, or maxima in logs.
LINEAR, LOG, BEST = 0, 1, 2
# Texts up to this length need no scaling, as long as their total stays within the safe range.
SHORT_TEXT = 32
SAFE_RANGE = 1e200

# A nonterminal that covers a span in one step: by rule `choice`, or else from dish ~`choice`.
HIT = record(weight="f8", nonterminal="i4", stop="i4", choice="i4")


class Chart(NamedTuple):
    """Working memory that either engine needs for one text."""

    cells: np.ndarray
    log_scales: np.ndarray
    hits: np.ndarray
    first_hits: np.ndarray
    kept: np.ndarray  # the empty tables on offer, up to the first 0


@subkernel(inline=True)
def to_chart(weight: float, mode: int, inverse_temperature: float) -> float:
    """Raise a weight to the inverse temperature, in the form in which the chart holds it."""
    if mode != LINEAR:
        return inverse_temperature * math.log(weight)
    return weight if inverse_temperature == 1.0 else weight**inverse_temperature


@subkernel(inline=True)
def accumulate(mode: int, total: float, first: float, second: float) -> float:
    """Add the product of two values to a total."""
    if mode == LINEAR:
        return total + first * second
    term = first + second
    larger, smaller = max(total, term), min(total, term)
    if mode == BEST or smaller == -np.inf:
        return larger
    return larger + math.log1p(math.exp(smaller - larger))


@subkernel(inline=True)
def share(mode: int, total: float, first: float, second: float) -> float:
    """Return the part of a total that the product of two values makes up."""
    if mode == LINEAR:
        return first * second / total
    if mode == LOG:
        return math.exp(first + second - total)
    return 1.0 if first + second >= total else 0.0
