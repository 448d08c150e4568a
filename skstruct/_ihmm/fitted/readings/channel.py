"""One channel's autoregressions: for each state, and for each number of terms."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from skstruct._ihmm.fitted.readings.density import FARTHEST
from skstruct._ihmm.fitted.readings.terms import (
    LONGEST_SPAN,
    SMOOTH_SHARE,
    choose_terms,
    term_values,
)

# A channel has no level unless its pull towards one is this many standard errors. A random walk
# passes that once in a hundred times, by Dickey and Fuller's tables.
_CLEAR_PULL = 3.5
# A drift counts from this many standard errors.
_CLEAR_DRIFT = 3.0
# The pooled fit is worth this many steps in each state: for its terms, and for its deviation.
_POOLED_STEPS, _POOLED_DEVIATION_STEPS = 10.0, 2.0
# Errors beyond this many deviations count only as much as one of that size.
_WILD_ERROR = 4.0
# A smooth channel may spread twice as wide as in training at this pull, and never more than so.
_LEEWAY_PULL, _MOST_LEEWAY = 7.0, 10.0
# The standard errors by which its pull may be off: estimates near a random walk's are biased.
_DOUBTS = 4.0


class Runs(NamedTuple):
    """The training steps' states, how many steps precede each, and the steps to learn from."""

    labels: np.ndarray
    n_states: int
    ages: np.ndarray
    rows: np.ndarray


class ChannelFit(NamedTuple):
    """`Density` describes the first three. `errors` are standardised, and NaN for no reading."""

    terms: np.ndarray
    coefs: np.ndarray
    deviations: np.ndarray
    ranges: np.ndarray
    wanders: bool
    leeway: float
    doubt: float
    errors: np.ndarray
    # Minus each row's log likelihood, and the charge for the parameters.
    costs: np.ndarray
    charge: int

    @property
    def cost(self) -> float:
        return float(self.costs.sum() + self.charge)


def without_spikes(readings: np.ndarray) -> np.ndarray:
    """Return a copy with gaps for the rare readings that lie far from all their neighbours."""
    present, result = np.flatnonzero(~np.isnan(readings)), readings.copy()
    distances = np.abs(
        readings[present] - ndimage.median_filter(readings[present], 5, mode="mirror")
    )
    if len(present) and (usual := np.quantile(distances, 0.98, method="lower")):
        result[present[distances > 4 * usual]] = np.nan
    return result


