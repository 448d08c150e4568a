"""Priors for measurements, scaled to the data so that units and offsets do not matter."""

import math
from typing import Any

import numpy as np

from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions

_MAX_ROWS = 200_000
# In squared steps of the grid. It keeps a density, times the step, below 1, like a probability.
_ROUNDING_VARIANCE = 1 / 6
_MAX_GRID_STEP = 1e3  # in standard deviations


def thin(rows: np.ndarray) -> np.ndarray:
    """Return enough rows to estimate a spread, in a pattern that follows no period."""
    if len(rows) <= _MAX_ROWS:
        return rows
    return rows[np.random.default_rng(0).integers(len(rows), size=_MAX_ROWS)]


def _tame(column: np.ndarray) -> np.ndarray:
    """Pull readings far outside the bulk of a channel towards it."""
    present = np.sort(column[~np.isnan(column)])
    if len(present) == 0:
        return column
    margin = min(math.ceil(TUNING.wild_share * len(present)), (len(present) - 1) // 2)
    low, high = present[margin], present[-1 - margin]
    return column if low == high else np.clip(column, 2 * low - high, 2 * high - low)


def _centered(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means, and deviations whose products sum to the covariance. NaN is skipped."""
    rows = np.column_stack([_tame(column) for column in rows.T])
    sizes = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
    means = np.nansum(rows, axis=0) / sizes
    return means, np.nan_to_num(rows - means) / np.sqrt(sizes)


def grid_step(column: np.ndarray, is_alone: bool) -> float:
    """Return the step to which a noisy channel is rounded, or 0.

    Rounded noise shows as blips: one reading a step away, between two equal ones. Exact levels
    have few of these. A channel of only two values is taken for a switch if there is no other;
    beside others, each of their states would be split by it.
    """
    present = column[~np.isnan(column)]
    moves = np.abs(np.diff(present))
    blips = moves[1:][(present[2:] == present[:-2]) & (moves[1:] > 0)]
    if len(blips) == 0 or (is_alone and len(np.unique(present)) == 2):
        return 0.0
    step = float(np.quantile(blips, 0.5, method="lower"))
    octaves = (np.log2(moves[moves > 0]) - math.log2(step)).round()
    needed = max(TUNING.blip_share * np.sum(octaves <= 0), np.sum(octaves < 0))
    return step if len(blips) >= needed else 0.0


def describe_channels(values: np.ndarray, options: EmissionOptions) -> dict[str, np.ndarray]:
    """Return each channel's mean and standard deviation, which a few wild readings barely move.

    A channel is idle if it never changes, and absent if it has no reading at all. Its blur is the
    variance, in standard units, that stands for the rounding of its readings.
    """
    center, deviations = _centered(thin(values))
    scale = np.sqrt((deviations**2).sum(axis=0))
    rounding = 1e-11 * np.abs(center) + 1e-100
    ranges = np.array([np.fmax.reduce(column) - np.fmin.reduce(column) for column in values.T])
    scale = np.where(scale > rounding, scale, np.maximum(np.abs(center) * 1e-6, 1.0))
    grid_steps = options.resolution_of(list(range(len(scale))), len(scale))
    if grid_steps is None:
        grid_steps = np.array([grid_step(column, len(scale) == 1) for column in values.T])
    return {
        "center": center,
        "scale": scale,
        "blur": _ROUNDING_VARIANCE * (np.minimum(grid_steps / scale, _MAX_GRID_STEP)) ** 2,
        "is_idle": ~(ranges > rounding),
        "is_absent": np.isnan(ranges),
    }


def spread(rows: np.ndarray, diagonal: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return a positive definite covariance of standardised rows, and the jitter that made it so.

    Along a direction in which nothing varies, such as a constant column or the difference of two
    equal ones, the likelihood is unbounded and would outweigh the data. So the sampler adds a
    little noise there: each row of the jitter times a standard normal variate.
    """
    deviations = _centered(rows)[1]
    covariance = deviations.T @ deviations
    if diagonal:
        covariance *= np.eye(len(covariance))
    scales = np.sqrt(covariance.diagonal())
    scales = np.where(scales > 1e-6, scales, 1.0)
    variances, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    jitter = TUNING.jitter * directions[:, variances < 1e-8].T * scales
    return covariance + jitter.T @ jitter, jitter


def regression_prior(
    covariance: np.ndarray, n_lags: int, options: EmissionOptions
) -> dict[str, Any]:
    """Return a prior in which the expected covariance is worth `options.prior` observations."""
    strength = options.prior or TUNING.prior_steps
    n_channels = len(covariance)
    prior = np.eye(1 + n_lags + n_channels)
    prior[0, 0] = TUNING.mean_prior_steps
    prior[-n_channels:, -n_channels:] = strength * covariance
    return {
        "prior": prior,
        "prior_covariance": covariance,
        "degrees": 2.0 + strength + np.arange(n_channels) * (not options.diagonal),
        "diagonal": options.diagonal,
    }
