"""The part of the estimator that turns training data and parameters into chains to run."""

import functools
from itertools import chain
from typing import Any

import numpy as np

from skstruct._core.chains import SamplerFactory
from skstruct._core.fitting import Plan
from skstruct._core.given import Given
from skstruct._core.parameters import (
    make_generator,
)
from skstruct._core.threads import threads_per_chain
from skstruct._core.warm_start import digest_data
from skstruct._input.known import read_known
from skstruct._mallows._corpus import make_corpus
from skstruct._mallows._forms import warn_of_other_forms
from skstruct._mallows._guide import (
    check_plans,
    count_known,
    find_keywords,
    in_known_documents,
    join_names,
    learn_digression,
    read_keywords,
)
from skstruct._mallows._lengths import Lengths, loosen_lengths
from skstruct._mallows._pilot import drop_topics, find_spare_topics, has_settled
from skstruct._mallows._reading import Reading, check_size
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import is_order_forced
from skstruct._mallows._state import Settings
from skstruct._mallows._text.copies import find_originals
from skstruct._mallows._text.outline import name_units
from skstruct._mallows._text.words import unit_offsets
from skstruct._mallows._training import Material, Training

MAX_TOPICS = 256


class Preparation(Reading):
    """Plans a fit."""

    keywords: Any
    digression: Any
    topic_prior: Any
    topic_word_prior: Any
    dispersion: Any
    labels_: np.ndarray
    n_components_: int
    _length_prior_: tuple[float, float]

    def _plan(self, given: Given, *, resume: bool) -> Plan:
        training = self._training_corpus(given, resume=resume)
        offsets = training.material.units.offsets
        wants_draws = resume or self.keep_draws or self.n_chains > 1 or self.n_iter != "auto"
        may_stop = training.material.is_prose and not wants_draws
        return Plan(
            training,
            identity=lambda: self._identify(training),
            usual_n_iter=self._auto_n_iter(training),
            draw_bytes=12 * offsets[-1] + 128 * len(offsets),
            sampler_factory=lambda: self._sampler_factory(training),
            has_settled=functools.partial(has_settled, offsets[-1]) if may_stop else None,
            revise=None if resume else lambda best: self._drop_spare_topics(training, best),
        )

    def _training_corpus(self, given: Given, *, resume: bool) -> Training:
        if not resume:
            self._start_reading(given.samples)
        documents, keywords = self._split(given.samples), read_keywords(self.keywords)
        warn_of_other_forms(given.samples, documents)
        offsets = unit_offsets(documents)
        if self._outline_:
            given = given._replace(known=[name_units(own, self._outline_) for own in documents])
        known = read_known(given.known, np.diff(offsets), "unit")
        codes, names = join_names(known, keywords, offsets[-1])
        originals = np.arange(len(documents))
        if self._text_format_ > 1:
            originals = find_originals(documents, must_stay=count_known(codes, offsets) > 0)
        if resume:
            units = self._encoder().encode(documents, self._embedder())
        else:
            units = self._learn_units(documents, originals, [*chain(*keywords.values())])
        frequencies = units.counts.sum(axis=0)
        table = find_keywords(keywords, names, self.vectorizer_, self._columns_, frequencies)
        is_modelled = (frequencies > 0) | table.any(axis=1)
        if self._text_format_ == 1 or 2 * is_modelled.sum() >= len(is_modelled):
            is_modelled[:] = True
        is_guided = bool(in_known_documents(codes, offsets).any())
        is_prose = (self._is_prose_ or is_guided) and self.topic_word_prior == "auto"
        # Known documents say how long each section is, unless it keeps returning.
        is_loose = not is_guided or learn_digression(codes, offsets) > TUNING.many_returns
        lengths = loosen_lengths(np.diff(offsets)) if is_prose and is_loose else Lengths()
        if resume and not is_guided:
            lengths = Lengths(*self._length_prior_)
        columns = np.flatnonzero(is_modelled)
        return Training(
            Material(documents, units, originals, codes, names, table, columns, is_prose, lengths),
            n_threads=threads_per_chain(self.n_jobs, self.n_chains),
        )

    def _identify(self, training: Training) -> list[np.ndarray]:
        counts, vectors, _, all_offsets, sources = make_corpus(training.material.units)
        arrays = [counts.indptr, counts.indices, counts.data, all_offsets, sources]
        return arrays if counts.shape[1] else [*arrays, vectors.round(4)]

    def _uses_sample(self, training: Training) -> bool:
        """Tell whether the corpus is large, and the user has left the search to the model."""
        is_free = self.n_iter == "auto" and self.burn_in < 1 and not training.material.names
        return is_free and training.sample is not None

    def _auto_n_iter(self, training: Training) -> int:
        if self._uses_sample(training):
            return TUNING.large_n_iter
        is_guided = training.has_known_documents and training.material.is_prose
        return TUNING.known_n_iter if is_guided else TUNING.n_iter

    def _sampler_factory(self, training: Training) -> SamplerFactory:
        codes, names = training.material.codes, training.material.names
        resume = self.__sklearn_is_fitted__()
        needs_rng = not resume and (names or self.n_components == "auto")
        rng = make_generator(self.random_state) if needs_rng else None
        settings, earlier = self._settings(training, rng), None
        if names and not settings.digression:
            check_plans(codes, training.material.units.offsets, names, is_order_forced(settings))
        told = (names, digest_data([codes])) if names else None
        if resume and told != self._told_:
            earlier = np.concatenate(self.labels_)
            self.__dict__.pop("draws_", None)
        self._told_: Any = told
        training.prepare(settings, earlier, rng)
        return training.sampler_factory(self._uses_sample(training))

    def _drop_spare_topics(
        self, training: Training, summary: dict[str, Any]
    ) -> SamplerFactory | None:
        """Return the chains of a smaller model, if "auto" has left topics that are no sections."""
        if self.n_components != "auto" or np.ndim(self.dispersion) == 1:
            return None
        is_spare = find_spare_topics(summary["labels"], summary["names"], training.corpus)
        if not is_spare.any():
            return None
        n_topics = int((~is_spare).sum())
        settings = training.settings._replace(
            n_topics=n_topics, dispersion=self._given_dispersion(n_topics)
        )
        training.found = drop_topics(summary["labels"], is_spare, training.corpus)
        training.prepare(settings, None, None)
        return training.sampler_factory(uses_sample=False)

    def _settings(self, training: Training, rng: np.random.Generator | None) -> Settings:
        units, names = training.material.units, training.material.names
        if len(names) > MAX_TOPICS:
            raise ValueError(
                f"known and keywords have {len(names):,} names, and the limit is {MAX_TOPICS}. "
                "Give like sections one name, and None to the rare ones."
            )
        digression = self.digression
        if digression == "auto":
            digression = learn_digression(training.material.codes, units.offsets) if names else 0
        settings = Settings(
            1,
            training.corpus.counts.shape[1],
            None if self.topic_prior == "auto" else float(self.topic_prior),
            None if self.topic_word_prior == "auto" else float(self.topic_word_prior),
            None,
            float(digression),
        )
        if self.__sklearn_is_fitted__():
            n_topics = self.n_components_
        elif self.n_components != "auto":
            n_topics = int(self.n_components)
        elif np.ndim(self.dispersion) == 1:
            n_topics = len(self.dispersion) + 1
        else:
            assert rng is not None
            n_topics = training.choose_n_topics(settings, rng)
        n_topics = max(n_topics, len(names))
        check_size(units.counts, n_topics)
        return settings._replace(n_topics=n_topics, dispersion=self._given_dispersion(n_topics))

    def _given_dispersion(self, n_topics: int) -> np.ndarray | None:
        if isinstance(self.dispersion, str):
            return None
        if np.ndim(self.dispersion) == 1 and len(self.dispersion) != n_topics - 1:
            raise ValueError(
                f"dispersion must have one entry per topic but the last, so {n_topics - 1}; "
                f"got {len(self.dispersion)}."
            )
        return np.full(n_topics - 1, self.dispersion, dtype=np.float64)
