"""What the chains run on, and the fitted model that follows from one of them."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.chains import SamplerFactory
from skstruct._core.ragged import to_ragged
from skstruct._input.known import UNKNOWN
from skstruct._mallows._corpus import Corpus, Units, make_corpus, relative_positions
from skstruct._mallows._guide import count_known, in_known_documents, make_guide, tell_units
from skstruct._mallows._lengths import Lengths
from skstruct._mallows._likelihood.vectors import weigh_components
from skstruct._mallows._pilot import find_sections, run_pilot, start_from_sample, take_sample
from skstruct._mallows._predictive import decode, freeze
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import Hints
from skstruct._mallows._state import UNNAMED, Guide, Settings


class Material(NamedTuple):
    """All the training documents, and what the user said of them."""

    documents: list[Any]
    units: Units
    originals: np.ndarray  # for each document its own position, or that of the one it repeats
    codes: np.ndarray  # for each unit an index into `names`, or UNKNOWN
    names: list[str]
    keywords: np.ndarray  # (vocabulary, names)
    columns: np.ndarray  # the words that are modelled
    is_prose: bool
    lengths: Lengths


class Training:
    """The documents that are no copies, and the priors under which their topics are drawn."""

    def __init__(self, material: Material, n_threads: int) -> None:
        self.material, self.n_threads, units = material, n_threads, material.units
        self.is_original = material.originals == np.arange(len(material.originals))
        is_sampled = self.is_original.repeat(np.diff(units.offsets))
        is_kept = units.say_something() | (material.codes != UNKNOWN)
        self.rows = np.flatnonzero(is_sampled & is_kept)
        corpus = make_corpus(units.select(self.is_original), is_kept[is_sampled])
        self.corpus = corpus._replace(counts=corpus.counts[:, material.columns])
        self.codes, self.keywords = material.codes[self.rows], material.keywords[material.columns]
        self.has_known_documents = bool(in_known_documents(self.codes, corpus.offsets).any())
        self.sample = take_sample(self.corpus)
        # The topics of a run that has searched already. More would merge them without end.
        self.found: np.ndarray | None = None

    def choose_n_topics(self, settings: Settings, rng: np.random.Generator) -> int:
        """Return the number of sections that the known documents show, or else short runs."""
        if self.has_known_documents:
            return len(self.material.names)
        corpus = self.sample or self.corpus
        labels = find_sections(functools.partial(self.run_pilot, corpus, settings, rng), corpus)
        self.found = None if self.sample else labels
        return int(labels.max()) + 1

    def prepare(
        self, settings: Settings, earlier: np.ndarray | None, rng: np.random.Generator | None
    ) -> None:
        """Set the priors. A chain starts from `earlier` topics, or from those of a short run."""
        self.settings, material = settings, self.material
        self.guide = self._make_guide(self.corpus, self.codes, self.keywords, settings)
        mentions = tell_units(self.codes, len(material.names)).toarray()
        mentions += self.corpus.counts @ self.keywords > 0
        positions = relative_positions(self.corpus.offsets)
        places = (positions @ mentions + 0.5) / (mentions.sum(axis=0) + 1)
        if earlier is not None:
            earlier = earlier[self.rows]
        elif self.found is not None:
            earlier = self.found
        elif rng is not None and material.names and self.guide.positions is None:
            # A few names cannot shape the topics, but they can choose among those found.
            earlier = self.run_pilot(self.corpus, settings, rng, settings.n_topics)
        self.hints = Hints(places, mentions, earlier, is_settled=self.found is not None)

    def run_pilot(
        self, corpus: Corpus, settings: Settings, rng: np.random.Generator, n_topics: int
    ) -> np.ndarray:
        """Return each unit's topic after a short run that is told nothing."""
        settings = settings._replace(n_topics=n_topics, dispersion=None, digression=0.0)
        return run_pilot(self._unguided(corpus, settings), rng)

    def _make_guide(
        self, corpus: Corpus, codes: np.ndarray, keywords: np.ndarray, settings: Settings
    ) -> Guide:
        is_prose, lengths = self.material.is_prose, self.material.lengths
        return make_guide(corpus, codes, keywords, settings.n_topics, is_prose, lengths)

    def _unguided(self, corpus: Corpus, settings: Settings) -> Callable[..., Sampler]:
        codes, keywords = np.full(corpus.offsets[-1], UNKNOWN), self.keywords[:, :0]
        arguments = corpus, settings, self._make_guide(corpus, codes, keywords, settings), Hints()
        return functools.partial(Sampler, *arguments, n_threads=self.n_threads)

    def sampler_factory(self, uses_sample: bool) -> SamplerFactory:
        """Return what makes the chains, once they are prepared."""
        arguments = self.corpus, self.settings, self.guide, self.hints
        factory = functools.partial(Sampler, *arguments, n_threads=self.n_threads)
        if self.sample is None or not uses_sample:
            return factory
        pilot = self._unguided(self.sample, self.settings)
        return functools.partial(start_from_sample, pilot, factory)

    def estimate(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        """Return the attributes that `freeze` reads, given the summary of a chain."""
        guide, names, columns = self.guide, summary["names"], self.material.columns
        counts = self.corpus.counts.T @ summary["shares"] + guide.word_counts[:, names]
        counts, n_words = counts.T + summary["topic_word_prior"], len(self.material.keywords)
        # The columns that are not modelled share one token, and say nothing of the topic.
        spare = 1 / (1 + self.corpus.counts.sum()) if len(columns) < n_words else 0.0
        components = np.full((len(counts), n_words), spare / max(n_words - len(columns), 1))
        components[:, columns] = (1 - spare) * counts / counts.sum(axis=1, keepdims=True)
        background = np.zeros(n_words)
        background[columns] = guide.word_counts[:, UNNAMED]
        positions = None
        if guide.positions is not None:
            # A plan gives each topic its share of the units even where the words are in doubt, but
            # there the commoner name is oftener right.
            positions = guide.positions[:, names] + np.log(summary["weights"])
        return {
            "components_": components,
            "weights_": summary["weights"],
            "dispersion_": summary["dispersion"],
            "digression_": self.settings.digression,
            "_gaussians_": summary["gaussians"] and tuple(summary["gaussians"]),
            "_power_": guide.power,
            "_vector_weight_": weigh_components(self.corpus.vectors.shape[1]),
            "_positions_": positions,
            "_sharpness_": None,
            "_length_prior_": tuple(guide.lengths),
            "_topic_tokens_": counts.sum(axis=1) / (1 - spare),
            "_background_": background,
        }

    def label(self, summary: Mapping[str, Any]) -> np.ndarray:
        """Return the topics of all documents: as they were drawn or, for some, predicted."""
        units, originals = self.material.units, self.material.originals
        commonest = summary["weights"].argmax()
        labels = self.spread(summary["labels"], commonest)
        is_predicted = ~self.is_original
        for copy in np.flatnonzero(is_predicted).tolist():
            is_predicted[copy] = not units.are_alike(copy, originals[copy])
        if self.guide.positions is not None:  # the few draws of a tempered chain are noisy
            is_predicted = count_known(self.material.codes, units.offsets) == 0
        if is_predicted.any():
            predicted = make_corpus(units.select(is_predicted))
            found = decode(freeze(self.estimate(summary)), predicted)
            labels[is_predicted] = predicted.spread(found, commonest)
        return labels

    def spread(self, labels: np.ndarray, default: int) -> np.ndarray:
        """Give every document its sampled topics; a copy has its original's, stretched to fit."""
        structures = self.corpus.spread(labels, default)
        if self.is_original.all():
            return structures
        sources = structures[(np.cumsum(self.is_original) - 1)[self.material.originals]]
        sizes = np.diff(self.material.units.offsets)
        return to_ragged([own[np.arange(n) * len(own) // n] for own, n in zip(sources, sizes)])

    def find_function_words(self, shares: np.ndarray) -> np.ndarray:
        """Tell which words are frequent in most of the topics, whatever the language."""
        shares = shares[:, shares.sum(axis=0) >= 1]
        least = TUNING.frequent_share / 2 * shares.sum(axis=0)
        is_frequent = self.corpus.counts.T @ shares > least
        found = np.zeros(len(self.material.keywords), dtype=bool)
        found[self.material.columns] = 2 * is_frequent.sum(axis=1) > shares.shape[1]
        return found
