"""One chain: collapsed block Gibbs on the documents, then the canonical order and the rest."""

from typing import Any

import numpy as np

from skstruct._mallows._corpus import Corpus, make_entries
from skstruct._mallows._guide import weigh_vectors
from skstruct._mallows._hyperparameters import (
    draw_log_weights,
    resample_dispersion,
    resample_prior,
)
from skstruct._mallows._likelihood.guidance import weigh_names
from skstruct._mallows._likelihood.vectors import weigh_components
from skstruct._mallows._likelihood.words import DirichletMultinomial
from skstruct._mallows._moves.digressions import DigressionMoves
from skstruct._mallows._moves.documents import DocumentMoves, choose_effort
from skstruct._mallows._moves.parallel import ParallelMoves
from skstruct._mallows._moves.renumbering import swap_numbers
from skstruct._mallows._orders.inversions import log_normalizer
from skstruct._mallows._search import anneal, search
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import Hints, is_order_forced, start_chain
from skstruct._mallows._state import ON_PLAN, Guide, Settings, State
from skstruct._mallows._summary import Summary


class Sampler:
    """A chain over the layouts of the documents, with the topics' words integrated out."""

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        guide: Guide,
        hints: Hints,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
        n_threads: int = 1,
    ) -> None:
        self.settings, self.guide, self.rng = settings, guide, rng
        entries = make_entries(corpus)
        offsets, self.sizes = entries.unit_offsets, np.diff(entries.unit_offsets)
        if hints.earlier is not None:  # a saved chain would not agree with what is now known
            saved = None
        start = saved or start_chain(rng, offsets, settings, guide, hints)
        self.state = State(entries, settings, guide, start)
        effort = choose_effort(settings.n_topics)
        # A tempered likelihood is defined only with the topics' words integrated out.
        if len(self.sizes) >= TUNING.many_documents and guide.power == 1:
            self.moves: DocumentMoves = ParallelMoves(self.state, effort, corpus.counts, n_threads)
        else:
            self.moves = DocumentMoves(self.state, effort)
        self.digressions = (
            DigressionMoves(self.state, corpus.counts) if settings.digression else None
        )
        self.guidance = weigh_names(guide, offsets)
        self.vector_weight = weigh_components(corpus.vectors.shape[1])
        self.vectors = weigh_vectors(guide, corpus.vectors) if corpus.vectors.shape[1] else None
        self.votes = Summary(self.state, self.vectors, saved)
        self.is_searching = not hints.is_settled or is_order_forced(settings)
        if saved is None:
            self.update_priors()

    def take_over(self, pilot: "Sampler") -> None:
        """Lay the documents out by the topics of a chain on some of them."""
        state, other = self.state, pilot.state
        state.topic_prior, state.topic_word_prior = other.topic_prior, other.topic_word_prior
        state.dispersion[:] = other.dispersion
        self._draw_weights(other.bag())
        shape = other.topics.word_counts + other.topic_word_prior
        log_words = np.log(shape / shape.sum(axis=0))
        log_words[~other.topics.word_counts.any(axis=1)] = 0.0  # or they would favour small topics
        evidence = np.zeros((len(self.guidance), self.settings.n_topics))
        if pilot.vectors and self.vectors:
            gaussians = pilot.vectors.posterior(pilot._shares()).mean()
            evidence += self.vector_weight * gaussians.log_densities(self.vectors.vectors)
        assert isinstance(self.moves, ParallelMoves)
        self.moves.visit_all(self.rng, evidence, log_words, 1.0)

    def sweep(self, burn_in_progress: float | None) -> None:
        """Update every document and the canonical order, and then the priors."""
        power = self.guide.power
        burn_in_progress = burn_in_progress if self.is_searching else None
        if burn_in_progress is not None:
            search(self.rng, self.state, self.vectors, burn_in_progress)
            power = anneal(self.state, burn_in_progress)
        self.update_layouts(power, is_search=burn_in_progress is not None)
        self.update_order()
        self.update_priors()

    def update_layouts(self, power: float = 1.0, is_search: bool = False) -> None:
        """Draw the topics' weights, and then the layout and the digressions of each document."""
        state = self.state
        self._draw_weights(state.bag() + self._imagined_units())
        evidence = self.draw_evidence()
        self.moves.run(self.rng, evidence, power, is_search)
        if self.digressions:
            self.digressions.run(self.rng, evidence, self.moves.tables, power)

    def _imagined_units(self) -> np.ndarray:
        return self.guide.lengths.power * self.guide.unit_counts[self.state.names]

    def _draw_weights(self, bag: np.ndarray) -> None:
        log_weights = draw_log_weights(self.rng, bag + self.state.topic_prior)
        self.state.topics.log_weights[:] = self.guide.lengths.power * log_weights

    def draw_evidence(self) -> np.ndarray:
        """Return the (units, topics) log likelihood of all but the words."""
        evidence = self.guidance.take(self.state.names, axis=1)
        if self.vectors:
            gaussians = self.vectors.posterior(self._shares()).draw(self.rng)
            evidence += self.vector_weight * gaussians.log_densities(self.vectors.vectors)
        return evidence

    def _shares(self) -> np.ndarray:
        return np.eye(self.settings.n_topics)[self.state.labels()]

    def update_order(self) -> None:
        """Draw the canonical order, and the dispersions around it."""
        state, is_fixed = self.state, self.settings.dispersion is not None
        former, self.inversions = swap_numbers(self.rng, state.layouts, state.dispersion, is_fixed)
        state.follow_numbers(former)
        if not is_fixed:
            resample_dispersion(self.rng, state.dispersion, self.inversions, len(self.sizes))

    def update_priors(self) -> None:
        """Draw the Dirichlet parameters that were not given."""
        state = self.state
        units = self._imagined_units()
        words = self.guide.word_counts.take(state.names, axis=1)
        self.bags = DirichletMultinomial(state.bag() + units, units)
        self.words = DirichletMultinomial(state.topics.word_counts, words)
        if self.settings.topic_prior is None:
            state.topic_prior = resample_prior(self.rng, self.bags, state.topic_prior)
        if self.settings.topic_word_prior is None:
            state.topic_word_prior = resample_prior(self.rng, self.words, state.topic_word_prior)
        self.moves.tabulate()

    def statistics(self) -> dict[str, float]:
        """Return the log joint given the hyperparameters, the topics in use, and the former."""
        settings, state = self.settings, self.state
        is_inverted = self.inversions > 0
        normalizers = log_normalizer(state.dispersion, np.arange(settings.n_topics, 0, -1))
        log_joint = (
            self.words(state.topic_word_prior)
            + self.bags(state.topic_prior)
            - self.guide.lengths.weigh(self.sizes).sum()
            + self.guide.lengths.weigh(state.layouts.lengths).sum()
            - (state.dispersion[is_inverted] * self.inversions[is_inverted]).sum()
            - len(self.sizes) * normalizers.sum()
        )
        labels, rate = state.labels(), settings.digression
        log_joint += self.guidance[np.arange(len(labels)), state.names[labels]].sum()
        if rate:
            log_joint += np.log(np.where(state.digressions == ON_PLAN, 1 - rate, rate)).sum()
        if self.vectors:
            log_joint += self.vectors.posterior(self._shares()).log_evidence()
        values = {"log_joint": log_joint, "n_topics": np.count_nonzero(np.bincount(labels))}
        if settings.dispersion is None:
            values |= {f"dispersion[{n}]": rho for n, rho in enumerate(state.dispersion[:-1])}
        if settings.topic_prior is None:
            values["topic_prior"] = state.topic_prior
        if settings.topic_word_prior is None:
            values["topic_word_prior"] = state.topic_word_prior
        return values

    def record(self) -> None:
        """Let the present draw vote for each unit's topic."""
        self.votes.record()

    def draw(self) -> np.ndarray:
        """Return each unit's present topic: its number or, if there are names, its identity."""
        labels = self.state.labels()
        return self.state.identities[labels] if self.guide.n_names else labels

    def summary(self) -> dict[str, Any]:
        """Return the consensus labels, and the posterior means that the fitted model needs."""
        return self.votes.result()

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        return self.state.save() | self.votes.save()
