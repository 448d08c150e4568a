"""The posterior means of missing readings."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from skstruct._core.chains import checkpoint
from skstruct._ihmm.emissions.linear.regression import Parameters
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences


def fill_channels(
    values: np.ndarray, means: np.ndarray, covariances: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the sum over the states, by these weights, of each step's mean given its readings."""
    expected, is_missing = weights @ means, np.isnan(values)
    partial = np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1))
    patterns, numbers = np.unique(is_missing[partial], axis=0, return_inverse=True)
    groups = np.split(partial[np.argsort(numbers.ravel())], np.bincount(numbers.ravel()).cumsum())
    for absent, rows in zip(patterns, groups):
        checkpoint()
        seen = covariances[:, ~absent]
        for state, slopes in enumerate(np.linalg.solve(seen[:, :, ~absent], seen[:, :, absent])):
            errors = values[np.ix_(rows, ~absent)] - means[state, ~absent]
            expected[np.ix_(rows, absent)] += weights[rows, state, None] * (errors @ slopes)
    return expected


def fill_dynamics(
    steps: Corpus, lags: np.ndarray, parameters: Parameters, probabilities: np.ndarray
) -> np.ndarray:
    """Return standardised steps whose gaps minimise the noise that the states expect.

    A gap bears on its own step and on each that lags it. For one state this is the exact posterior
    mean; for several, it takes their probabilities as given.
    """
    values, n_channels = steps.values.copy(), steps.values.shape[1]
    is_missing, has_lags = np.isnan(values), places_in_sequences(steps) >= lags[-1]
    values[is_missing] = 0.0
    n_gaps = int(is_missing.sum())
    unknowns = np.where(is_missing, is_missing.cumsum().reshape(values.shape) - 1, -1)
    backs, gaps = np.append(lags, 0), np.flatnonzero(is_missing.any(axis=1))
    rows = np.unique(gaps[:, None] + backs)
    rows = rows[rows < len(values)]
    rows = rows[has_lags[rows]]
    cells = unknowns[rows[:, None] - backs].reshape(len(rows), len(backs) * n_channels)
    design = values[rows[:, None] - backs].reshape(cells.shape)
    # Each place of an unknown in the design moves the noise of all channels of that row.
    hits, columns = np.nonzero(cells >= 0)
    noises = (n_channels * hits + np.arange(n_channels)[:, None]).ravel()
    entries = noises, np.tile(cells[hits, columns], n_channels)
    # A step that opens a sequence has the overall Gaussian.
    precision = sparse.diags_array(1.0 - has_lags[np.nonzero(is_missing)[0]])
    pull = np.zeros(n_gaps)
    for state, weights in enumerate(np.sqrt(probabilities[rows]).T):
        checkpoint()
        whitening = parameters.whitening[:, :, state]
        noise = (design @ whitening[:, 1:].T + whitening[:, 0]) * weights[:, None]
        slopes = sparse.csr_array(
            ((whitening[:, 1 + columns] * weights[hits]).ravel(), entries), (noise.size, n_gaps)
        )
        precision, pull = precision + slopes.T @ slopes, pull - slopes.T @ noise.ravel()
    values[is_missing] = spsolve(precision.tocsc(), pull) if n_gaps else ()
    return values
