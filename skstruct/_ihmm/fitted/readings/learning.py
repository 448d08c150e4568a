"""From the training steps and their states to the density."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, stats

from skstruct._core.chains import checkpoint
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.linear.scaling import describe_channels
from skstruct._ihmm.fitted.readings.channel import (
    ChannelFit,
    Runs,
    fit_channel,
    step_costs,
    without_spikes,
)
from skstruct._ihmm.fitted.readings.density import FARTHEST, N_QUANTILES, NEVER, Density
from skstruct._ihmm.fitted.readings.seasons import learn_season
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences

# Noise is calm or rough for about this many steps at a time.
_SPELL = 33
# Starting anew may cost the step after a typical change at most this many nats.
_MOST_LOSS = 0.5
_MOST_ROWS, _MOST_PARENTS = 30_000, 4
# In variances of the channel. Exact readings would otherwise have an unbounded density.
_LEAST_VARIANCE = 1e-10
_DEGREES = np.array([2.0, 3, 4, 6, 10, 20, 50])
# The prior's changes out of each state, and the share of readings that pile up at a bound.
_PRIOR_CHANGES, _PILED_SHARE = 0.1, 0.02


def learn_density(
    steps: Corpus,
    labels: np.ndarray,
    n_states: int,
    n_labels: Sequence[int],
    resolution: np.ndarray | None = None,
) -> Density:
    """Return the density of steps that have these states.

    `n_labels` is 0 for a channel of numbers, and else counts its labels and one for unseen ones.
    """
    values, width = steps.values, len(n_labels)
    channels = describe_channels(values, EmissionOptions(resolution=resolution))
    are_numbers = np.equal(n_labels, 0)
    centres, scales = channels["center"] * are_numbers, np.where(are_numbers, channels["scale"], 1)
    moves, places = _learn_moves(steps, labels, n_states), places_in_sequences(steps)
    is_opening = steps.is_start[:-1] | (np.diff(labels, prepend=-1) != 0)
    ages = np.arange(len(labels)) - np.flatnonzero(is_opening)[is_opening.cumsum() - 1]
    runs = Runs(labels, n_states, places, _some_rows(labels))
    path = np.log(moves[np.where(places, np.roll(labels, 1), -1), labels][runs.rows]).sum()

    fits, forgets, seasons, bounds = [], [], [], []
    for channel in range(width):
        checkpoint()
        readings = np.clip(
            (values[:, channel] - centres[channel]) / scales[channel], -FARTHEST, FARTHEST
        )
        if channels["is_absent"][channel] or not are_numbers[channel]:
            readings = np.zeros(len(readings))
        bounds.append(_bounds(readings, -centres[channel] / scales[channel]))
        readings, floor = without_spikes(readings), channels["blur"][channel] + _LEAST_VARIANCE
        fit, is_cut = _best_fit(readings, runs, ages, floor, -path / width)
        fits.append(fit)
        forgets.append(is_cut)
        seasons.append(learn_season(readings, steps.offsets, fit.terms))

    errors = np.column_stack([fit.errors for fit in fits])
    errors[:, channels["is_idle"] | ~are_numbers] = np.nan
    parents, links, left = _learn_links(errors, labels[runs.rows], n_states)
    side = max(len(fit.terms) for fit in fits) + 1
    wanders = np.array([fit.wanders for fit in fits])
    deviations = _stack([fit.deviations for fit in fits], (n_states, side), 1.0).swapaxes(0, 1)
    return Density(
        moves=moves,
        centres=centres,
        scales=scales,
        are_absent=channels["is_absent"],
        terms=_stack([fit.terms for fit in fits], (side - 1, 2), NEVER),
        coefs=_stack([fit.coefs for fit in fits], (n_states, side, side), 0.0)
        .swapaxes(0, 1)
        .copy(),
        deviations=deviations.copy(),
        ranges=np.stack([fit.ranges for fit in fits], axis=1),
        forgets=np.array(forgets),
        wanders=wanders,
        leeways=np.array([fit.leeway for fit in fits]),
        pull_doubts=np.array([fit.doubt for fit in fits]),
        growths=wanders * 2 / len(labels),
        parents=parents,
        links=links,
        tails=np.array([_learn_tails(column) for column in left.T]),
        noise=np.stack([_learn_noise(column) for column in left.T], axis=1),
        bounds=np.array(bounds),
        are_whole=~(values % 1 > 0).any(axis=0),
        periods=np.array(list(map(len, seasons))),
        seasons=_stack(seasons, (max(map(len, seasons)),), 0.0),
        label_offsets=np.cumsum([0, *n_labels]),
        label_logs=np.hstack([_label_logs(*pair, runs) for pair in zip(values.T, n_labels)]),
    )


def _stack(arrays: list[np.ndarray], shape: tuple[int, ...], fill: float) -> np.ndarray:
    result = np.full((len(arrays), *shape), fill)
    for part, array in zip(result, arrays):
        part[tuple(map(slice, array.shape))] = array
    return result


def _some_rows(labels: np.ndarray) -> np.ndarray:
    """Return all steps, or else a sample that is thinner in the larger states."""
    sizes = np.maximum(np.bincount(labels), 1)
    shares = np.maximum(_MOST_ROWS / len(labels), _MOST_ROWS / len(sizes) / sizes)
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < shares[labels])


def _learn_moves(steps: Corpus, labels: np.ndarray, n_states: int) -> np.ndarray:
    shares = (np.bincount(labels, minlength=n_states) + 1) / (len(labels) + n_states)
    before = np.where(steps.is_start[:-1], n_states, np.roll(labels, 1))
    pairs = np.bincount(before * n_states + labels, minlength=(n_states + 1) * n_states)
    counts = pairs.reshape(-1, n_states) + _PRIOR_CHANGES * shares
    counts[-1] += n_states * shares  # new data may start anywhere
    return counts / counts.sum(axis=1, keepdims=True)


def _best_fit(
    readings: np.ndarray, runs: Runs, ages: np.ndarray, floor: float, path_cost: float
) -> tuple[ChannelFit, bool]:
    """Return the better of the fits that go on across a change and that start anew, and which.

    States can cut a random walk into stretches that each seem to have a level. So it also counts
    as wandering if it does so with no states, and they do not pay for their path.
    """
    joined = fit_channel(readings, runs, floor)
    if runs.n_states == 1:
        return joined, False
    no_states = runs._replace(labels=0 * runs.labels, n_states=1)
    whole = fit_channel(readings, no_states, floor, joined.terms)
    # Over long data, chance in the choice of terms outweighs what happens at a few changes.
    is_first = (ages[runs.rows] == 0) & (runs.ages[runs.rows] > 0) & ~np.isnan(joined.errors)
    firsts, best = runs.rows[is_first], joined
    levels, spreads = (
        joined.coefs[runs.labels[firsts], 0, 0],
        joined.deviations[runs.labels[firsts], 0],
    )
    losses = step_costs((readings[firsts] - levels) / spreads, spreads) - joined.costs[is_first]
    may_cut = len(losses) > 0 and np.median(losses) < _MOST_LOSS
    if may_cut or (whole.wanders and whole.cost < joined.cost + path_cost):
        cut = fit_channel(readings, runs._replace(ages=ages), floor)
        if whole.wanders and whole.cost < min(joined.cost, cut.cost) + path_cost:
            return fit_channel(readings, runs, floor, joined.terms, wanders=True), False
        best = cut if may_cut and cut.cost < joined.cost else joined
    return best, best is not joined


def _bounds(readings: np.ndarray, zero: float) -> list[float]:
    """Return the extremes if readings pile up there. Else only 0 is a floor, if none is lower."""
    present = readings[~np.isnan(readings)]
    enough = max(_PILED_SHARE * len(present), 3)
    low, high = present.min(), present.max()
    floor = low if (present == low).sum() >= enough else zero if low >= zero else -FARTHEST
    return [floor, high if (present == high).sum() >= enough else FARTHEST]


def _learn_links(
    errors: np.ndarray, states: np.ndarray, n_states: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the parents, the links and the standardised errors that they leave."""
    n_rows, width = errors.shape
    tame = np.clip(np.nan_to_num(errors), -5, 5)
    parents = np.full((width, min(_MOST_PARENTS, width - 1)), -1)
    links, left = np.zeros((n_states, width, parents.shape[1] + 1)), errors.copy()
    links[..., -1] = 1.0
    # A correlation's sign may differ between the states, so each of the large ones has a say.
    largest = np.argsort(-np.bincount(states))[:8]
    products = np.array([rows.T @ rows for rows in (tame[states == k] for k in largest)])
    sizes = np.bincount(states)[largest]
    for channel in range(1, width):
        chosen = _choose_parents(products[:, : channel + 1, : channel + 1], sizes)
        is_whole = ~np.isnan(errors[:, [*chosen, channel]]).any(axis=1)
        if not chosen or is_whole.sum() < 10 * len(chosen):
            continue
        rows = errors[is_whole][:, [*chosen, channel]]
        rows = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True) / 5, 1)
        grams = np.tile(rows.T @ rows * 10 / len(rows), (n_states, 1, 1))
        np.add.at(grams, states[is_whole], rows[:, :, None] * rows[:, None, :])
        counts = np.bincount(states[is_whole], minlength=n_states) + 10.0
        ridge = 1e-6 * n_rows * np.eye(len(chosen))
        weights = np.linalg.solve(grams[:, :-1, :-1] + ridge, grams[:, :-1, -1:])[..., 0]
        variances = (grams[:, -1, -1] - (weights * grams[:, -1, :-1]).sum(axis=1)) / counts
        parents[channel, : len(chosen)], links[:, channel, : len(chosen)] = chosen, weights
        links[:, channel, -1] = np.sqrt(
            np.maximum(variances * (1 + 2 * len(chosen) / counts), 1e-3)
        )
        left[:, channel] -= (errors[:, chosen] * weights[states]).sum(axis=1)
        left[:, channel] /= links[states, channel, -1]
    return parents, links, left


