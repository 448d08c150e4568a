"""What `regression`'s kernels compute, by LAPACK and one state at a time.

With many channels or lags this is far quicker, and Ctrl-C is heard between the states.
"""

import numpy as np
from scipy import linalg

from skstruct._core.chains import checkpoint
from skstruct._ihmm.emissions.linear import regression

# From about here on, the kernels' weights no longer fit in the cache.
FEWEST_CHANNELS = 80


def factor_posteriors(
    counts: np.ndarray, prior: np.ndarray, floors: np.ndarray, n_full: int, factors: np.ndarray
) -> None:
    """Fill in the Cholesky factor of each state's posterior."""
    for state in range(len(counts)):
        checkpoint()
        try:
            factors[state] = linalg.cholesky(counts[state] + prior, lower=True, check_finite=False)
        except linalg.LinAlgError:  # the kernel mends a pivot that rounding has spoilt
            one = slice(state, state + 1)
            regression.factor_posteriors(counts[one], prior, floors, n_full, factors[one])


def solve_whitening(
    factors: np.ndarray, squares: np.ndarray, n_full: int, whitening: np.ndarray, peaks: np.ndarray
) -> None:
    """Make parameters by Bartlett's decomposition, with each state's highest log density."""
    n_channels, n_inputs = len(whitening), n_full - len(whitening)
    by_state = np.ascontiguousarray(whitening.transpose(2, 0, 1))
    for state, factor in enumerate(factors):
        checkpoint()
        bartlett = np.tril(by_state[state], n_inputs)
        np.fill_diagonal(bartlett[:, n_inputs:], np.sqrt(squares[state]))
        solved = linalg.solve_triangular(factor, bartlett.T, "T", lower=True, check_finite=False)
        by_state[state] = solved.T
        peaks[state] = np.log(solved[n_inputs:].diagonal()).sum()
    peaks -= n_channels * regression.LOG_2PI / 2
    whitening[...] = by_state.transpose(1, 2, 0)


def log_densities(
    design: np.ndarray, whitening: np.ndarray, peaks: np.ndarray, n_full: int, out: np.ndarray
) -> None:
    """Fill in each row's log density in each state."""
    for state, weights in enumerate(np.ascontiguousarray(whitening.transpose(2, 0, 1))):
        checkpoint()
        noise = design @ weights.T
        out[:, state] = peaks[state] - np.einsum("ij,ij->i", noise, noise) / 2
