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


def tally_words(entries: Entries, labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return how often each word occurs in the units of each topic."""
    units = entries.units + entries.unit_offsets[:-1].repeat(np.diff(entries.entry_offsets))
    cells = entries.words.astype(np.int64) * shape[1] + labels[units]
    return np.bincount(cells, entries.counts, shape[0] * shape[1]).astype(np.int32).reshape(shape)
