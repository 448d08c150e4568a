"""One channel's autoregressions: for each state, and for each number of terms."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skstruct._ihmm.fitted.readings.density import FARTHEST
from skstruct._ihmm.fitted.readings.terms import (
    LONGEST_SPAN,
    SMOOTH_SHARE,
    choose_terms,
    term_values,
)
from skstruct._ihmm.regimes.readings import medians_of_five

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
    distances = np.abs(readings[present] - medians_of_five(readings[present]))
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
    series, ages, has_gaps = readings, runs.ages, not is_present.all()
    if has_gaps:
        # A bridge over the step before would lean on the very reading that is to be foretold.
        ages, present = ages * (is_present & np.roll(is_present, 1)), np.flatnonzero(is_present)
        series = np.interp(np.arange(len(readings)), present, readings[present])
    used = np.flatnonzero(is_present[runs.rows])
    rows = runs.rows[used]
    sizes = np.bincount(labels[rows], minlength=n_states)
    levels = np.bincount(labels[rows], series[rows], n_states) / np.maximum(sizes, 1)
    if terms is None:
        is_cut = (runs.ages[1:][labels[1:] != labels[:-1]] == 0).all()
        terms = choose_terms(series - levels[labels] * is_cut, ages, 1 if n_states == 1 else 3)

    # The rows are sorted into groups that have one state and one number of terms.
    groups = labels[rows] * (len(terms) + 1) + terms[:, 1].searchsorted(ages[rows], "right")
    order = np.argsort(groups, kind="stable")
    used, rows, (states, counts) = (
        used[order],
        rows[order],
        np.divmod(groups[order], len(terms) + 1),
    )
    edges = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1)).tolist()
    parts = [(slice(*ends), (states[ends[0]], counts[ends[0]])) for ends in pairwise(edges)]
    design = term_values(series, np.vstack(([0, 0], terms, [0, 0])), rows).T
    design -= levels[states]
    design[0], weights = 1.0, np.ones(len(rows))
    if has_gaps:
        has_all = (term_values(1.0 * ~is_present, terms, rows) < 0.5).all(axis=1)
        weights = np.where(has_all | (counts < len(terms)) | (has_all.mean() < 0.5), 1.0, 1e-3)

    def solve(grams: np.ndarray, wanders: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        coefs, variances = _regress(grams, floor, wanders)
        means = np.concatenate([coefs[group] @ design[:-1, part] for part, group in parts])
        return coefs, np.sqrt(variances), (design[-1] - means) / np.sqrt(variances[states, counts])

    grams = _grams(design, weights, parts, n_states)
    coefs, deviations, errors = solve(grams, False)
    if np.abs(errors).max() > _WILD_ERROR:
        weights /= np.maximum(np.abs(errors) / _WILD_ERROR, 1.0) ** 2
        grams = _grams(design, weights, parts, n_states)
        coefs, deviations, errors = solve(grams, False)
    # A long lag can stand in for a drift, so the pull must also show without those.
    lengths = {int(np.sum(terms[:, 1] <= LONGEST_SPAN)), len(terms)}
    pull = min(_pull(grams[:, count].sum(axis=0), count, floor) for count in lengths)
    is_smooth = sizes @ (deviations[:, -1] / deviations[:, 0]) ** 2 < SMOOTH_SHARE * len(rows)
    if wanders := wanders or (is_smooth and pull < _CLEAR_PULL):
        coefs, deviations, errors = solve(grams, True)
    leeway, doubt = _MOST_LEEWAY if wanders else 1.0, 0.0
    if is_smooth and not wanders:
        leeway = min(1 + (_LEEWAY_PULL / pull) ** 4, _MOST_LEEWAY)
        doubt = _DOUBTS * abs(1 - sizes @ coefs[:, -1, 1:].sum(axis=1) / len(rows)) / pull
    means, ranges = design[-1] - errors * deviations[states, counts], np.zeros((n_states, 2))
    np.minimum.at(ranges[:, 0], states, means)
    np.maximum.at(ranges[:, 1], states, means)
    ranges = levels[:, None] + (np.full_like(ranges, FARTHEST) * [-1, 1] if is_smooth else ranges)
    coefs[..., 0] += levels[:, None] * (1 - coefs[..., 1:].sum(axis=2))
    # The deviations allow for the doubt about the parameters, which is half of Akaike's charge.
    charge = n_states * (len(terms) + 2)
    all_errors, costs = np.full(len(runs.rows), np.nan), np.zeros(len(runs.rows))
    all_errors[used], costs[used] = errors, step_costs(errors, deviations[states, counts])
    return ChannelFit(
        terms, coefs, deviations, ranges, bool(wanders), leeway, doubt, all_errors, costs, charge
    )


def step_costs(errors: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Return minus the log likelihood of standardised errors, less a constant."""
    return np.log(deviations) + 5.5 * np.log1p(errors**2 / 10)


def _grams(design: np.ndarray, weights: np.ndarray, parts: list[Any], n_states: int) -> np.ndarray:
    """Return by state and number of terms the summed products of the rows that have as many."""
    side, weighted = len(design), design * np.sqrt(weights)
    grams = np.zeros((n_states, side - 1, side, side))
    for part, group in parts:
        grams[group] = weighted[:, part] @ weighted[:, part].T
    for count in range(side - 2, 0, -1):
        grams[:, count - 1] += grams[:, count]
    is_kept = np.tri(side - 1, side, dtype=bool) | (np.arange(side) == side - 1)
    return grams * (is_kept[:, :, None] & is_kept[:, None, :])


def _solve(grams: np.ndarray) -> np.ndarray:
    """Return the coefficients, which are 0 for a term that has no products."""
    ridge = (1e-12 * grams[..., :-1, :-1] + 1e-20) * np.eye(grams.shape[-1] - 1)
    return np.linalg.solve(grams[..., :-1, :-1] + ridge, grams[..., :-1, -1:])[..., 0]


def _squared_errors(grams: np.ndarray, coefs: np.ndarray) -> np.ndarray:
    signed = np.concatenate((coefs, -np.ones_like(coefs[..., :1])), axis=-1)
    return np.maximum(((grams @ signed[..., None])[..., 0] * signed).sum(axis=-1), 0.0)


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
