"""Decoding, scoring and sampling under a fitted model."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from skstruct._core.ragged import batches, offsets_of, split_flat
from skstruct._mallows._corpus import Corpus
from skstruct._mallows._doubt import pool_opinions, sharpen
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
from skstruct._mallows._lengths import Lengths
from skstruct._mallows._likelihood.guidance import weigh_positions
from skstruct._mallows._likelihood.vectors import Gaussians
from skstruct._mallows._logsum import IMPOSSIBLE
from skstruct._mallows._orders.inversions import FORBIDDEN, log_normalizer
from skstruct._mallows._settings import TUNING

_WORK_PER_CALL = 4_000_000
_ROW_COST = 32  # starting on a row of products takes as long as this many

Lattice = tuple[Edges, np.ndarray, np.ndarray, Workspace]  # as `topic_probabilities` takes it


class Model(NamedTuple):
    """The fitted parameters."""

    log_words: np.ndarray  # (vocabulary, topics)
    log_weights: np.ndarray
    dispersion: np.ndarray  # with a 0 for the last topic
    digression: float
    gaussians: Gaussians | None
    # How the sampler weighed the evidence. `score` goes without, so as to be a probability.
    power: float
    vector_weight: float
    positions: np.ndarray | None
    lengths: Lengths
    sharpness: np.ndarray | None  # of each topic's probabilities, if those are calibrated


def freeze(fitted: Mapping[str, Any]) -> Model:
    """Put the fitted attributes in the form that the kernels take."""
    return Model(
        np.ascontiguousarray(np.log(fitted["components_"]).T),
        np.log(fitted["weights_"]),
        np.append(np.minimum(fitted["dispersion_"], FORBIDDEN), 0.0),
        fitted["digression_"],
        fitted["_gaussians_"] and Gaussians(*fitted["_gaussians_"]),
        fitted["_power_"],
        fitted["_vector_weight_"],
        fitted["_positions_"],
        Lengths(*fitted["_length_prior_"]),
        fitted["_sharpness_"],
    )


def weigh_content(model: Model, corpus: Corpus) -> np.ndarray:
    """Return the log likelihood of each unit's words and vector under each topic."""
    evidence = corpus.counts @ model.log_words
    if model.gaussians:
        evidence += model.vector_weight * model.gaussians.log_densities(corpus.vectors)
    return evidence


class Evidence(NamedTuple):
    """What the units say of their document's plan, and of leaving it."""

    log_weights: np.ndarray  # (units, topics) of the plan, less each unit's largest
    largest: np.ndarray
    staying: np.ndarray  # the log weight of a unit that keeps to each topic of the plan
    leaving: np.ndarray  # and of one that digresses to each topic


def weigh_units(model: Model, corpus: Corpus) -> Evidence:
    """Weigh each unit under each topic of the plan, with its digression summed out."""
    staying = planned = model.power * weigh_content(model, corpus)
    if model.positions is not None:
        staying += weigh_positions(model.positions, corpus.offsets)
    leaving = np.broadcast_to(-np.inf, staying.shape)
    if model.digression:
        leaving = staying + model.log_weights + math.log(model.digression)
        staying = staying + math.log1p(-model.digression)
        planned = np.logaddexp(staying, np.logaddexp.reduce(leaving, axis=1, keepdims=True))
    planned = planned + model.lengths.power * model.log_weights
    largest = planned.max(axis=1)
    return Evidence(planned - largest[:, None], largest, staying, leaving)


