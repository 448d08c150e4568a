"""The search for runs that each follow one level, or one line over time.

The noise is what the runs leave unexplained, counted over whole runs so that slow wander is part
of it. Fewer runs leave more, which makes more changes doubtful, until the two agree.
"""

import functools

import numpy as np

from skstruct._ihmm.regimes.blocks import even_edges
from skstruct._ihmm.regimes.merging import Runs
from skstruct._ihmm.regimes.readings import own_shares
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._numba.jit import kernel, subkernel

_FARTHEST_MOVE = 200
# Above the rounding error of the running sums.
_LEAST_NOISE = 1e-10


class LineSearch:
    """`values` are standardised rows with NaN for gaps, and `times` whole numbers or all 0."""

    def __init__(
        self, values: np.ndarray, times: np.ndarray, offsets: np.ndarray, shortest: int
    ) -> None:
        self.values, self.times, self.offsets, self.shortest = values, times, offsets, shortest
        self.sums = np.zeros((len(values) + 1, values.shape[1], 6))
        _accumulate(values, times, self.sums)
        self.edges = even_edges(offsets, shortest)
        self.scatter = self.noise = np.ones(values.shape[1])
        self.cost = 0.0

    def find_runs(self) -> None:
        """Set `edges`, each channel's `scatter` and long-run `noise`, and a change's `cost`."""
        # The first runs straddle jumps, so only a median can tell the noise that they start from.
        jumps = np.nan_to_num(np.diff(self.values, axis=0, prepend=0.0))
        self._merge(np.median(jumps**2, axis=0) + _LEAST_NOISE, 1.0)
        while True:
            self.noise, self.cost = self._measure_noise()
            if not self._merge(self.noise, self.cost):
                return

    def _merge(self, noise: np.ndarray, cost: float) -> bool:
        """Take out the changes that gain less than they cost. Tell whether there were any."""
        gain = functools.partial(_gain_of_change, self.sums, noise)
        best_place = functools.partial(_best_place, self.sums, noise, self.shortest)
        runs, n_edges = Runs(self.edges, self.offsets, gain, best_place), len(self.edges)
        runs.merge_up_to(cost)
        self.edges = runs.edges
        return len(self.edges) < n_edges

    def group_runs(self) -> np.ndarray:
        """Return a state per run. The longest come first, and later ones join where they fit."""
        runs = np.diff(self.sums[self.edges], axis=0)
        states, pooled, n_states = np.empty(len(runs), np.int64), np.zeros_like(runs), 0
        for run in np.argsort(-np.diff(self.edges), kind="stable"):
            state = _closest_state(pooled[:n_states], runs[run], self.noise, self.cost)
            states[run], n_states = state, max(n_states, state + 1)
            pooled[state] += runs[run]
        return states

    def _measure_noise(self) -> tuple[np.ndarray, float]:
        residuals, wander = np.zeros_like(self.values), np.zeros(self.values.shape[1])
        _fill_residuals(self.values, self.times, self.sums, self.edges, residuals, wander)
        n_seen = np.maximum(self.sums[-1, :, 0], 1)
        squares = (residuals**2).sum(axis=0) + _LEAST_NOISE * n_seen
        self.scatter = squares / n_seen
        slow = REGIMES.wander_weight * np.maximum(wander - squares, 0.0) / n_seen
        noise = np.minimum(self.scatter + slow, REGIMES.surest_share * n_seen)
        shares = own_shares(residuals)
        n_parameters = shares.sum() * (1 + self.times.any())
        return noise / shares, REGIMES.change_cost * np.log(len(self.values)) + 2 * n_parameters - 2


@kernel
def _accumulate(values: np.ndarray, times: np.ndarray, sums: np.ndarray) -> None:
    """Fill in each channel's running sums of 1, t, t^2, y, t y and y^2."""
    for row in range(len(values)):
        for channel in range(values.shape[1]):
            t, y = times[row], values[row, channel]
            terms = (0.0,) * 6 if np.isnan(y) else (1.0, t, t * t, y, t * y, y * y)
            for term in range(6):
                sums[row + 1, channel, term] = sums[row, channel, term] + terms[term]


