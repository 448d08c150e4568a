"""The latent structure of the documents, and what follows from it."""

from typing import NamedTuple

import numpy as np

from skstruct._mallows._corpus import Entries


class Layouts(NamedTuple):
    """Each document's order of all topics (pi), and the number of units that each topic has."""

    orders: np.ndarray  # (documents, places)
    lengths: np.ndarray  # (documents, topics)


def label_units(layouts: Layouts) -> np.ndarray:
    """Return the topic of each unit."""
    orders, lengths = layouts
    return orders.ravel().repeat(np.take_along_axis(lengths, orders, axis=1).ravel())


def describe_segments(labels: np.ndarray, offsets: np.ndarray, n_topics: int) -> np.ndarray:
    """Return for each topic its number of segments, and how far through a document they lie.

    Each topic has a little of a made-up segment, at the place that its number suggests.
    """
    documents = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    positions = (np.arange(len(labels)) + 0.5 - offsets[documents]) / np.diff(offsets)[documents]
    cells = documents * n_topics + labels
    shares = 1 / np.bincount(cells)[cells]
    frequencies = np.bincount(labels, shares, n_topics) + 0.1
    suggested = (np.arange(n_topics) + 0.5) / n_topics
    totals = np.bincount(labels, shares * positions, n_topics) + 0.1 * suggested
    return np.array([frequencies, totals / frequencies])


def tally_words(entries: Entries, labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return how often each word occurs in the units of each topic."""
    units = entries.units + entries.unit_offsets[:-1].repeat(np.diff(entries.entry_offsets))
    cells = entries.words.astype(np.int64) * shape[1] + labels[units]
    return np.bincount(cells, entries.counts, shape[0] * shape[1]).astype(np.int32).reshape(shape)
