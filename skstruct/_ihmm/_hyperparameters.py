"""The top level of the hierarchical Dirichlet process: tables, concentrations and weights.

The arrays are those of `_transitions`. `priors` holds the shape and rate of alpha, then those of
gamma. The sticky share is uniform, so p(kappa | alpha) = alpha / (alpha + kappa)^2.
"""

import math

import numpy as np

from skstruct._ihmm._transitions import (
    ALPHA,
    GAMMA,
    HIGHEST_CONCENTRATION,
    LOWEST_CONCENTRATION,
    STICKINESS,
    TINY,
    log_transition_density,
)
from skstruct._numba.jit import kernel, subkernel
from skstruct._random import draw_log_gamma, draw_table_count


@kernel
def resample_top_level(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Draw table counts, then the free concentrations, then the weights. Return the rest."""
    tables = np.zeros(len(weights))
    n_sticky_tables = _draw_tables(counts, weights, concentrations, rng, tables)
    _draw_row_concentrations(counts, tables, n_sticky_tables, concentrations, is_free, priors, rng)
    if is_free[GAMMA]:
        concentrations[GAMMA] = _draw_gamma(tables, concentrations[GAMMA], priors, rng)
    return _draw_weights(tables, concentrations[GAMMA], rng, weights)


@subkernel
def _draw_tables(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    rng: np.random.Generator,
    tables: np.ndarray,
) -> float:
    """Count the tables that took each state from the top level. Return how many others stuck."""
    n_sticky_tables = 0.0
    for source in range(len(counts)):
        for target in range(len(weights)):
            if counts[source, target] == 0:
                continue
            mass = concentrations[ALPHA] * weights[target]
            bonus = concentrations[STICKINESS] * (source == target)
            n_tables = count_tables(rng, int(counts[source, target]), mass + bonus)
            n_plain = count_wins(rng, n_tables, mass / bonus) if bonus > 0.0 else n_tables
            tables[target] += n_plain
            n_sticky_tables += n_tables - n_plain
    return n_sticky_tables


@subkernel
def count_wins(rng: np.random.Generator, n_trials: int, odds: float) -> int:
    """Draw a binomial variate by skipping from win to win, which is quick if those are few."""
    rate, n_wins, left = math.log1p(odds), 0, n_trials
    while left > 0:
        wait = rng.standard_exponential()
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
        wait, rate = rng.standard_exponential(), math.log1p(concentration / seated)
        if wait >= rate * (customers - seated):
            break
        found = seated + int(wait / rate)
        n_tables += rng.random() * (concentration + found) < concentration + seated
        seated = found + 1
    return n_tables


@subkernel
def _draw_row_concentrations(
    counts: np.ndarray,
    tables: np.ndarray,
    n_sticky_tables: float,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw alpha and kappa, as far as they are free."""
    alpha, kappa = concentrations[ALPHA], concentrations[STICKINESS]
    exposure = 0.0
    for source in range(len(tables)):
        size = _sum(counts[source])
        if size > 0.0:
            exposure += _draw_exposure(rng, alpha + kappa, size)
    if is_free[STICKINESS]:  # one more Gamma variate makes its prior conjugate
        exposure += math.exp(draw_log_gamma(rng, 2.0)) / (alpha + kappa)
        concentrations[STICKINESS] = _draw_concentration(rng, 1.0 + n_sticky_tables, exposure)
    if is_free[ALPHA]:
        shape, rate, _, _ = priors
        shape += _sum(tables) + is_free[STICKINESS]
        rate += exposure + _draw_exposure(rng, alpha, _sum(counts[-1]))
        concentrations[ALPHA] = _draw_concentration(rng, shape, rate)


@subkernel
def _draw_gamma(
    tables: np.ndarray, gamma: float, priors: np.ndarray, rng: np.random.Generator
) -> float:
    _, _, shape, rate = priors
    for state in range(len(tables)):
        shape += tables[state] > 0.0
    return _draw_concentration(rng, shape, rate + _draw_exposure(rng, gamma, _sum(tables)))


@subkernel
def _draw_weights(
    tables: np.ndarray, gamma: float, rng: np.random.Generator, weights: np.ndarray
) -> float:
    """Draw the weights from their Dirichlet distribution. Return the rest."""
    mass = rest = math.exp(draw_log_gamma(rng, gamma))
    for state in range(len(weights)):
        weights[state] = math.exp(draw_log_gamma(rng, tables[state])) if tables[state] else 0.0
        mass += weights[state]
    for state in range(len(weights)):
        weights[state] /= mass
    return max(rest / mass, TINY)


@subkernel
def _sum(values: np.ndarray) -> float:
    result = 0.0
    for index in range(len(values)):
        result += values[index]
    return result


@subkernel
def _draw_exposure(rng: np.random.Generator, concentration: float, size: float) -> float:
    """Draw -log Beta(concentration, size), given which a concentration's posterior is a Gamma."""
    excess = draw_log_gamma(rng, size) - draw_log_gamma(rng, concentration)
    return max(excess, 0.0) + math.log1p(math.exp(-abs(excess)))


@subkernel
def _draw_concentration(rng: np.random.Generator, shape: float, rate: float) -> float:
    value = math.exp(draw_log_gamma(rng, shape)) / rate
    return min(max(value, LOWEST_CONCENTRATION), HIGHEST_CONCENTRATION)


@subkernel
def _log_prior(concentrations: np.ndarray, is_free: np.ndarray, priors: np.ndarray) -> float:
    """Return the prior density of the logs of alpha and kappa, as far as they are free."""
    alpha, kappa, result = concentrations[ALPHA], concentrations[STICKINESS], 0.0
    if is_free[ALPHA]:
        shape, rate, _, _ = priors
        result += shape * math.log(alpha) - rate * alpha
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
    n_rounds: int,
    rng: np.random.Generator,
) -> None:
    """Scale alpha and kappa together, then each alone, by Metropolis steps without the tables.

    Given many tables, `resample_top_level` can barely change their sum.
    """
    present = _log_prior(concentrations, is_free, priors)
    present += log_transition_density(counts, weights, concentrations)
    moves = (ALPHA, STICKINESS), (ALPHA, ALPHA), (STICKINESS, STICKINESS)
    for step in range(n_rounds * len(moves)):
        alpha, kappa = concentrations[ALPHA], concentrations[STICKINESS]
        factor, is_in_range = math.exp(rng.standard_normal()), True
        for index in (ALPHA, STICKINESS):
            if is_free[index] and index in moves[step % len(moves)]:
                concentrations[index] *= factor
                value = concentrations[index]
                is_in_range &= LOWEST_CONCENTRATION <= value <= HIGHEST_CONCENTRATION
        proposed = _log_prior(concentrations, is_free, priors)
        proposed += log_transition_density(counts, weights, concentrations)
        if is_in_range and proposed > present - rng.standard_exponential():
            present = proposed
        else:
            concentrations[ALPHA], concentrations[STICKINESS] = alpha, kappa