def _decode(
    model: Model, log_weights: np.ndarray, offsets: np.ndarray, work: Workspace
) -> tuple[np.ndarray, np.ndarray]:
    """Return each document's likeliest order, and the length of the segment at each place."""
    n_topics, sizes = len(model.dispersion), np.diff(offsets) + 1
    orders = np.tile(np.arange(n_topics, dtype=np.int32), (len(sizes), 1))
    edges = np.empty((len(sizes), n_topics + 1), dtype=np.int64)
    search: Callable[..., int]
    space: Any
    if n_topics <= TUNING.exact_topics:
        search, space = decode_exactly, np.empty((2**n_topics, sizes.max()))
    else:
        search, space = decode_locally, allocate_chains(n_topics, sizes.max())
    shared = (log_weights, offsets, model.dispersion, np.empty((n_topics, sizes.max())), space)
    for first, stop in batches(offsets_of(sizes), _WORK_PER_CALL // (4 * n_topics**2)):
        document = first
        while document < stop:
            document = search(*shared, work, orders, edges, np.arange(document, stop))
    return orders, np.diff(edges)


def decode_plans(model: Model, evidence: Evidence, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each document's likeliest order, and the topic that is planned for each unit."""
    work = allocate_workspace(np.diff(offsets).max(), model.lengths)
    orders, lengths = _decode(model, evidence.log_weights, offsets, work)
    return orders, orders.astype(np.int64).ravel().repeat(lengths.ravel())


def decode(model: Model, corpus: Corpus) -> np.ndarray:
    """Return the likeliest topic of each unit, given the likeliest plan of its document."""
    evidence = weigh_units(model, corpus)
    orders, plan = decode_plans(model, evidence, corpus.offsets)
    if not model.digression:
        return plan
    return _add_digressions(np.eye(orders.shape[1])[plan], evidence).argmax(axis=1)


def _add_digressions(plans: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Turn the probabilities of the topic that is planned into those of the one that is taken."""
    log_odds = evidence.staying - np.logaddexp.reduce(evidence.leaving, axis=1, keepdims=True)
    kept = plans * expit(log_odds)
    away = (plans - kept).sum(axis=1, keepdims=True)
    return kept + away * softmax(evidence.leaving, axis=1)


def _suits_products(n_topics: int, size: int) -> bool:
    """Tell whether products are affordable, and need no table that is larger than the lattice."""
    n_products = n_topics * 2 ** (n_topics - 1) * size * (size + _ROW_COST)
    return size <= 2**n_topics and n_products <= TUNING.max_products


def _accumulate(log_weights: np.ndarray) -> np.ndarray:
    cumulative = np.zeros((log_weights.shape[1], len(log_weights) + 1))
    np.cumsum(log_weights.T, axis=1, out=cumulative[:, 1:])
    return cumulative


def _follow_orders(model: Model, log_weights: np.ndarray, offsets: np.ndarray) -> Iterator[Lattice]:
    """Yield for each document the lattice of its likeliest order alone."""
    work = allocate_workspace(np.diff(offsets).max(), model.lengths)
    places = np.arange(len(model.dispersion))
    orders = _decode(model, log_weights, offsets, work)[0].astype(np.int64)
    for order, own in zip(orders, split_flat(log_weights, offsets)):
        edges, cumulative = Edges(places, places + 1, order, np.zeros(len(order))), _accumulate(own)
        yield edges, cumulative, forward_in_logs(edges, cumulative, work), work


def _sum_orders(model: Model, log_weights: np.ndarray, offsets: np.ndarray) -> Iterator[Lattice]:
    """Yield for each document the lattice of all orders or, if that is too large, of a beam."""
    n_topics = len(model.dispersion)
    work = allocate_workspace(int(np.diff(offsets).max()), model.lengths)
    complete = functools.cache(lambda: complete_lattice(model.dispersion))
    for start, stop in pairwise(offsets.tolist()):
        size, cumulative = stop - start + 1, _accumulate(log_weights[start:stop])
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


def estimate_scores(model: Model, corpus: Corpus) -> np.ndarray:
    """Return the log probability of each document's content, given the sizes of its units."""
    plain = model._replace(power=1.0, vector_weight=1.0, positions=None, lengths=Lengths())
    (log_weights, largest, *_), offsets = weigh_units(plain, corpus), corpus.offsets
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


def score(model: Model, corpus: Corpus) -> np.ndarray:
    """Return `estimate_scores`, of which the beam's can overshoot a probability of 1."""
    return np.minimum(estimate_scores(model, corpus), np.inf if model.gaussians else 0.0)


def posteriors(model: Model, corpus: Corpus) -> np.ndarray:
    """Return the probability of each topic at each unit, calibrated if the model has been."""
    if model.sharpness is None:
        return _marginals(model, corpus, _sum_orders)
    return sharpen(rate_topics(model, corpus), model.sharpness)


def rate_topics(model: Model, corpus: Corpus) -> np.ndarray:
    """Return a score for each topic at each unit, from which calibrated probabilities follow."""
    # The words of a unit are far from independent, so its evidence grows as their square root.
    sizes = 1 + corpus.counts.sum(axis=1) + model.vector_weight * corpus.vectors.shape[1]
    content = weigh_content(model, corpus) / np.sqrt(sizes)[:, None]
    prior = TUNING.share_opinion * model.log_weights
    if model.positions is not None:
        places = weigh_positions(model.positions, corpus.offsets) - model.log_weights
        prior = prior + TUNING.place_opinion * places
    return pool_opinions(_marginals(model, corpus, _follow_orders), content, prior, corpus.offsets)


def _marginals(model: Model, corpus: Corpus, weigh: Callable[..., Iterator[Lattice]]) -> np.ndarray:
    evidence = weigh_units(model, corpus)
    lattices = weigh(model, evidence.log_weights, corpus.offsets)
    plans = np.concatenate([topic_probabilities(*lattice) for lattice in lattices])
    return _add_digressions(plans, evidence) if model.digression else plans


def expected_positions(
    model: Model, corpus: Corpus, is_smoothed: bool, frequencies: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """Return the mean of the topics' positions under each section's posterior, taken on its own.

    The words of a long section are far from independent, so only some of them count, unless the
    topics are smoothed towards the corpus's words, which weakens each word's evidence already.
    """
    n_words = np.maximum(corpus.counts.sum(axis=1), TUNING.section_words)
    trust = np.ones(len(n_words)) if is_smoothed else TUNING.section_words / n_words
    priors = np.log(frequencies, out=np.full(len(frequencies), IMPOSSIBLE), where=frequencies > 0)
    shares = softmax(weigh_content(model, corpus) * trust[:, None] + priors, axis=1)
    return (shares * positions).sum(axis=1)
