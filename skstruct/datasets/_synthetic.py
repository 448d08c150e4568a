"""Synthetic data with planted structure, one generator per model."""

import string
from typing import Any

import numpy as np

from skstruct._core.parameters import (
    NONE,
    check_value,
    check_values,
    integer,
    make_generator,
    real,
)
from skstruct.datasets._bunch import pack
from skstruct.distributions import GeneralizedMallows

_COUNT = [integer(1)]
_SHARE = [real(0, 1, ends="[]")]


def make_documents(
    n_samples: int = 100,
    *,
    n_topics: int = 5,
    n_units: int = 20,
    unit_length: int = 12,
    vocabulary_size: int = 500,
    dispersion: Any = 1.5,
    random_state: Any = None,
    return_X_y: bool = False,
) -> Any:
    """Generate documents whose topics come in much the same order, for MallowsTopicSegmenter.

    Parameters
    ----------
    n_samples : int, default=100
        The number of documents.
    n_topics : int, default=5
        The number of topics. Their canonical order is that of their numbers.
    n_units : int, default=20
        The units in each document.
    unit_length : int, default=12
        The words in each unit.
    vocabulary_size : int, default=500
        The number of words, which are named "w0", "w1" and so on.
    dispersion : float or array-like of shape (n_topics - 1,), default=1.5
        How closely the documents keep to the canonical order; 0 is not at all.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    return_X_y : bool, default=False
        If True, return `(data, target)`.

    Returns
    -------
    corpus : Bunch
        `data` holds each document as a list of units, `target` the topic of each unit,
        `components` each topic's word probabilities, and `DESCR` a description.

    Examples
    --------
    >>> from skstruct.datasets import make_documents
    >>> corpus = make_documents(10, n_units=8, random_state=0)
    >>> len(corpus.data), corpus.target[0].shape
    (10, (8,))
    """
    counts = ["n_samples", "n_topics", "n_units", "unit_length", "vocabulary_size"]
    check_values(locals(), dict.fromkeys(counts, _COUNT))
    rng = make_generator(random_state)
    if np.ndim(dispersion) == 0:
        dispersion = np.full(n_topics - 1, dispersion)
    if len(dispersion) != n_topics - 1:
        raise ValueError(f"dispersion must be a float or {n_topics - 1} floats, for {n_topics=}.")
    orders = GeneralizedMallows(dispersion).rvs(size=n_samples, random_state=rng)
    bags = rng.multinomial(n_units, np.full(n_topics, 1 / n_topics), size=n_samples)
    topics = np.array([np.repeat(order, bag[order]) for order, bag in zip(orders, bags)])

    components = rng.dirichlet(np.full(vocabulary_size, 0.05), size=n_topics)
    words = _emit_symbols(np.repeat(topics[:, :, None], unit_length, axis=2), components, rng)
    names = np.array([f"w{word}" for word in range(vocabulary_size)], dtype=object)
    documents = [[" ".join(unit) for unit in names[document]] for document in words]
    description = f"Synthetic documents with {n_topics} topics in a Mallows-distributed order."
    return pack(documents, list(topics), description, return_X_y, components=components)


