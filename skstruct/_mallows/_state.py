"""The latent structure of the documents, and what follows from it."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._mallows._corpus import Entries
from skstruct._mallows._orders.inversions import FORBIDDEN


class Settings(NamedTuple):
    """The model. A hyperparameter of None is resampled."""

    n_topics: int
    n_words: int
    topic_prior: float | None
    topic_word_prior: float | None
    dispersion: np.ndarray | None


class Layouts(NamedTuple):
    """Each document's order of all topics (pi), and the number of units that each topic has."""

    orders: np.ndarray  # (documents, places)
    lengths: np.ndarray  # (documents, topics)


class Topics(NamedTuple):
    """What the documents share."""

    word_counts: np.ndarray  # (vocabulary, topics)
    token_counts: np.ndarray
    log_weights: np.ndarray  # log theta
    dispersion: np.ndarray  # rho, with a 0 for the last topic


def label_units(layouts: Layouts) -> np.ndarray:
    """Return the topic of each unit."""
    orders, lengths = layouts
    return orders.ravel().repeat(np.take_along_axis(lengths, orders, axis=1).ravel())


def tally_words(entries: Entries, labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return how often each word occurs in the units of each topic."""
    units = entries.units + entries.unit_offsets[:-1].repeat(np.diff(entries.entry_offsets))
    cells = entries.words.astype(np.int64) * shape[1] + labels[units]
    return np.bincount(cells, entries.counts, shape[0] * shape[1]).astype(np.int32).reshape(shape)


def mean_positions(labels: np.ndarray, offsets: np.ndarray, n_topics: int) -> np.ndarray:
    """Return for each topic its number of segments, and how far through a document they lie.

    A topic with no segment lies at the place that its number suggests.
    """
    documents = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    positions = (np.arange(len(labels)) + 0.5 - offsets[documents]) / np.diff(offsets)[documents]
    cells = documents * n_topics + labels
    shares = 1 / np.bincount(cells)[cells]
    frequencies = np.bincount(labels, shares, n_topics)
    means = (np.arange(n_topics) + 0.5) / n_topics
    totals = np.bincount(labels, shares * positions, n_topics)
    return np.array([frequencies, np.divide(totals, frequencies, means, where=frequencies > 0)])


def equal_split(rng: np.random.Generator, corpus: Entries, settings: Settings) -> dict[str, Any]:
    """Return a chain's start, in the form of a saved `State`."""
    sizes, n_topics = np.diff(corpus.unit_offsets), settings.n_topics
    shifts = rng.integers(n_topics, size=(len(sizes), 1))
    dispersion = np.ones(n_topics - 1) if settings.dispersion is None else settings.dispersion
    return {
        "orders": np.tile(np.arange(n_topics), (len(sizes), 1)),
        "lengths": np.diff((sizes[:, None] * np.arange(n_topics + 1) + shifts) // n_topics),
        "dispersion": np.append(np.where(dispersion < FORBIDDEN, dispersion, np.inf), 0.0),
        "topic_prior": settings.topic_prior or 1.0,
        "topic_word_prior": settings.topic_word_prior or 1.0,
    }


class State:
    """The latent variables of one chain, and the counts that follow from them."""

    def __init__(self, corpus: Entries, settings: Settings, saved: dict[str, Any]) -> None:
        self.corpus, self.settings = corpus, settings
        self.topic_prior: float = saved["topic_prior"]
        self.topic_word_prior: float = saved["topic_word_prior"]
        self.dispersion = np.array(saved["dispersion"], dtype=np.float64)
        layouts = Layouts(*(np.array(saved[name], dtype=np.int32) for name in Layouts._fields))
        sizes = np.diff(corpus.unit_offsets)
        if layouts.lengths.shape != (len(sizes), settings.n_topics) or any(
            layouts.lengths.sum(axis=1) != sizes
        ):
            raise ValueError("The stored chains are damaged: they do not fit the documents.")
        self.adopt(layouts)

    def adopt(self, layouts: Layouts) -> None:
        """Take these layouts, and count their words."""
        self.layouts, n_topics = layouts, self.settings.n_topics
        word_counts = tally_words(self.corpus, self.labels(), (self.settings.n_words, n_topics))
        token_counts = word_counts.sum(axis=0, dtype=np.int64)
        self.topics = Topics(word_counts, token_counts, np.zeros(n_topics), self.dispersion)

    def labels(self) -> np.ndarray:
        """Return the topic of each unit."""
        return label_units(self.layouts)

    def follow_numbers(self, former: np.ndarray) -> None:
        """Renumber all else, once the layouts have given topic `former[k]` the number k."""
        if (np.diff(former) < 0).any():
            for counts in (self.topics.word_counts, self.topics.token_counts):
                counts[:] = counts.take(former, axis=-1)

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        return self.layouts._asdict() | {
            "dispersion": self.dispersion,
            "topic_prior": self.topic_prior,
            "topic_word_prior": self.topic_word_prior,
        }
