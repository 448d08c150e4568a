"""The likeliest order and segment lengths of documents, under a fitted model."""

from typing import NamedTuple

import numpy as np

from skstruct._mallows._inference.segments import (
    BACKWARD,
    FORWARD,
    Workspace,
    append_segment,
    best_start,
    start_at,
)
from skstruct._mallows._logsum import max_dot
from skstruct._mallows._orders.changes import move_topic, weigh_exchange, weigh_places
from skstruct._numba.jit import kernel, subkernel

# A move must gain more than rounding could, so that the search ends.
_MIN_GAIN = 1e-6
# Moving the boundaries seldom wins back more nats than this after an exchange.
_MAX_EXCHANGE_LOSS = 12.0
_WORK_PER_CALL = 4_000_000  # topics times gaps, over the topics that one document has moved


class Chains(NamedTuple):
    """Work space of the local search."""

    forward: np.ndarray  # (n, gap): the first n topics cover the units before the gap
    backward: np.ndarray  # (n, gap): the last n topics cover those after it
    place_weights: np.ndarray
    progress: np.ndarray  # where the search paused: the next topic, and the number that have stayed


def allocate_chains(n_topics: int, n_gaps: int) -> Chains:
    """Make room for any one document."""
    forward, backward = np.empty((2, n_topics, n_gaps))
    return Chains(forward, backward, np.empty(n_topics), np.zeros(2, dtype=np.int64))


@subkernel
def _accumulate(log_weights: np.ndarray, cumulative: np.ndarray) -> None:
    for topic in range(len(cumulative)):
        cumulative[topic, 0] = 0.0
        for unit in range(len(log_weights)):
            cumulative[topic, unit + 1] = cumulative[topic, unit] + log_weights[unit, topic]


@subkernel
def _leading_cost(topic: int, placed: int, dispersion: np.ndarray) -> float:
    """Return the penalty of a topic that follows those in the bit set `placed`."""
    cost = 0.0
    for other in range(topic + 1, len(dispersion)):
        if placed >> other & 1:
            cost += dispersion[topic]
    return cost


