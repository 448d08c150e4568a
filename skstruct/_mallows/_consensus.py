"""The posterior's summary: the segmentation that agrees with the most draws, unit by unit."""

import numpy as np

from skstruct._jit import kernel, subkernel


@subkernel
def _best_layout(votes: np.ndarray, order: np.ndarray, totals: np.ndarray) -> int:
    """Fill `totals[unit, place]` with the most votes that the units so far can get by `place`."""
    for unit in range(len(votes)):
        best = 0
        for place in range(len(order)):
            earlier = totals[unit - 1, place] if unit > 0 else 0
            best = max(best, earlier + votes[unit, order[place]])
            totals[unit, place] = best
    return totals[len(votes) - 1, len(order) - 1]


@kernel
def update_consensus(
    unit_offsets: np.ndarray,
    orders: np.ndarray,
    votes: np.ndarray,
    best_orders: np.ndarray,
    totals: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Keep for each document the better of two orders, and put its best layout in `labels`."""
    for document in range(len(orders)):
        start, stop = unit_offsets[document], unit_offsets[document + 1]
        order, own_votes = best_orders[document], votes[start:stop]
        to_beat = _best_layout(own_votes, order, totals)
        if _best_layout(own_votes, orders[document], totals) >= to_beat:
            for place in range(len(order)):
                order[place] = orders[document, place]
        else:
            _best_layout(own_votes, order, totals)
        place = len(order) - 1
        for unit in range(stop - start - 1, -1, -1):
            while place > 0 and totals[unit, place - 1] == totals[unit, place]:
                place -= 1
            labels[start + unit] = order[place]
