"""The search for runs of one pattern, in rows whose noise is equal in all directions.

A change stands out if the runs on either side differ by more than each wanders within itself.
Both grow alike with the runs' length in noise of any memory, and so does their ratio hold at any
scale (Shao and Zhang's self-normalisation, 2010).
"""

import functools

import numpy as np

from skstruct._ihmm.regimes.blocks import even_edges
from skstruct._ihmm.regimes.merging import Runs
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._numba.jit import kernel, subkernel

_N_PROBES = 15
_FARTHEST_MOVE = 40


def find_runs(sums: np.ndarray, offsets: np.ndarray, shortest: int) -> np.ndarray:
    """Return the edges of the runs whose changes all stand out, given the rows' running sums."""
    step = np.empty_like(sums[0])

    def standout(start: int, at: int, stop: int) -> float:
        return _standout(*_contrast_of_change(sums, step, start, at, stop))

    best_place = functools.partial(_best_place, sums, shortest)
    runs = Runs(even_edges(offsets, shortest), offsets, standout, best_place)
    runs.merge_up_to(REGIMES.least_standout)
    return runs.edges


def group_runs(sums: np.ndarray, edges: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a state per run. The longest come first, and later ones join where they fit.

    A run joins no neighbour's state, since the change between them stands out.
    """
    is_change = ~np.isin(edges, offsets)
    lengths, totals = np.diff(edges), np.diff(sums[edges], axis=0)
    states = np.full(len(lengths), -1)
    founders: list[int] = []
    pooled, sizes = np.zeros_like(totals), np.zeros_like(lengths)
    for run in np.argsort(-lengths, kind="stable"):
        neighbours = states[run - is_change[run] : run + 1 + is_change[run + 1]]
        standouts = []
        for state, founder in enumerate(founders):
            step = (pooled[state] / sizes[state] - totals[run] / lengths[run]).astype(np.float32)
            spans = *edges[run : run + 2], *edges[founder : founder + 2]
            standout = _standout(*_contrast(sums, step, sizes[state], *spans))
            standouts.append(np.inf if state in neighbours else standout)
        if min(standouts, default=np.inf) < REGIMES.recurrence:
            states[run] = np.argmin(standouts)
        else:
            states[run] = len(founders)
            founders.append(run)
        pooled[states[run]] += totals[run]
        sizes[states[run]] += lengths[run]
    return states


def without_transitions(
    edges: np.ndarray, states: np.ndarray, offsets: np.ndarray, brief: int
) -> tuple[np.ndarray, np.ndarray]:
    """Share out the runs of each state that only ever leads, briefly, from one to another.

    Filters that straddle a change see something that is in neither regime.
    """
    is_inner = ~np.isin(edges[:-1], offsets) & ~np.isin(edges[1:], offsets)
    is_passing = is_inner & (np.diff(edges) <= brief) & (np.roll(states, 1) != np.roll(states, -1))
    is_kept = np.isin(states, states[~is_passing])
    kept = np.flatnonzero(is_kept)
    starts = edges[kept]
    starts[1:] = (starts[1:] + edges[kept[:-1] + 1]) // 2
    is_new = (np.diff(states[kept], prepend=-1) != 0) | np.isin(starts, offsets)
    return np.append(starts[is_new], edges[-1]), np.unique(
        states[kept][is_new], return_inverse=True
    )[1]


def usual_wander(sums: np.ndarray, edges: np.ndarray, offsets: np.ndarray) -> float:
    """Return the wander from which the changes typically had to stand out, or 1 if none did."""
    wanders = []
    for change in np.flatnonzero(~np.isin(edges, offsets)):
        contrast = _contrast_of_change(
            sums, np.empty_like(sums[0]), *edges[change - 1 : change + 2]
        )
        wanders.append(contrast[0] / _standout(*contrast))
    return float(np.median(wanders or 1.0))


def _standout(gain: float, wander: float, along: float, length: float) -> float:
    doubt = REGIMES.short_run_wander * REGIMES.blocks_per_window / length
    return gain / (wander + REGIMES.drift_weight * along + doubt)


Contrast = tuple[float, float, float, float]


@subkernel(fastmath=True)
def _wander(sums: np.ndarray, step: np.ndarray, start: int, stop: int) -> tuple[float, float]:
    """Return how far a run's running sum strays from a straight line: in all, and along `step`.

    For independent rows, these come to the run's length times their variance.
    """
    in_all = along = 0.0
    n_probes = min(stop - start - 1, _N_PROBES)
    first, last = sums[start], sums[stop]
    for probe in range(1, n_probes + 1):
        place = probe * (stop - start) // (n_probes + 1)
        share, here = np.float32(place / (stop - start)), sums[start + place]
        squares = projection = np.float32(0)
        for column in range(len(step)):
            strayed = here[column] - first[column] - share * (last[column] - first[column])
            squares += strayed * strayed
            projection += strayed * step[column]
        in_all += float(squares)
        along += float(projection) ** 2
    return 6 * in_all / (n_probes + 1), 6 * along / (n_probes + 1)


@kernel
def _contrast(
    sums: np.ndarray, step: np.ndarray, size: int, start: int, stop: int, first: int, last: int
) -> Contrast:
    """Compare the run `start:stop` with `size` rows, a step away, which wander as `first:last`.

    Return the squared error that parting them saves, their wander per row in all and along the
    step, and the harmonic mean of their lengths.
    """
    squares = 1e-30
    for column in range(len(step)):
        squares += step[column] * step[column]
    own, other = _wander(sums, step, start, stop), _wander(sums, step, first, last)
    length, n_rows = 2 / (1 / size + 1 / (stop - start)), stop - start + last - first
    along = (own[1] + other[1]) / squares / n_rows
    return squares * length / 2, (own[0] + other[0]) / n_rows, along, length


@kernel
def _contrast_of_change(
    sums: np.ndarray, step: np.ndarray, start: int, at: int, stop: int
) -> Contrast:
    for column in range(len(step)):
        before = (sums[at, column] - sums[start, column]) / (at - start)
        step[column] = (sums[stop, column] - sums[at, column]) / (stop - at) - before
    return _contrast(sums, step, stop - at, start, at, at, stop)


@kernel(fastmath=True)
def _best_place(sums: np.ndarray, shortest: int, start: int, at: int, stop: int) -> int:
    best, most = at, -1.0
    first, last = sums[start], sums[stop]
    earliest = max(start + shortest, at - _FARTHEST_MOVE)
    for place in range(earliest, min(stop - shortest, at + _FARTHEST_MOVE) + 1):
        left, right = np.float32(1 / (place - start)), np.float32(1 / (stop - place))
        here, squares = sums[place], np.float32(0)
        for column in range(len(here)):
            step = (last[column] - here[column]) * right - (here[column] - first[column]) * left
            squares += step * step
        if squares / (left + right) > most:
            best, most = place, float(squares / (left + right))
    return best
