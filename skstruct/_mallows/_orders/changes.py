"""Changes to one document's order of topics, and their prior odds."""

import numpy as np

from skstruct._numba.jit import subkernel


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
