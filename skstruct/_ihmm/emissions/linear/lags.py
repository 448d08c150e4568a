"""Choosing the lags of an autoregression, seasonal ones included."""

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences

# These bound the work: the lags tried, the regressors kept, and the rows times lags compared.
_LONGEST_LAG, _MAX_REGRESSORS, _MAX_CELLS = 1500, 24, 6_000_000


def choose_lags(steps: Corpus) -> np.ndarray:
    """Add lags to the first while the extended BIC of one regression for all states gains.

    Each channel is regressed on its own past. Neighbouring lags may enter as a pair, since a
    season often shows in their difference and in neither alone.
    """
    places, n_channels = places_in_sequences(steps), steps.values.shape[1]
    longest = min(int(np.median(places)) // 2, _LONGEST_LAG)
    rows = np.flatnonzero(places >= longest)
    if longest < 2:
        return np.array([1])
    n_rows = min(len(rows), max(_MAX_CELLS // (longest * n_channels), 10 * _MAX_REGRESSORS))
    rows = np.random.default_rng(0).choice(rows, n_rows, replace=False)
    cells = rows - np.arange(longest + 1)[:, None]
    # By channel, lag and row. The lags chosen so far are projected out of it.
    residuals = np.array([_bridged(column)[cells] for column in steps.values.T])
    residuals -= residuals.mean(axis=2, keepdims=True)
    is_present = ~np.isnan(steps.values).all(axis=1)[cells]
    lags, entering = [], [1]
    while entering:
        checkpoint()
        lags += entering
        for lag in entering:
            _project_out(residuals, lag)
        singles, pairs = _gains(residuals)
        cost, choice = n_channels**2 * np.log(n_rows), 2 * np.log(longest)
        gains = np.stack((n_rows * singles - cost, n_rows * pairs - 2 * cost)) - choice
        # A step counts only if its lags are there. Half of those that lag 1 leaves must stay.
        is_left = is_present[[0, *lags]].all(axis=0) & is_present
        needed = is_present[:2].all(axis=0).sum() / 2
        gains[0, is_left.sum(axis=1) < needed] = -np.inf
        gains[1, :-1][(is_left[:-1] & is_left[1:]).sum(axis=1) < needed] = -np.inf
        gains[:, [0, *lags]] = gains[1, np.array(lags) - 1] = gains[1, -1] = -np.inf
        size, lag = np.unravel_index(gains.argmax(), gains.shape)
        entering = list(range(lag, lag + size + 1))
        if gains.max() <= 0 or (len(lags) + len(entering)) * n_channels > _MAX_REGRESSORS:
            break
    return np.sort(lags)


def _bridged(column: np.ndarray) -> np.ndarray:
    """Return the standardised readings, with straight lines across the gaps."""
    present = np.flatnonzero(~np.isnan(column))
    if len(present) == 0 or np.ptp(column[present]) == 0:
        return np.zeros(len(column))
    filled = np.interp(np.arange(len(column)), present, column[present])
    return (filled - filled.mean()) / filled.std()


def _project_out(residuals: np.ndarray, lag: int) -> None:
    for channel in residuals:
        direction = channel[lag] / np.sqrt(channel[lag] @ channel[lag] + 1e-9)
        channel -= np.outer(channel @ direction, direction)


def _gains(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return by how much each lag, and each with the next, lowers the summed log variances."""
    squares = np.einsum("clr,clr->cl", residuals, residuals) + 1e-6
    products = np.einsum("clr,cr->cl", residuals, residuals[:, 0])
    overlaps = np.einsum("clr,clr->cl", residuals[:, :-1], residuals[:, 1:])
    singles = products**2 / squares
    slopes, pairs = overlaps / squares[:, :-1], singles.copy()
    pairs[:, :-1] += (products[:, 1:] - slopes * products[:, :-1]) ** 2 / np.maximum(
        squares[:, 1:] - slopes * overlaps, 1e-6
    )
    single_gains, pair_gains = (
        -np.log(np.maximum(1 - explained / squares[:, :1], 1e-12)).sum(axis=0)
        for explained in (singles, pairs)
    )
    return single_gains, pair_gains
