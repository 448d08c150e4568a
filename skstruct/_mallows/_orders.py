"""Orders of topics: moving one topic, and renumbering them all."""

import math

import numpy as np

from skstruct._jit import kernel, subkernel


@subkernel
def move_topic(order: np.ndarray, source: int, target: int) -> None:
    """Move the topic at one place to another, and close the gap."""
    topic, step = order[source], 1 if target > source else -1
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = topic


@subkernel
def weigh_places(order: np.ndarray, topic: int, dispersion: np.ndarray, out: np.ndarray) -> int:
    """Return the topic's place, and fill `out` with the log prior odds of moving it to each.

    Counting outwards from a possible order never subtracts one infinite dispersion from another.
    """
    present = 0
    while order[present] != topic:
        present += 1
    out[present] = 0.0
    for place in range(present + 1, len(order)):
        other = order[place]
        out[place] = out[place - 1] + (dispersion[other] if other < topic else -dispersion[topic])
    for place in range(present - 1, -1, -1):
        other = order[place]
        out[place] = out[place + 1] + (dispersion[topic] if other > topic else -dispersion[other])
    return present


@subkernel(inline=True)
def _cost(earlier: int, later: int, dispersion: np.ndarray) -> float:
    return dispersion[later] if earlier > later else 0.0


@subkernel
def weigh_exchange(order: np.ndarray, left: int, right: int, dispersion: np.ndarray) -> float:
    """Return the log prior odds of exchanging the topics at two places, `left` <= `right`."""
    early, late = order[left], order[right]
    gain = _cost(early, late, dispersion) - _cost(late, early, dispersion)
    for place in range(left + 1, right):
        gain += _cost(early, order[place], dispersion) + _cost(order[place], late, dispersion)
        gain -= _cost(late, order[place], dispersion) + _cost(order[place], early, dispersion)
    return gain


@kernel
def count_precedences(orders: np.ndarray, precedes: np.ndarray) -> None:
    """Add to entry (i, j) the number of documents in which topic i precedes topic j."""
    for order in orders:
        for place in range(len(order)):
            for later in range(place + 1, len(order)):
                precedes[order[place], order[later]] += 1


@subkernel
def _inversion_cost(
    precedes: np.ndarray, ranking: np.ndarray, dispersion: np.ndarray, low: int, high: int
) -> float:
    """Sum the penalties that change if the topics numbered `low` and `high` swap numbers."""
    cost = 0.0
    for number in range(low, high + 1):
        count = 0
        if number == low or number == high:
            for greater in range(number + 1, len(ranking)):
                count += precedes[ranking[greater], ranking[number]]
        else:
            count = precedes[ranking[high], ranking[number]]
        if count > 0:
            cost += count * dispersion[number]
    return cost


@kernel
def swap_numbers(
    rng: np.random.Generator, precedes: np.ndarray, dispersion: np.ndarray, ranking: np.ndarray
) -> None:
    """Make Metropolis swaps in `ranking`, the canonical order of the topics."""
    for low in range(len(ranking) - 1):
        for high in range(low + 1, len(ranking)):
            # Without this, a flat posterior would accept the same swaps in every sweep.
            if rng.random() < 0.25:
                continue
            gain = _inversion_cost(precedes, ranking, dispersion, low, high)
            ranking[low], ranking[high] = ranking[high], ranking[low]
            gain -= _inversion_cost(precedes, ranking, dispersion, low, high)
            if rng.random() >= math.exp(min(gain, 0.0)):
                ranking[low], ranking[high] = ranking[high], ranking[low]
