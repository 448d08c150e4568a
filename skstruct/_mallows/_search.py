"""The burn-in's search: annealing, and heuristics that move all documents at once."""

import numpy as np
from scipy.special import gammaln

from skstruct._core.chains import checkpoint
from skstruct._core.ragged import offsets_of
from skstruct._mallows._likelihood.vectors import VectorLikelihood, log_mean_evidence
from skstruct._mallows._likelihood.words import log_evidence
from skstruct._mallows._settings import TUNING
from skstruct._mallows._state import (
    UNNAMED,
    Layouts,
    State,
    label_units,
    mean_positions,
    tally_words,
)


class Themes:
    """What a topic's units have in common, as a column of sums, and how well that explains them."""

    def __init__(self, state: State, vectors: VectorLikelihood | None) -> None:
        self.state, self.n_words = state, state.settings.n_words
        self.background = state.guide.word_counts[:, UNNAMED]
        self.features = np.zeros((state.corpus.unit_offsets[-1], 0))
        if vectors is not None:
            shares = np.eye(state.settings.n_topics)[state.labels()]
            points = vectors.weighted @ vectors.posterior(shares).mean().whitener
            self.features = np.column_stack((vectors.weights, points))

    def tally(self, labels: np.ndarray) -> np.ndarray:
        """Return each topic's word counts, above the number and the sum of its vectors."""
        n_topics = self.state.settings.n_topics
        words = tally_words(self.state.corpus, labels, (self.n_words, n_topics))
        if not self.features.size:
            return words
        return np.vstack((words, self.features.T @ np.eye(n_topics)[labels]))

    def log_evidence(self, tally: np.ndarray) -> np.ndarray:
        """Return the log probability of each column, but for a constant."""
        words, vectors = tally[: self.n_words], tally[self.n_words :]
        total = log_evidence(words, self.background, self.state.topic_word_prior)
        return total + log_mean_evidence(vectors[0], vectors[1:]) if len(vectors) else total


def anneal(state: State, progress: float) -> float:
    """Return the power of the likelihood, which reaches its last value with the burn-in's end."""
    unit_length = state.corpus.token_offsets[-1] / state.corpus.unit_offsets[-1]
    last = state.guide.power
    first = min(last, TUNING.first_words / max(unit_length, 1.0))
    return float(first * (last / first) ** progress)


def search(
    rng: np.random.Generator, state: State, vectors: VectorLikelihood | None, progress: float
) -> None:
    """Sort the topics by position or, later in the burn-in, merge and split them."""
    n_topics = state.settings.n_topics
    if n_topics == 1 or np.isinf(state.dispersion).any():  # no other order is possible
        return
    must_sort = progress < TUNING.sorting_share
    if not must_sort and state.guide.n_names == 0:
        themes = Themes(state, vectors)
        for _ in range(n_topics):
            checkpoint()
            better = regroup(rng, themes, state.layouts, state.topic_prior)
            if better is None:
                break
            state.adopt(better)
            must_sort = True
    if must_sort:
        state.follow_numbers(sort_topics(state.layouts))


def sort_topics(layouts: Layouts) -> np.ndarray:
    """Renumber the topics in place by their mean position, and return the former numbers."""
    orders, lengths = layouts
    offsets = offsets_of(lengths.sum(axis=1))
    _, positions = mean_positions(label_units(layouts), offsets, orders.shape[1])
    ranking = np.argsort(positions, kind="stable")
    orders[:], lengths[:] = np.argsort(ranking)[orders], lengths[:, ranking]
    return ranking


