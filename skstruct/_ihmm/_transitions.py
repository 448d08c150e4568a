"""Kernels for the sticky hierarchical Dirichlet process over transitions.

`counts[j, k]` is the number of moves from state j to state k; its last row counts first states.
`weights` are the top-level weights (beta), zero in empty slots, and `rest` is the weight of all
states without a slot. `stickiness` is kappa.
"""

import math

import numpy as np

from skstruct._numba.jit import kernel, subkernel
from skstruct._random import draw_log_gamma, draw_table_count

TINY = 1e-200
# Keeps float32 messages clear of zero and of denormals.
LOWEST_PROBABILITY = 1e-15
LOWEST_CONCENTRATION, HIGHEST_CONCENTRATION = 1e-12, 1e12
ALPHA, STICKINESS, GAMMA = range(3)
# The walk's steps in a sweep weigh about this many counts in all.
_WALK_BUDGET = 600


@kernel
def count_transitions(labels: np.ndarray, is_start: np.ndarray, counts: np.ndarray) -> None:
    """Add every transition to the counts."""
    first_row = np.uint64(len(counts) - 1)
    previous = first_row
    for step in range(len(labels)):
        state = np.uint64(labels[step])
        counts[first_row if is_start[step] else previous, state] += 1
        previous = state


@kernel
def break_sticks(
    weights: np.ndarray,
    rest: float,
    gamma: float,
    rng: np.random.Generator,
    waiting: np.ndarray,
    fresh: np.ndarray,
) -> tuple[int, float]:
    """Pick the first `len(fresh)` states in stick-breaking order, which is size-biased.

    `waiting` is left with the weights of the states that were not picked. The weights of picked
    states that had no slot go to `fresh`. Return their number and the new rest.
    """
    n_fresh = 0
    for state in range(len(weights)):
        waiting[state] = weights[state]
    for _ in range(len(fresh)):
        remaining = rest
        for state in range(len(weights)):
            remaining += waiting[state]
        remaining *= rng.random()
        for state in range(len(weights)):
            remaining -= waiting[state]
            if remaining < 0.0:
                waiting[state] = 0.0
                break
        else:
            log_kept = -rng.standard_exponential() / gamma
            fresh[n_fresh] = max(-rest * math.expm1(log_kept), TINY)
            rest *= math.exp(log_kept)
            n_fresh += 1
    return n_fresh, rest


@kernel
def draw_rows(
    counts: np.ndarray,
    weights: np.ndarray,
    rest: float,
    concentrations: np.ndarray,
    rng: np.random.Generator,
    rows: np.ndarray,
) -> None:
    """Draw transition probabilities into zeroed `rows`, whose extra last column is the rest's."""
    width, alpha = len(weights), concentrations[ALPHA]
    for source in range(width + 1):
        if source < width and weights[source] == 0.0:
            continue
        peak = rows[source, width] = draw_log_gamma(rng, alpha * rest)
        for target in range(width):
            rows[source, target] = -np.inf
            if weights[target] > 0.0:
                shape = counts[source, target] + alpha * weights[target]
                shape += concentrations[STICKINESS] * (source == target)
                rows[source, target] = draw_log_gamma(rng, shape)
                peak = max(peak, rows[source, target])
        mass = 0.0
        for target in range(width + 1):
            rows[source, target] = math.exp(rows[source, target] - peak)
            mass += rows[source, target]
        for target in range(width + 1):
            rows[source, target] /= mass


@subkernel
def _draw_exposure(rng: np.random.Generator, concentration: float, size: float) -> float:
    """Draw -log Beta(concentration, size), given which a concentration's posterior is a Gamma."""
    excess = draw_log_gamma(rng, size) - draw_log_gamma(rng, concentration)
    return max(excess, 0.0) + math.log1p(math.exp(-abs(excess)))


@subkernel
def _draw_concentration(rng: np.random.Generator, shape: float, rate: float) -> float:
    value = math.exp(draw_log_gamma(rng, shape)) / rate
    return min(max(value, LOWEST_CONCENTRATION), HIGHEST_CONCENTRATION)


