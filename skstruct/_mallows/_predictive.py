"""Decoding, scoring and sampling under a fitted model."""

import functools
import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from skstruct._mallows._inference.beam import likely_lattice
from skstruct._mallows._inference.decoding import allocate_chains, decode_exactly, decode_locally
from skstruct._mallows._inference.lattice import (
    Edges,
    complete_lattice,
    forward_in_logs,
    forward_in_products,
    topic_probabilities,
)
from skstruct._mallows._inference.segments import Workspace, allocate_workspace
from skstruct._mallows._logsum import IMPOSSIBLE
from skstruct._mallows._orders.inversions import FORBIDDEN, log_normalizer
from skstruct._mallows._settings import TUNING
from skstruct._ragged import batches, offsets_of

_WORK_PER_CALL = 4_000_000
_ROW_COST = 32  # starting on a row of products takes as long as this many


class Model(NamedTuple):
    """The fitted parameters."""

    log_words: np.ndarray  # (vocabulary, topics)
    log_weights: np.ndarray
    dispersion: np.ndarray  # with a 0 for the last topic


def freeze(components: np.ndarray, weights: np.ndarray, dispersion: np.ndarray) -> Model:
    """Put the fitted attributes in the form that the kernels take."""
    return Model(
        np.ascontiguousarray(np.log(components).T),
        np.log(weights),
        np.append(np.minimum(dispersion, FORBIDDEN), 0.0),
    )


def weigh_units(model: Model, counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return each unit's log weight under each topic, less the largest; and that largest."""
    log_weights = counts @ model.log_words + model.log_weights
    largest = log_weights.max(axis=1)
    return log_weights - largest[:, None], largest


def _decode(
    model: Model, log_weights: np.ndarray, offsets: np.ndarray, work: Workspace
) -> tuple[np.ndarray, np.ndarray]:
    """Return each document's likeliest order, and the length of the segment at each place."""
    n_topics, sizes = len(model.dispersion), np.diff(offsets) + 1
    orders = np.tile(np.arange(n_topics, dtype=np.int32), (len(sizes), 1))
    edges = np.empty((len(sizes), n_topics + 1), dtype=np.int64)
    search: Callable[..., None]
    space: Any
    if n_topics <= TUNING.exact_topics:
        search, space = decode_exactly, np.empty((2**n_topics, sizes.max()))
    else:
        search, space = decode_locally, allocate_chains(n_topics, sizes.max())
    shared = (log_weights, offsets, model.dispersion, np.empty((n_topics, sizes.max())), space)
    for first, stop in batches(offsets_of(sizes), _WORK_PER_CALL // (4 * n_topics**2)):
        search(*shared, work, orders, edges, np.arange(first, stop))
    return orders, np.diff(edges)


def decode(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return the topic of each unit in the likeliest layout of its document."""
    work = allocate_workspace(int(np.diff(offsets).max()))
    orders, lengths = _decode(model, weigh_units(model, counts)[0], offsets, work)
    return orders.astype(np.int64).ravel().repeat(lengths.ravel())


def _suits_products(n_topics: int, size: int) -> bool:
    """Tell whether products are affordable, and need no table that is larger than the lattice."""
    n_products = n_topics * 2 ** (n_topics - 1) * size * (size + _ROW_COST)
    return size <= 2**n_topics and n_products <= TUNING.max_products


def _sum_orders(
    model: Model, log_weights: np.ndarray, offsets: np.ndarray
) -> Iterator[tuple[Edges, np.ndarray, np.ndarray, Workspace]]:
    """Yield for each document the arguments of `topic_probabilities`."""
    n_topics = len(model.dispersion)
    work = allocate_workspace(int(np.diff(offsets).max()))
    complete = functools.cache(lambda: complete_lattice(model.dispersion))
    for start, stop in pairwise(offsets.tolist()):
        size = stop - start + 1
        cumulative = np.zeros((n_topics, size))
        np.cumsum(log_weights[start:stop].T, axis=1, out=cumulative[:, 1:])
        forward = None
        if _suits_products(n_topics, size):
            forward = forward_in_products(complete(), cumulative, work)
        if forward is None and n_topics <= TUNING.exact_topics:
            forward = forward_in_logs(complete(), cumulative, work)
        if forward is not None:
            yield complete(), cumulative, forward, work
        else:
            (order,), _ = _decode(model, log_weights[start:stop], np.array([0, size - 1]), work)
            edges, forward = likely_lattice(cumulative, model.dispersion, order, work)
            yield edges, cumulative, forward, work


def estimate_scores(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return the log probability of each document's words, given the sizes of its units."""
    log_weights, largest = weigh_units(model, counts)
    n_values = np.arange(len(model.dispersion), 0, -1)
    constant = log_normalizer(model.dispersion, n_values).sum()
    scores = [
        forward[-1, -1] + largest[start:stop].sum() + math.lgamma(stop - start + 1) - constant
        if stop > start
        else 0.0
        for (start, stop), (_, _, forward, _) in zip(
            pairwise(offsets.tolist()), _sum_orders(model, log_weights, offsets)
        )
    ]
    return np.array(scores)


def score(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return `estimate_scores`, of which the beam's can overshoot a probability of 1."""
    return np.minimum(estimate_scores(model, counts, offsets), 0.0)


def posteriors(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return the probability of each topic at each unit."""
    lattices = _sum_orders(model, weigh_units(model, counts)[0], offsets)
    return np.concatenate([topic_probabilities(*lattice) for lattice in lattices])


def expected_positions(
    model: Model, counts: sparse.csr_array, frequencies: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """Return the mean of the topics' positions under each section's posterior, taken on its own.

    The words of a long section are far from independent, so only some of them count.
    """
    trust = np.minimum(1.0, TUNING.section_words / counts.sum(axis=1))
    priors = np.log(frequencies, out=np.full(len(frequencies), IMPOSSIBLE), where=frequencies > 0)
    shares = softmax(counts @ model.log_words * trust[:, None] + priors, axis=1)
    return (shares * positions).sum(axis=1)
