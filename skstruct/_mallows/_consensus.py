"""The posterior's summary: the segmentation that agrees with the most draws, unit by unit."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from skstruct._numba.jit import kernel


def match_topics(votes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the column of `votes` that is each topic of a draw; topics swap their numbers."""
    n_units, n_topics = votes.shape
    ballots = sparse.csc_array(
        (np.ones(n_units), labels, np.arange(n_units + 1)), shape=(n_topics, n_units)
    )
    return linear_sum_assignment(ballots @ votes, maximize=True)[1]


@kernel
def _find_consensus(
    unit_offsets: np.ndarray, orders: np.ndarray, totals: np.ndarray, labels: np.ndarray
) -> None:
    for document, order in enumerate(orders):
        start, stop = unit_offsets[document], unit_offsets[document + 1]
        # Turn each unit's votes into the most that the units so far can get by each topic.
        for unit in range(start, stop):
            best = 0
            for topic in order:
                best = max(
                    best, totals[unit, topic] + (totals[unit - 1, topic] if unit > start else 0)
                )
                totals[unit, topic] = best
        place = len(order) - 1
        for unit in range(stop - 1, start - 1, -1):
            while place > 0 and totals[unit, order[place - 1]] == totals[unit, order[place]]:
                place -= 1
            labels[unit] = order[place]


def find_consensus(votes: np.ndarray, unit_offsets: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return the labels with the most votes, among the layouts of each document in its order."""
    labels = np.empty(len(votes), dtype=np.int64)
    _find_consensus(unit_offsets, orders, votes.astype(np.int64), labels)
    return labels
