"""Unusual readings, by the errors that the density leaves."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from skstruct._core.stored import check_array
from skstruct._ihmm.fitted.readings.density import Density
from skstruct._ihmm.fitted.readings.filtering import TRUSTED_LAGS, run_filter
from skstruct._ihmm.fitted.readings.seasons import off_season, with_earlier_seasons
from skstruct._ihmm.fitted.unusual.stretches import stretch_sums, usual_highs
from skstruct._ihmm.fitted.unusual.thresholds import learn_tail, threshold
from skstruct._ihmm.reading.corpus import Corpus, make_corpus

# For each of `_signs`: its mean on normal steps; the size above which it counts towards an event,
# and how much more it takes after few training steps, which show little of a sensor's drift; the
# same towards an unknown stretch; and a sum that normal steps reach about once in a million.
_MEANS, _EVENT_SIZES, _ALLOWANCES, _UNKNOWN_SIZES, _SUMS = np.array(
    [
        [0.0, 0.5, 1.4, 1.2, 14.0],
        [0.0, 0.5, 1.4, 1.2, 14.0],
        [1.0, 1.8, 1.6, 2.2, 32.0],
        [1.0, 1.8, 1.6, 2.2, 32.0],
        [1.0, 2.8, 0.8, 3.4, 18.0],
        [0.8, 3.0, 1.0, 3.5, 14.0],
        [0.8, 2.3, 1.0, 5.0, 30.0],
    ]
).T
# The allowances are those after this many steps, and fall with the root of their number.
_ALLOWED_STEPS = 400
_SHIFTS, _LOUD, _STILL, _STILLEST = (0, 1), (2, 3), 4, 4.6
_SHIFT_STEPS, _LONGEST_WAIT = 101, 8
# A state of one or two runs is rare below this share of a typical state's steps.
_RARE_SHARE = 0.15


class Norms(NamedTuple):
    """What the training steps showed to be normal."""

    # The steps after which a change of state is an ordinary one.
    lasting: int
    # (n_states,): the states that are themselves unusual, and so make nothing normal.
    are_rare: np.ndarray
    # Of `learn_tail`.
    tail: np.ndarray
    # (n_channels,): the usual distance from the last seasons.
    season_scales: np.ndarray
    # (2, 2, n_signs, n_channels): for events and unknown stretches, each sign's size and sum.
    limits: np.ndarray


def learn_norms(density: Density, steps: Corpus, labels: np.ndarray) -> Norms:
    """Return the norms of the first training steps, given the states of all. Some may be faults."""
    is_opening = np.diff(labels, prepend=-1) != 0
    is_opening[: len(steps.values)] |= steps.is_start[:-1]
    starts = np.flatnonzero(is_opening)
    lengths, n_states = np.diff(starts, append=len(labels)), density.moves.shape[1]
    lasting = int(np.clip(np.quantile(lengths, 0.2) // 3, 1, _LONGEST_WAIT))
    sizes, n_runs = (np.bincount(some, minlength=n_states) for some in (labels, labels[starts]))
    is_small = sizes < _RARE_SHARE * np.median(sizes[labels])
    are_rare = is_small & (n_runs <= 2) & (sizes > 0)
    are_rare &= sizes[are_rare].sum() < _RARE_SHARE * len(labels)

    readings, is_start = density.standardize(steps.values), steps.is_start
    labels = labels[: len(readings)]
    errors = all_errors = _errors(density, readings, is_start, lasting)[0]
    if are_rare.any():
        errors = _errors(density.without(are_rare), readings, is_start, lasting)[0]
    errors = np.where(are_rare[labels, None, None], np.nan, errors)
    distances = off_season(density, readings, steps.offsets)
    season_scales = np.nan_to_num(pd.DataFrame(distances).quantile(0.8).to_numpy() / 1.28) + 1e-3
    distances, doubt = distances / season_scales, min(np.sqrt(_ALLOWED_STEPS / len(labels)), 1.4)
    limits = np.zeros((2, 2, len(_SUMS), readings.shape[1]))
    for number, (sign, full) in enumerate(
        zip(_signs(errors, distances), _signs(all_errors, distances))
    ):
        sizes, least = (
            _event_sizes(number, usual_highs(sign), doubt, density.wanders),
            _SUMS[number],
        )
        sums = stretch_sums(sign - sizes, is_start, least)
        peaks = np.sort(sums * (np.diff(sums, axis=0, prepend=0) != 0), axis=0)
        # The highest few may be faults.
        limits[0, :, number] = sizes, np.maximum(least, 1.5 * peaks[-3 - len(labels) // 1000 :][0])
        sizes = np.maximum(_UNKNOWN_SIZES[number], sizes)
        peaks = stretch_sums(full - sizes, is_start, least).max(axis=0)
        limits[1, :, number] = sizes, np.maximum(least, 1.5 * peaks)
    is_calm = ~_in_stretches(errors, distances, is_start, limits[0]).any(axis=1)
    return Norms(
        lasting, are_rare, learn_tail(_step_scores(errors)[is_calm]), season_scales, limits
    )


def _event_sizes(sign: int, highs: np.ndarray, doubt: float, wanders: np.ndarray) -> np.ndarray:
    """Return each channel's size of a sign, given how high that usually runs in training."""
    least = _EVENT_SIZES[sign] + doubt * _ALLOWANCES[sign]
    sizes = np.maximum(least, highs + (_EVENT_SIZES[sign] - _MEANS[sign]) / 2)
    if sign in _SHIFTS:  # a channel that wanders may also change its pace
        return sizes * np.where(wanders, 1.5, 1.0)
    if sign in _LOUD:  # noise that has rough spells will have rougher ones
        return np.maximum(sizes, highs + 2 * (highs - _MEANS[sign]))
    if sign == _STILL:  # the more often readings repeat, the less each repeat says
        return np.maximum(sizes, _STILLEST + 0.8 * np.log(np.maximum(highs / _STILLEST, 0.01)))
    return sizes


