"""From unusual steps to events."""

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus

# Unusual steps with at most this many others between them are one event.
_LONGEST_PAUSE = 5


def join_steps(is_unusual: np.ndarray, steps: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last-plus-one step of each event. None spans two sequences."""
    found = np.flatnonzero(is_unusual)
    sequences = steps.offsets.searchsorted(found, "right")
    is_edge = np.ones(len(found) + 1, bool)
    is_edge[1:-1] = (np.diff(found) > _LONGEST_PAUSE + 1) | (np.diff(sequences) != 0)
    return found[is_edge[:-1]], found[is_edge[1:]] + 1
