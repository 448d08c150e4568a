"""One step of every dynamic programme under a fitted model: append a segment of one topic.

A segment of n units weighs the product of its units' weights, over a power of n!. That factor is
log-concave, so the starts worth considering move rightwards with the end. Bisecting the ends finds
them in N log N steps, with no cap on a segment's length. An empty segment is spared a cost, and so
is weighed apart.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._mallows._lengths import Lengths
from skstruct._mallows._logsum import IMPOSSIBLE, log_add, log_dot, max_dot
from skstruct._numba.jit import subkernel

FORWARD, BACKWARD = 1, -1
NEGLIGIBLE = 36.0  # nats: the precision of a float
_STRIP = 16


class Workspace(NamedTuple):
    """Work space for documents up to some length."""

    length_weights: np.ndarray  # for falling n, without the cost
    cost: float
    starts: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    row: np.ndarray


def allocate_workspace(max_units: int, lengths: Lengths) -> Workspace:
    """Make room for any one document."""
    bounds = np.zeros((2, max_units // _STRIP + 2), dtype=np.int64)
    return Workspace(
        lengths._replace(cost=0.0).weigh(np.arange(max_units, -1, -1)),
        float(lengths.cost),
        np.zeros(max_units + 1),
        bounds[0],
        bounds[1],
        np.zeros(max_units + 1),
    )


@subkernel
def _bound_starts(low: int, high: int, n_units: int, margin: float, work: Workspace) -> None:
    """For every 16th end from `low`, find the first and last start within `margin` of the best."""
    starts, lows, highs = work.starts, work.lows, work.highs
    n_strips = (n_units - low) // _STRIP + 1
    lows[0], highs[n_strips] = low, high
    stride = 1
    while 2 * stride < n_strips:
        stride *= 2
    while stride > 0:
        for strip in range(stride, n_strips, 2 * stride):
            end = low + strip * _STRIP
            first = lows[strip - stride]
            last = max(first, min(end, highs[min(strip + stride, n_strips)]))
            weights = work.length_weights[len(starts) - 1 - end :]
            floor = max_dot(starts[first : last + 1], weights[first:]) - margin
            while first < last and starts[first] + weights[first] < floor:
                first += 1
            while first < last and starts[last] + weights[last] < floor:
                last -= 1
            lows[strip], highs[strip] = first, last
        stride //= 2


@subkernel
def append_segment(
    source: np.ndarray,
    cumulative: np.ndarray,
    direction: int,
    maximize: bool,
    work: Workspace,
    out: np.ndarray,
) -> None:
    """Extend the log weights in `source`, one per gap, by a segment that may be empty.

    `cumulative` sums the topic's log weights of the units before each gap. The segment's other
    end is summed out, or maximised over. `out` may be `source`.
    """
    starts, n_units = work.starts, len(source) - 1
    origin = 0 if direction == FORWARD else n_units
    low, high = n_units + 1, 0
    for step in range(n_units + 1):
        gap = np.uint64(origin + direction * step)
        starts[step] = source[gap] - direction * cumulative[gap]
        if source[gap] > 0.5 * IMPOSSIBLE:
            low, high = min(low, step), step
        out[gap] = IMPOSSIBLE
    _bound_starts(low, high, n_units, 1e-3 if maximize else NEGLIGIBLE, work)
    spared = math.log1p(-math.exp(-work.cost)) if work.cost > 0.0 else IMPOSSIBLE
    for end in range(low, n_units + 1):
        strip = (end - low) // _STRIP
        first = work.lows[strip]
        terms = starts[first : max(first, min(end, work.highs[strip + 1])) + 1]
        weights = work.length_weights[len(starts) - 1 - end + first :]
        gap = np.uint64(origin + direction * end)
        if maximize:
            total = max(max_dot(terms, weights) - work.cost, starts[end])
        else:
            total = log_add(log_dot(terms, weights) - work.cost, starts[end] + spared)
        out[gap] = total + direction * cumulative[gap]


@subkernel
def best_start(
    source: np.ndarray, cumulative: np.ndarray, end: int, work: Workspace
) -> tuple[int, float]:
    """Return the start and log weight of the best segment that `append_segment` ends at `end`."""
    weights = work.length_weights[len(work.starts) - 1 - end :]
    chosen, best = end, source[end] - cumulative[end]
    for start in range(end - 1, -1, -1):
        value = source[start] - cumulative[start] + weights[start] - work.cost
        if value > best:
            chosen, best = start, value
    return chosen, best + cumulative[end]


@subkernel
def start_at(gap: int, row: np.ndarray) -> None:
    """Fill a row of log weights so that only one gap is possible."""
    for index in range(len(row)):
        row[index] = 0.0 if index == gap else IMPOSSIBLE
