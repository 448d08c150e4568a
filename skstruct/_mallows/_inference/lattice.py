"""Sums over a document's orders, on a lattice whose nodes are the sets of topics placed so far.

Placing a topic costs the dispersions of the smaller topics that it overtakes, which depends only
on the set. So the lattice of all subsets sums over every order exactly.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skstruct._mallows._inference.segments import (
    BACKWARD,
    FORWARD,
    NEGLIGIBLE,
    Workspace,
    append_segment,
)
from skstruct._mallows._logsum import IMPOSSIBLE, VECTOR_MATH, log_add
from skstruct._mallows._orders.inversions import FORBIDDEN
from skstruct._numba.jit import kernel

_GAPS_PER_CALL = 2_000_000
_LANES = 8
_LOG_RANGE = 660.0


class Edges(NamedTuple):
    """Each edge places one topic. The edges into a node come before those out of it."""

    sources: np.ndarray
    targets: np.ndarray
    topics: np.ndarray
    log_weights: np.ndarray

    def select(self, index: np.ndarray | slice) -> "Edges":
        """Return some of the edges."""
        return Edges(*(column[index] for column in self))


def leaving_edges(placed: np.ndarray, dispersion: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the source, topic and log weight of the edges out of each row of `placed`."""
    costs = np.zeros(placed.shape)
    np.cumsum(~placed[:, :-1] * dispersion[:-1], axis=1, out=costs[:, 1:])
    sources, topics = np.divmod(np.flatnonzero(~placed & (costs < FORBIDDEN)), len(dispersion))
    return sources, topics, -costs[sources, topics]


def complete_lattice(dispersion: np.ndarray) -> Edges:
    """Return the edges between all subsets, each numbered by its bits."""
    bits = 1 << np.arange(len(dispersion))
    placed = (np.arange(2 ** len(dispersion))[:, None] & bits) > 0
    sources, topics, log_weights = leaving_edges(placed, dispersion)
    return Edges(sources, sources | bits[topics], topics, log_weights)


def slice_edges(edges: Edges, size: int) -> Iterator[tuple[int, int]]:
    """Yield ranges of the edges, each little enough work for one call if an edge has `size`."""
    step = 1 + _GAPS_PER_CALL // size
    for first in range(0, len(edges.topics), step):
        yield first, min(first + step, len(edges.topics))


@kernel
def _push_forward(
    edges: Edges,
    first: int,
    stop: int,
    cumulative: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    work: Workspace,
) -> None:
    row = work.row
    for edge in range(first, stop):
        source, target = sources[edges.sources[edge]], targets[edges.targets[edge]]
        append_segment(source, cumulative[edges.topics[edge]], FORWARD, False, work, row)
        for gap in range(len(target)):
            target[gap] = log_add(target[gap], row[gap] + edges.log_weights[edge])


def push_forward(
    edges: Edges, cumulative: np.ndarray, sources: np.ndarray, targets: np.ndarray, work: Workspace
) -> None:
    """Add to the rows of `targets` the log weights that the edges bring from `sources`."""
    for first, stop in slice_edges(edges, cumulative.shape[1]):
        _push_forward(edges, first, stop, cumulative, sources, targets, work)


def forward_in_logs(edges: Edges, cumulative: np.ndarray, work: Workspace) -> np.ndarray:
    """Return the forward log weights of a lattice."""
    forward = np.full((edges.targets.max() + 1, cumulative.shape[1]), IMPOSSIBLE)
    forward[0, 0] = 0.0
    push_forward(edges, cumulative, forward, forward, work)
    return forward


@kernel(fastmath=VECTOR_MATH)
def _push_products(edges: Edges, segments: np.ndarray, forward: np.ndarray) -> None:
    for edge, log_weight in enumerate(edges.log_weights):
        source, target = forward[edges.sources[edge]], forward[edges.targets[edge]]
        weight = math.exp(log_weight)
        for start in range(segments.shape[1]):
            reach = source[start] * weight
            if reach > 1.0:
                lane = start - start % _LANES
                ends, weights = target[lane:], segments[edges.topics[edge], start, lane:]
                for index in range(len(ends)):
                    ends[index] += reach * weights[index]


def forward_in_products(edges: Edges, cumulative: np.ndarray, work: Workspace) -> np.ndarray | None:
    """Return the forward log weights of a complete lattice, or None if they would underflow.

    Products are ten times as fast as logs. No factor exceeds 1, so what is lost to underflow is
    negligible beside a total that stays well above it.
    """
    n_topics, size = cumulative.shape
    lengths = np.arange(size) - np.arange(size)[:, None]
    logs = cumulative[:, None] - cumulative[:, :, None] + work.length_weights[-1 - abs(lengths)]
    logs -= work.cost * (lengths > 0)
    segments = np.zeros((n_topics, size, size + -size % _LANES))
    np.exp(logs, out=segments[:, :, :size], where=(lengths >= 0) & (logs > -_LOG_RANGE))
    forward = np.zeros((2**n_topics, segments.shape[2]))
    forward[0, 0] = math.exp(_LOG_RANGE)
    _push_products(edges, segments, forward)
    if forward[-1, size - 1] < math.exp(2 * NEGLIGIBLE):
        return None
    forward = forward[:, :size]
    return np.log(forward, out=np.full(forward.shape, IMPOSSIBLE), where=forward > 1) - _LOG_RANGE


@kernel
def _pull_backward(
    edges: Edges,
    first: int,
    stop: int,
    cumulative: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    work: Workspace,
    changes: np.ndarray,
) -> None:
    row = work.row
    for edge in range(stop - 1, first - 1, -1):
        source, target, topic = edges.sources[edge], edges.targets[edge], edges.topics[edge]
        append_segment(backward[target], cumulative[topic], BACKWARD, False, work, row)
        mass = 0.0
        for gap in range(forward.shape[1]):
            rest = row[gap] + edges.log_weights[edge]
            if forward[source, gap] + rest > -NEGLIGIBLE:
                backward[source, gap] = log_add(backward[source, gap], rest)
                share = math.exp(forward[source, gap] + rest)
                changes[gap, topic] += share
                mass += share
        if mass > 0.0:
            append_segment(forward[source], cumulative[topic], FORWARD, False, work, row)
            for gap in range(forward.shape[1]):
                log_share = row[gap] + edges.log_weights[edge] + backward[target, gap]
                if log_share > -NEGLIGIBLE:
                    changes[gap, topic] -= math.exp(log_share)


def topic_probabilities(
    edges: Edges, cumulative: np.ndarray, forward: np.ndarray, work: Workspace
) -> np.ndarray:
    """Return for each unit the probability that a topic's segment has begun and not yet ended."""
    backward = np.full_like(forward, IMPOSSIBLE)
    backward[-1, -1] = -forward[-1, -1]
    changes = np.zeros(cumulative.shape[::-1])
    for first, stop in reversed(list(slice_edges(edges, len(changes)))):
        _pull_backward(edges, first, stop, cumulative, forward, backward, work, changes)
    probabilities = np.cumsum(changes[:-1], axis=0).clip(0.0)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
