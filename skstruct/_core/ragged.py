"""Ragged data in its two forms: flat arrays with offsets, and one object per sample."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np


def offsets_of(lengths: Iterable[int]) -> np.ndarray:
    """Return where each sample starts in a flat array, followed by where the last one ends."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, dtype=np.int64)
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


def to_ragged(items: Sequence[Any]) -> np.ndarray:
    """Return a 1-D object array of the items, even if they all have one length."""
    return np.fromiter(items, dtype=object, count=len(items))


def split_flat(flat: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
    """Cut a flat array into one view per sample."""
    return [flat[start:stop] for start, stop in pairwise(offsets.tolist())]


def batches(offsets: np.ndarray, size: int) -> Iterator[tuple[int, int]]:
    """Yield ranges (first, stop) of samples, each one sample or at most `size` items."""
    first = 0
    while first < len(offsets) - 1:
        stop = max(first + 1, int(np.searchsorted(offsets, offsets[first] + size, "right")) - 1)
        yield first, stop
        first = stop


def runs(labels: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (label, start, stop) for each run of equal labels."""
    if len(labels) == 0:
        return []
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [(int(labels[start]), start, stop) for start, stop in pairwise(edges)]


def label_shares(structures: Sequence[np.ndarray], n_labels: int) -> np.ndarray:
    """Return the share of each label in each sample; an empty sample has a row of zeros."""
    shares = np.zeros((len(structures), n_labels))
    for row, labels in zip(shares, structures):
        row += np.bincount(labels, minlength=n_labels) / max(len(labels), 1)
    return shares
