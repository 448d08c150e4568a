"""One chain: collapsed block Gibbs on the documents, then the canonical order and the rest."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._chains import checkpoint
from skstruct._mallows._blocks import Tables, Topics, allocate_blocks, tabulate_log_gamma
from skstruct._mallows._consensus import update_consensus
from skstruct._mallows._corpus import Entries
from skstruct._mallows._hyperparameters import (
    DirichletMultinomial,
    resample_dispersion,
    resample_prior,
)
from skstruct._mallows._inversions import log_normalizer
from skstruct._mallows._moves import Effort, Layouts, allocate_paths, visit_documents
from skstruct._mallows._orders import count_precedences, swap_numbers
from skstruct._ragged import batches

_WORK_PER_CALL = 50_000_000
X = {"cold": 0.25, "until": 0.9, "sort": 0.5}


class Settings(NamedTuple):
    """The model. A hyperparameter of None is resampled."""

    n_topics: int
    n_words: int
    topic_prior: float | None
    topic_word_prior: float | None
    dispersion: np.ndarray | None
    effort: Effort


def choose_effort(n_topics: int) -> Effort:
    """Return the moves of one visit to a document."""
    return Effort(32, max(4, n_topics // 5), 5 * n_topics, 128)


class State(NamedTuple):
    """The latent variables, and the counts that follow from them."""

    layouts: Layouts
    topics: Topics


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
        self.votes = np.array(start["votes"], dtype=np.int32)
        self.best_orders = np.array(start["best_orders"], dtype=np.int32)
        self.sums = np.array(start["sums"])
        self.n_draws: int = start["n_draws"]
        layouts = Layouts(*(np.array(start[name], dtype=np.int32) for name in Layouts._fields))
        self.state = State(layouts, self._count(layouts, np.array(start["dispersion"])))
        self._allocate()

    def _equal_split(self) -> dict[str, Any]:
        settings, n_topics = self.settings, self.settings.n_topics
        orders = np.tile(np.arange(n_topics), (len(self.sizes), 1))
        shifts = self.rng.integers(n_topics, size=(len(self.sizes), 1))
        edges = (self.sizes[:, None] * np.arange(n_topics + 1) + shifts) // n_topics
        dispersion = np.ones(n_topics - 1) if settings.dispersion is None else settings.dispersion
        return {
            "orders": orders,
            "lengths": np.diff(edges),
            "dispersion": np.append(dispersion, 0.0),
            "topic_prior": settings.topic_prior or 1.0,
            "topic_word_prior": settings.topic_word_prior or 0.1,
            "votes": np.zeros((self.sizes.sum(), n_topics), dtype=np.int32),
            "best_orders": orders,
            "sums": np.zeros(n_topics + 1),
            "n_draws": 0,
        }

    def _count(self, layouts: Layouts, dispersion: np.ndarray) -> Topics:
        corpus, n_topics = self.corpus, self.settings.n_topics
        units = corpus.units + corpus.unit_offsets[:-1].repeat(np.diff(corpus.entry_offsets))
        cells = corpus.words * np.int64(n_topics) + _lay_out(layouts)[units]
        counts = np.bincount(cells, corpus.counts, self.settings.n_words * n_topics)
        word_counts = counts.astype(np.int32).reshape(-1, n_topics)
        return Topics(
            word_counts, word_counts.sum(axis=0, dtype=np.int64), np.zeros(n_topics), dispersion
        )

    def _allocate(self) -> None:
        n_topics, effort = self.settings.n_topics, self.settings.effort
        longest = int(self.sizes.max())
        max_blocks = min(longest, n_topics + 2 * effort.n_cuts)
        self.blocks = allocate_blocks(max_blocks, longest, n_topics)
        self.paths = allocate_paths(max_blocks, longest, n_topics)
        self.totals = np.zeros((longest, n_topics), dtype=np.int64)
        self.consensus = np.zeros(len(self.votes), dtype=np.int64)
        self._tabulate()
        n_blocks = np.minimum(self.sizes, max_blocks)
        work = n_topics * (16 * np.diff(self.corpus.entry_offsets) + 8 * (n_blocks + 8) ** 2)
        self.slices = list(batches(np.concatenate(([0], np.cumsum(work))), _WORK_PER_CALL))

    def _tabulate(self) -> None:
        prior, topics = self.topic_word_prior, self.state.topics
        self.tables = Tables(
            tabulate_log_gamma(prior, int(topics.word_counts.sum(axis=1).max())),
            tabulate_log_gamma(prior * self.settings.n_words, int(topics.token_counts.sum())),
            tabulate_log_gamma(1.0, int(self.sizes.max())),
        )

    def sweep(self, burn_in_progress: float | None) -> None:
        """Update every document, the canonical order and the hyperparameters."""
        progress = 1.0 if burn_in_progress is None else burn_in_progress
        self._draw_weights()
        self._visit_documents(X["cold"] ** max(0.0, 1 - progress / X["until"]))
        if progress < X["sort"] and np.isfinite(self.state.topics.dispersion).all():
            self._renumber(np.argsort(self._mean_positions(), kind="stable"))
        self._update_order()
        self._update_priors()

    def _draw_weights(self) -> None:
        shape = self.state.layouts.lengths.sum(axis=0) + self.topic_prior
        # A gamma variate of a small shape would underflow.
        logs = np.log(self.rng.standard_gamma(shape + 1))
        logs -= self.rng.standard_exponential(len(shape)) / shape
        self.state.topics.log_weights[:] = logs - np.logaddexp.reduce(logs)

    def _visit_documents(self, coldness: float) -> None:
        shared = (*self.state, self.tables, self.settings.effort, coldness, self.blocks, self.paths)
        for first, stop in self.slices:
            checkpoint()
            visit_documents(self.rng, self.corpus, first, stop, *shared)

    def _mean_positions(self) -> np.ndarray:
        orders, lengths = self.state.layouts
        in_order = np.take_along_axis(lengths, orders, axis=1)
        middles = (np.cumsum(in_order, axis=1) - in_order / 2) / self.sizes[:, None]
        weights = np.where(in_order > 0, 1.0, 1e-6).ravel()
        return np.bincount(orders.ravel(), weights * middles.ravel()) / np.bincount(
            orders.ravel(), weights
        )

    def _renumber(self, ranking: np.ndarray) -> None:
        """Give topic `ranking[j]` the number j. The dispersions stay with the numbers."""
        if (np.diff(ranking) > 0).all():
            return
        layouts, topics = self.state
        numbers = np.argsort(ranking)
        for orders in (layouts.orders, self.best_orders):
            orders[:] = numbers[orders]
        for columns in (layouts.lengths, topics.word_counts, topics.token_counts, self.votes):
            columns[:] = columns.take(ranking, axis=-1)

    def _update_order(self) -> None:
        n_topics, dispersion = self.settings.n_topics, self.state.topics.dispersion
        precedes = np.zeros((n_topics, n_topics), dtype=np.int64)
        count_precedences(self.state.layouts.orders, precedes)
        ranking = np.arange(n_topics)
        if dispersion.any():
            swap_numbers(self.rng, precedes, dispersion, ranking)
        self._renumber(ranking)
        self.inversions = np.tril(precedes[ranking][:, ranking]).sum(axis=0)
        if self.settings.dispersion is None:
            resample_dispersion(self.rng, dispersion, self.inversions, len(self.sizes))

    def _update_priors(self) -> None:
        layouts, topics = self.state
        self.bags = DirichletMultinomial(layouts.lengths.sum(axis=0), self.sizes.sum())
        self.words = DirichletMultinomial(topics.word_counts, topics.token_counts)
        if self.settings.topic_prior is None:
            self.topic_prior = resample_prior(self.rng, self.bags, self.topic_prior)
        if self.settings.topic_word_prior is None:
            self.topic_word_prior = resample_prior(self.rng, self.words, self.topic_word_prior)
            self._tabulate()

    def statistics(self) -> dict[str, float]:
        """Return the log joint given the hyperparameters, the topics in use, and the former."""
        settings, (layouts, topics) = self.settings, self.state
        dispersion, is_inverted = topics.dispersion[:-1], self.inversions > 0
        log_joint = (
            self.words(self.topic_word_prior)
            + self.bags(self.topic_prior)
            + gammaln(self.sizes + 1).sum()
            - gammaln(layouts.lengths + 1).sum()
            - (topics.dispersion[is_inverted] * self.inversions[is_inverted]).sum()
            - len(self.sizes)
            * log_normalizer(dispersion, np.arange(settings.n_topics, 1, -1)).sum()
        )
        values = {"log_joint": log_joint, "n_topics": np.count_nonzero(topics.token_counts)}
        if settings.dispersion is None:
            values |= {f"dispersion[{topic}]": value for topic, value in enumerate(dispersion)}
        if settings.topic_prior is None:
            values["topic_prior"] = self.topic_prior
        if settings.topic_word_prior is None:
            values["topic_word_prior"] = self.topic_word_prior
        return values

    def record(self) -> None:
        """Let the present draw vote for each unit's topic."""
        self.votes[np.arange(len(self.votes)), self.draw()] += 1
        self.sums += (self.topic_prior, self.topic_word_prior, *self.state.topics.dispersion[:-1])
        self.n_draws += 1
        update_consensus(
            self.corpus.unit_offsets,
            self.state.layouts.orders,
            self.votes,
            self.best_orders,
            self.totals,
            self.consensus,
        )

    def draw(self) -> np.ndarray:
        """Return the present topic of each unit."""
        return _lay_out(self.state.layouts)

    def summary(self) -> dict[str, Any]:
        """Return the consensus labels, and the posterior means that the fitted model needs."""
        means = self.sums / self.n_draws
        shares = self.votes / self.n_draws
        bag = shares.sum(axis=0) + means[0]
        return {
            "labels": self.consensus,
            "shares": shares,
            "weights": bag / bag.sum(),
            "topic_word_prior": means[1],
            "dispersion": means[2:]
            if self.settings.dispersion is None
            else self.settings.dispersion,
        }

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        return self.state.layouts._asdict() | {
            "dispersion": self.state.topics.dispersion,
            "topic_prior": self.topic_prior,
            "topic_word_prior": self.topic_word_prior,
            "votes": self.votes,
            "best_orders": self.best_orders,
            "sums": self.sums,
            "n_draws": self.n_draws,
        }


def _lay_out(layouts: Layouts) -> np.ndarray:
    orders, lengths = layouts
    return orders.ravel().repeat(np.take_along_axis(lengths, orders, axis=1).ravel())
