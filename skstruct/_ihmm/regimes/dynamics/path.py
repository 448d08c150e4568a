"""The best kind for each step, where a run is first read backward and then forward."""

from collections.abc import Callable

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._numba.jit import kernel

_CELLS_AT_ONCE = 100_000


def best_path(
    log_densities: Callable[[int, int], tuple[np.ndarray, np.ndarray]],
    is_start: np.ndarray,
    change_cost: float,
    restarts: np.ndarray,
    shortest: int,
) -> np.ndarray:
    """`log_densities(first, stop)` gives them backward and forward, by step and kind."""
    n_steps, n_kinds = len(is_start) - 1, len(restarts)
    size = max(_CELLS_AT_ONCE // n_kinds, 1)
    totals, starts = np.zeros((2 + max(shortest, 2), n_kinds)), np.zeros((2, n_kinds), np.int64)
    leaders = np.zeros((n_steps, 2, 2), np.int32)
    for first in range(0, n_steps, size):
        checkpoint()
        backward, forward = log_densities(first, min(first + size, n_steps))
        _advance(backward, forward, first, is_start, change_cost, restarts, totals, starts, leaders)
    path = np.empty(n_steps, np.int64)
    _trace_back(leaders, is_start, path)
    return path


@kernel
def _advance(
    backward: np.ndarray,
    forward: np.ndarray,
    first: int,
    is_start: np.ndarray,
    change_cost: float,
    restarts: np.ndarray,
    totals: np.ndarray,
    starts: np.ndarray,
    leaders: np.ndarray,
) -> None:
    """Note the two best kinds to end a run at each step, and where their runs start.

    `totals` has those of runs that are read backward, and forward; the sum of all the backward
    densities; and, less that sum, a ring of those of the runs that are still too short to end.
    """
    n_young = len(totals) - 3
    for row in range(len(forward)):
        step = first + row
        young = 3 + step % n_young
        best, second = totals[1, leaders[step - 1, 0, 0]], totals[1, leaders[step - 1, 1, 0]]
        for kind in range(forward.shape[1]):
            if is_start[step]:
                totals[0, kind] = totals[1, kind] = totals[2, kind] = backward[row, kind]
                starts[0, kind] = starts[1, kind] = step
                for place in range(3, len(totals)):
                    totals[place, kind] = -np.inf
                continue
            if totals[young, kind] + totals[2, kind] > totals[0, kind]:
                totals[0, kind], starts[0, kind] = (
                    totals[young, kind] + totals[2, kind],
                    step - n_young,
                )
            if totals[0, kind] > totals[1, kind]:
                totals[1, kind], starts[1, kind] = totals[0, kind], starts[0, kind]
            jump = min(max(backward[row, kind] - forward[row, kind], 0.0), restarts[kind])
            leaving = second if kind == leaders[step - 1, 0, 0] else best
            totals[young, kind] = leaving - change_cost - jump - totals[2, kind]
            totals[0, kind] += backward[row, kind]
            totals[1, kind] += forward[row, kind]
            totals[2, kind] += backward[row, kind]
        one, other = 0, forward.shape[1] - 1
        for kind in range(1, forward.shape[1]):
            if totals[1, kind] > totals[1, one]:
                one, other = kind, one
            elif kind == 1 or totals[1, kind] > totals[1, other]:
                other = kind
        leaders[step, 0, 0], leaders[step, 0, 1] = one, starts[1, one]
        leaders[step, 1, 0], leaders[step, 1, 1] = other, starts[1, other]


@kernel
def _trace_back(leaders: np.ndarray, is_start: np.ndarray, path: np.ndarray) -> None:
    stop = len(path)
    while stop > 0:
        rank = int(not is_start[stop] and leaders[stop - 1, 0, 0] == path[stop])
        kind, start = leaders[stop - 1, rank, 0], leaders[stop - 1, rank, 1]
        for step in range(start, stop):
            path[step] = kind
        stop = start
