"""Chains for words, and for other symbols that are as many."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from skstruct._ihmm.chain.sampler import Sampler, Settings
from skstruct._ihmm.chain.search.schedule import merge
from skstruct._ihmm.chain.search.starts import (
    has_large_vocabulary,
    usual_init_states,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.classes.moves import sweep_words
from skstruct._ihmm.classes.start import cluster_words, without_spelling
from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.reading.corpus import Corpus


class WordSampler(Sampler):
    """It starts from classes of whole words, and moves whole words."""

    sweeps: ClassVar[dict[str, Callable[[Chain], None]]] = {"gibbs": sweep_words}

    def __init__(self, family: Family, settings: Settings, *args: Any, **kwargs: Any) -> None:
        if settings.sampler not in ("auto", *self.sweeps):
            raise ValueError(
                "emission='word' moves whole words, which needs sampler='gibbs' or 'auto'."
            )
        super().__init__(family, settings, *args, **kwargs)

    @classmethod
    def usual_n_iter(cls, family: Family) -> int:
        return int(TUNING.word_sweeps.passes(len(family.rows.values)))

    def first_labels(self, family: Any, n_states: int, rng: np.random.Generator) -> np.ndarray:
        return cluster_words(family, n_states, rng)

    def quickest_sampler(self, chain: Chain) -> str:
        return "gibbs"


def are_words(steps: Corpus) -> bool:
    """Tell whether symbols are like a language's words: many, of which many occur only once.

    One symmetric prior fits those so badly that "categorical" adds ever smaller states.
    """
    uses = np.bincount(steps.values[steps.values >= 0])
    family = Categorical(steps, {"n_symbols": len(uses)})
    is_rich = uses.sum() >= TUNING.fewest_words and has_large_vocabulary(family)
    return bool(is_rich and np.mean(uses == 1) > TUNING.single_share)


class SymbolSampler(Sampler):
    """The HMM proper on symbols, which starts from word classes if the vocabulary is large."""

    def first_labels(self, family: Family, n_states: int, rng: np.random.Generator) -> np.ndarray:
        if not has_large_vocabulary(family, n_states):
            return super().first_labels(family, n_states, rng)
        words, usual = without_spelling(family), usual_init_states(family)
        if not 1 < n_states < usual:
            return cluster_words(words, n_states, rng)
        # With no class to spare, some states would share one while others are cut in two.
        latents = family.latents_type(family, rng, None)
        chain = Chain(latents, self.settings.hyperprior, cluster_words(words, usual, rng), rng)
        for _ in range(usual):
            for _ in range(TUNING.settling_sweeps):
                self.sweep_quickly(chain)
            if chain.n_states <= n_states or merge(chain) is None:
                break
        return chain.labels
