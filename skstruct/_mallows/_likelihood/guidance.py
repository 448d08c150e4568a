"""What the guide says of each unit's topic, as a log likelihood."""

import numpy as np

from skstruct._input.known import UNKNOWN
from skstruct._mallows._corpus import relative_positions
from skstruct._mallows._state import Guide

# No words outweigh this, and sums of it keep their precision.
_RULED_OUT = -1e9


def weigh_positions(log_weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return for each unit the row of a table whose rows cut a document into equal parts."""
    return log_weights[(relative_positions(offsets) * len(log_weights)).astype(np.int64)]


def weigh_names(guide: Guide, offsets: np.ndarray) -> np.ndarray:
    """Return a (units, names + 1) log likelihood that allows a known unit only its own name."""
    evidence = np.zeros((offsets[-1], guide.n_names + 1))
    if guide.positions is not None:
        evidence += weigh_positions(guide.positions, offsets) / guide.power
    units = np.flatnonzero(guide.codes != UNKNOWN)
    evidence[units] = _RULED_OUT
    evidence[units, guide.codes[units]] = 0.0
    return evidence
