"""Chains for words, and for other symbols that are as many."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from skstruct._ihmm.chain.sampler import Sampler, Settings
from skstruct._ihmm.chain.search.starts import (
    has_large_vocabulary,
    usual_init_states,
    weighted_size,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.classes.moves import sweep_words
from skstruct._ihmm.classes.start import cluster_words, join_classes, without_spelling
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.search_options import SearchOptions


class WordSampler(Sampler):
    """It starts from classes of whole words, and moves whole words."""

    sweeps: ClassVar[dict[str, Callable[[Chain], None]]] = {"gibbs": sweep_words}

    def __init__(self, family: Family, settings: Settings, *args: Any, **kwargs: Any) -> None:
        if settings.sampler not in ("auto", *self.sweeps):
            raise ValueError(
                "emission='word' moves whole words, which needs sampler='gibbs' or 'auto'."
            )
        super().__init__(family, settings, *args, **kwargs)

    @staticmethod
    def searching_sweeps(family: Family) -> int:
        return int(TUNING.reading_sweeps.passes(weighted_size(family)))

    def first_labels(
        self, options: SearchOptions, n_states: int, rng: np.random.Generator
    ) -> np.ndarray:
        return cluster_words(options.family, n_states, rng)

    def restart(self, chain: Chain, options: SearchOptions) -> Chain | None:
        """A clustering of words costs many sweeps, so it is a last resort."""
        return None if chain.n_states > 1 else super().restart(chain, options)

    def quickest_sampler(self, chain: Chain) -> str:
        return "gibbs"


class SymbolSampler(Sampler):
    """The HMM proper on symbols, which starts from word classes if the vocabulary is large."""

    def first_labels(
        self, options: SearchOptions, n_states: int, rng: np.random.Generator
    ) -> np.ndarray:
        if not has_large_vocabulary(options, n_states):
            return super().first_labels(options, n_states, rng)
        family = options.family
        words, usual = without_spelling(family), usual_init_states(family)
        if not 1 < n_states < usual or family.known is not None or _is_language(family):
            return cluster_words(words, n_states, rng)
        # With no class to spare, some states would share one while others are cut in two.
        return join_classes(cluster_words(words, usual, rng), n_states)

    def restart(self, chain: Chain, options: SearchOptions) -> Chain | None:
        if has_large_vocabulary(options, usual_init_states(chain.family)) and chain.n_states > 1:
            return None
        return super().restart(chain, options)

    def most_useful_states(self, options: SearchOptions) -> float:
        """One symmetric prior fits language so badly that the model adds ever smaller states.

        They blur the classes, and the evidence cannot settle close calls.
        """
        n_states = usual_init_states(options.family)
        is_text = has_large_vocabulary(options, n_states) and _is_language(options.family)
        return n_states / 2 if is_text else math.inf


def _is_language(family: Family) -> bool:
    uses = np.bincount(family.rows.values[family.rows.values >= 0])
    return bool(np.mean(uses == 1) > TUNING.single_share)