def _choose_parents(products: np.ndarray, sizes: np.ndarray) -> list[int]:
    """Return the channels that forward selection finds to explain the last, in any state."""
    chosen: list[int] = []
    squares, shared = products.diagonal(axis1=1, axis2=2) + 1e-9, products[:, -1].copy()
    directions = np.empty((len(products), 0, products.shape[1]))
    while len(chosen) < _MOST_PARENTS:
        shares = shared[:, :-1] ** 2 / np.maximum(squares[:, :-1] * squares[:, -1:], 1e-6)
        gains = -sizes @ np.log1p(-np.minimum(shares, 0.999))
        gains[chosen] = 0.0
        if gains.max() < len(sizes) * np.log(sizes.sum()) + 2 * np.log(len(gains) + 1):
            break
        chosen.append(best := int(gains.argmax()))
        direction = products[:, best] - np.einsum("kd,kdc->kc", directions[..., best], directions)
        direction /= np.sqrt(np.maximum(squares[:, best, None], 1e-6))
        directions = np.concatenate((directions, direction[:, None]), axis=1)
        squares, shared = squares - direction**2, shared - direction * direction[:, -1:]
    return chosen


def _learn_noise(errors: np.ndarray) -> np.ndarray:
    errors, shares = errors[~np.isnan(errors)], (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    if len(errors) < N_QUANTILES // 2:
        return np.vstack((stats.norm.ppf(shares) * errors.any(), np.ones(N_QUANTILES)))
    # Errors on the training steps are smaller than new ones, for which the deviations allow.
    errors = errors / np.clip(errors.std(), 0.9, 1.0)
    spells = ndimage.uniform_filter1d(np.abs(errors), _SPELL) + 1e-6
    within = np.quantile(errors / spells, shares)
    return np.vstack((within - within.mean(), np.quantile(spells, shares)))


def _learn_tails(errors: np.ndarray) -> list[float]:
    """Return the likeliest degrees of freedom, the scale, and the log density at 0."""
    errors = errors[~np.isnan(errors)]
    squares, degrees = errors[:: len(errors) // 4000 + 1] ** 2, _DEGREES[:, None]
    variances = np.ones_like(degrees)
    for _ in range(8):
        weighted = squares * (degrees + 1) / (degrees + squares / variances)
        variances = (weighted.sum(axis=1, keepdims=True) + 5) / (len(squares) + 5)
        # Errors that are mostly 0, as of rounded readings, would shrink the scale without end.
        variances = np.maximum(variances, np.maximum(1 - 2 / degrees, 0.1) / 2)
    peaks = stats.t.logpdf(0, degrees) - np.log(variances) / 2
    logs = (peaks - (degrees + 1) / 2 * np.log1p(squares / variances / degrees)).sum(axis=1)
    best = np.argmax(logs - np.abs(np.log(_DEGREES / 6)))  # few errors do not show light tails
    return [_DEGREES[best], np.sqrt(variances[best, 0]), peaks[best, 0]]


def _label_logs(codes: np.ndarray, size: int, runs: Runs) -> np.ndarray:
    counts, is_present = np.zeros((runs.n_states, size)), ~np.isnan(codes)
    if size:
        np.add.at(counts, (runs.labels[is_present], codes[is_present].astype(int)), 1)
        overall = counts.sum(axis=0) + 0.5
        overall[-1] += np.count_nonzero(overall == 1.5)  # as often as labels that occur once
        counts += overall / overall.sum()
    return np.log(counts / counts.sum(axis=1, keepdims=True))
