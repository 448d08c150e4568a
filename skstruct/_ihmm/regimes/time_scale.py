"""The window that suits a signal: past its rhythm, and short of its regimes.

Sums of features differ from their neighbours by an amount that, per step, is constant for noise.
It has a hump at the scale of a rhythm or of smoothness, and rises again at that of the regimes.
"""

import numpy as np

from skstruct._ihmm.regimes.settings import REGIMES

_FIRST_SCALE, _FEWEST_SUMS = 4, 16
# The spread has stopped rising where an octave adds less than this factor.
_FLAT = 1.2
# It has passed a rhythm once it has fallen to this share of its height.
_DEEP = 0.4


def first_scale_edges(n_steps: int) -> np.ndarray:
    """Return the edges of the blocks whose features `quiet_window` reads."""
    return np.arange(0, n_steps + 1, _FIRST_SCALE // 2)


def quiet_window(features: np.ndarray) -> float:
    """Return the scale at which the regimes start to show, or infinity if they never do."""
    spreads = _spreads(features) + 1e-9
    is_flat = spreads[1:] < _FLAT * spreads[:-1]
    if not is_flat.any():
        return np.inf
    first = int(is_flat.argmax())
    lowest, highest = (each.accumulate(spreads[first:]) for each in (np.minimum, np.maximum))
    is_low = spreads[first:] <= REGIMES.tolerated_rise * lowest
    valley_ends = np.flatnonzero(is_low & ~np.append(is_low[1:], False))
    end = first + valley_ends[np.argmax(lowest[valley_ends] < _DEEP * highest[valley_ends])]
    return np.inf if end == len(spreads) - 1 else REGIMES.valley_windows * _FIRST_SCALE * 2.0**end


def _spreads(features: np.ndarray) -> np.ndarray:
    """Return the median spread at each octave. Tapered sums miss no multiple of a period."""
    spreads: list[float] = []
    while len(features) >= 2 * _FEWEST_SUMS:
        features = (features[:-2:2] + 2 * features[1:-1:2] + features[2::2]) / 4
        squares = ((features[2:] - features[:-2]) ** 2).sum(axis=1)
        spreads.append(float(np.median(squares)) * 2 ** len(spreads))
    return np.array(spreads)
