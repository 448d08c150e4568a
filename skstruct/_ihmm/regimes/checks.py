"""Whether a labelling explains the readings, or only makes up for what its model lacks."""

import numpy as np
from scipy import fft, stats

from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._ihmm.regimes.dynamics.search import Fit, Search
from skstruct._ihmm.regimes.dynamics.track import FORMS, LEVEL, Track

_MOST_STEPS, _MOST_LAGS, _NEAR_LAGS = 50_000, 2000, 4
_MANY_CHANGES, _MANY_PHASES = 6, 40
# White noise stays within this many standard errors at every lag.
_CHANCE_ERRORS = 4.5
# The correlation beyond chance that errors may keep: in their sizes, and with their signs.
_SIZE_SLACK, _SIGN_SLACK = 0.02, 0.1
# Changes that come back this exactly, within the reach of the lags, are a rhythm.
_RHYTHM_CORRELATION, _LONGEST_PERIOD = 0.85, 128
# From this on, they are better foretold by their season than by the state before.
_SCHEDULE_CORRELATION = 0.7
# An error of this many scales is all but impossible in Gaussian noise.
_JUMP_SCALES, _MOST_OF = 7.0, 0.6
# Levels that explain this share of a channel are plain to see, whatever the noise is like.
_PLAIN_SHARE = 0.85
# With less of its variance than this between windows, a signal has no levels to speak of.
SLOW_SHARE = 1 / 3


def _correlations(series: np.ndarray, n_lags: int, floor: float = 0.0) -> np.ndarray:
    """Return each row's autocorrelation from lag 1 on. A variance under the floor has none."""
    series = series - series.mean(axis=1, keepdims=True)
    size = fft.next_fast_len(series.shape[1] + n_lags, real=True)
    sums = fft.irfft(np.abs(fft.rfft(series, size)) ** 2, size)
    return sums[:, 1 : n_lags + 1] / (sums[:, :1] + floor * series.shape[1] + 1e-300)