def make_sequences(
    n_samples: int = 10,
    *,
    length: int = 200,
    n_states: int = 4,
    n_symbols: int = 30,
    n_channels: int | None = None,
    self_transition: float = 0.9,
    separation: float = 5.0,
    random_state: Any = None,
    return_X_y: bool = False,
) -> Any:
    """Generate sequences from a hidden Markov model, for InfiniteHMM.

    Parameters
    ----------
    n_samples : int, default=10
        The number of sequences.
    length : int, default=200
        The steps in each.
    n_states : int, default=4
        The number of states.
    n_symbols : int, default=30
        The number of symbols, which are integers. Ignored if `n_channels` is given.
    n_channels : int, default=None
        If given, each step is this many measurements with unit Gaussian noise.
    self_transition : float, default=0.9
        The probability of staying in a state. All other states are equally likely to follow.
    separation : float, default=5.0
        For measurements, the distance between the means of the two closest states.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    return_X_y : bool, default=False
        If True, return `(data, target)`.

    Returns
    -------
    corpus : Bunch
        `data` holds arrays of shape (length,) or (length, n_channels), `target` the state of
        each step, and `DESCR` a description. The planted parameters are `transmat`, and
        `emissionprob` or `means`.

    Examples
    --------
    >>> from skstruct.datasets import make_sequences
    >>> make_sequences(3, length=50, n_channels=2, random_state=0).data[0].shape
    (50, 2)
    """
    rules = dict.fromkeys(["n_samples", "length", "n_states", "n_symbols"], _COUNT)
    rules |= {"n_channels": [NONE, *_COUNT], "self_transition": _SHARE, "separation": [real(0)]}
    check_values(locals(), rules)
    rng = make_generator(random_state)
    # Each step adds a random shift to the state's number, so the whole chain is a cumulative sum.
    shift_probability = np.full(n_states, (1 - self_transition) / max(n_states - 1, 1))
    shift_probability[0] = self_transition if n_states > 1 else 1.0
    shifts = rng.choice(n_states, size=(n_samples, length), p=shift_probability)
    states = (rng.integers(n_states, size=(n_samples, 1)) + shifts.cumsum(axis=1)) % n_states
    planted = {"transmat": np.array([np.roll(shift_probability, row) for row in range(n_states)])}

    if n_channels is None:
        planted["emissionprob"] = rng.dirichlet(np.full(n_symbols, 0.1), size=n_states)
        observations = _emit_symbols(states, planted["emissionprob"], rng)
    else:
        planted["means"] = separation * _spread_points(n_states, n_channels, rng)
        observations = planted["means"][states] + rng.normal(size=(*states.shape, n_channels))
    description = f"Synthetic sequences from a hidden Markov model with {n_states} states."
    return pack(list(observations), list(states), description, return_X_y, **planted)


def make_utterances(
    n_samples: int = 500,
    *,
    n_words: int = 30,
    mean_length: float = 4.0,
    alphabet: str = string.ascii_lowercase,
    random_state: Any = None,
    return_X_y: bool = False,
) -> Any:
    """Generate unspaced strings of words from a random lexicon, for AdaptorGrammarSegmenter.

    Words have two to six characters, and their frequencies follow Zipf's law.

    Parameters
    ----------
    n_samples : int, default=500
        The number of utterances.
    n_words : int, default=30
        The size of the lexicon.
    mean_length : float, default=4.0
        The mean number of words in an utterance, at least 1.
    alphabet : str, default="abcdefghijklmnopqrstuvwxyz"
        The characters that words are made of.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    return_X_y : bool, default=False
        If True, return `(data, target)`.

    Returns
    -------
    corpus : Bunch
        `data` holds the strings, `target` the words of each, `lexicon` all words by falling
        probability, and `DESCR` a description.

    Examples
    --------
    >>> from skstruct.datasets import make_utterances
    >>> corpus = make_utterances(5, random_state=0)
    >>> corpus.data[0] == "".join(corpus.target[0])
    True
    """
    check_values(locals(), {"n_samples": _COUNT, "mean_length": [real(1)]})
    characters = sorted(set(alphabet))
    check_value("n_words", n_words, [integer(1, sum(len(characters) ** n for n in range(2, 7)))])
    rng = make_generator(random_state)
    distinct: dict[str, None] = {}
    while len(distinct) < n_words:
        distinct["".join(rng.choice(characters, size=rng.integers(2, 7)))] = None
    lexicon = list(distinct)

    lengths = 1 + rng.poisson(mean_length - 1, size=n_samples)
    weights = 1 / np.arange(1, n_words + 1)
    tokens = rng.choice(np.array(lexicon, dtype=object), lengths.sum(), p=weights / weights.sum())
    words = [part.tolist() for part in np.split(tokens, lengths.cumsum()[:-1])]
    description = f"Synthetic unspaced utterances over a lexicon of {n_words} words."
    return pack(list(map("".join, words)), words, description, return_X_y, lexicon=lexicon)


def _emit_symbols(labels: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a symbol for each label from that label's row of probabilities."""
    symbols = np.empty(labels.shape, dtype=np.int64)
    for label, probabilities in enumerate(rows):
        where = labels == label
        symbols[where] = rng.choice(len(probabilities), size=where.sum(), p=probabilities)
    return symbols


def _spread_points(n_points: int, n_dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Return points of a unit grid, turned at random; the closest two are 1 apart."""
    side = 2
    while side**n_dimensions < n_points:
        side += 1
    grid = np.zeros((n_points, n_dimensions))
    remaining = rng.permutation(n_points)
    for dimension in range(n_dimensions):
        remaining, grid[:, dimension] = np.divmod(remaining, side)
    return grid @ np.linalg.qr(rng.normal(size=(n_dimensions, n_dimensions)))[0]
