"""Kernels for Gaussian regression, of which the Gaussian emission is the simplest case.

A row of the design holds `n_inputs` regressors, the first of them 1, and then the channels. A
state's counts are the lower triangle of the sum of its rows' outer products. Its parameters are a
whitening matrix, of shape (n_channels, n_columns), that turns its rows into standard normal
noise; each channel is regressed on the inputs and, unless `diagonal`, on the channels before it.
Whitening matrices are stacked with the states on the last axis.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import LANES, fill, load, store

LOG_2PI = math.log(2 * math.pi)
PRODUCTS_PER_CALL = 2**27
# A sum of squares hides what is below this share of it.
_ROUNDING = 1e-14


class Parameters(NamedTuple):
    """Each state's whitening matrix and highest log density, and what all states share."""

    whitening: np.ndarray
    peaks: np.ndarray
    outlier_rate: float = 0.0
    dof: float = math.inf


@kernel(fastmath={"contract"})
def add_products(
    design: np.ndarray,
    labels: np.ndarray,
    is_counted: np.ndarray,
    n_inputs: int,
    diagonal: bool,
    counts: np.ndarray,
) -> None:
    """Add the outer product of each counted row to its state's counts."""
    for step in range(np.uint64(len(design))):
        if not is_counted[step]:
            continue
        state = np.uint64(labels[step])
        for row in range(np.uint64(design.shape[1])):
            value = design[step, row]
            for column in range(np.uint64(n_inputs) if diagonal and row > n_inputs else row):
                counts[state, row, column] += value * design[step, column]
            counts[state, row, row] += value * value


@subkernel
def _factor(
    counts: np.ndarray, prior: np.ndarray, floors: np.ndarray, n_full: int, factor: np.ndarray
) -> None:
    """Cholesky-factor `counts + prior`, taking columns from `n_full` on to be uncorrelated."""
    for row in range(len(prior)):
        pivot = counts[row, row] + prior[row, row]
        for column in range(min(row, n_full)):
            value = counts[row, column] + prior[row, column]
            for inner in range(column):
                value -= factor[row, inner] * factor[column, inner]
            value /= factor[column, column]
            if value * value > pivot:  # only by rounding, which would grow from row to row
                value = math.copysign(math.sqrt(max(pivot, 0.0)), value)
            factor[row, column] = value
            pivot -= value * value
        # No pivot is below the prior's, except by rounding.
        factor[row, row] = math.sqrt(max(pivot, floors[row], _ROUNDING * counts[row, row]))


@kernel
def factor_posteriors(
    counts: np.ndarray, prior: np.ndarray, floors: np.ndarray, n_full: int, factors: np.ndarray
) -> None:
    """Fill in the Cholesky factor of each state's posterior."""
    for state in range(len(counts)):
        _factor(counts[state], prior, floors, n_full, factors[state])


@kernel
def log_normalizers(
    factors: np.ndarray,
    sizes: np.ndarray,
    degrees: np.ndarray,
    n_full: int,
    out: np.ndarray,
) -> None:
    """Fill in the log normalizer of each posterior, given each channel's prior `degrees`."""
    n_inputs = factors.shape[1] - len(degrees)
    for state in range(len(factors)):
        result = log_volume = 0.0
        for row in range(factors.shape[1]):
            log_pivot = math.log(factors[state, row, row])
            if row >= n_inputs:
                degree = degrees[row - n_inputs] + sizes[state]
                result += math.lgamma(degree / 2) - degree * log_pivot - log_volume
                result -= sizes[state] * math.log(math.pi) / 2
            if row < n_full:
                log_volume += log_pivot
        out[state] = result


@kernel
def solve_whitening(
    factors: np.ndarray, squares: np.ndarray, n_full: int, whitening: np.ndarray, peaks: np.ndarray
) -> None:
    """Make parameters by Bartlett's decomposition, with each state's highest log density.

    `squares` holds a chi-square variate per state and channel, and `whitening` arrives filled
    with standard normal ones. Their means give a point estimate.
    """
    n_channels, n_columns = whitening.shape[0], whitening.shape[1]
    for state in range(len(factors)):
        peaks[state] = -n_channels * LOG_2PI / 2
        for channel in range(n_channels):
            own = n_columns - n_channels + channel
            n_used = min(own, n_full)
            for column in range(n_used, n_columns):
                whitening[channel, column, state] = 0.0
            precision = math.sqrt(squares[state, channel]) / factors[state, own, own]
            whitening[channel, own, state] = precision
            peaks[state] += math.log(precision)
            for column in range(n_used - 1, -1, -1):
                value = whitening[channel, column, state] - factors[state, own, column] * precision
                for later in range(column + 1, n_used):
                    value -= factors[state, later, column] * whitening[channel, later, state]
                whitening[channel, column, state] = value / factors[state, column, column]


@kernel
def log_densities(
    design: np.ndarray, whitening: np.ndarray, peaks: np.ndarray, n_full: int, out: np.ndarray
) -> None:
    """Fill in each row's log density in each state. Four rows share each load of a weight."""
    n_channels, last = len(whitening), len(design) - 1
    n_inputs = design.shape[1] - n_channels
    for lane in range(0, len(peaks), LANES):
        for a in range(0, len(design), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            square_a, square_b = fill(out, 0), fill(out, 0)
            square_c, square_d = fill(out, 0), fill(out, 0)
            for channel in range(n_channels):
                own = np.uint64(n_inputs + channel)
                weight, offset = (
                    load(whitening, (channel, own, lane)),
                    load(whitening, (channel, 0, lane)),
                )
                noise_a, noise_b = (
                    weight * design[a, own] + offset,
                    weight * design[b, own] + offset,
                )
                noise_c, noise_d = (
                    weight * design[c, own] + offset,
                    weight * design[d, own] + offset,
                )
                for column in range(np.uint64(1), np.uint64(min(n_inputs + channel, n_full))):
                    weight = load(whitening, (channel, column, lane))
                    noise_a += weight * design[a, column]
                    noise_b += weight * design[b, column]
                    noise_c += weight * design[c, column]
                    noise_d += weight * design[d, column]
                square_a += noise_a * noise_a
                square_b += noise_b * noise_b
                square_c += noise_c * noise_c
                square_d += noise_d * noise_d
            peak = load(peaks, lane)
            store(out, (a, lane), peak - square_a * 0.5)
            store(out, (b, lane), peak - square_b * 0.5)
            store(out, (c, lane), peak - square_c * 0.5)
            store(out, (d, lane), peak - square_d * 0.5)


def symmetric(lower: np.ndarray) -> np.ndarray:
    """Complete each state's counts."""
    return np.tril(lower) + np.tril(lower, -1).transpose(0, 2, 1)
