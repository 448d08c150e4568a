"""The latent structure of the documents, and what follows from it."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._mallows._corpus import Entries, relative_positions
from skstruct._mallows._lengths import Lengths
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES

ON_PLAN = -1
UNNAMED = -1


class Settings(NamedTuple):
    """The model. A hyperparameter of None is resampled."""

    n_topics: int
    n_words: int
    topic_prior: float | None
    topic_word_prior: float | None
    dispersion: np.ndarray | None
    digression: float = 0.0


class Guide(NamedTuple):
    """What is believed of the topics before any sweep, with a column for each name.

    A last column, which `UNNAMED` indexes, serves the topics that have no name.
    """

    codes: np.ndarray  # each unit's known name, or UNKNOWN
    word_counts: np.ndarray  # (vocabulary, names + 1), added to the prior of a topic's words
    unit_counts: np.ndarray  # (names + 1,), added to the prior of the topics' weights
    positions: np.ndarray | None = None  # (bins, names + 1) log weights of a unit's position
    known_weight: int = 1  # how often a known unit counts
    power: float = 1.0  # of the likelihood
    lengths: Lengths = Lengths()

    @property
    def n_names(self) -> int:
        return len(self.unit_counts) - 1


class Layouts(NamedTuple):
    """Each document's order of all topics (pi), and the number of units that each topic has."""

    orders: np.ndarray  # (documents, places)
    lengths: np.ndarray  # (documents, topics)


class Topics(NamedTuple):
    """What the documents share."""

    word_counts: np.ndarray  # (vocabulary, topics)
    token_counts: np.ndarray
    log_weights: np.ndarray  # log theta, times the power of the bag
    dispersion: np.ndarray  # rho, with a 0 for the last topic
    flat_counts: np.ndarray  # the memory of `word_counts`, with room to read lanes at any cell


def label_units(layouts: Layouts) -> np.ndarray:
    """Return the topic of each unit."""
    orders, lengths = layouts
    return orders.ravel().repeat(np.take_along_axis(lengths, orders, axis=1).ravel())


@kernel
def _tally_words(entries: Entries, labels: np.ndarray, counts: np.ndarray) -> None:
    for document, first in enumerate(entries.unit_offsets[:-1]):
        for entry in range(entries.entry_offsets[document], entries.entry_offsets[document + 1]):
            topic = labels[first + entries.units[entry]]
            counts[entries.words[entry], topic] += entries.counts[entry]


def tally_words(entries: Entries, labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return how often each word occurs in the units of each topic."""
    counts = np.zeros(shape, dtype=np.int32)
    _tally_words(entries, labels.astype(np.int64), counts)
    return counts


def mean_positions(labels: np.ndarray, offsets: np.ndarray, n_topics: int) -> np.ndarray:
    """Return for each topic its number of segments, and how far through a document they lie.

    A topic with no segment lies at the place that its number suggests.
    """
    documents = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    cells = documents * n_topics + labels
    shares = 1 / np.bincount(cells)[cells]
    frequencies = np.bincount(labels, shares, n_topics)
    means = (np.arange(n_topics) + 0.5) / n_topics
    totals = np.bincount(labels, shares * relative_positions(offsets), n_topics)
    return np.array([frequencies, np.divide(totals, frequencies, means, where=frequencies > 0)])


class State:
    """The latent variables of one chain, and the counts that follow from them.

    Topics swap their numbers as the canonical order is learnt, but keep `names` and `identities`.
    """

    def __init__(
        self, corpus: Entries, settings: Settings, guide: Guide, saved: dict[str, Any]
    ) -> None:
        self.corpus, self.settings, self.guide = corpus, settings, guide
        self.topic_prior: float = saved["topic_prior"]
        self.topic_word_prior: float = saved["topic_word_prior"]
        self.dispersion = np.array(saved["dispersion"], dtype=np.float64)
        self.names, self.identities = np.array(saved["names"]), np.array(saved["identities"])
        layouts = Layouts(*(np.array(saved[name], dtype=np.int32) for name in Layouts._fields))
        if (
            layouts.lengths.shape[1] != settings.n_topics
            or not np.array_equal(layouts.lengths.sum(axis=1), np.diff(corpus.unit_offsets))
            or self.names.max() >= guide.n_names
        ):
            raise ValueError("The stored chains are damaged: they do not fit the documents.")
        self.adopt(layouts, saved["digressions"])

    def adopt(self, layouts: Layouts, digressions: np.ndarray | None = None) -> None:
        """Take these layouts, and count their words on top of the guide's."""
        self.layouts, n_topics = layouts, self.settings.n_topics
        self.digressions = np.full(self.corpus.unit_offsets[-1], ON_PLAN, dtype=np.int32)
        if digressions is not None:
            self.digressions[:] = digressions
        shape = self.settings.n_words, n_topics
        flat = np.zeros(shape[0] * n_topics + LANES, dtype=np.int32)
        word_counts = flat[:-LANES].reshape(shape)
        word_counts += tally_words(self.corpus, self.labels(), shape)
        word_counts += self.guide.word_counts[:, self.names]
        token_counts = word_counts.sum(axis=0, dtype=np.int64)
        self.topics = Topics(word_counts, token_counts, np.zeros(n_topics), self.dispersion, flat)

    def labels(self) -> np.ndarray:
        """Return the topic of each unit."""
        return np.where(self.digressions == ON_PLAN, label_units(self.layouts), self.digressions)

    def bag(self) -> np.ndarray:
        """Return how often each topic was drawn from the weights, for a plan or a digression."""
        planned = self.guide.lengths.power * self.layouts.lengths.sum(axis=0)
        digressions = self.digressions[self.digressions != ON_PLAN]
        return planned + np.bincount(digressions, minlength=len(planned))

    def follow_numbers(self, former: np.ndarray) -> None:
        """Renumber all else, once the layouts have given topic `former[k]` the number k."""
        if (np.diff(former) < 0).any():
            topics = self.topics
            for values in (topics.word_counts, topics.token_counts, self.names, self.identities):
                values[:] = values.take(former, axis=-1)
            self.digressions[:] = np.append(np.argsort(former), ON_PLAN)[self.digressions]

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        names = "dispersion topic_prior topic_word_prior names identities digressions".split()
        return self.layouts._asdict() | {name: getattr(self, name) for name in names}
