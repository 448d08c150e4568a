"""The likely part of a lattice that is too large to sum over.

Each level keeps a limited number of sets. The likeliest stay for certain; of the others a
systematic sample stays, weighted up to stand for the rest (Fearnhead and Clifford 2003). Dropping
them instead would lose more the more topics there are, and so favour small models.
"""

from typing import NamedTuple

import numpy as np

from skstruct._mallows._inference.lattice import Edges, leaving_edges, push_forward, slice_edges
from skstruct._mallows._inference.segments import (
    BACKWARD,
    FORWARD,
    NEGLIGIBLE,
    Workspace,
    append_segment,
)
from skstruct._mallows._logsum import IMPOSSIBLE, log_add, max_dot
from skstruct._mallows._settings import TUNING
from skstruct._numba.jit import kernel, subkernel

_CACHE_CELLS = 2**19
_GOLDEN_RATIO = 1.618033988749895


class Outlooks(NamedTuple):
    """A cache of the best weight of the rest of a document, for sets of topics in a fixed order."""

    order: np.ndarray
    topic_keys: np.ndarray  # a set's key is the exclusive or of these
    keys: np.ndarray
    rows: np.ndarray


@subkernel
def _look_ahead(
    placed: np.ndarray, cumulative: np.ndarray, cache: Outlooks, work: Workspace
) -> int:
    """Return the row of the cache that holds the outlook of the topics not yet placed."""
    key, n_slots = 0, len(cache.keys) - 1
    known_place, known_key, slot = len(placed), 0, n_slots
    for place in range(len(placed) - 1, -1, -1):
        if not placed[cache.order[place]]:
            key ^= cache.topic_keys[cache.order[place]]
            if cache.keys[key & (n_slots - 1)] == key:
                known_place, known_key, slot = place, key, key & (n_slots - 1)
    for place in range(known_place - 1, -1, -1):
        topic = cache.order[place]
        if not placed[topic]:
            known_key ^= cache.topic_keys[topic]
            source, slot = cache.rows[slot], known_key & (n_slots - 1)
            append_segment(source, cumulative[topic], BACKWARD, True, work, cache.rows[slot])
            cache.keys[slot] = known_key
    return slot


@kernel
def _rate_nodes(
    edges: Edges,
    placed: np.ndarray,
    forward: np.ndarray,
    cumulative: np.ndarray,
    cache: Outlooks,
    work: Workspace,
    ratings: np.ndarray,
) -> None:
    """Add to each target's rating about the weight of the paths that go on in the cache's order."""
    for edge, target in enumerate(edges.targets):
        slot = _look_ahead(placed[target], cumulative, cache, work)
        source, topic = forward[edges.sources[edge]], edges.topics[edge]
        append_segment(source, cumulative[topic], FORWARD, True, work, work.row)
        weight = max_dot(cache.rows[slot], work.row) + edges.log_weights[edge]
        ratings[target] = log_add(ratings[target], weight)


def _thin(ratings: np.ndarray, width: int, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Return at most `width` nodes, and the chance that each had of being kept."""
    ranking = np.argsort(-ratings, kind="stable")
    weights = np.exp(
        np.maximum(TUNING.beam_power * (ratings[ranking] - ratings[ranking[0]]), -200.0)
    )
    # A node that floats could not tell from nothing needs no certain place.
    threshold = np.exp(-TUNING.beam_power * NEGLIGIBLE)
    if len(weights) > width:
        tails = np.cumsum(weights[::-1])[::-1]
        threshold = max(threshold, (tails[:width] / np.arange(width, 0, -1)).min())
    chances = np.minimum(weights / threshold, 1.0)
    is_kept = np.diff(np.floor(np.cumsum(chances) + offset), prepend=0.0) > 0
    return ranking[is_kept], chances[is_kept]


def likely_lattice(
    cumulative: np.ndarray,
    dispersion: np.ndarray,
    order: np.ndarray,
    work: Workspace,
) -> tuple[Edges, np.ndarray]:
    """Return a lattice around a likely order, and the forward log weights of its nodes."""
    n_topics, size = cumulative.shape
    width = int(TUNING.beam_edges / n_topics * min(1.0, TUNING.beam_gaps / size))
    width = max(TUNING.least_beam_width, width)
    n_slots = 2 ** max(6, (_CACHE_CELLS // max(size, 64)).bit_length())
    topic_keys: np.ndarray = np.random.default_rng(0).integers(2**62, size=(n_topics,))
    cache = Outlooks(
        order, topic_keys, np.zeros(n_slots + 1, np.int64), np.empty((n_slots + 1, size))
    )
    cache.rows[-1], cache.rows[-1, -1] = IMPOSSIBLE, 0.0
    places = np.argsort(order)
    pair_costs = np.tril(places[:, None] < places) * dispersion

    keys, placed = np.zeros(1, dtype=np.int64), np.zeros((1, n_topics), dtype=bool)
    forward, levels, n_earlier = [np.full((1, size), IMPOSSIBLE)], [], 0
    forward[0][0, 0] = 0.0
    for level in range(1, n_topics + 1):
        sources, topics, log_weights = leaving_edges(placed, dispersion)
        keys, firsts, targets = np.unique(
            keys[sources] ^ topic_keys[topics], return_index=True, return_inverse=True
        )
        edges = Edges(sources, targets, topics, log_weights)
        placed = placed[sources[firsts]]
        placed[np.arange(len(keys)), topics[firsts]] = True
        ratings = np.full(len(keys), IMPOSSIBLE)
        for first, stop in slice_edges(edges, size * (n_topics + 1 - level)):
            some = edges.select(slice(first, stop))
            _rate_nodes(some, placed, forward[-1], cumulative, cache, work, ratings)
        ratings -= (~placed @ pair_costs * ~placed).sum(axis=1)

        kept, chances = _thin(ratings, width, (size + level) * _GOLDEN_RATIO % 1)
        numbers = np.full(len(keys), -1)
        numbers[kept] = np.arange(len(kept))
        edges = edges._replace(targets=numbers[targets]).select(numbers[targets] >= 0)
        edges.log_weights[:] -= np.log(chances)[edges.targets]
        forward.append(np.full((len(kept), size), IMPOSSIBLE))
        push_forward(edges, cumulative, forward[-2], forward[-1], work)
        n_next = n_earlier + len(forward[-2])
        levels.append((edges.sources + n_earlier, edges.targets + n_next, *edges[2:]))
        keys, placed, n_earlier = keys[kept], placed[kept], n_next
    return Edges(*map(np.concatenate, zip(*levels))), np.concatenate(forward)
