"""A channel's usual season, which stands in for the steps before a short sequence."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import softmax

from skstruct._ihmm.fitted.readings.density import FARTHEST, Density

_SHORTEST_PERIOD, _FEWEST_SEASONS = 4, 3
# In a channel's deviations, and as a share of the readings.
_FAR_OFF, _FEW_OFF = 1.2, 0.15


def learn_season(readings: np.ndarray, offsets: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return the mean at each phase of the period that explains most, if that is half or more."""
    longest = int(np.diff(offsets).argmax())
    series = readings[offsets[longest] : offsets[longest + 1]][-30_000:]
    lags = terms[(terms[:, 0] == terms[:, 1]) & (terms[:, 0] >= _SHORTEST_PERIOD), 0]
    present = np.flatnonzero(~np.isnan(series))
    best, least = np.empty(0), np.var(series[present]) / 2 if len(present) else 0.0
    for period in np.unique([lags - 1, lags]):
        sizes = np.bincount(present % period, minlength=period)
        if len(present) >= _FEWEST_SEASONS * period and sizes.all():
            means = np.bincount(present % period, series[present]) / sizes
            error = np.mean((series[present] - means[present % period]) ** 2)
            error *= (len(present) + period) / (len(present) - period)
            if error < least:
                best, least = means, error
    return best


def with_earlier_seasons(density: Density, readings: np.ndarray) -> np.ndarray:
    """Return standardised steps after as many made-up ones as the lags reach, if there is a season.

    These follow the usual season, averaged over the phases and levels that match the first steps.
    """
    if not density.periods.any():
        return readings
    earlier = np.full((density.reach, readings.shape[1]), np.nan)
    for channel in np.flatnonzero(density.periods):
        season = density.seasons[channel, : density.periods[channel]]
        present = np.flatnonzero(~np.isnan(readings[:, channel]))[: min(len(season), 400)]
        if len(present) == 0:
            continue
        errors = readings[present, channel] - season.take(
            np.arange(len(season))[:, None] + present, mode="wrap"
        )
        # The level is less sure than the shape, so it counts as one step does.
        levels = np.median(errors, axis=1)
        costs = np.abs(errors - levels[:, None]).sum(axis=1) + np.abs(np.diff(errors)).sum(axis=1)
        costs += np.abs(levels)
        # A few steps leave the phase in doubt. The best one's mean error is the unit of the odds.
        weights = softmax(-costs / (costs.min() / len(present) + 1e-12))
        phases = np.flatnonzero(weights > 1e-3 * weights.max())
        before = season.take(np.arange(-len(earlier), 0) + phases[:, None], mode="wrap")
        earlier[:, channel] = np.average(before + levels[phases, None], 0, weights[phases])
    return np.vstack((earlier, readings))


def off_season(density: Density, readings: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return how far each standardised reading lies from its median in the last five seasons."""
    distances = np.full(readings.shape, np.nan, np.float32)
    for start, stop in pairwise(offsets if density.periods.any() else ()):
        longer = with_earlier_seasons(density, readings[start:stop])
        for channel in np.flatnonzero(density.periods):
            period, places = density.periods[channel], np.arange(start - stop, 0) + len(longer)
            backs = places[:, None] - period * np.arange(1, 6)
            earlier = pd.DataFrame(longer[np.where(backs < 0, backs % period, backs), channel])
            distance = np.abs(readings[start:stop, channel] - earlier.median(axis=1))
            distances[start:stop, channel] = np.minimum(distance, FARTHEST)
    return distances


def keeps_season(density: Density, values: np.ndarray) -> bool:
    """Tell whether few of a sequence's latest readings are far off their season."""
    readings = density.standardize(values[-6 * density.reach :])
    distances = off_season(density, readings, np.array([0, len(readings)]))
    return bool(np.sum(distances > _FAR_OFF) <= _FEW_OFF * np.isfinite(distances).sum())