@subkernel
def _search_subsets(
    cumulative: np.ndarray,
    size: int,
    dispersion: np.ndarray,
    rows: np.ndarray,
    work: Workspace,
    order: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Find the best order exactly. Row s holds the best weights of the topics in the bit set s."""
    n_topics, row = len(order), work.row[:size]
    start_at(0, rows[0, :size])
    for subset in range(1, 1 << n_topics):
        start_at(-1, rows[subset, :size])
        for topic in range(n_topics):
            if subset >> topic & 1:
                source = rows[subset ^ (1 << topic), :size]
                append_segment(source, cumulative[topic], FORWARD, True, work, row)
                cost = _leading_cost(topic, subset, dispersion)
                for gap in range(size):
                    rows[subset, gap] = max(rows[subset, gap], row[gap] - cost)
    subset, bounds[-1] = (1 << n_topics) - 1, size - 1
    for place in range(n_topics - 1, -1, -1):
        best, end = -np.inf, bounds[place + 1]
        for topic in range(n_topics - 1, -1, -1):
            if subset >> topic & 1:
                start, value = best_start(rows[subset ^ (1 << topic)], cumulative[topic], end, work)
                value -= _leading_cost(topic, subset, dispersion)
                if value > best:
                    best, bounds[place], order[place] = value, start, topic
        subset ^= 1 << int(order[place])


@subkernel
def _chain(
    order: np.ndarray,
    first: int,
    stop: int,
    direction: int,
    cumulative: np.ndarray,
    size: int,
    work: Workspace,
    rows: np.ndarray,
) -> None:
    """Extend row `first` up to row `stop`; row n has n topics from one end of `order`."""
    start_at(0 if direction == FORWARD else size - 1, rows[0, :size])
    for n in range(first, stop):
        topic = order[n if direction == FORWARD else len(order) - 1 - n]
        append_segment(rows[n, :size], cumulative[topic], direction, True, work, rows[n + 1])


@subkernel(inline=True)
def _is_better(weight: float, present: float) -> bool:
    return weight > present + _MIN_GAIN + 1e-12 * abs(present)


@subkernel
def _reinsert_topics(
    cumulative: np.ndarray,
    size: int,
    dispersion: np.ndarray,
    chains: Chains,
    work: Workspace,
    order: np.ndarray,
) -> bool:
    """Move one topic at a time to its best place, until none gains; or pause, and return False."""
    n_topics, last, row = len(order), len(order) - 1, work.row[:size]
    forward, backward, weights = chains.forward, chains.backward, chains.place_weights
    topic, n_settled = chains.progress[0], chains.progress[1]
    n_forward = n_backward = spent = 0
    while n_settled < n_topics:
        if spent > _WORK_PER_CALL:
            chains.progress[0], chains.progress[1] = topic, n_settled
            return False
        spent += n_topics * size
        chosen = weigh_places(order, topic, dispersion, weights)
        move_topic(order, chosen, last)
        n_forward, n_backward = min(n_forward, chosen), min(n_backward, last - chosen)
        _chain(order[:last], n_forward, last, FORWARD, cumulative, size, work, forward)
        _chain(order[:last], n_backward, last, BACKWARD, cumulative, size, work, backward)
        for place in range(n_topics):
            append_segment(forward[place, :size], cumulative[topic], FORWARD, True, work, row)
            weights[place] += max_dot(row, backward[last - place])
        n_settled += 1
        for place in range(n_topics):
            if _is_better(weights[place], weights[chosen]):
                chosen, n_settled = place, 1
        move_topic(order, last, chosen)
        n_forward, n_backward = chosen, last - chosen
        topic = (topic + 1) % n_topics
    chains.progress[0] = chains.progress[1] = 0
    return True


@subkernel(inline=True)
def _span(cumulative: np.ndarray, edges: np.ndarray, place: int) -> float:
    return cumulative[edges[place + 1]] - cumulative[edges[place]]


@subkernel
def _exchange_topics(
    cumulative: np.ndarray,
    dispersion: np.ndarray,
    chains: Chains,
    edges: np.ndarray,
    work: Workspace,
    order: np.ndarray,
) -> bool:
    """Make the best exchange of two topics, if one gains. The forward chain must be filled."""
    last, size = len(order) - 1, edges[-1] + 1
    forward, backward, row = chains.forward, chains.backward, work.row[:size]
    _chain(order, 0, last, BACKWARD, cumulative, size, work, backward)
    best, best_left, best_right = max_dot(forward[1, :size], backward[last]), 0, 0
    for left in range(last):
        for right in range(left + 2, last + 1):
            early, late = cumulative[order[left]], cumulative[order[right]]
            gain = _span(late, edges, left) - _span(early, edges, left)
            gain += _span(early, edges, right) - _span(late, edges, right)
            odds = weigh_exchange(order, left, right, dispersion)
            if gain == 0.0 or gain + odds < -_MAX_EXCHANGE_LOSS:
                continue
            append_segment(forward[left, :size], late, FORWARD, True, work, row)
            for place in range(left + 1, right):
                append_segment(row, cumulative[order[place]], FORWARD, True, work, row)
            append_segment(row, early, FORWARD, True, work, row)
            weight = max_dot(row, backward[last - right]) + odds
            if _is_better(weight, best):
                best, best_left, best_right = weight, left, right
    order[best_left], order[best_right] = order[best_right], order[best_left]
    return best_right > 0


@kernel
def decode_exactly(
    log_weights: np.ndarray,
    offsets: np.ndarray,
    dispersion: np.ndarray,
    cumulative: np.ndarray,
    rows: np.ndarray,
    work: Workspace,
    orders: np.ndarray,
    edges: np.ndarray,
    documents: np.ndarray,
) -> int:
    """Fill `orders` with the best, and `edges` with the bounds of their segments.

    Return the document to go on with.
    """
    for document in documents:
        order, bounds = orders[document], edges[document]
        size = offsets[document + 1] - offsets[document] + 1
        _accumulate(log_weights[offsets[document] : offsets[document + 1]], cumulative)
        _search_subsets(cumulative, size, dispersion, rows, work, order, bounds)
    return int(documents[-1]) + 1


@kernel
def decode_locally(
    log_weights: np.ndarray,
    offsets: np.ndarray,
    dispersion: np.ndarray,
    cumulative: np.ndarray,
    chains: Chains,
    work: Workspace,
    orders: np.ndarray,
    edges: np.ndarray,
    documents: np.ndarray,
) -> int:
    """Like `decode_exactly`, but improve `orders` until no move or exchange of a topic gains."""
    for document in documents:
        order, bounds = orders[document], edges[document]
        size = offsets[document + 1] - offsets[document] + 1
        _accumulate(log_weights[offsets[document] : offsets[document + 1]], cumulative)
        last, is_improved = len(order) - 1, True
        while is_improved:
            if not _reinsert_topics(cumulative, size, dispersion, chains, work, order):
                return int(document)
            _chain(order, 0, last, FORWARD, cumulative, size, work, chains.forward)
            bounds[-1] = size - 1
            for place in range(last, -1, -1):
                topic, end = order[place], bounds[place + 1]
                bounds[place] = best_start(chains.forward[place], cumulative[topic], end, work)[0]
            is_improved = _exchange_topics(cumulative, dispersion, chains, bounds, work, order)
    return int(documents[-1]) + 1
