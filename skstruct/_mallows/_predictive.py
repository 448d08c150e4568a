"""Decoding, scoring and sampling under a fitted model."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from skstruct._mallows._beam import likely_lattice
from skstruct._mallows._decoding import decode_exactly, decode_locally
from skstruct._mallows._inversions import FORBIDDEN, draw_orderings, log_normalizer
from skstruct._mallows._lattice import (
    Edges,
    complete_lattice,
    forward_in_products,
    push_forward,
    topic_probabilities,
)
from skstruct._mallows._layouts import Layouts, label_units
from skstruct._mallows._logsum import IMPOSSIBLE
from skstruct._mallows._segments import Workspace, allocate_workspace
from skstruct._ragged import batches, offsets_of

# The sizes up to which the exact methods cost no more than about ten sweeps, or a fit.
_MAX_DECODED_EXACTLY = 8  # topics
_MAX_SUMMED_EXACTLY = 12
_FEW_TOPICS = 6  # exact at any length
_MAX_LATTICE_CELLS = 2**15
_MAX_PRODUCTS = 60_000_000
_MAX_PRODUCT_GAPS = 160

_WORK_PER_CALL = 4_000_000
_BEAM_EDGES = 600  # per level
_SECTION_WORDS = 10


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
    is_exact = _is_lattice_small(n_topics, sizes) & (n_topics <= _MAX_DECODED_EXACTLY)
    for search, n_rows, documents in (
        (decode_exactly, 2**n_topics, np.flatnonzero(is_exact)),
        (decode_locally, 2 * n_topics + 1, np.flatnonzero(~is_exact)),
    ):
        if len(documents):
            size = max(int(sizes[documents].max()), n_topics)
            space = np.empty((n_topics, size)), np.empty((n_rows, size)), work
            shared = (log_weights, offsets, model.dispersion, *space, orders, edges)
            gaps = offsets_of(sizes[documents])
            for first, stop in batches(gaps, _WORK_PER_CALL // (4 * n_topics**2)):
                search(*shared, documents[first:stop])
    return orders, np.diff(edges)


def _is_lattice_small(n_topics: int, size: Any) -> Any:
    return (size <= _MAX_LATTICE_CELLS >> n_topics) | (n_topics <= _FEW_TOPICS)


def decode(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return the topic of each unit in the likeliest layout of its document."""
    work = allocate_workspace(int(np.diff(offsets).max()))
    orders, lengths = _decode(model, weigh_units(model, counts)[0], offsets, work)
    return orders.astype(np.int64).ravel().repeat(lengths.ravel())


def _sum_exactly(edges: Edges, cumulative: np.ndarray, work: Workspace) -> np.ndarray | None:
    """Return the forward log weights of the complete lattice, if they cost less than a fit."""
    n_topics, size = cumulative.shape
    forward = None
    if size <= _MAX_PRODUCT_GAPS and len(edges.topics) * size * (size + 32) <= _MAX_PRODUCTS:
        forward = forward_in_products(edges, cumulative, work)
    if forward is None and _is_lattice_small(n_topics, size):
        forward = np.full((2**n_topics, size), IMPOSSIBLE)
        forward[0, 0] = 0.0
        push_forward(edges, cumulative, forward, forward, work)
    return forward


def _sum_orders(
    model: Model, log_weights: np.ndarray, offsets: np.ndarray
) -> Iterator[tuple[Edges, np.ndarray, np.ndarray, Workspace]]:
    """Yield for each document the arguments of `topic_probabilities`."""
    n_topics = len(model.dispersion)
    work = allocate_workspace(int(np.diff(offsets).max()))
    complete = complete_lattice(model.dispersion) if n_topics <= _MAX_SUMMED_EXACTLY else None
    for start, stop in pairwise(offsets.tolist()):
        size = stop - start + 1
        cumulative = np.zeros((n_topics, size))
        np.cumsum(log_weights[start:stop].T, axis=1, out=cumulative[:, 1:])
        if complete and (forward := _sum_exactly(complete, cumulative, work)) is not None:
            yield complete, cumulative, forward, work
        else:
            (order,), _ = _decode(model, log_weights[start:stop], np.array([0, size - 1]), work)
            width = max(8, int(_BEAM_EDGES / n_topics * min(1.0, 64 / size)))
            edges, forward = likely_lattice(cumulative, model.dispersion, order, width, work)
            yield edges, cumulative, forward, work


def score(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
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
    return np.minimum(scores, 0.0)  # the beam's estimate can overshoot a probability of 1


def posteriors(model: Model, counts: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Return the probability of each topic at each unit."""
    lattices = _sum_orders(model, weigh_units(model, counts)[0], offsets)
    return np.concatenate([topic_probabilities(*lattice) for lattice in lattices])


def expected_positions(
    model: Model, counts: sparse.csr_array, frequencies: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """Return the mean of the topics' positions under each section's posterior, taken on its own.

    The words of a long section are far from independent, so they count as ten at most.
    """
    trust = np.minimum(1.0, _SECTION_WORDS / counts.sum(axis=1))
    shares = softmax(counts @ model.log_words * trust[:, None] + np.log(frequencies), axis=1)
    return (shares * positions).sum(axis=1)


def draw_topics(model: Model, n_units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the topics of the units of documents of these lengths."""
    orders = draw_orderings(rng, model.dispersion[:-1], len(n_units))
    return label_units(Layouts(orders, rng.multinomial(n_units, np.exp(model.log_weights))))


def draw_words(
    model: Model, topics: np.ndarray, n_tokens: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the words of units with these topics and sizes; return them with the units' offsets."""
    token_topics = topics.repeat(n_tokens)
    words = np.empty(len(token_topics), dtype=np.int64)
    for topic, log_words in enumerate(model.log_words.T):
        is_own = token_topics == topic
        words[is_own] = rng.choice(len(log_words), is_own.sum(), p=np.exp(log_words))
    return words, offsets_of(n_tokens)
