"""The top level of the hierarchical Dirichlet process: tables, concentrations and weights.

The arrays are those of `_transitions`. `priors` holds the shape and rate of alpha, then those of
gamma. The sticky share is uniform, so p(kappa | alpha) = alpha / (alpha + kappa)^2.
"""

import math

import numpy as np

from skstruct._core.random import draw_table_count
from skstruct._ihmm.chain.transitions import (
    ALPHA,
    GAMMA,
    HIGHEST_CONCENTRATION,
    LOWEST_CONCENTRATION,
    STICKINESS,
    TINY,
    log_transition_density,
)
from skstruct._numba.jit import kernel, subkernel


def resample_top_level(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Draw table counts, then the free concentrations, then the weights. Return the rest.

    NumPy draws the Gamma variates, which numba would take seconds to compile.
    """
    tables, sizes = np.zeros(len(weights)), np.zeros(len(counts))
    n_sticky_tables = _draw_tables(counts, weights, concentrations, rng, tables, sizes)
    if is_free[ALPHA] or is_free[STICKINESS]:
        _draw_row_concentrations(
            sizes, tables.sum(), n_sticky_tables, concentrations, is_free, priors, rng
        )
    if is_free[GAMMA]:
        shape, rate = priors[2] + np.count_nonzero(tables), priors[3]
        rate += _draw_exposure(rng, concentrations[GAMMA], tables.sum())
        concentrations[GAMMA] = _draw_concentration(rng, shape, rate)
    shares, rest = rng.standard_gamma(tables), rng.standard_gamma(concentrations[GAMMA])
    mass = shares.sum() + rest
    np.divide(shares, mass, out=weights)
    return max(rest / mass, TINY)


@kernel
def _draw_tables(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    rng: np.random.Generator,
    tables: np.ndarray,
    sizes: np.ndarray,
) -> float:
    """Count each row's customers, and the tables that took each state from the top level.

    Return how many other tables stuck.
    """
    n_sticky_tables = 0.0
    for source in range(len(counts)):
        for target in range(len(weights)):
            if counts[source, target] == 0:
                continue
            mass = concentrations[ALPHA] * weights[target]
            bonus = concentrations[STICKINESS] * (source == target)
            n_tables = count_tables(rng, int(counts[source, target]), mass + bonus)
            n_plain = count_wins(rng, n_tables, mass / bonus) if bonus > 0.0 else n_tables
            sizes[source] += counts[source, target]
            tables[target] += n_plain
            n_sticky_tables += n_tables - n_plain
    return n_sticky_tables


@subkernel
def count_wins(rng: np.random.Generator, n_trials: int, odds: float) -> int:
    """Draw a binomial variate by skipping from win to win, which is quick if those are few."""
    rate, n_wins, left = math.log1p(odds), 0, n_trials
    while left > 0:
        wait = -math.log(1.0 - rng.random())
        if wait >= rate * left:
            break
        left -= int(wait / rate) + 1
        n_wins += 1
    return n_wins


@subkernel
def count_tables(rng: np.random.Generator, customers: int, concentration: float) -> int:
    """Draw a restaurant's number of tables, in a time that hardly grows with its customers.

    Late customers seldom open one, and each more seldom than the last. So skip ahead at the present
    chance, and accept the customer found there by the ratio of its chance to that one.
    """
    seated = int(min(customers, 4 * concentration + 4))
    n_tables = draw_table_count(rng, seated, concentration)
    while seated < customers:
        wait, rate = -math.log(1.0 - rng.random()), math.log1p(concentration / seated)
        if wait >= rate * (customers - seated):
            break
        found = seated + int(wait / rate)
        n_tables += rng.random() * (concentration + found) < concentration + seated
        seated = found + 1
    return n_tables


def _draw_row_concentrations(
    sizes: np.ndarray,
    n_tables: float,
    n_sticky_tables: float,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw alpha and kappa, as far as they are free."""
    alpha, kappa, _ = concentrations.tolist()
    *row_sizes, n_first = sizes.tolist()
    exposure = sum(_draw_exposure(rng, alpha + kappa, size) for size in row_sizes if size)
    if is_free[STICKINESS]:  # one more Gamma variate makes its prior conjugate
        exposure += rng.standard_gamma(2.0) / (alpha + kappa)
        concentrations[STICKINESS] = _draw_concentration(rng, 1.0 + n_sticky_tables, exposure)
    if is_free[ALPHA]:
        shape = priors[0] + n_tables + bool(is_free[STICKINESS])
        rate = priors[1] + exposure + _draw_exposure(rng, alpha, n_first)
        concentrations[ALPHA] = _draw_concentration(rng, shape, rate)


def _draw_exposure(rng: np.random.Generator, concentration: float, size: float) -> float:
    """Draw -log Beta(concentration, size), given which a concentration's posterior is a Gamma."""
    # Beta(c, n) = Beta(c, 1) Beta(c + 1, n - 1), whose logs do not underflow for a small c.
    odds = rng.standard_gamma(size - 1) / rng.standard_gamma(concentration + 1)
    return rng.standard_exponential() / concentration + math.log1p(odds)


def _draw_concentration(rng: np.random.Generator, shape: float, rate: float) -> float:
    value = rng.standard_gamma(shape) / max(rate, TINY)
    return min(max(value, LOWEST_CONCENTRATION), HIGHEST_CONCENTRATION)


@subkernel
def _log_prior(concentrations: np.ndarray, is_free: np.ndarray, priors: np.ndarray) -> float:
    """Return the prior density of the logs of alpha and kappa, as far as they are free."""
    alpha, kappa, result = concentrations[ALPHA], concentrations[STICKINESS], 0.0
    if is_free[ALPHA]:
        result += priors[0] * math.log(alpha) - priors[1] * alpha
    if is_free[STICKINESS]:
        result += math.log(alpha * kappa) - 2.0 * math.log(alpha + kappa)
    return result


@kernel
def walk_concentrations(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    normals: np.ndarray,
    slacks: np.ndarray,
) -> None:
    """Scale alpha and kappa together, then each alone, by Metropolis steps without the tables.

    Given many tables, `resample_top_level` can barely change their sum. Each round has three
    standard `normals` for its steps, and three exponential `slacks` for their tests.
    """
    present = _log_prior(concentrations, is_free, priors)
    present += log_transition_density(counts, weights, concentrations)
    for step in range(normals.size):
        turn, move = step // 3, step % 3
        alpha, kappa = concentrations[ALPHA], concentrations[STICKINESS]
        factor, is_in_range = math.exp(normals[turn, move]), True
        for index in range(GAMMA):
            if is_free[index] and (move == 0 or move == index + 1):
                value = concentrations[index] = concentrations[index] * factor
                is_in_range &= LOWEST_CONCENTRATION <= value <= HIGHEST_CONCENTRATION
        proposed = _log_prior(concentrations, is_free, priors)
        proposed += log_transition_density(counts, weights, concentrations)
        if is_in_range and proposed > present - slacks[turn, move]:
            present = proposed
        else:
            concentrations[ALPHA], concentrations[STICKINESS] = alpha, kappa