def check_norms(stored: dict[str, Any], n_states: int, n_channels: int) -> None:
    """Refuse stored norms of the wrong shape or range."""
    norms = Norms(**stored)
    check_array("the wait for a change", np.array(norms.lasting), "int", (), 1, _LONGEST_WAIT)
    check_array("the rare states", norms.are_rare, "bool", (n_states,))
    check_array("the normal scores", norms.tail, "float", (2, None), 0)
    check_array("the seasons' scales", norms.season_scales, "float", (n_channels,), 1e-3)
    check_array("the normal stretches", norms.limits, "float", (2, 2, len(_SUMS), n_channels), 0)


def unknown_steps(density: Density, norms: Norms, steps: Corpus) -> np.ndarray:
    """Tell which steps lie in a stretch that is unlike all the training steps."""
    readings = density.standardize(steps.values)
    errors = _errors(density, readings, steps.is_start, norms.lasting)[0]
    seasons = np.full(readings.shape, np.nan)  # a holiday is unusual, but in no other regime
    is_unknown = _in_stretches(errors, seasons, steps.is_start, norms.limits[1]).sum(axis=1) > 0
    # A few steps beside an unknown stretch are too few to show a known state.
    starts = np.flatnonzero(steps.is_start[:-1] | np.diff(is_unknown, prepend=False))
    sizes = np.diff(starts, append=len(is_unknown))
    is_whole = steps.is_start[starts] & steps.is_start[starts + sizes]
    return is_unknown | ((sizes <= _LONGEST_WAIT) & ~is_whole).repeat(sizes)


