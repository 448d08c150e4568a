"""Moves on a sentence that occurs many times, whose cost does not grow with that number.

Copies with the same tree share a row. One move changes the tree of all of them together, if they
all agree. The other is the ordinary move, on one copy taken at random, and reaches every state of
the repeated data.
"""

import math

import numpy as np

from skstruct._adaptor._franchise.counting import count_copies, count_tree
from skstruct._adaptor._franchise.packing import gather
from skstruct._adaptor._franchise.records import TOKENS, Franchise
from skstruct._adaptor._moves.metropolis import CHANGED, REJECTED, Mover, Window, resample
from skstruct._core.ragged import offsets_of
from skstruct._numba.jit import subkernel


@subkernel(inline=True)
def resample_copies(
    rng: np.random.Generator, franchise: Franchise, mover: Mover, window: Window, n_copies: int
) -> tuple[int, int]:
    """Do `resample` for copies that move together, by delayed acceptance.

    The first copy makes the ordinary move without the others. That is kept according to the
    probability that they would follow it.
    """
    before, n_others = window.tokens, n_copies - 1
    log_before = count_copies(franchise, before, -n_others) if n_others > 0 else 0.0
    outcome, size = resample(rng, franchise, mover, window)
    if n_others == 0:
        return outcome, size
    if outcome == CHANGED:
        after, stack = mover.scratch.after[:size], mover.scratch.integers
        log_ratio = min(count_copies(franchise, after, n_others) - log_before, 0.0)
        if len(before) == 0 or rng.random() < math.exp(mover.inverse_temperature * log_ratio):
            return outcome, size
        count_copies(franchise, after, -n_others)
        count_tree(franchise, after, -1, stack)
        count_tree(franchise, before, 1, stack)
        outcome = REJECTED
    count_copies(franchise, before, n_others)
    return outcome, 0


def choose_copies(rng: np.random.Generator, rows: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return the row of a random copy of each sentence that has several."""
    repeated = np.flatnonzero(copies > 1)
    chosen = offsets_of(copies)[repeated] + rng.integers(copies[repeated])
    return np.searchsorted(np.cumsum(rows["copies"]), chosen, "right")


def split_off(
    franchise: Franchise, rows: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give one copy of each chosen row a row and tokens of its own; return all rows, and those."""
    singles = rows[chosen]
    tokens = gather(franchise.tokens, singles["label_start"], singles["label_size"])
    offsets = franchise.used[TOKENS] + offsets_of(singles["label_size"])
    franchise.tokens[offsets[0] : offsets[-1]], franchise.used[TOKENS] = tokens, offsets[-1]
    singles["label_start"], singles["copies"] = offsets[:-1], 1
    rows["copies"][chosen] -= 1
    rows = np.insert(rows, chosen, singles)
    is_single = np.zeros(len(rows), bool)
    is_single[chosen + np.arange(len(chosen))] = True
    is_left = rows["copies"] > 0
    return rows[is_left], np.flatnonzero(is_single[is_left])


def merge_back(
    franchise: Franchise, rows: np.ndarray, singles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Let each single take in any row of its sentence with the same tree.

    Return the rows that are left, and for each sentence that of its single, or its only one.
    """
    shown = np.flatnonzero(np.diff(rows["sentence"], prepend=-1))
    shown[rows["sentence"][singles]] = singles
    partners, starts, sizes = shown[rows["sentence"]], rows["label_start"], rows["label_size"]
    others = np.flatnonzero((partners != np.arange(len(rows))) & (sizes == sizes[partners]))
    own, theirs = (
        gather(franchise.tokens, starts[which], sizes[others])
        for which in (others, partners[others])
    )
    same = others[np.diff(offsets_of(own != theirs)[offsets_of(sizes[others])]) == 0]
    np.add.at(rows["copies"], partners[same], rows["copies"][same])
    return np.delete(rows, same), shown - np.searchsorted(same, shown)
