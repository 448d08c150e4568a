"""Sums of probabilities that are held as logs, in loops that compile to vector instructions."""

import math

import numpy as np

from skstruct._numba.jit import subkernel

# Stands for log(0). It is finite, since the loops below are compiled on that assumption.
IMPOSSIBLE = -1e100
VECTOR_MATH = {"contract", "ninf", "nnan", "nsz", "reassoc"}


@subkernel(inline=True)
def _fourth_power(x: float) -> float:
    square = x * x
    return square * square


@subkernel(inline=True, fastmath=VECTOR_MATH)
def _exp(x: float) -> float:
    """Return exp(x) for x <= 0, to within 1e-13. A call of math.exp would keep the loop scalar."""
    x = max(x, -48.0) * (1 / 128)
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail)))
    # Seven squarings, written out: an inner loop would keep the caller's scalar too.
    power = _fourth_power(_fourth_power(_fourth_power(power)))
    return power * power


@subkernel(inline=True, fastmath=VECTOR_MATH)
def max_dot(first: np.ndarray, second: np.ndarray) -> float:
    """Return max(first + second), over the length of `first`."""
    largest = IMPOSSIBLE
    for index in range(len(first)):
        largest = max(largest, first[index] + second[index])
    return largest


@subkernel(inline=True, fastmath=VECTOR_MATH)
def log_dot(first: np.ndarray, second: np.ndarray) -> float:
    """Return log(sum(exp(first + second))), over the length of `first`."""
    largest = max_dot(first, second)
    total = 0.0
    for index in range(len(first)):
        total += _exp(min(first[index] + second[index] - largest, 0.0))
    return largest + math.log(total)


@subkernel(inline=True)
def log_add(first: float, second: float) -> float:
    """Return log(exp(first) + exp(second))."""
    larger, gap = max(first, second), abs(first - second)
    return larger if gap > 36.0 else larger + math.log(1.0 + math.exp(-gap))