def excess_correlation(series: np.ndarray, floor: float = 0.1, first_lag: int = 1) -> float:
    """Return how far the rows' strongest autocorrelation lies beyond chance, on average.

    Rows in units of their noise that hardly vary are those of an exact fit, and count as white.
    """
    n_steps = series.shape[1]
    if n_steps < 4 * first_lag:
        return 0.0
    correlations = _correlations(series, min(n_steps // 4, _MOST_LAGS), floor)
    peaks = np.abs(correlations[:, first_lag - 1 :]).max(axis=1)
    return float(peaks.mean() - _CHANCE_ERRORS / np.sqrt(n_steps))


def is_patterned(errors: np.ndarray) -> bool:
    """Tell whether standardised errors, a channel to a row, foretell later ones."""
    return max(map(excess_correlation, (errors, np.abs(errors)))) > 1.5 * _SIZE_SLACK


def strain(search: Search, fit: Fit, first_lag: int = 1) -> float:
    """Return how patterned a fit's errors are, from a lag on. Up to 1, they pass for noise."""
    track, sizes, signs = search.track, [], []
    for number in search.kinds(fit).channels or range(len(fit.channels)):
        channel, steps = fit.channels[number], track.seen[number][:_MOST_STEPS]
        errors = np.clip(fit.labels.errors(number, channel, steps), -2, 2)
        signs.append(excess_correlation(errors[None], first_lag=first_lag))
        sizes.append(excess_correlation(channel.weights[None, steps], 0.002, first_lag))
    return float(max(np.mean(sizes or 0) / _SIZE_SLACK, np.mean(signs or 0) / _SIGN_SLACK))


def n_witnesses(search: Search, fit: Fit) -> float:
    """Return in effect how many channels share in a fit's gain. Copies of one count as one."""
    pairs = zip(search.steady.channels, fit.channels)
    gains = np.maximum([steady.cost - own.cost for steady, own in pairs], 0)
    return (search.track.weights @ gains) ** 2 / (search.track.weights @ gains**2 + 1e-300)


def flickers(search: Search, fit: Fit) -> bool:
    """Tell whether the kinds are too many for the length of their runs to be regimes."""
    labels = fit.labels
    is_short = np.median(labels.lengths) < min(4 * labels.n_kinds, 40)
    if not is_short or len(labels.changes) < max(_MANY_CHANGES, 1.5 * labels.n_kinds):
        return False
    are_levels = all(FORMS[form] == LEVEL for form in search.kinds(fit).forms)
    shares = explained_shares(labels.track, labels.kinds)
    return not (are_levels and labels.n_kinds <= 4 and shares.max() > _PLAIN_SHARE)


def could_be_chance(labels: Labels) -> bool:
    """Tell whether many runs were found in readings whose ranks are in no order at all.

    Noise that is far from symmetric makes such runs.
    """
    if len(labels.changes) < _MANY_CHANGES:
        return False
    for row, seen in zip(labels.track.values, labels.track.seen):
        ranks = stats.rankdata(row[seen[:_MOST_STEPS]])
        ranks = 2 * ranks / (len(ranks) + 1) - 1
        near = _correlations(np.stack((ranks, np.abs(ranks))), _NEAR_LAGS).mean(axis=1)
        if np.abs(near).max() > _CHANCE_ERRORS / np.sqrt(_NEAR_LAGS * len(ranks)):
            return False
    return True


def are_phases(search: Search, fit: Fit) -> bool:
    """Tell whether the kinds take turns about as often as an oscillation swings, and for long."""
    kinds, n_changes = search.kinds(fit), len(fit.labels.changes)
    if n_changes < _MANY_PHASES or any(FORMS[form].width <= 2 for form in kinds.forms):
        return False
    rows = (search.track.values[n][search.track.seen[n]] for n in kinds.channels)
    return all(np.count_nonzero(np.diff(row > row.mean())) < 3 * n_changes for row in rows)


def are_plain_levels(labels: Labels) -> bool:
    """Tell whether a few levels, which come back, leave little of some channel unexplained."""
    if len(labels.changes) < 3 * labels.n_kinds:
        return False
    return bool(explained_shares(labels.track, labels.kinds).max() > _PLAIN_SHARE)


def find_jumps(search: Search, fit: Fit) -> dict[int, np.ndarray]:
    """Return the steps that a channel's past misses by far, if a fit tells little of its level."""
    steady, shares, jumps = search.steady, explained_shares(search.track, fit.labels.kinds), {}
    for number, (channel, steps) in enumerate(zip(steady.channels, search.track.seen)):
        if FORMS[channel.form].span and shares[number] < 1 - _MOST_OF:
            is_far = np.abs(steady.labels.errors(number, channel, steps)) > _JUMP_SCALES
            jumps[number] = steps[is_far]
    return {number: steps for number, steps in jumps.items() if len(steps)}


def follow_jumps(labels: Labels, jumps: dict[int, np.ndarray]) -> bool:
    """Tell whether a channel's levels are most of its variance, and it mostly jumps to them."""
    track, changes = labels.track, labels.changes
    shares, runs = explained_shares(track, labels.kinds), labels.starts.searchsorted(changes)
    for number, steps in jumps.items():
        seen = track.seen[number]
        row = np.interp(np.arange(track.n_steps), seen, track.values[number, seen])
        gaps = np.diff(np.add.reduceat(row, labels.starts) / labels.lengths)[runs - 1]
        leaps = row.take(changes + 1, mode="clip") - row.take(changes - 2, mode="clip")
        is_jump = np.isin(changes[:, None] + [-1, 0, 1], steps).any(axis=1)
        is_jump &= leaps * gaps > _MOST_OF * gaps**2
        if shares[number] > _MOST_OF and 2 * is_jump.sum() > len(changes):
            return True
    return False


def differ_in_swing(search: Search, labels: Labels, windows: np.ndarray) -> bool:
    """Tell whether a channel's rhythm is plainly wider in some runs, or higher.

    A regression on the past is blind to both, if there is little noise.
    """
    runs, track = np.arange(len(labels.starts)).repeat(labels.lengths), search.track
    are_few_and_long = len(labels.changes) < _MANY_CHANGES and (
        labels.lengths.min() > np.bincount(windows).max()
    )
    for row, seen, steady in zip(track.values, track.seen, search.steady.channels):
        kinds, means = labels.kinds[seen], _means(row[seen], runs[seen])
        swings = row[seen] - means
        sizes = np.sqrt(_means(swings**2, windows[seen]))
        if steady.laws[0, -1] > (1 - _PLAIN_SHARE) * swings.var():
            continue
        is_wider = np.ptp(sizes) > sizes.min() and _explained_share(sizes, kinds) > _PLAIN_SHARE
        is_higher = np.ptp(means) > sizes.max() and are_few_and_long
        if is_wider or (is_higher and _explained_share(swings, windows[seen]) < SLOW_SHARE):
            return True
    return False


def _means(readings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return for each reading the mean of its group."""
    return (np.bincount(groups, readings) / np.maximum(np.bincount(groups), 1))[groups]


def _explained_share(readings: np.ndarray, groups: np.ndarray) -> float:
    return _means(readings, groups).var() / (readings.var() + 1e-300)


def explained_shares(track: Track, groups: np.ndarray) -> np.ndarray:
    """Return the share of each channel's variance that lies between the groups of steps."""
    pairs = zip(track.values, track.seen)
    return np.array([_explained_share(row[seen], groups[seen]) for row, seen in pairs])


def _likeness(labels: np.ndarray, offsets: np.ndarray, most_lags: int) -> np.ndarray:
    """Return by lag how far the longest sequence's labels come back, after they have left."""
    longest = np.diff(offsets).argmax()
    labels = labels[offsets[longest] : offsets[longest + 1]][: 16 * most_lags]
    n_lags, kinds = min(2 * len(labels) // 7, most_lags), np.unique(labels)
    if n_lags < 2 or len(kinds) == 1:
        return np.zeros(1)
    is_kind = (labels == kinds[:, None]).astype(float)
    alike = is_kind.mean(axis=1) @ _correlations(is_kind, n_lags)
    alike *= len(labels) / (len(labels) - np.arange(1, n_lags + 1))
    alike[np.minimum.accumulate(alike) > 0] = 0  # neighbours are alike in any runs
    return alike


def period_of(labels: np.ndarray, offsets: np.ndarray) -> int:
    """Return the period with which labels repeat like a rhythm, or 0."""
    alike = _likeness(labels, offsets, _LONGEST_PERIOD)
    # States that only tend to follow one another soon lose the beat.
    if alike[len(alike) // 2 :].max() <= _RHYTHM_CORRELATION:
        return 0
    first = int((alike > _RHYTHM_CORRELATION).argmax())
    return first + int(alike[first : first + first // 4 + 1].argmax()) + 1


def follow_schedule(labels: np.ndarray, offsets: np.ndarray) -> bool:
    """Tell whether labels mostly come back after a fixed time, as opening hours do."""
    alike = _likeness(labels, offsets, _MOST_LAGS + 100)
    return bool(alike[len(alike) // 3 :].max() > _SCHEDULE_CORRELATION)
