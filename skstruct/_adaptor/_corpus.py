"""The flat arrays that chains and parsers read."""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record

# What is known of a symbol: whether a segment starts with it, and the unit that it lies under.
KNOWN = record(unit="i4", starts="i4")
YES, UNKNOWN, NO = 1, 0, -1
ANYTHING, ANY_UNIT = -1, -2
# What the entries of a lexicon have in place of a sample.
LEXICON = -1


class Corpus(NamedTuple):
    """Sentences, none of them empty, as terminals end to end."""

    terminals: np.ndarray
    offsets: np.ndarray
    samples: np.ndarray  # the sample that each sentence is part of
    copies: np.ndarray | None = None  # how often each sentence occurs, if not once
    roots: np.ndarray | None = None  # the nonterminal that derives each, if not the start
    known: np.ndarray | None = None  # a KNOWN for each symbol
    may_end: np.ndarray | None = None  # whether a segment may end with each symbol, if not with all

    def all_copies(self) -> np.ndarray:
        """Return how often each sentence occurs."""
        return np.ones(len(self.samples), np.int64) if self.copies is None else self.copies

    def all_roots(self) -> np.ndarray:
        """Return the nonterminal that derives each sentence."""
        return np.zeros(len(self.samples), np.int32) if self.roots is None else self.roots

    def postpone_ends(self, is_end: np.ndarray, span: slice = slice(None)) -> np.ndarray:
        """Move each end of a segment, in rows over whole sentences, to the next allowed place."""
        if self.may_end is None:
            return is_end
        allowed, moved = np.flatnonzero(self.may_end[span]), np.zeros_like(is_end)
        starts = np.append(0, allowed + 1)[:-1]
        moved[..., allowed] = np.logical_or.reduceat(is_end, starts, axis=-1)
        return moved

    def are_guided(self) -> np.ndarray:
        """Tell for each sentence whether anything is known that rules out some of its trees."""
        if self.known is None:
            return np.zeros(len(self.samples), bool)
        is_told = self.known["starts"] != UNKNOWN
        is_told[self.offsets[:-1]] = False
        return np.logical_or.reduceat(is_told | (self.known["unit"] != ANYTHING), self.offsets[:-1])
