"""Blocks: the stretches of steps that share a row, and so a state."""

from typing import NamedTuple

import numpy as np


class Blocks(NamedTuple):
    """Block i holds the steps `edges[i]:edges[i + 1]`. `offsets` are those of the sequences."""

    edges: np.ndarray
    offsets: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.edges)


def cut_blocks(step_offsets: np.ndarray, size: int) -> Blocks:
    """Cut each sequence from its first step on. Its last block may be short."""
    counts = -(-np.diff(step_offsets) // size)
    offsets = np.concatenate(([0], counts.cumsum()))
    places = np.arange(offsets[-1]) - offsets[:-1].repeat(counts)
    starts = step_offsets[:-1].repeat(counts) + size * places
    return Blocks(np.append(starts, step_offsets[-1]), offsets)


def block_means(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Average each block's readings. A channel that has none there gives NaN."""
    if len(edges) < 2:
        return values[:0]
    n_seen = np.add.reduceat(~np.isnan(values), edges[:-1], dtype=np.float64)
    return np.add.reduceat(np.nan_to_num(values), edges[:-1]) / np.where(n_seen, n_seen, np.nan)


def spread_runs(edges: np.ndarray, states: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """Return a state per row, given runs over the used rows. Another row follows the one before."""
    return states.repeat(np.diff(edges))[np.maximum(is_used.cumsum() - 1, 0)]


def even_edges(offsets: np.ndarray, length: int) -> np.ndarray:
    """Cut each sequence into runs of about equal length, which is at least this where it can be."""
    pieces = [
        np.linspace(start, stop, max((stop - start) // length, 1) + 1).astype(np.int64)
        for start, stop in zip(offsets, offsets[1:])
    ]
    return np.unique(np.concatenate(pieces))