def regroup(
    rng: np.random.Generator, themes: Themes, layouts: Layouts, topic_prior: float
) -> Layouts | None:
    """Merge the two most alike topics, and perhaps halve another; or return None if that loses.

    Moves on one document at a time cannot mend a theme that two topics share, nor two themes that
    share a topic.
    """

    def log_joint(candidate: Layouts, evidence: np.ndarray) -> float:
        prior = themes.state.guide.lengths
        bags = gammaln(prior.power * candidate.lengths.sum(axis=0) + topic_prior).sum()
        return evidence.sum() + bags + prior.weigh(candidate.lengths).sum()

    present = themes.tally(label_units(layouts))
    alone = themes.log_evidence(present)
    kept, freed = _choose_merge(layouts, themes, present, alone)
    merged = _merge(layouts, kept, freed)
    labels = label_units(merged)
    whole = themes.tally(labels)

    tails = (merged.lengths + rng.integers(2, size=merged.lengths.shape)) // 2
    halves = np.dstack((merged.lengths - tails, tails))
    sizes = np.take_along_axis(halves, merged.orders[:, :, None], axis=1).ravel()
    is_tail = np.tile([False, True], tails.size).repeat(sizes)
    moved = themes.tally(np.where(is_tail, labels, freed))
    moved[:, freed] = 0
    together = themes.log_evidence(whole)
    gains = themes.log_evidence(moved) + themes.log_evidence(whole - moved) - together
    topic = np.where(moved.any(axis=0), gains, -np.inf).argmax()
    split = _split(merged, int(topic), freed, tails[:, topic])

    # Mere rounding must not count as a gain.
    fits = [log_joint(layouts, alone), log_joint(merged, together), log_joint(split, together)]
    fits[2] += gains[topic]
    fits[0] += 1e-9 * abs(fits[0])
    return (None, merged, split)[np.argmax(fits)]


def _choose_merge(
    layouts: Layouts, themes: Themes, tally: np.ndarray, alone: np.ndarray
) -> tuple[int, int]:
    """Return the pair, of frequent neighbours or the two rarest, that loses least by merging."""
    orders, lengths = layouts
    n_topics = orders.shape[1]
    documents, places = np.nonzero(np.take_along_axis(lengths, orders, axis=1))
    present = orders[documents, places].astype(np.int64)
    neighbours = np.sort([present[:-1], present[1:]], axis=0)[:, np.diff(documents) == 0]
    pairs, frequency = np.unique(neighbours[0] * n_topics + neighbours[1], return_counts=True)
    common = pairs[np.argsort(-frequency, kind="stable")[:n_topics]]
    rarest = np.argsort(lengths.sum(axis=0), kind="stable")[[1, 0]]
    first, second = np.column_stack((np.divmod(common, n_topics), rarest))
    together = themes.log_evidence(tally[:, first] + tally[:, second])
    best = np.argmax(together - alone[first] - alone[second])
    return int(first[best]), int(second[best])


def _merge(layouts: Layouts, kept: int, freed: int) -> Layouts:
    """Give one topic's units to another; the longer of their two segments keeps its place."""
    orders, lengths = layouts.orders.copy(), layouts.lengths.copy()
    rename = np.arange(orders.shape[1])
    rename[[kept, freed]] = freed, kept
    is_longer = lengths[:, freed] > lengths[:, kept]
    orders[is_longer] = rename[orders[is_longer]]
    lengths[is_longer] = lengths[is_longer][:, rename]
    # The shorter segment joins its neighbour on the side of the longer.
    for document in np.flatnonzero(lengths[:, freed]).tolist():
        own = lengths[document]
        present = [topic for topic in orders[document].tolist() if own[topic]]
        place = present.index(freed)
        own[present[place + (1 if present.index(kept) > place else -1)]] += own[freed]
    lengths[:, freed] = 0
    return Layouts(orders, lengths)


def _split(layouts: Layouts, topic: int, freed: int, tails: np.ndarray) -> Layouts:
    """Give the last `tails` units of a topic in each document to an unused one."""
    places = np.argsort(layouts.orders, axis=1).astype(np.float64)
    places[:, freed] = places[:, topic] + 0.5
    lengths = layouts.lengths.copy()
    lengths[:, freed] = tails
    lengths[:, topic] -= tails
    return Layouts(np.argsort(places, axis=1).astype(np.int32), lengths)
