"""Unusual symbols: those that surprise the model, and those that hardly ever followed the last."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.fitted.unusual.stretches import stretch_sums
from skstruct._ihmm.fitted.unusual.thresholds import SPARE_FAULTS, learn_tail, threshold
from skstruct._ihmm.reading.corpus import Corpus

# A stretch is unknown once its unseen symbols outnumber the usual ones by this many.
_UNSEEN_SUM = 5.0


class SymbolNorms(NamedTuple):
    """What the training steps showed to be normal."""

    # Of `learn_tail`.
    tail: np.ndarray
    # (2, any): the pairs of neighbours, by rising number, and how often each occurred.
    pairs: np.ndarray
    # The share of steps whose symbol occurred only once, and so of new steps that are unseen.
    unseen_share: float


def learn_symbol_norms(steps: Corpus, surprise: np.ndarray, n_symbols: int) -> SymbolNorms:
    """Return the norms, given the surprise of the first steps and of their sequences' ends."""
    pairs, codes = _pairs(steps, n_symbols), steps.values[steps.values >= 0]
    counted = np.array(np.unique(pairs[pairs >= 0], return_counts=True))
    unseen_share = float(np.sum(np.bincount(codes) == 1) / len(codes))
    return SymbolNorms(learn_tail(surprise), counted, unseen_share)


def check_symbol_norms(stored: dict[str, Any]) -> None:
    """Refuse stored norms of the wrong shape or range."""
    norms = SymbolNorms(**stored)
    check_array("the normal surprises", norms.tail, "float", (2, None), -1e-6)
    check_array("the pairs of symbols", norms.pairs, "int", (2, None), 0)
    require(0 <= norms.unseen_share <= 1, "the share of unseen symbols is out of range")


def unknown_symbols(norms: SymbolNorms, steps: Corpus, n_symbols: int) -> np.ndarray:
    """Tell which steps lie in a stretch of mostly unseen symbols."""
    excess = np.where(steps.values < 0, np.nan, steps.values >= n_symbols)
    excess -= min(0.5 + 2 * norms.unseen_share, 1.0)
    return stretch_sums(excess[:, None], steps.is_start, _UNSEEN_SUM)[:, 0] > _UNSEEN_SUM


def unusual_symbols(
    norms: SymbolNorms, steps: Corpus, surprise: np.ndarray, n_symbols: int, rate: float
) -> np.ndarray:
    """Tell which steps are unusual. `surprise` has a second column, for an end after the step."""
    is_unusual = surprise > threshold(norms.tail, rate / 2)
    pairs, counts = norms.pairs
    if len(pairs):
        # Held out, a pair that occurred c + 1 times has been seen c times.
        shares = np.bincount(counts, counts).cumsum()[1:] / counts.sum()
        faults = min(SPARE_FAULTS / counts.sum(), 1.5 * rate)
        most = np.count_nonzero(shares + 1 / counts.sum() - faults <= rate / 2) - 1
        found = _pairs(steps, n_symbols)
        places = pairs.searchsorted(found).clip(max=len(pairs) - 1)
        is_rare = (counts[places] * (pairs[places] == found) <= min(most, rate * counts.sum())) & (
            found >= 0
        )
        is_unusual |= is_rare & ~np.isnan(surprise)
    return is_unusual.any(axis=1) | unknown_symbols(norms, steps, n_symbols)


def _pairs(steps: Corpus, n_symbols: int) -> np.ndarray:
    """Number each step's pair with the one before or the start, and with the end. -1 is none."""
    codes, edge = np.minimum(steps.values, n_symbols).astype(np.int64), n_symbols + 1
    before = np.where(steps.is_start[:-1], edge, np.roll(codes, 1))
    pairs = np.where((before < 0) | (codes < 0), -1, before * (edge + 1) + codes)
    ends = np.where(steps.is_start[1:] & (codes >= 0), codes * (edge + 1) + edge, -1)
    return np.column_stack((pairs, ends))
