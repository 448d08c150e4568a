"""One chain: collapsed block Gibbs on the documents, then the canonical order and the rest."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._chains import checkpoint
from skstruct._mallows._blocks import Tables, Topics, allocate_blocks, tabulate_log_gamma
from skstruct._mallows._consensus import find_consensus, match_topics
from skstruct._mallows._corpus import Entries
from skstruct._mallows._hyperparameters import (
    DirichletMultinomial,
    resample_dispersion,
    resample_prior,
)
from skstruct._mallows._inversions import FORBIDDEN, log_normalizer
from skstruct._mallows._layouts import Layouts, label_units, tally_words
from skstruct._mallows._moves import Effort, allocate_paths, visit_documents
from skstruct._mallows._regrouping import regroup, sort_topics
from skstruct._mallows._renumbering import swap_numbers
from skstruct._mallows._shifts import shift_boundaries
from skstruct._ragged import batches, offsets_of

_WORK_PER_CALL = 100_000_000  # about nanoseconds
# Many light visits find better modes than a few thorough ones in the same time.
_VISITS_PER_SWEEP = 2
_LONG_DOCUMENT = 128  # units
# Annealing starts as if a unit had this many words. Fewer would melt the structure away.
_FIRST_WORDS = 4.0
_LEAST_COLDNESS = 0.15
# The units per document that the fitted model expects of an unused topic. If such a topic were
# free, a grid search would choose among all larger models by noise.
_UNUSED_UNITS = 0.25
# The burn-in's schedule, in fractions of it.
_ANNEAL_UNTIL = 0.9
_SHARPEN_UNTIL = 0.45
_SORT_UNTIL = 0.5
_REGROUP_FROM = 0.3


class Settings(NamedTuple):
    """The model, and the moves. A hyperparameter of None is resampled."""

    n_topics: int
    n_words: int
    topic_prior: float | None
    topic_word_prior: float | None
    dispersion: np.ndarray | None
    effort: Effort


class State(NamedTuple):
    """The latent variables, and the counts that follow from them."""

    layouts: Layouts
    topics: Topics


def choose_effort(n_topics: int) -> Effort:
    """Return the moves of one visit to a document."""
    return Effort(n_cuts=20, n_reinsertions=max(2, n_topics // 8), n_exchanges=5 * n_topics)


class Sampler:
    """A chain over the layouts of the documents, with the topics' words integrated out."""

    def __init__(
        self,
        corpus: Entries,
        settings: Settings,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.corpus, self.settings, self.rng = corpus, settings, rng
        self.sizes = np.diff(corpus.unit_offsets)
        start = self._equal_split() if saved is None else saved
        self.topic_prior: float = start["topic_prior"]
        self.topic_word_prior: float = start["topic_word_prior"]
        self.votes: np.ndarray = start["votes"]
        self.number_sums: np.ndarray = start["number_sums"]
        self.sums = np.array(start["sums"])
        self.n_draws: int = start["n_draws"]
        self.n_sweeps = 0
        layouts = Layouts(*(np.array(start[name], dtype=np.int32) for name in Layouts._fields))
        self._adopt(layouts, np.array(start["dispersion"]))
        self._allocate()
        self._tabulate(self.topic_word_prior)

    def _equal_split(self) -> dict[str, Any]:
        settings, n_topics = self.settings, self.settings.n_topics
        shifts = self.rng.integers(n_topics, size=(len(self.sizes), 1))
        edges = (self.sizes[:, None] * np.arange(n_topics + 1) + shifts) // n_topics
        dispersion = np.ones(n_topics - 1) if settings.dispersion is None else settings.dispersion
        return {
            "orders": np.tile(np.arange(n_topics), (len(self.sizes), 1)),
            "lengths": np.diff(edges),
            "dispersion": np.append(np.where(dispersion < FORBIDDEN, dispersion, np.inf), 0.0),
            "topic_prior": settings.topic_prior or 1.0,
            "topic_word_prior": settings.topic_word_prior or 0.1,
            "votes": np.zeros((self.sizes.sum(), n_topics), dtype=np.int32),
            "number_sums": np.zeros(n_topics),
            "sums": np.zeros(n_topics + 1),
            "n_draws": 0,
        }

    def _adopt(self, layouts: Layouts, dispersion: np.ndarray) -> None:
        shape = self.settings.n_words, self.settings.n_topics
        word_counts = tally_words(self.corpus, label_units(layouts), shape)
        token_counts = word_counts.sum(axis=0, dtype=np.int64)
        topics = Topics(word_counts, token_counts, np.zeros(len(token_counts)), dispersion)
        self.state = State(layouts, topics)

    def _allocate(self) -> None:
        n_topics, effort = self.settings.n_topics, self.settings.effort
        longest = int(self.sizes.max())
        max_blocks = min(longest, n_topics + 2 * effort.n_cuts)
        self.blocks = allocate_blocks(max_blocks, longest, n_topics)
        self.paths = allocate_paths(max_blocks, longest, n_topics)
        n_pairs = (np.minimum(self.sizes, n_topics + effort.n_cuts) + 8) ** 2
        work = 16 * np.diff(self.corpus.entry_offsets) + 2 * (effort.n_reinsertions + 2) * n_pairs
        self.slices = list(batches(offsets_of(n_topics * work), _WORK_PER_CALL))
        self.long_documents = np.flatnonzero(self.sizes > _LONG_DOCUMENT).tolist()

    def _tabulate(self, prior: float) -> None:
        topics = self.state.topics
        self.tables = Tables(
            tabulate_log_gamma(prior, int(topics.word_counts.sum(axis=1).max())),
            tabulate_log_gamma(prior * self.settings.n_words, int(topics.token_counts.sum())),
            tabulate_log_gamma(1.0, int(self.sizes.max())),
        )

    def sweep(self, burn_in_progress: float | None) -> None:
        """Update every document and the canonical order twice, and then the priors."""
        self.n_sweeps += 1
        coldness, word_prior = 1.0, self.topic_word_prior
        if burn_in_progress is not None and burn_in_progress < _ANNEAL_UNTIL:
            unit_length = self.corpus.token_offsets[-1] / len(self.votes)
            first = min(1.0, max(_LEAST_COLDNESS, _FIRST_WORDS / float(unit_length)))
            coldness = first ** (1 - burn_in_progress / _ANNEAL_UNTIL)
            # A weaker prior lets the topics stay distinct while their words count for less.
            word_prior *= first if burn_in_progress < _SHARPEN_UNTIL else 1.0
            self._search(burn_in_progress)
        if word_prior != self.tables.word.offset:
            self._tabulate(word_prior)
        for _ in range(_VISITS_PER_SWEEP):
            self._draw_weights()
            self._visit_documents(coldness)
            self._update_order()
        self._update_priors()

    def _search(self, progress: float) -> None:
        dispersion = self.state.topics.dispersion
        if len(dispersion) == 1 or np.isinf(dispersion).any():  # no other order is possible
            return
        must_sort = progress < _SORT_UNTIL
        priors = self.topic_prior, self.topic_word_prior
        is_due = progress > _REGROUP_FROM and self.n_sweeps % 3 == 0
        for _ in range(len(dispersion) if is_due else 0):
            checkpoint()
            layouts, topics = self.state
            better = regroup(self.rng, self.corpus, layouts, topics.word_counts, *priors)
            if better is None:
                break
            self._adopt(better, dispersion)
            must_sort = True
        if must_sort:
            self._renumber_counts(sort_topics(self.state.layouts))

    def _draw_weights(self) -> None:
        shape = self.state.layouts.lengths.sum(axis=0) + self.topic_prior
        # A gamma variate of a small shape would underflow.
        logs = np.log(self.rng.standard_gamma(shape + 1))
        logs -= self.rng.standard_exponential(len(shape)) / shape
        self.state.topics.log_weights[:] = logs - np.logaddexp.reduce(logs)

    def _visit_documents(self, coldness: float) -> None:
        shared = (self.rng, self.corpus, *self.state, self.tables, coldness, self.paths)
        for first, stop in self.slices:
            checkpoint()
            visit_documents(*shared, self.blocks, self.settings.effort, first, stop)
        for document in self.long_documents:
            checkpoint()
            shift_boundaries(*shared, document)

    def _renumber_counts(self, ranking: np.ndarray) -> None:
        if (np.diff(ranking) < 0).any():
            for counts in (self.state.topics.word_counts, self.state.topics.token_counts):
                counts[:] = counts.take(ranking, axis=-1)

    def _update_order(self) -> None:
        dispersion, is_fixed = self.state.topics.dispersion, self.settings.dispersion is not None
        ranking, self.inversions = swap_numbers(self.rng, self.state.layouts, dispersion, is_fixed)
        self._renumber_counts(ranking)
        if not is_fixed:
            resample_dispersion(self.rng, dispersion, self.inversions, len(self.sizes))

    def _update_priors(self) -> None:
        layouts, topics = self.state
        self.bags = DirichletMultinomial(layouts.lengths.sum(axis=0), self.sizes.sum())
        self.words = DirichletMultinomial(topics.word_counts, topics.token_counts)
        if self.settings.topic_prior is None:
            self.topic_prior = resample_prior(self.rng, self.bags, self.topic_prior)
        if self.settings.topic_word_prior is None:
            self.topic_word_prior = resample_prior(self.rng, self.words, self.topic_word_prior)

    def statistics(self) -> dict[str, float]:
        """Return the log joint given the hyperparameters, the topics in use, and the former."""
        settings, (layouts, topics) = self.settings, self.state
        is_inverted = self.inversions > 0
        normalizers = log_normalizer(topics.dispersion, np.arange(settings.n_topics, 0, -1))
        log_joint = (
            self.words(self.topic_word_prior)
            + self.bags(self.topic_prior)
            + gammaln(self.sizes + 1).sum()
            - gammaln(layouts.lengths + 1).sum()
            - (topics.dispersion[is_inverted] * self.inversions[is_inverted]).sum()
            - len(self.sizes) * normalizers.sum()
        )
        values = {"log_joint": log_joint, "n_topics": np.count_nonzero(topics.token_counts)}
        if settings.dispersion is None:
            values |= {f"dispersion[{n}]": rho for n, rho in enumerate(topics.dispersion[:-1])}
        if settings.topic_prior is None:
            values["topic_prior"] = self.topic_prior
        if settings.topic_word_prior is None:
            values["topic_word_prior"] = self.topic_word_prior
        return values

    def record(self) -> None:
        """Let the present draw vote for each unit's topic."""
        labels = self.draw()
        former = match_topics(self.votes, labels)
        self.votes = self.votes.take(former, axis=1)
        self.votes[np.arange(len(labels)), labels] += 1
        self.number_sums = self.number_sums[former] + np.arange(len(former))
        self.sums += (self.topic_prior, self.topic_word_prior, *self.state.topics.dispersion[:-1])
        self.n_draws += 1

    def draw(self) -> np.ndarray:
        """Return the present topic of each unit."""
        return label_units(self.state.layouts)

    def summary(self) -> dict[str, Any]:
        """Return the consensus labels, and the posterior means that the fitted model needs."""
        # Topics get their mean numbers, unless that could break an order that is forced.
        is_forced = np.isinf(self.state.topics.dispersion).any()
        ranking = np.argsort(self.number_sums * (not is_forced), kind="stable")
        votes = self.votes.take(ranking, axis=1)
        orders = np.argsort(ranking).astype(np.int32)[self.state.layouts.orders]
        means, shares = self.sums / self.n_draws, votes / self.n_draws
        usage, fixed = shares.sum(axis=0), self.settings.dispersion
        reserve = _UNUSED_UNITS * min(len(self.sizes), len(votes) / len(usage))
        bag = np.where(usage < 1, np.maximum(usage + means[0], reserve), usage + means[0])
        return {
            "labels": find_consensus(votes, self.corpus.unit_offsets, orders),
            "shares": shares,
            "weights": bag / bag.sum(),
            "topic_word_prior": means[1],
            "dispersion": means[2:] if fixed is None else fixed,
        }

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        return self.state.layouts._asdict() | {
            "dispersion": self.state.topics.dispersion,
            "topic_prior": self.topic_prior,
            "topic_word_prior": self.topic_word_prior,
            "votes": self.votes,
            "number_sums": self.number_sums,
            "sums": self.sums,
            "n_draws": self.n_draws,
        }
