"""Kernels for the sticky hierarchical Dirichlet process over transitions.

`counts[j, k]` is the number of moves from state j to state k; its last row counts first states.
`weights` are the top-level weights (beta), zero in empty slots, and `rest` is the weight of all
states without a slot. `stickiness` is kappa.
"""

import functools
import math

import numpy as np

from skstruct._core.threads import STEPS_PER_PIECE, cut, run_pieces
from skstruct._numba.jit import kernel, subkernel

TINY = 1e-200
# Keeps float32 messages clear of zero and of denormals.
LOWEST_PROBABILITY = 1e-15
LOWEST_CONCENTRATION, HIGHEST_CONCENTRATION = 1e-12, 1e12
ALPHA, STICKINESS, GAMMA = range(3)


def count_transitions(
    labels: np.ndarray, is_start: np.ndarray, width: int, n_threads: int = 1
) -> np.ndarray:
    """Return the counts of `width` states."""

    def count(steps: slice) -> np.ndarray:
        counts = np.zeros((width + 1, width), np.int32)
        _count_transitions(labels, is_start, steps.start, steps.stop, counts)
        return counts

    size = max(len(labels) // n_threads + 1, STEPS_PER_PIECE)
    return functools.reduce(np.add, run_pieces(count, cut(len(labels), size), n_threads))


@kernel
def _count_transitions(
    labels: np.ndarray, is_start: np.ndarray, start: int, stop: int, counts: np.ndarray
) -> None:
    first_row, previous = np.uint64(len(counts) - 1), np.uint64(labels[start - 1])
    for step in range(np.uint64(start), np.uint64(stop)):
        state = np.uint64(labels[step])
        counts[first_row if is_start[step] else previous, state] += 1
        previous = state


@kernel
def break_sticks(
    weights: np.ndarray,
    rest: float,
    gamma: float,
    uniforms: np.ndarray,
    waiting: np.ndarray,
    fresh: np.ndarray,
) -> tuple[int, float]:
    """Pick the first `len(fresh)` states in stick-breaking order, which is size-biased.

    `waiting` is left with the weights of the states that were not picked. The weights of picked
    states that had no slot go to `fresh`. Return their number and the new rest. Each pick has two
    `uniforms`.
    """
    n_fresh = 0
    for state in range(len(weights)):
        waiting[state] = weights[state]
    for pick in range(len(fresh)):
        remaining = rest
        for state in range(len(weights)):
            remaining += waiting[state]
        remaining *= uniforms[pick, 0]
        for state in range(len(weights)):
            remaining -= waiting[state]
            if remaining < 0.0:
                waiting[state] = 0.0
                break
        else:
            log_kept = math.log(1.0 - uniforms[pick, 1]) / gamma
            fresh[n_fresh] = max(-rest * math.expm1(log_kept), TINY)
            rest *= math.exp(log_kept)
            n_fresh += 1
    return n_fresh, rest


@subkernel
def _log_rising(mass: float, count: float) -> float:
    return math.lgamma(mass + count) - math.lgamma(mass) if count else 0.0


@kernel
def log_transition_density(
    counts: np.ndarray, weights: np.ndarray, concentrations: np.ndarray
) -> float:
    """Return the log probability of the states given the weights, with the rows summed out."""
    width, alpha, kappa = len(weights), concentrations[ALPHA], concentrations[STICKINESS]
    result = 0.0
    for source in range(width + 1):
        size = 0.0
        for target in range(width):
            count = float(counts[source, target])
            size += count
            result += _log_rising(alpha * weights[target] + kappa * (source == target), count)
        result -= _log_rising(alpha + kappa * (source < width), size)
    return result


@kernel
def add_merge_gains(
    counts: np.ndarray, weights: np.ndarray, concentrations: np.ndarray, a: int, gains: np.ndarray
) -> None:
    """Add to `gains[b]`, for b < a, what merging a and b adds to `log_transition_density`."""
    width, alpha, kappa = len(weights), concentrations[ALPHA], concentrations[STICKINESS]
    for b in range(a):
        mass_a, mass_b = alpha * weights[a], alpha * weights[b]
        gain = size_a = size_b = 0.0
        for other in range(width + 1):
            is_third = other != a and other != b
            if is_third:
                to_a, to_b = float(counts[other, a]), float(counts[other, b])
                gain += _log_rising(mass_a + mass_b, to_a + to_b)
                gain -= _log_rising(mass_a, to_a) + _log_rising(mass_b, to_b)
            if other < width:
                from_a, from_b = float(counts[a, other]), float(counts[b, other])
                size_a += from_a
                size_b += from_b
                mass = alpha * weights[other]
                if is_third:
                    gain += _log_rising(mass, from_a + from_b)
                gain -= _log_rising(mass + kappa * (other == a), from_a)
                gain -= _log_rising(mass + kappa * (other == b), from_b)
        inside = float(counts[a, a] + counts[a, b] + counts[b, a] + counts[b, b])
        gain += _log_rising(mass_a + mass_b + kappa, inside)
        gain += _log_rising(alpha + kappa, size_a) + _log_rising(alpha + kappa, size_b)
        gains[b] += gain - _log_rising(alpha + kappa, size_a + size_b)
