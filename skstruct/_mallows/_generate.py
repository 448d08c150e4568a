"""New documents from a fitted model."""

from typing import Any

import numpy as np
from scipy import sparse

from skstruct._core.ragged import offsets_of, split_flat
from skstruct._mallows._likelihood.vectors import Gaussians
from skstruct._mallows._orders.inversions import draw_orderings
from skstruct._mallows._predictive import Model
from skstruct._mallows._state import Layouts, label_units
from skstruct._mallows._text.words import reads_its_own_words, word_names


def tally_lengths(lengths: np.ndarray) -> np.ndarray:
    """Return the lengths that occur, and how often."""
    return np.array(np.unique(lengths.astype(np.int64), return_counts=True))


def draw_lengths(tally: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw from the result of `tally_lengths`."""
    return rng.choice(tally[0], count, p=tally[1] / tally[1].sum())


def draw_topics(model: Model, n_units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the topics of the units of documents of these lengths."""
    orders = draw_orderings(rng, model.dispersion[:-1], len(n_units))
    weights = np.exp(model.log_weights)
    topics = label_units(Layouts(orders, rng.multinomial(n_units, weights)))
    if model.digression:
        leaves = rng.random(len(topics)) < model.digression
        topics[leaves] = rng.choice(len(weights), leaves.sum(), p=weights)
    return topics


def draw_vectors(
    gaussians: Gaussians, projection: np.ndarray, topics: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw the vectors of units with these topics, in the span of the components that were kept."""
    noise = rng.standard_normal((len(topics), projection.shape[1]))
    points = gaussians.means[topics] + noise @ np.linalg.inv(gaussians.whitener)
    return points @ np.linalg.pinv(projection)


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


def spell_units(words: np.ndarray, offsets: np.ndarray, vectorizer: Any, n_words: int) -> Any:
    """Return the units as strings or, if the vectorizer would not read those back, as counts."""
    if reads_its_own_words(vectorizer):
        names = word_names(vectorizer, n_words)[words]
        return [" ".join(unit) for unit in split_flat(names, offsets)]
    cells = (np.ones(len(words), dtype=np.int64), words, offsets)
    return sparse.csr_array(cells, shape=(len(offsets) - 1, n_words)).tocoo().tocsr()
