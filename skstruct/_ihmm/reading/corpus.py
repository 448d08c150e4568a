"""The sequences as flat arrays."""

from typing import Any, NamedTuple

import numpy as np


class Corpus(NamedTuple):
    """All sequences end to end.

    `values` holds int32 codes of shape (n_steps,), -1 where missing, or float64 readings of shape
    (n_steps, n_channels), NaN where missing. `is_start` marks the first step of each sequence, and
    has one more entry, which is true. If the steps come from X, `timeline` is the `Timeline` that
    leads back to its rows and samples.
    """

    values: np.ndarray
    offsets: np.ndarray
    is_start: np.ndarray
    timeline: Any = None


def make_corpus(values: np.ndarray, offsets: np.ndarray, timeline: Any = None) -> Corpus:
    """Mark where the sequences start."""
    is_start = np.zeros(len(values) + 1, dtype=np.bool_)
    is_start[offsets] = True
    return Corpus(values, offsets, is_start, timeline)


def places_in_sequences(corpus: Corpus) -> np.ndarray:
    """Return how many steps of its sequence come before each step."""
    return np.arange(len(corpus.values)) - corpus.offsets[:-1].repeat(np.diff(corpus.offsets))


def some_steps(corpus: Corpus, n_steps: int, n_stretches: int = 4) -> Corpus:
    """Return at most so many steps, in stretches from the first step to the last."""
    if len(corpus.values) <= n_steps:
        return first_steps(corpus, n_steps)
    size = n_steps // n_stretches
    starts = np.linspace(0, len(corpus.values) - size, n_stretches).astype(np.int64)
    steps = (starts[:, None] + np.arange(size)).ravel()
    is_start = corpus.is_start[steps] | (np.diff(steps, prepend=-2) > 1)
    return make_corpus(corpus.values[steps], np.append(np.flatnonzero(is_start), len(steps)))


def first_steps(corpus: Corpus, n_steps: int) -> Corpus:
    """Return at most so many steps, in sequences that are not empty."""
    return make_corpus(corpus.values[:n_steps], np.unique(np.minimum(corpus.offsets, n_steps)))
