"""The sequences as flat arrays."""

from typing import NamedTuple

import numpy as np


class Corpus(NamedTuple):
    """All sequences end to end.

    `values` holds int32 codes of shape (n_steps,), -1 where missing, or float64 readings of shape
    (n_steps, n_channels), NaN where missing. `is_start` marks the first step of each sequence, and
    has one more entry, which is true.
    """

    values: np.ndarray
    offsets: np.ndarray
    is_start: np.ndarray


def make_corpus(values: np.ndarray, offsets: np.ndarray) -> Corpus:
    """Mark where the sequences start."""
    is_start = np.zeros(len(values) + 1, dtype=np.bool_)
    is_start[offsets] = True
    return Corpus(values, offsets, is_start)