@kernel
def resample_weights(
    counts: np.ndarray,
    weights: np.ndarray,
    concentrations: np.ndarray,
    is_free: np.ndarray,
    priors: np.ndarray,
    rng: np.random.Generator,
    tables: np.ndarray,
) -> float:
    """Draw table counts, then the free concentrations, then the weights. Return the rest.

    `priors` holds the shape and rate of alpha, then those of gamma. The sticky share is uniform,
    so p(kappa | alpha) = alpha / (alpha + kappa)^2, which one more Gamma variate makes conjugate.
    """
    width, alpha, kappa = len(weights), concentrations[ALPHA], concentrations[STICKINESS]
    n_sticky_tables = exposure = first_exposure = 0.0
    for source in range(width + 1):
        size = 0.0
        for target in range(width):
            if counts[source, target] == 0:
                continue
            size += counts[source, target]
            mass, bonus = alpha * weights[target], kappa * (source == target)
            n_tables = draw_table_count(rng, int(counts[source, target]), mass + bonus)
            tables[target] += n_tables
            for _ in range(n_tables if bonus > 0.0 else 0):
                is_sticky = rng.random() * (mass + bonus) < bonus
                tables[target] -= is_sticky
                n_sticky_tables += is_sticky
        if source == width:
            first_exposure = _draw_exposure(rng, alpha, size)
        elif size > 0.0:
            exposure += _draw_exposure(rng, alpha + kappa, size)

    n_states = n_shared_tables = 0.0
    for state in range(width):
        n_states += tables[state] > 0.0
        n_shared_tables += tables[state]
    if is_free[STICKINESS]:
        exposure += math.exp(draw_log_gamma(rng, 2.0)) / (alpha + kappa)
        concentrations[STICKINESS] = _draw_concentration(rng, 1.0 + n_sticky_tables, exposure)
    if is_free[ALPHA]:
        shape = priors[0] + n_shared_tables + is_free[STICKINESS]
        rate = priors[1] + exposure + first_exposure
        concentrations[ALPHA] = _draw_concentration(rng, shape, rate)
    if is_free[GAMMA]:
        rate = priors[3] + _draw_exposure(rng, concentrations[GAMMA], n_shared_tables)
        concentrations[GAMMA] = _draw_concentration(rng, priors[2] + n_states, rate)

    mass = rest = math.exp(draw_log_gamma(rng, concentrations[GAMMA]))
    for state in range(width):
        weights[state] = math.exp(draw_log_gamma(rng, tables[state])) if tables[state] else 0.0
        mass += weights[state]
    for state in range(width):
        weights[state] /= mass
    return max(rest / mass, TINY)


@subkernel
def _log_rising(mass: float, count: float) -> float:
    return math.lgamma(mass + count) - math.lgamma(mass) if count else 0.0


@kernel
def log_transition_density(
    counts: np.ndarray, weights: np.ndarray, concentrations: np.ndarray
) -> float:
    """Return the log probability of the states given the weights, with the rows summed out."""
    width, alpha, kappa = len(weights), concentrations[ALPHA], concentrations[STICKINESS]
    result = 0.0
    for source in range(width + 1):
        size = 0.0
        for target in range(width):
            count = float(counts[source, target])
            size += count
            result += _log_rising(alpha * weights[target] + kappa * (source == target), count)
        result -= _log_rising(alpha + kappa * (source < width), size)
    return result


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
    rng: np.random.Generator,
) -> None:
    """Move alpha and kappa by Metropolis steps, with the tables summed out.

    Given many tables, `resample_weights` can barely change their sum.
    """
    n_cells = 1
    for source in range(len(counts)):
        for target in range(len(weights)):
            n_cells += counts[source, target] > 0
    n_steps = min(12, max(2, _WALK_BUDGET // n_cells))
    present = -np.inf
    for step in range(n_steps + 1):  # the first weighs the present values
        alpha, kappa = concentrations[ALPHA], concentrations[STICKINESS]
        factor = math.exp(2.0 * rng.random() - 1.0) if step else 1.0
        is_in_range, moves_kappa_alone = True, step % 3 == 0 and is_free[STICKINESS]
        for index in (ALPHA, STICKINESS):
            if is_free[index] and not (index == ALPHA and moves_kappa_alone):
                concentrations[index] *= factor
                value = concentrations[index]
                is_in_range &= LOWEST_CONCENTRATION <= value <= HIGHEST_CONCENTRATION
        proposed = _log_prior(concentrations, is_free, priors)
        proposed += log_transition_density(counts, weights, concentrations)
        if is_in_range and proposed > present - rng.standard_exponential():
            present = proposed
        else:
            concentrations[ALPHA], concentrations[STICKINESS] = alpha, kappa


@kernel
def add_merge_gains(
    counts: np.ndarray, weights: np.ndarray, concentrations: np.ndarray, a: int, gains: np.ndarray
) -> None:
    """Add to `gains[b]`, for b < a, what merging a and b adds to `log_transition_density`."""
    width, alpha, kappa = len(weights), concentrations[ALPHA], concentrations[STICKINESS]
    for b in range(a):
        mass_a, mass_b = alpha * weights[a], alpha * weights[b]
        gain = size_a = size_b = 0.0
        for other in range(width + 1):
            is_third = other != a and other != b
            if is_third:
                to_a, to_b = float(counts[other, a]), float(counts[other, b])
                gain += _log_rising(mass_a + mass_b, to_a + to_b)
                gain -= _log_rising(mass_a, to_a) + _log_rising(mass_b, to_b)
            if other < width:
                from_a, from_b = float(counts[a, other]), float(counts[b, other])
                size_a += from_a
                size_b += from_b
                mass = alpha * weights[other]
                if is_third:
                    gain += _log_rising(mass, from_a + from_b)
                gain -= _log_rising(mass + kappa * (other == a), from_a)
                gain -= _log_rising(mass + kappa * (other == b), from_b)
        inside = float(counts[a, a] + counts[a, b] + counts[b, a] + counts[b, b])
        gain += _log_rising(mass_a + mass_b + kappa, inside)
        gain += _log_rising(alpha + kappa, size_a) + _log_rising(alpha + kappa, size_b)
        gains[b] += gain - _log_rising(alpha + kappa, size_a + size_b)
