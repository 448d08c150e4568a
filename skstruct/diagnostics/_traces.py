"""Statistics of one traced quantity, as Vehtari and colleagues (2021) define them."""

from typing import Any

import numpy as np
from scipy import fft, special, stats

MIN_DRAWS = 4


def split_rhat(draws: Any) -> float:
    """Return the rank-normalised split R-hat, which compares the halves of all chains.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws) or (n_draws,)
        One entry of `trace_`, with at least four draws per chain.

    Returns
    -------
    rhat : float
        Near 1 if all halves have the same location and spread. NaN if the value never changes.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(4, 500))
    >>> round(split_rhat(draws), 2)
    1.0
    """
    halves = _halves(draws)
    folded = np.abs(halves - np.median(halves))
    return float(np.fmax(_rhat(_normal_scores(halves)), _rhat(_normal_scores(folded))))


def effective_sample_size(draws: Any) -> float:
    """Return how many independent draws the chains are worth: the bulk effective sample size.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws) or (n_draws,)
        One entry of `trace_`, with at least four draws per chain.

    Returns
    -------
    size : float
        For all chains together. The number of draws if the value never changes.
    """
    scores = _normal_scores(_halves(draws))
    if np.ptp(scores) == 0:
        return float(scores.size)
    length = scores.shape[1]
    power = np.abs(fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)) ** 2
    autocovariance = fft.irfft(power)[:, :length].mean(axis=0) / length
    within, pooled = _variances(scores)
    correlation = 1 - (within - autocovariance) / pooled
    correlation[0] = 1

    # Geyer's rule: sum pairs of lags while they are positive, and force them to fall.
    n_pairs = max((length - 1) // 2, 1)
    pairs = correlation[: 2 * n_pairs].reshape(-1, 2).sum(axis=1)
    stop = int(np.argmax(pairs <= 0)) if (pairs <= 0).any() else n_pairs - 1
    time = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1 + max(correlation[2 * stop], 0)
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _halves(draws: Any) -> np.ndarray:
    chains = np.atleast_2d(np.asarray(draws, dtype=float))
    if chains.ndim != 2 or chains.shape[1] < MIN_DRAWS or not np.isfinite(chains).all():
        raise ValueError(
            f"draws must be finite, of shape (n_chains, n_draws) with at least {MIN_DRAWS} draws; "
            f"got shape {chains.shape}."
        )
    half = chains.shape[1] // 2
    return np.vstack((chains[:, :half], chains[:, -half:]))


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    ranks = stats.rankdata(chains).reshape(chains.shape)
    return special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))


def _variances(chains: np.ndarray) -> tuple[np.floating, np.floating]:
    """Return the variance within chains, and the estimate that adds the variance between them."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)


def _rhat(chains: np.ndarray) -> float:
    if not np.ptp(chains, axis=1).any():
        return np.inf if np.ptp(chains) else np.nan
    within, pooled = _variances(chains)
    return float(np.sqrt(pooled / within))
