"""One chain: collapsed block Gibbs on the documents, then the canonical order and the rest."""

from typing import Any

import numpy as np
from scipy.special import gammaln

from skstruct._mallows._corpus import Entries
from skstruct._mallows._hyperparameters import (
    draw_log_weights,
    resample_dispersion,
    resample_prior,
)
from skstruct._mallows._likelihood.words import DirichletMultinomial
from skstruct._mallows._moves.documents import DocumentMoves, choose_effort
from skstruct._mallows._moves.renumbering import swap_numbers
from skstruct._mallows._orders.inversions import log_normalizer
from skstruct._mallows._search import anneal, search
from skstruct._mallows._state import Settings, State, equal_split
from skstruct._mallows._summary import Summary


class Sampler:
    """A chain over the layouts of the documents, with the topics' words integrated out."""

    def __init__(
        self,
        corpus: Entries,
        settings: Settings,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.settings, self.rng = settings, rng
        self.sizes = np.diff(corpus.unit_offsets)
        self.state = State(corpus, settings, saved or equal_split(rng, corpus, settings))
        self.moves = DocumentMoves(self.state, choose_effort(settings.n_topics))
        self.votes = Summary(self.state, saved)
        self.evidence = np.zeros((self.sizes.sum(), settings.n_topics))
        if saved is None:
            self.update_priors()

    def sweep(self, burn_in_progress: float | None) -> None:
        """Update every document and the canonical order, and then the priors."""
        power = 1.0
        if burn_in_progress is not None:
            search(self.rng, self.state, burn_in_progress)
            power = anneal(self.state.corpus, burn_in_progress)
        self.update_layouts(power)
        self.update_order()
        self.update_priors()

    def update_layouts(self, power: float = 1.0) -> None:
        """Draw the topics' weights, and then the layout of each document."""
        state = self.state
        shape = state.layouts.lengths.sum(axis=0) + state.topic_prior
        state.topics.log_weights[:] = draw_log_weights(self.rng, shape)
        self.moves.run(self.rng, self.evidence, power)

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
        self.bags = DirichletMultinomial(state.layouts.lengths.sum(axis=0), self.sizes.sum())
        self.words = DirichletMultinomial(state.topics.word_counts, state.topics.token_counts)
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
            + gammaln(self.sizes + 1).sum()
            - gammaln(state.layouts.lengths + 1).sum()
            - (state.dispersion[is_inverted] * self.inversions[is_inverted]).sum()
            - len(self.sizes) * normalizers.sum()
        )
        values = {"log_joint": log_joint, "n_topics": np.count_nonzero(state.topics.token_counts)}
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
        """Return the present topic of each unit."""
        return self.state.labels()

    def summary(self) -> dict[str, Any]:
        """Return the consensus labels, and the posterior means that the fitted model needs."""
        return self.votes.result()

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        return self.state.save() | self.votes.save()