def fit_channel(
    readings: np.ndarray,
    runs: Runs,
    floor: float,
    terms: np.ndarray | None = None,
    wanders: bool = False,
) -> ChannelFit:
    """Regress standardised readings on their past. No variance falls below the floor."""
    labels, n_states, is_present = runs.labels, runs.n_states, ~np.isnan(readings)
    present = np.flatnonzero(is_present)
    sizes = np.bincount(labels[present], minlength=n_states)
    levels = np.bincount(labels[present], readings[present], n_states) / np.maximum(sizes, 1)
    # A bridge over the step before would lean on the very reading that is to be foretold.
    ages = runs.ages * (is_present & np.roll(is_present, 1))
    series = np.interp(np.arange(len(readings)), present, readings[present])
    if terms is None:
        is_cut = (runs.ages[1:][labels[1:] != labels[:-1]] == 0).all()
        terms = choose_terms(series - levels[labels] * is_cut, ages, 1 if n_states == 1 else 3)

    is_used = is_present[runs.rows]
    rows = runs.rows[is_used]
    states, counts = labels[rows], terms[:, 1].searchsorted(ages[rows], "right")
    design = np.column_stack((np.ones(len(rows)), term_values(series, terms, rows), series[rows]))
    design[:, 1:] -= levels[states, None]
    design[:, 1:-1] *= np.arange(len(terms)) < counts[:, None]
    has_all = (term_values(1.0 * ~is_present, terms, rows) < 0.5).all(axis=1)
    weights = np.where(has_all | (counts < len(terms)) | (has_all.mean() < 0.5), 1.0, 1e-3)

    def solve(wanders: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grams = _grams(design, weights, states, counts, n_states)
        coefs, variances = _regress(grams, floor, wanders)
        errors = design[:, -1] - np.einsum("rt,rt->r", design[:, :-1], coefs[states, counts])
        return coefs, np.sqrt(variances), errors / np.sqrt(variances[states, counts])

    weights = weights / np.maximum(np.abs(solve(False)[2]) / _WILD_ERROR, 1.0) ** 2
    # A long lag can stand in for a drift, so the pull must also show without those.
    pooled = _grams(design, weights, states, counts, n_states).sum(axis=0)
    pull = min(
        _pull(pooled[count], count, floor)
        for count in (int(np.sum(terms[:, 1] <= LONGEST_SPAN)), len(terms))
    )
    coefs, deviations, errors = solve(False)
    is_smooth = np.mean((deviations[:, -1] / deviations[:, 0])[states] ** 2) < SMOOTH_SHARE
    if wanders := wanders or (is_smooth and pull < _CLEAR_PULL):
        coefs, deviations, errors = solve(True)
    leeway = (
        _MOST_LEEWAY
        if wanders
        else min(1 + is_smooth * (_LEEWAY_PULL / max(pull, 1)) ** 4, _MOST_LEEWAY)
    )
    doubt = (
        0.0
        if wanders
        else is_smooth
        * _DOUBTS
        * (1 - coefs[states, -1, 1:].sum(axis=1).mean())
        / max(pull, _CLEAR_PULL)
    )
    means, ranges = design[:, -1] - errors * deviations[states, counts], np.zeros((n_states, 2))
    np.minimum.at(ranges[:, 0], states, means)
    np.maximum.at(ranges[:, 1], states, means)
    ranges = levels[:, None] + (np.full_like(ranges, FARTHEST) * [-1, 1] if is_smooth else ranges)
    coefs[..., 0] += levels[:, None] * (1 - coefs[..., 1:].sum(axis=2))
    # The deviations allow for the doubt about the parameters, which is half of Akaike's charge.
    charge = n_states * (len(terms) + 2)
    all_errors, costs = np.full(len(runs.rows), np.nan), np.zeros(len(runs.rows))
    all_errors[is_used] = errors
    costs[is_used] = np.log(deviations[states, counts]) + 5.5 * np.log1p(errors**2 / 10)
    return ChannelFit(
        terms,
        coefs,
        deviations,
        ranges,
        bool(wanders),
        leeway,
        abs(doubt),
        all_errors,
        costs,
        charge,
    )


def _grams(
    design: np.ndarray, weights: np.ndarray, states: np.ndarray, counts: np.ndarray, n_states: int
) -> np.ndarray:
    """Return by state and number of terms the summed products of the rows that have as many."""
    side = design.shape[1]
    groups = states * (side - 1) + counts
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    grams = np.zeros((n_states * (side - 1), side, side))
    weighted = (design * np.sqrt(weights)[:, None])[order]
    for number, rows in zip(numbers, np.split(weighted, starts[1:])):
        grams[number] = rows.T @ rows
    grams = grams.reshape(n_states, side - 1, side, side)[:, ::-1].cumsum(axis=1)[:, ::-1]
    is_kept = np.tri(side - 1, side, dtype=bool) | (np.arange(side) == side - 1)
    return grams * (is_kept[:, :, None] & is_kept[:, None, :])


def _solve(grams: np.ndarray) -> np.ndarray:
    """Return the coefficients, which are 0 for a term that has no products."""
    ridge = (1e-12 * grams[..., :-1, :-1] + 1e-20) * np.eye(grams.shape[-1] - 1)
    return np.linalg.solve(grams[..., :-1, :-1] + ridge, grams[..., :-1, -1:])[..., 0]


def _squared_errors(grams: np.ndarray, coefs: np.ndarray) -> np.ndarray:
    signed = np.concatenate((coefs, -np.ones_like(coefs[..., :1])), axis=-1)
    return np.maximum(np.einsum("...i,...ij,...j->...", signed, grams, signed), 0.0)


def _pull(gram: np.ndarray, n_terms: int, floor: float) -> float:
    """Return by how many standard errors the first terms' coefficients sum to less than 1."""
    gram = gram[np.ix_(*2 * [[*range(n_terms + 1), -1]])]
    if not n_terms or gram[-1, -1] <= floor * gram[0, 0]:
        return np.inf
    coefs, is_term = _solve(gram), 1.0 * (np.arange(len(gram) - 1) > 0)
    variance = _squared_errors(gram, coefs) / max(gram[0, 0] - len(coefs), 1.0) + 1e-12
    doubt = is_term @ np.linalg.pinv(gram[:-1, :-1], 1e-12, hermitian=True) @ is_term
    return float((1 - coefs @ is_term) / np.sqrt(variance * doubt + 1e-20))


def _regress(grams: np.ndarray, floor: float, wanders: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients, shrunk to the pooled ones, and the variances of new errors."""
    side = grams.shape[-1]
    sizes, n_parameters = grams[..., 0, 0], np.arange(1, side)
    # Each state's products count in units of its own spread, so that a loud one sets no prior.
    spreads = (grams[:, 0, -1, -1] / np.maximum(sizes[:, 0], 1) + floor)[:, None, None, None]
    pooled = (grams / spreads).sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)[:, None, None]
    pooled[:, 0] = pooled[:, :, 0] = 0.0
    pooled[:, 0, 0] = 1e-6
    strength = _POOLED_STEPS + n_parameters
    posterior = grams + strength[:, None, None] * spreads * pooled * (len(grams) > 1)
    if wanders:  # a made-up row of great weight holds the coefficients' sum at 1
        row = np.tri(side - 1, side) + (np.arange(side) == side - 1)
        row[0] = row[:, 0] = 0.0
        posterior = posterior + 1e3 * posterior[..., -1:, -1:] * row[:, :, None] * row[:, None, :]
        drifting = _squared_errors(grams, _solve(posterior))[:, -1]
        flat = posterior.copy()
        flat[:, 1:, 0] = flat[:, 1:, :, 0] = 0.0
        gains = _squared_errors(grams, _solve(flat))[:, -1] - drifting
        is_flat = gains * sizes[:, -1] <= _CLEAR_DRIFT**2 * drifting
        posterior[is_flat] = flat[is_flat]
    coefs = _solve(posterior)

    used = 1 + (n_parameters - 1) * (sizes / (sizes + strength) if len(grams) > 1 else 1.0)
    free = np.maximum(sizes - used, 0.0)
    logs = np.log(np.maximum(_squared_errors(grams, coefs) / np.maximum(free, 1e-9), floor))
    usual = (logs * free).sum(axis=0) / np.maximum(free.sum(axis=0), 1e-9)
    logs = (logs * free + usual * _POOLED_DEVIATION_STEPS) / (free + _POOLED_DEVIATION_STEPS)
    variances = np.exp(logs) * (1 + (used + 2) / np.maximum(sizes, used + 2))
    for count in range(1, side - 1):  # with no steps to learn from, a term adds nothing
        is_idle = (sizes[:, count] < 1) | (free[:, count].sum() < 3)
        coefs[is_idle, count] = coefs[is_idle, count - 1]
        variances[is_idle, count] = variances[is_idle, count - 1]
    return coefs, variances