Sums = tuple[float, float, float, float, float, float]


@subkernel
def _between(sums: np.ndarray, channel: int, start: int, stop: int) -> Sums:
    a, b = sums[start, channel], sums[stop, channel]
    return b[0] - a[0], b[1] - a[1], b[2] - a[2], b[3] - a[3], b[4] - a[4], b[5] - a[5]


@subkernel
def _fit(sums: Sums) -> tuple[float, float, float]:
    """Return the intercept, the slope and the squared error of the best line."""
    n, t, tt, y, ty, yy = sums
    if n < 0.5:
        return 0.0, 0.0, 0.0
    spread, product = tt - t * t / n, ty - t * y / n
    slope = product / spread if n > 1.5 and spread > 0.1 else 0.0
    return (y - slope * t) / n, slope, max(yy - y * y / n - slope * product, 0.0)


@subkernel
def _gain_of_parting(a: Sums, b: Sums, noise: float) -> float:
    """Return the error that two lines save over one, in units of the noise or of their own."""
    both = a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5]
    error_a, error_b = _fit(a)[2], _fit(b)[2]
    if a[0] < 0.5 or b[0] < 0.5:
        return 0.0
    own_noise = (error_a * b[0] / a[0] + error_b * a[0] / b[0]) / both[0]  # as in Welch's test
    return (_fit(both)[2] - error_a - error_b) / max(noise, own_noise)


@kernel
def _gain_of_change(sums: np.ndarray, noise: np.ndarray, start: int, at: int, stop: int) -> float:
    gain = 0.0
    for channel in range(len(noise)):
        left, right = _between(sums, channel, start, at), _between(sums, channel, at, stop)
        gain += _gain_of_parting(left, right, noise[channel])
    return gain


@kernel
def _best_place(
    sums: np.ndarray, noise: np.ndarray, shortest: int, start: int, at: int, stop: int
) -> int:
    best, least = at, np.inf
    first = max(start + shortest, at - _FARTHEST_MOVE)
    for place in range(first, min(stop - shortest, at + _FARTHEST_MOVE) + 1):
        error = 0.0
        for channel in range(len(noise)):
            left, right = (
                _between(sums, channel, start, place),
                _between(sums, channel, place, stop),
            )
            error += (_fit(left)[2] + _fit(right)[2]) / noise[channel]
        if error < least:
            best, least = place, error
    return best


@kernel
def _closest_state(pooled: np.ndarray, run: np.ndarray, noise: np.ndarray, cost: float) -> int:
    """Return the state that loses least by taking in the run, or a new one if all lose too much."""
    best, least = len(pooled), cost
    for state in range(len(pooled)):
        loss = 0.0
        for channel in range(len(noise)):
            a, b = pooled[state, channel], run[channel]
            loss += _gain_of_parting(
                (a[0], a[1], a[2], a[3], a[4], a[5]),
                (b[0], b[1], b[2], b[3], b[4], b[5]),
                noise[channel],
            )
        if loss < least:
            best, least = state, loss
    return best


@kernel
def _fill_residuals(
    values: np.ndarray,
    times: np.ndarray,
    sums: np.ndarray,
    edges: np.ndarray,
    residuals: np.ndarray,
    wander: np.ndarray,
) -> None:
    """Also add up how far the residuals' running sum strays, which is 1 per row for unit noise."""
    for run in range(len(edges) - 1):
        for channel in range(values.shape[1]):
            own = _between(sums, channel, edges[run], edges[run + 1])
            intercept, slope, _ = _fit(own)
            drift, factor = 0.0, (6.0 if slope == 0.0 else 15.0) / max(own[0], 1.0)
            for row in range(edges[run], edges[run + 1]):
                if not np.isnan(values[row, channel]):
                    residuals[row, channel] = values[row, channel] - intercept - slope * times[row]
                    drift += residuals[row, channel]
                    wander[channel] += factor * drift * drift
