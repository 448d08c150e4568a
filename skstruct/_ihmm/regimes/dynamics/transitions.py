"""Readings take time to settle after a change. That time belongs to the new regime."""

import numpy as np

from skstruct._ihmm.regimes.dynamics.labelling import Labels

# A transition lasts at most this share of the mean of the runs on either side.
_BRIEF_SHARE = 1 / 3
# Their levels lie this many of their deviations apart, and its halves this share of that way.
_PLAIN_GAP, _LEAST_PROGRESS = 4.0, 0.15


def without_transitions(labels: Labels) -> Labels:
    """Give the next run the steps of each kind that mostly leads from one level to another."""
    kinds, lengths, is_start = labels.of_runs, labels.lengths, labels.track.is_start
    is_passing = ~is_start[labels.starts] & ~is_start[labels.starts + lengths]
    is_passing &= np.roll(kinds, 1) != np.roll(kinds, -1)
    is_passing &= 2 * lengths <= _BRIEF_SHARE * (np.roll(lengths, 1) + np.roll(lengths, -1))
    leads, edges = np.zeros(len(kinds)), np.append(labels.starts, len(labels.kinds))
    for run in np.flatnonzero(~np.isin(kinds, kinds[~is_passing])):
        leads[run] = any(
            _leads_across(row, *edges[run - 1 : run + 3]) for row in labels.track.values
        )
    is_kept = (2 * np.bincount(kinds, leads) <= np.bincount(kinds))[kinds]
    following = np.flatnonzero(is_kept)[is_kept.cumsum() - is_kept]
    return Labels(labels.track, kinds[following].repeat(lengths))


def _leads_across(readings: np.ndarray, first: int, start: int, stop: int, last: int) -> bool:
    edges = np.array([start, (start + stop) // 2, stop]) - first
    parts = [part[~np.isnan(part)] for part in np.split(readings[first:last], edges)]
    if not all(map(len, parts)):
        return False
    before, early, late, after = map(np.mean, parts)
    is_plain = abs(after - before) > _PLAIN_GAP * max(parts[0].std(), parts[-1].std())
    return bool(is_plain and (late - early) / (after - before) > _LEAST_PROGRESS)
