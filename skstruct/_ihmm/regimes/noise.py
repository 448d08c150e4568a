"""The features' covariance: that of their noise, and that which fills in for a silent channel."""

import numpy as np
from scipy import linalg

from skstruct._ihmm.regimes.settings import REGIMES

_MOST_ROWS = 8192
_LEAST_VARIANCE = 1e-6


def learn_filling(features: np.ndarray, n_channels: int) -> dict[str, np.ndarray]:
    """Return the features' means and, if a channel can be missing alone, their covariance."""
    rows = features[:: -(-len(features) // _MOST_ROWS)]
    is_seen = ~np.isnan(rows)
    means = np.nansum(rows, axis=0) / np.maximum(is_seen.sum(axis=0), 1).astype(np.float32)
    if n_channels == 1:
        return {"means": means, "covariance": np.zeros((0, 0), np.float32)}
    n_seen = is_seen.sum(axis=1)
    fullest = np.nan_to_num(rows[n_seen == n_seen.max()] - means)
    covariance = _with_ridge(fullest.T @ fullest / len(fullest), REGIMES.filling_ridge)
    return {"means": means, "covariance": covariance}


def fill_features(features: np.ndarray, means: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Centre the rows, and predict missing features from the others. Tell which rows have any."""
    features -= means
    is_missing = np.isnan(features)
    is_seen = ~is_missing.all(axis=1)
    partial = np.flatnonzero(is_seen & is_missing.any(axis=1))
    _, kinds = np.unique(np.packbits(is_missing[partial], axis=1), axis=0, return_inverse=True)
    for kind in range(kinds.max(initial=-1) + 1):
        rows = partial[kinds.ravel() == kind]
        absent, present = is_missing[rows[0]], ~is_missing[rows[0]]
        weights = np.linalg.solve(covariance[present][:, present], features[rows][:, present].T)
        features[np.ix_(rows, absent)] = weights.T @ covariance[present][:, absent]
    return is_seen


def whiten(features: np.ndarray, is_seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the running sums of the seen rows in units of their noise, and the matrix used.

    The noise comes from the differences between neighbouring sums, which few changes touch. It is
    about equal in all directions afterwards, and comes to 1 per row in all over half a window.
    """
    sums = np.zeros((is_seen.sum() + 1, features.shape[1]), np.float32)
    np.compress(is_seen, features, axis=0, out=sums[1:])
    np.cumsum(sums, axis=0, out=sums)
    sums[1:-1] += np.float32(REGIMES.smoothing) * (sums[2:] + sums[:-2] - 2 * sums[1:-1])
    near = _differences(sums, REGIMES.noise_blocks)
    # The few differences that span a change would make noise of the very direction that shows it.
    sizes = np.linalg.norm(near, axis=1, keepdims=True) + np.float32(_LEAST_VARIANCE)
    near *= np.minimum(1, np.median(sizes) / sizes) if len(near) else 1
    factor = linalg.cholesky(
        _with_ridge(near.T @ near / len(near), REGIMES.ridge), check_finite=False
    )
    whitener = linalg.lapack.strtri(factor)[0]
    far = _differences(sums, REGIMES.blocks_per_window // 2) @ whitener
    squares = (far**2).sum(axis=1)
    # A signal that is flat for most of its length has its noise in the rest.
    whitener /= np.sqrt(max(np.median(squares), squares.mean() / 4, _LEAST_VARIANCE))
    for first in range(0, len(sums), _MOST_ROWS):
        sums[first : first + _MOST_ROWS] = sums[first : first + _MOST_ROWS] @ whitener
    return sums, whitener


def _differences(sums: np.ndarray, length: int) -> np.ndarray:
    """Return a sample of the differences of neighbouring sums, which vary as single rows would."""
    length = min(length, (len(sums) - 1) // 2)
    at = np.arange(length, len(sums) - length, -(-len(sums) // _MOST_ROWS))
    return (sums[at + length] - 2 * sums[at] + sums[at - length]) / max(2 * length, 1) ** 0.5


def _with_ridge(covariance: np.ndarray, share: float) -> np.ndarray:
    ridge = share * covariance.diagonal().mean() + _LEAST_VARIANCE
    covariance[np.diag_indices_from(covariance)] += ridge
    return covariance
