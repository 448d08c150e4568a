"""The top level of the hierarchical Dirichlet process: tables, concentrations and weights.

The arrays are those of `transitions`. `priors` holds the shape and rate of alpha, then those of
gamma. The sticky share is uniform, so p(kappa | alpha) = alpha / (alpha + kappa)^2.
"""

import math

import numpy as np

from skstruct._ihmm.chain.settings import TUNING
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
    """Draw table counts, gamma and the weights, then alpha and kappa. Return the rest.

    NumPy draws the Gamma variates, which numba would take seconds to compile.
    """
    tables = np.zeros(len(weights))
    _draw_tables(counts, weights, concentrations, rng, tables)
    if is_free[GAMMA]:
        rate = priors[3] + _draw_exposure(rng, concentrations[GAMMA], tables.sum())
        gamma = rng.standard_gamma(priors[2] + np.count_nonzero(tables)) / rate
        concentrations[GAMMA] = min(max(gamma, LOWEST_CONCENTRATION), HIGHEST_CONCENTRATION)
    shares, rest = rng.standard_gamma(tables), rng.standard_gamma(concentrations[GAMMA])
    mass = shares.sum() + rest
    np.divide(shares, mass, out=weights)
    if is_free[ALPHA] or is_free[STICKINESS]:
        n_states = int(np.count_nonzero(weights))
        shape = int(TUNING.walk_rounds.passes(n_states**2)), 3
        # The posterior's width falls about as the number of states does, but a start may be far.
        steps = rng.standard_normal(shape) * 2 / n_states ** rng.random(shape)
        _walk(counts, weights, concentrations, is_free, priors, steps, rng.exponential(size=shape))
    return max(rest / mass, TINY)


@kernel
def _draw_tables(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    rng: np.random.Generator,
    tables: np.ndarray,
) -> None:
    """Count the tables that took each state from the top level."""
    for source in range(len(counts)):
        for target in range(len(weights)):
            if counts[source, target]:
                mass = concentrations[ALPHA] * weights[target]
                bonus = concentrations[STICKINESS] * (source == target)
                tables[target] += count_tables(rng, int(counts[source, target]), mass, bonus)


@subkernel
def count_tables(rng: np.random.Generator, customers: int, mass: float, bonus: float) -> int:
    """Count the customers who open a table: customer i with chance mass / (mass + bonus + i).

    Late ones seldom do, and each more seldom than the last. So skip ahead at the present chance,
    and accept the customer found there by the ratio of its chance to that one.
    """
    seated = int(min(customers, max(4 * mass + 4 - bonus, 0.0)))
    n_tables = 0
    for early in range(seated):
        n_tables += rng.random() * (bonus + early + mass) < mass or bonus + early == 0
    while seated < customers:
        wait, rate = -math.log(1.0 - rng.random()), math.log1p(mass / (bonus + seated))
        if wait >= rate * (customers - seated):
            break
        found = seated + int(wait / rate)
        n_tables += rng.random() * (mass + bonus + found) < mass + bonus + seated
        seated = found + 1
    return n_tables


def _draw_exposure(rng: np.random.Generator, concentration: float, size: float) -> float:
    """Draw -log Beta(concentration, size), given which a concentration's posterior is a Gamma."""
    # Beta(c, n) = Beta(c, 1) Beta(c + 1, n - 1), whose logs do not underflow for a small c.
    odds = rng.standard_gamma(size - 1) / rng.standard_gamma(concentration + 1)
    return rng.standard_exponential() / concentration + math.log1p(odds)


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
def _walk(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    steps: np.ndarray,
    slacks: np.ndarray,
) -> None:
    """Scale alpha and kappa together, then each alone, by Metropolis steps without the tables.

    Each round has the logs of its three factors in `steps`, and exponential `slacks` for its tests.
    """
    present = _log_prior(concentrations, is_free, priors)
    present += log_transition_density(counts, weights, concentrations)
    for step in range(steps.size):
        turn, move = step // 3, step % 3
        alpha, kappa = concentrations[ALPHA], concentrations[STICKINESS]
        factor, is_in_range = math.exp(steps[turn, move]), True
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
