"""Random draws that the samplers share."""

import math
from collections.abc import Callable

import numpy as np

from skstruct._numba.jit import subkernel

_MAX_SLICE_STEPS = 32


@subkernel(inline=True)
def draw_index(rng: np.random.Generator, weights: np.ndarray, count: int, total: float) -> int:
    """Draw from the first `count` weights, which sum to `total`; never one of weight zero."""
    remaining = rng.random() * total
    chosen = 0
    for index in range(count):
        if weights[index] > 0.0:
            chosen = index
            remaining -= weights[index]
            if remaining < 0.0:
                break
    return chosen


@subkernel
def draw_log_index(rng: np.random.Generator, log_weights: np.ndarray, count: int) -> int:
    """Draw from the first `count` log weights, which are overwritten."""
    largest = -np.inf
    for index in range(count):
        largest = max(largest, log_weights[index])
    total = 0.0
    for index in range(count):
        log_weights[index] = math.exp(log_weights[index] - largest)
        total += log_weights[index]
    return draw_index(rng, log_weights, count, total)


def slice_sample(
    rng: np.random.Generator,
    log_density: Callable[[float], float],
    current: float,
    width: float = 1.0,
    lower: float = -np.inf,
    upper: float = np.inf,
) -> float:
    """Make one slice-sampling move (Neal 2003) within the open interval (lower, upper)."""

    def is_in_slice(point: float) -> bool:
        return lower < point < upper and log_density(point) >= level

    level = log_density(current) - rng.standard_exponential()
    left = current - width * rng.random()
    right = left + width
    # A random split of the budget keeps the move reversible.
    left_steps = int(_MAX_SLICE_STEPS * rng.random())
    for _ in range(left_steps):
        if not is_in_slice(left):
            break
        left -= width
    for _ in range(_MAX_SLICE_STEPS - 1 - left_steps):
        if not is_in_slice(right):
            break
        right += width
    while True:
        proposal = left + (right - left) * rng.random()
        if proposal == current or is_in_slice(proposal):
            return proposal
        if proposal < current:
            left = proposal
        else:
            right = proposal
