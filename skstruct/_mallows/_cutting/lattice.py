"""Sums and maxima over the ways to cut one document.

Each segment has its own distribution over words, with a Dirichlet prior (Eisenstein and Barzilay
2008), and its own Gaussian mean of vectors. Both are integrated out. Only `WIDTH` segments that end
at each unit are weighed, so the result is exact up to that many units, and linear beyond.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches
from skstruct._numba.jit import kernel, subkernel

WIDTH = 128
_HOPELESS = 30.0  # nats behind the best segment
_WORK_PER_CALL = 200_000
_FACTORS_PER_LOG = 12  # more could overflow


class Evidence(NamedTuple):
    """What the units of one document say."""

    counts: sparse.csr_array
    vectors: np.ndarray  # scaled so that their noise has variance 1
    n_dimensions: float  # that the vectors have in effect
    spread: float  # the variance of the segments' means


class Lattice(NamedTuple):
    """For each unit, some segments that end with it. A place that holds none has score -inf."""

    starts: np.ndarray
    scores: np.ndarray  # log likelihoods, less those under the prior's mean


class Sums(NamedTuple):
    """The posterior over a lattice."""

    log_total: float
    shares: np.ndarray  # the probability of each of its segments
    best: np.ndarray  # where the likeliest segments start, followed by the number of units


class _Open(NamedTuple):
    """The segments that may go on, each in a place of its own."""

    by_age: np.ndarray
    starts: np.ndarray
    counts: np.ndarray  # (words, places)
    n_tokens: np.ndarray
    word_scores: np.ndarray
    vector_sums: np.ndarray
    weights: np.ndarray  # of all cuts that end with this segment


def build_lattice(
    evidence: Evidence, pseudo_counts: np.ndarray, log_odds: np.ndarray, earliest: np.ndarray
) -> Lattice:
    """Weigh the promising segments. One that holds unit t starts at `earliest[t]` or later.

    `log_odds` are those of a boundary before each unit.
    """
    counts, vectors, n_dimensions, spread = evidence
    n_units, width = len(vectors), min(len(vectors), WIDTH)
    lattice = Lattice(np.zeros((n_units, width), np.int32), np.full((n_units, width), -np.inf))
    state = _Open(
        np.arange(width),
        np.zeros(width, np.int64),
        np.zeros((counts.shape[1], width), np.int32),
        np.zeros(width),
        np.zeros(width),
        np.zeros((width, vectors.shape[1])),
        np.zeros(width),
    )
    words: Any = counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data
    model: Any = pseudo_counts, vectors, float(n_dimensions), float(spread), log_odds, earliest
    forward, work = (
        np.zeros(n_units + 1),
        words[0] + np.arange(n_units + 1) * (8 + vectors.shape[1]),
    )
    model += state, forward, lattice
    for first, stop in batches(work, _WORK_PER_CALL):
        _extend(first, stop, *words, *model)
        checkpoint()
    return lattice


@kernel
def _extend(
    first: int,
    stop: int,
    offsets: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    pseudo_counts: np.ndarray,
    vectors: np.ndarray,
    n_dimensions: float,
    spread: float,
    log_odds: np.ndarray,
    earliest: np.ndarray,
    state: _Open,
    forward: np.ndarray,
    lattice: Lattice,
) -> None:
    width, total = len(state.starts), max(pseudo_counts.sum(), 1e-9)
    factors, log_total, lgamma_total = np.ones(width), math.log(total), math.lgamma(total)
    for unit in range(first, stop):
        place = unit if unit < width else _free_place(state, unit)
        if unit >= width:
            for entry in range(offsets[state.starts[place]], offsets[unit]):
                state.counts[words[entry], place] = 0
        state.starts[place], state.n_tokens[place], state.word_scores[place] = unit, 0.0, 0.0
        state.vector_sums[place] = 0.0
        n_open, n_tokens = min(unit + 1, width), 0.0

        for entry in range(offsets[unit], offsets[unit + 1]):
            held, count, prior = (
                state.counts[words[entry]],
                counts[entry],
                pseudo_counts[words[entry]],
            )
            n_tokens += count
            for place in range(n_open):
                if count == 1:
                    factors[place] *= 1 + held[place] / prior
                else:
                    gain = math.lgamma(prior + held[place] + count) - math.lgamma(
                        prior + held[place]
                    )
                    state.word_scores[place] += gain - count * math.log(prior)
                held[place] += int(count)
            if (offsets[unit + 1] - 1 - entry) % _FACTORS_PER_LOG == 0:
                for place in range(n_open):
                    state.word_scores[place] += math.log(factors[place])
                    factors[place] = 1.0

        largest = -math.inf
        for place in range(n_open):
            start, size = state.starts[place], state.n_tokens[place] + n_tokens
            score = state.word_scores[place] + size * log_total
            score -= math.lgamma(total + size) - lgamma_total
            squares, gain = 0.0, spread * (unit + 1 - start)
            for axis in range(vectors.shape[1]):
                state.vector_sums[place, axis] += vectors[unit, axis]
                squares += state.vector_sums[place, axis] ** 2
            score += (squares * spread / (1 + gain) - n_dimensions * math.log1p(gain)) / 2
            if start < earliest[unit]:
                score = -math.inf
            lattice.starts[unit, place], lattice.scores[unit, place] = start, score
            state.n_tokens[place] = size
            state.weights[place] = forward[start] + log_odds[start] + score
            largest = max(largest, state.weights[place])
        summed = 0.0
        for place in range(n_open):
            summed += math.exp(state.weights[place] - largest)
        forward[unit + 1] = largest + math.log(summed)


@subkernel
def _free_place(state: _Open, unit: int) -> int:
    """Give up the oldest segment if it is hopeless, or else the worse of the two most alike.

    A young segment is behind until it has learnt its words, so weight alone cannot decide.
    """
    by_age, largest, rank = state.by_age, -math.inf, 0
    for weight in state.weights:
        largest = max(largest, weight)
    if state.weights[by_age[0]] > largest - _HOPELESS:
        closest = math.inf
        for n in range(len(by_age) - 1):
            older, newer = by_age[n], by_age[n + 1]
            distance = (state.starts[newer] - state.starts[older]) / (unit - state.starts[older])
            if distance < closest:
                closest, rank = distance, n + (state.weights[newer] < state.weights[older])
    place = by_age[rank]
    for n in range(rank, len(by_age) - 1):
        by_age[n] = by_age[n + 1]
    by_age[len(by_age) - 1] = place
    return place


def sum_cuts(lattice: Lattice, log_odds: np.ndarray) -> Sums:
    """Sum over all ways to cut the document into the lattice's segments, and find the best."""
    weights = lattice.scores + log_odds[lattice.starts]
    previous = np.zeros(len(weights) + 1, np.int64)
    log_total, edges = _sum_cuts(lattice.starts, weights, previous), [len(weights)]
    while edges[-1]:
        edges.append(previous[edges[-1]])
    return Sums(log_total, weights, np.array(edges[::-1]))


@kernel
def _sum_cuts(starts: np.ndarray, weights: np.ndarray, previous: np.ndarray) -> float:
    """Turn log weights into probabilities, and note the start of the best segment to each end."""
    n_units, width = weights.shape
    forward, best = np.zeros(n_units + 1), np.zeros(n_units + 1)
    for unit in range(n_units):
        largest, best[unit + 1], summed = -math.inf, -math.inf, 0.0
        for place in range(width):
            start = starts[unit, place]
            if best[start] + weights[unit, place] > best[unit + 1]:
                best[unit + 1], previous[unit + 1] = best[start] + weights[unit, place], start
            weights[unit, place] += forward[start]
            largest = max(largest, weights[unit, place])
        for place in range(width):
            weights[unit, place] = math.exp(weights[unit, place] - largest)
            summed += weights[unit, place]
        for place in range(width):
            weights[unit, place] /= summed
        forward[unit + 1] = largest + math.log(summed)
    is_boundary = np.zeros(n_units + 1)
    is_boundary[n_units] = 1.0
    for unit in range(n_units - 1, -1, -1):
        for place in range(width):
            weights[unit, place] *= is_boundary[unit + 1]
            is_boundary[starts[unit, place]] += weights[unit, place]
    return float(forward[n_units])
