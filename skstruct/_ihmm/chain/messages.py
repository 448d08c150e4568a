"""Steps that the samplers and the frozen model share. A block has a row per step."""

import numpy as np

from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import (
    LANES,
    Lanes,
    exp,
    fill,
    if_at_least,
    largest,
    load,
    maximum,
    running_total,
    spike,
    store,
    total,
)

# Far below any log density, yet safe to add.
CLOSED = -1e37


@kernel
def exponentiate(block: np.ndarray, log_mask: np.ndarray, peaks: np.ndarray) -> None:
    """Turn log likelihoods plus a mask into likelihoods relative to each step's peak."""
    for step in range(len(block)):
        best = load(block, (step, 0)) + load(log_mask, 0)
        for lane in range(LANES, len(log_mask), LANES):
            best = maximum(best, load(block, (step, lane)) + load(log_mask, lane))
        peaks[step] = largest(best)
    # In a loop of their own, the exponentials of several steps overlap in the pipeline.
    for lane in range(0, len(log_mask), LANES):
        mask = load(log_mask, lane)
        for step in range(len(block)):
            store(block, (step, lane), exp(load(block, (step, lane)) + mask - peaks[step]))


@subkernel(inline=True)
def propagate(block: np.ndarray, step: int, matrix: np.ndarray, n_states: int, lane: int) -> Lanes:
    """Return lanes of `block[step] @ matrix`. Entries past `n_states` are zero."""
    a, b, c, d = fill(matrix, 0), fill(matrix, 0), fill(matrix, 0), fill(matrix, 0)
    for quad in range(np.uint64((n_states + 3) >> 2)):
        first = np.uint64(quad) * np.uint64(4)
        second, third, fourth = first + np.uint64(1), first + np.uint64(2), first + np.uint64(3)
        a += load(matrix, (first, lane)) * block[np.uint64(step), first]
        b += load(matrix, (second, lane)) * block[np.uint64(step), second]
        c += load(matrix, (third, lane)) * block[np.uint64(step), third]
        d += load(matrix, (fourth, lane)) * block[np.uint64(step), fourth]
    return (a + b) + (c + d)


@subkernel(inline=True)
def redraw(weights: np.ndarray, sums: Lanes, current: int, uniform: float) -> int:
    """Draw a state by its weight, given the weights' sums lane by lane.

    The current state comes first in the search. It usually wins, so the CPU guesses the result
    and moves on to the next step. It also stands if all weights have underflowed.
    """
    own = weights[np.uint64(current)]
    target = np.float32(uniform * total(sums) - own)
    if not target > 0:
        return current
    sums -= spike(sums, current % LANES, own)
    ends = running_total(sums)
    lane = min(int(total(if_at_least(ends, target, 0, 1))), LANES - 1)
    target -= total(if_at_least(ends, target, 0, sums))
    chosen = current
    for state in range(lane, len(weights), LANES):
        weight = weights[state] * np.float32(state != current)
        chosen = state if (weight > 0) & (target > 0) else chosen
        target -= weight
    return chosen
