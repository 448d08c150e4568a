"""Allow for what the fitted PCFG leaves out: another fit would have learnt another lexicon.

Parses under one PCFG agree far more than fits do. So their shares are softened by the rates at
which two distant draws of the training data disagree.
"""

import numpy as np

from skstruct._adaptor._corpus import Corpus

# The places of the rates: of boundaries that vanish, of gaps that gain one, and of lost segments.
_VANISHED, _GAINED, _LOST = range(3)


def measure_doubt(first: np.ndarray, last: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Return the rates of disagreement between two draws, where nothing is known."""
    one, other = (np.unpackbits(draw, count=len(corpus.terminals)) > 0 for draw in (first, last))
    is_free = np.repeat(~corpus.are_guided(), np.diff(corpus.offsets))
    is_gap = is_free & _are_open(corpus)
    is_lost = are_lost(one, other[None])[0]
    shares = ~other[one & is_gap], other[~one & is_gap], is_lost[is_free[one]]
    return np.array([share.sum() / max(1, len(share)) for share in shares]).clip(max=0.5)


def are_lost(is_end: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each row of ends, and each segment of `is_end`, whether that row lacks it."""
    ends, is_wrong = np.flatnonzero(is_end), others != is_end
    is_lost = np.logical_or.reduceat(is_wrong, np.append(0, ends[:-1] + 1), axis=1)
    is_lost[:, 1:] |= is_wrong[:, ends[:-1]]
    return is_lost


def soften_boundaries(shares: np.ndarray, doubt: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Return the probability of an end after each symbol, given its share of the parses."""
    softened = shares * (1 - doubt[_VANISHED]) + (1 - shares) * doubt[_GAINED]
    return np.where(_are_open(corpus), softened, shares)


def soften_segments(
    shares: np.ndarray, doubt: np.ndarray, corpus: Corpus, is_end: np.ndarray, is_learnt: np.ndarray
) -> np.ndarray:
    """Return the probability of each segment, given its share of the parses."""
    is_open, ends = _are_open(corpus), np.flatnonzero(is_end)
    n_open = np.cumsum(is_open)[ends]
    has_choice = np.diff(n_open, prepend=0) > 0
    has_choice[1:] |= is_open[ends[:-1]]
    return np.where(is_learnt & has_choice, shares + (1 - 2 * shares) * doubt[_LOST], shares)


def _are_open(corpus: Corpus) -> np.ndarray:
    """Tell for each symbol whether it is up to the grammar that a segment ends with it."""
    is_open = (
        np.ones(len(corpus.terminals), bool) if corpus.may_end is None else corpus.may_end.copy()
    )
    is_open[corpus.offsets[1:] - 1] = False
    return is_open