def unusual_steps(
    density: Density, norms: Norms, steps: Corpus, rate: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Tell which steps are unusual, which of those stand a second look, and each channel's part.

    A fault also upsets the steps that regress on it, and a first season has none before it to go
    by. So the second look doubts the unusual steps, and supplies the usual season. Last come the
    steps' log densities, in standard units and without the rare states.
    """
    # Half of the rate is kept for stretches, and for the steps between those of one event.
    highest = threshold(norms.tail, rate / 2)
    n_numbers = max(density.are_numbers.sum(), 1)
    highest = max(highest, stats.norm.isf(rate / 2 / n_numbers) ** 2 / 2)
    density, readings = density.without(norms.are_rare), density.standardize(steps.values)

    distances = off_season(density, readings, steps.offsets) / norms.season_scales

    def look(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stretches = _in_stretches(errors, distances, steps.is_start, norms.limits[0])
        return (_step_scores(errors) > highest) | stretches.any(axis=1), stretches

    errors, scores = _errors(density, readings, steps.is_start, norms.lasting)
    is_unusual, stretches = look(errors)
    # What its parents leave of a channel's error may be their fault, so it counts less.
    blame = np.nan_to_num(errors[:, 0] ** 2 + errors[:, 1] ** 2 / 10) + highest * stretches
    if density.reach <= TRUSTED_LAGS and not density.periods.any():  # it would see the same
        return is_unusual, is_unusual, blame, scores
    for sequence in np.unique(steps.offsets.searchsorted(np.flatnonzero(is_unusual), "right") - 1):
        rows = slice(*steps.offsets[sequence : sequence + 2])
        longer = with_earlier_seasons(density, readings[rows])
        n_added = len(longer) - len(readings[rows])
        is_start = make_corpus(longer, np.array([0, len(longer)])).is_start
        is_doubted = np.pad(is_unusual[rows], (n_added, 0))
        errors[rows] = _errors(density, longer, is_start, norms.lasting, is_doubted)[0][n_added:]
    return is_unusual, is_unusual & look(errors)[0], blame, scores


def _errors(
    density: Density,
    readings: np.ndarray,
    is_start: np.ndarray,
    lasting: int,
    is_doubted: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the errors in the state that has lasted, or near a change the best, and the scores."""
    found = run_filter(density, readings, is_start, lasting=lasting, is_doubted=is_doubted)[0]
    settled, likeliest = found.states.T
    is_change = (np.diff(settled, prepend=settled[:1]) != 0) & ~is_start[:-1]
    is_near = ndimage.maximum_filter1d(is_change, 2 * lasting + 1, mode="constant", origin=-lasting)
    # At the end of a sequence, a change has had no time to last.
    is_cut_short = is_start[1:] & (settled != likeliest)
    is_near |= ndimage.maximum_filter1d(
        is_cut_short, lasting, mode="constant", origin=-(lasting // 2)
    )
    return np.where(is_near[:, None, None], found.errors[:, 1], found.errors[:, 0]), found.scores


def _step_scores(errors: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(errors[:, 1] ** 2, axis=1) / 2


def _signs(errors: np.ndarray, off_seasons: np.ndarray) -> Iterator[np.ndarray]:
    """Yield how each channel is too high, too low, too loud, out of step, too still or too far.

    Each is bounded, so that a few wild steps make no stretch.
    """
    own, left, distances = errors.swapaxes(0, 1)
    tame = np.clip(own, -3, 3)
    yield from (tame, -tame)
    for sizes in (tame, np.clip(left, -3, 3)):  # less any shift, which has signs of its own
        shifts = ndimage.uniform_filter1d(np.nan_to_num(sizes), _SHIFT_STEPS, axis=0)
        yield np.minimum(sizes**2, (sizes - shifts) ** 2)
    yield -np.log(np.diff(own, axis=0, prepend=np.nan) ** 2 / 2 + np.exp(-_STILLEST))
    yield from (np.minimum(distances, 6), np.minimum(off_seasons, 6))


def _in_stretches(
    errors: np.ndarray, off_seasons: np.ndarray, is_start: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    found = np.zeros(errors[:, 0].shape, bool)
    for sign, sizes, sums, least in zip(_signs(errors, off_seasons), *limits, _SUMS):
        found |= stretch_sums(sign - sizes, is_start, least) > sums
    return found
