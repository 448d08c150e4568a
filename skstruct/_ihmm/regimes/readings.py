"""Readings made fit to summarise: scaled, and without spikes or short gaps."""

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._numba.jit import kernel


def standardize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's mean and deviation. A constant or empty one gets a deviation of 1."""
    centres, scales = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for channel, column in enumerate(values.T):
        seen = column[~np.isnan(column)]
        if len(seen):
            centres[channel] = seen.mean()
            # The mean of equal numbers may differ from them by its rounding.
            if seen.std() > 1e-13 * abs(centres[channel]):
                scales[channel] = seen.std()
            else:
                scales[channel] = abs(centres[channel]) or 1.0
    return centres, scales


def by_roughness(channels: np.ndarray) -> np.ndarray:
    """Return an order of standardised channels that does not depend on that of the columns.

    Random numbers are dealt out in it, so that reordering columns moves no change.
    """
    roughness = [np.nansum(np.abs(np.diff(channel)), dtype=np.float64) for channel in channels]
    return np.argsort(roughness, kind="stable")


def own_shares(noise: np.ndarray) -> np.ndarray:
    """Return what each channel's evidence is worth: channels that move together share one vote."""
    units = noise / (np.linalg.norm(noise, axis=0) + 1e-300)
    chance = min(3 / np.sqrt(len(noise) + 1), 0.9)
    kinship = np.maximum(np.abs(units.T @ units) - chance, 0) / (1 - chance)
    return 1 / np.maximum(kinship.sum(axis=1), 1)


def medians_of_five(readings: np.ndarray) -> np.ndarray:
    """Return the median of each reading and two on either side, which are mirrored at the ends."""
    padded = np.pad(readings, 2, "reflect")
    _replace_by_medians(padded)
    return padded[:-4]


@kernel
def _replace_by_medians(padded: np.ndarray) -> None:
    for step in range(len(padded) - 4):
        a, b, d, e = padded[step], padded[step + 1], padded[step + 3], padded[step + 4]
        one, other = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
        padded[step] = min(max(padded[step + 2], min(one, other)), max(one, other))


def typical_jumps(values: np.ndarray) -> np.ndarray:
    """Return a high quantile of each channel's moves, where it moves at all."""
    jumps = np.zeros(values.shape[1])
    for channel, column in enumerate(values.T):
        moves = np.abs(np.diff(column[~np.isnan(column)]))
        if moves.any():
            jumps[channel] = np.quantile(moves[moves > 0], 0.75, method="lower")
    return jumps


def without_spikes(steps: Corpus, jumps: np.ndarray) -> np.ndarray:
    """Return the readings, each drawn to within a few jumps of the median of the five around it."""
    readings = np.empty_like(steps.values)
    _limit_spikes(steps.values, steps.offsets, REGIMES.spike_jumps * jumps, readings, np.empty(5))
    return readings


@kernel
def _limit_spikes(
    values: np.ndarray, offsets: np.ndarray, limits: np.ndarray, out: np.ndarray, near: np.ndarray
) -> None:
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        for step in range(start, stop):
            for channel in range(len(limits)):
                n_near = 0
                for other in range(max(start, step - 2), min(stop, step + 3)):
                    value, place = values[other, channel], n_near
                    if not np.isnan(value):
                        while place > 0 and near[place - 1] > value:
                            near[place] = near[place - 1]
                            place -= 1
                        near[place] = value
                        n_near += 1
                value = values[step, channel]
                if not np.isnan(value):
                    value = max(value, near[(n_near - 1) // 2] - limits[channel])
                    value = min(value, near[n_near // 2] + limits[channel])
                out[step, channel] = value


@kernel
def bridge_gaps(
    signal: np.ndarray, offsets: np.ndarray, longest: int, reach: int, is_blind: np.ndarray
) -> None:
    """Fill one channel's short gaps with lines, and its others with 0.

    `is_blind` marks the steps within `reach` of one of those others, or of a sequence's end.
    """
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        seen = start - 1
        for step in range(start, stop + 1):
            if step < stop and np.isnan(signal[step]):
                continue
            if seen < start or step == stop or step - seen - 1 > longest:
                for other in range(seen + 1, step):
                    signal[other] = 0.0
                for other in range(max(seen + 1 - reach, start), min(step + reach, stop)):
                    is_blind[other] = True
            else:
                for other in range(seen + 1, step):
                    share = (other - seen) / (step - seen)
                    signal[other] = (1 - share) * signal[seen] + share * signal[step]
            seen = step
