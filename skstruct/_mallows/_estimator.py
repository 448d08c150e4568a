"""MallowsTopicSegmenter: its parameters, its input and its fitted attributes."""

import functools
import os
from collections.abc import Callable, Collection, Mapping
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils.validation import check_is_fitted

from skstruct._core.base import Plan, StructureEstimator
from skstruct._core.chains import ChainResult, SamplerFactory, likeliest_chain
from skstruct._core.given import Given
from skstruct._core.parameters import (
    AUTO,
    BOOLEAN,
    CALLABLE,
    NONE,
    Rule,
    check_value,
    integer,
    make_generator,
    options,
    real,
)
from skstruct._core.ragged import label_shares, offsets_of, split_flat, to_ragged
from skstruct._core.threads import threads_per_chain
from skstruct._core.warm_start import digest_data
from skstruct._core.warn import warn
from skstruct._input.known import read_known
from skstruct._mallows._corpus import Corpus, Units, make_corpus
from skstruct._mallows._describe import Customs, choose_examples, name_topics, rate_units, top_words
from skstruct._mallows._encoder import Embedder, Encoder, learn_encoder
from skstruct._mallows._forms import align_columns, first_columns, warn_of_other_forms
from skstruct._mallows._generate import (
    draw_lengths,
    draw_topics,
    draw_vectors,
    draw_words,
    spell_units,
    tally_lengths,
)
from skstruct._mallows._guide import (
    check_plans,
    count_known,
    find_keywords,
    join_names,
    learn_digression,
    read_keywords,
)
from skstruct._mallows._hyperparameters import PRIOR_RANGE
from skstruct._mallows._input import Document, Reader, choose_reader, make_segments, read_units
from skstruct._mallows._predictive import (
    Model,
    decode,
    expected_positions,
    freeze,
    posteriors,
    score,
)
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import is_order_forced
from skstruct._mallows._state import Settings, mean_positions
from skstruct._mallows._storage import check_fitted, migrate
from skstruct._mallows._text.copies import find_originals
from skstruct._mallows._text.splitting import SPLITS
from skstruct._mallows._text.words import MAX_TOKENS, unit_offsets, word_names
from skstruct._mallows._training import Material, Training
from skstruct.exceptions import InputWarning

MAX_TOPICS = 256
MAX_CELLS = 500_000_000

_DISPERSION = real(0, ends="[]")
_DISPERSIONS = Rule(
    "a sequence of those",
    lambda values: (
        (isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1)
        and all(map(_DISPERSION.accepts, values))
    ),
)
_VECTORIZER = Rule(
    "a scikit-learn vectorizer",
    lambda value: hasattr(value, "fit_transform") and not isinstance(value, type),
)
_EMBEDDER = Rule(
    "a model's name or folder, a callable, or an object with `encode`",
    lambda value: isinstance(value, os.PathLike) or hasattr(value, "encode") or callable(value),
)
_KEYWORDS = Rule(
    "a dict from each name to a list of words",
    lambda value: (
        isinstance(value, Mapping)
        and all(
            isinstance(words, Collection)
            and len(words) > 0
            and all(isinstance(w, str) for w in words)
            for words in value.values()
        )
    ),
)


class MallowsTopicSegmenter(StructureEstimator):
    """Find the sections that documents of one kind share, and their usual order.

    Each document covers some of the topics, each in one contiguous segment, in an order that is
    drawn around a canonical one (Chen, Branavan, Barzilay and Karger 2009). Topics are numbered
    in that canonical order.

    A sample is a document: a string, a list of unit strings (paragraphs, lines or sentences), or
    a matrix with a row per unit, of word counts or of float vectors. Its structure is an int array
    with one topic per unit, and its features are the share of its units that each topic has.

    Parameters
    ----------
    n_components : int or "auto", default=10
        The number of topics, at most 256. "auto" chooses it in `fit`. With more names in `known`
        and `keywords` than this, there is a topic for each.
    split : {"auto", "paragraph", "line", "sentence"} or callable, default="auto"
        How a string becomes units. Blank lines part paragraphs. A callable returns a list of
        strings. "auto" takes the coarsest way that gives the typical training text several units,
        joins lines that were only wrapped, and cuts finer where a text would be left in one lump.
    vectorizer : vectorizer, default=None
        A scikit-learn vectorizer that gives counts. It is cloned, and fitted on the units. The
        default drops rare words. In prose it also drops those that mark a document's subject
        rather than a section, and counts a word once per unit. Matrices do not go through it.
    embedder : str, path, callable or object with `encode`, default=None
        Gives each unit a vector, which is used beside its words. A callable takes a list of
        strings. The name or folder of a Hugging Face model needs `skstruct[embeddings]`.
    keywords : dict, default=None
        `{name: words}`: a topic for each name, which these words favour. They are never dropped
        from the vocabulary.
    digression : float or "auto", default="auto"
        The share of units that leave their document's plan, so that a topic can return. "auto" is
        0 unless `known` shows sections that return.
    topic_prior : float or "auto", default=1.0
        The symmetric Dirichlet parameter of the topics' weights. "auto" resamples it under an
        exponential prior with mean 1.
    topic_word_prior : float or "auto", default="auto"
        The same for each topic's distribution over words. In prose, "auto" also draws every topic
        towards the words of the whole corpus, and gives `known` documents more weight.
    dispersion : float, array-like of shape (n_components - 1,) or "auto", default="auto"
        How firmly each topic but the last stays ahead of the later ones. 0 ignores order, and
        `np.inf` forces the canonical one. "auto" resamples each under the conjugate prior with
        mode 1 and the weight of one document.
    n_iter : int or "auto", default="auto"
        Sweeps per chain, burn-in included. "auto" is 50, or 16 for prose with `known` documents.
        From 1,600 documents on it is 12, after a search that starts on a sample.
    burn_in : int or float, default=0.5
        The sweeps to discard, or their fraction of `n_iter`. Annealing runs only during these.
    n_chains : int, default=1
        Independent chains. The fitted attributes come from the best.
    n_jobs : int, default=None
        joblib workers, for chains and for prediction. From 800 documents on, one chain uses those
        that are left over. It never changes a result.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    output : {"structure", "features"}, default="structure"
        What `transform` returns.
    keep_draws : bool, default=False
        Keep the topics of every sweep after burn-in in `draws_`.
    warm_start : bool, default=False
        Keep the chains, so that another `fit` on the same data runs `n_iter` more sweeps.
        If `known` has changed, they go on from `labels_`, and earlier draws are dropped.
    verbose : int, default=0
        1 shows a progress bar per chain.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The topics of the training documents: of the layouts in an order that was drawn, the one
        that agrees with the draws on the most units. In prose with `known` documents, the others
        get those of `predict`.
    n_components_ : int
        The number of topics.
    names_ : ndarray of shape (n_components,)
        Each topic's name from `known` or `keywords`, or else one made from its distinctive words
        or its number. That of a topic that no training unit has starts with "unused".
    digression_ : float
        The share of units that leave the plan.
    components_ : ndarray of shape (n_components, n_words)
        Each topic's word probabilities.
    weights_ : ndarray of shape (n_components,)
        Each topic's expected share of the units. One that the training documents do not use keeps
        up to a quarter of a unit per document, so that `score` counts it against the model.
    dispersion_ : ndarray of shape (n_components - 1,)
        The posterior mean of each dispersion, or its given value.
    vectorizer_ : vectorizer or None
        The fitted vectorizer; None if the training documents were matrices.
    split_ : str or callable
        How strings are cut into units.
    trace_ : dict of ndarrays of shape (n_chains, n_sweeps)
        After burn-in: "log_joint" (given the hyperparameters), "n_topics" (those in use), and each
        resampled hyperparameter, such as "dispersion[0]".
    burn_in_trace_ : dict of ndarrays of shape (n_chains, n_burn_in)
        The same for the burn-in.
    draws_ : list of ndarrays
        With `keep_draws`: for each chain, its draws in the form of `labels_`. Each draw numbers
        the topics in its own canonical order or, if some have given names, as `names_` does.
    n_iter_ : int
        The sweeps run.

    Examples
    --------
    >>> from skstruct import MallowsTopicSegmenter
    >>> recipes = [
    ...     ["flour sugar eggs", "sugar butter", "whisk stir", "oven bake"],
    ...     ["flour butter eggs", "stir whisk", "whisk fold stir", "bake oven"],
    ...     ["eggs sugar flour", "fold stir", "oven bake", "bake cool oven"],
    ... ] * 5
    >>> model = MallowsTopicSegmenter(n_components=3, random_state=0).fit(recipes)
    >>> model.predict([["butter flour", "eggs", "whisk", "bake"]])[0]
    array([0, 0, 1, 2])
    >>> model.segment(["Butter and flour.\\n\\nBake in the oven."])[0][1]
    Segment(topic=2, start=1, stop=2, text='Bake in the oven.', char_start=19, char_stop=36)
    """

    vectorizer_: Any
    components_: np.ndarray
    weights_: np.ndarray
    dispersion_: np.ndarray
    labels_: np.ndarray
    n_components_: int

    _derived = ("_embedded_",)
    _rules = {
        "n_components": [integer(1, MAX_TOPICS), AUTO],
        "split": [options("auto", *SPLITS), CALLABLE],
        "vectorizer": [NONE, _VECTORIZER],
        "embedder": [NONE, _EMBEDDER],
        "keywords": [NONE, _KEYWORDS],
        "digression": [AUTO, real(0, 1)],
        "topic_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
        "topic_word_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
        "dispersion": [AUTO, _DISPERSION, _DISPERSIONS],
    }

    def __init__(
        self,
        n_components: Any = 10,
        *,
        split: Any = "auto",
        vectorizer: Any = None,
        embedder: Any = None,
        keywords: Any = None,
        digression: Any = "auto",
        topic_prior: Any = 1.0,
        topic_word_prior: Any = "auto",
        dispersion: Any = "auto",
        n_iter: Any = "auto",
        burn_in: float = 0.5,
        n_chains: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
        output: str = "structure",
        keep_draws: bool = False,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.split = split
        self.vectorizer = vectorizer
        self.embedder = embedder
        self.keywords = keywords
        self.digression = digression
        self.topic_prior = topic_prior
        self.topic_word_prior = topic_word_prior
        self.dispersion = dispersion
        self.n_iter = n_iter
        self.burn_in = burn_in
        self.n_chains = n_chains
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.output = output
        self.keep_draws = keep_draws
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, known: Any = None) -> Self:
        """Sample the posterior of the sections of X.

        If it fails or is interrupted, the estimator stays as it was before the call.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        known : list of shape (n_samples,), default=None
            For each document None, or a name or number for each of its units. None, NaN and -1
            mean unknown. `names_[labels_]` agrees with all that is known.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_or_keep(Given(X, known))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each topic at each unit, with the order summed out.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        probabilities : ndarray of shape (n_samples,)
            For each document, an array of shape (n_units, n_components).
        """
        corpus = self._encode(self._read_new(X))
        return corpus.spread(self._infer(posteriors, corpus), self.weights_)

    def segment(self, X: Any) -> np.ndarray:
        """Return the sections of each document, as `predict` finds them.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        segments : ndarray of shape (n_samples,)
            For each document, a list of named tuples `(topic, start, stop, text, char_start,
            char_stop)`. The units are `start:stop`, and `text` is
            `document[char_start:char_stop]`, where a list of units stands for those units joined
            by blank lines. A matrix has no text or offsets, and a text has no offsets if a
            callable `split` rewrites it: they are then None.
        """
        samples = self._read_new(X)
        documents = self._split(samples)
        return self._segment(samples, documents, self._corpus(documents))

    def to_frame(self, X: Any) -> Any:
        """Return a table with a row for each section that `segment` finds.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        frame : pandas.DataFrame
            The columns are "sample" (the document's position or, for pandas input, its index),
            "label", "name", "start" and "stop" (in units), "probability" (the mean of
            `predict_proba` for that label over the section) and "text".
        """
        import pandas as pd

        samples = self._read_new(X)
        documents = self._split(samples)
        corpus = self._corpus(documents)
        probabilities = corpus.spread(self._infer(posteriors, corpus), self.weights_)
        keys = X.index if isinstance(X, pd.Series | pd.DataFrame) else range(len(samples))
        rows = [
            (key, topic, self.names_[topic], start, stop, shares[start:stop, topic].mean(), text)
            for key, shares, segments in zip(
                keys, probabilities, self._segment(samples, documents, corpus)
            )
            for topic, start, stop, text, _, _ in segments
        ]
        return pd.DataFrame(rows, columns="sample label name start stop probability text".split())

    def order(self, X: Any) -> np.ndarray:
        """Put the shuffled sections of each document in their likeliest order.

        Sections are sorted by their expected position: where the topics that their words suggest
        lay in the training documents.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents, each with one section per unit.

        Returns
        -------
        indices : ndarray of shape (n_samples,)
            For each document, an int array: `[sections[i] for i in indices]` is in order.
        """
        corpus = self._encode(self._read_new(X))
        model, is_smoothed = freeze(vars(self)), self._background_.any()
        positions = expected_positions(model, corpus, is_smoothed, *self._segment_statistics_)
        places = corpus.spread(positions, 0.0)
        return to_ragged([np.argsort(place, kind="stable") for place in places])

    def top_words(self, n: int = 10, distinctive: bool = False) -> list[list[Any]]:
        """Return the likeliest words of each topic, or those that set it apart.

        Parameters
        ----------
        n : int, default=10
            The number of words for each topic.
        distinctive : bool, default=False
            Rank by how much a word sets the topic apart from the corpus.

        Returns
        -------
        words : list of n_components lists
            The words, best first; column numbers, if there is no vocabulary. With the default
            vectorizer, function words come last. An unused topic has an empty list.
        """
        check_is_fitted(self)
        check_value("n", n, [integer(0)])
        check_value("distinctive", distinctive, [BOOLEAN])
        return top_words(vars(self), n, distinctive)

    def examples(self, X: Any, n: int = 3) -> list[list[str]]:
        """Return the most typical passages of each topic.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents to quote from, as texts or lists of texts.
        n : int, default=3
            The most passages for each topic.

        Returns
        -------
        passages : list of n_components lists
            Distinct units that `predict` gives to the topic, the most typical first.
        """
        check_value("n", n, [integer(0)])
        documents = self._split(self._read_new(X))
        if not all(isinstance(units, list) for units in documents):
            raise ValueError("examples quotes the documents, so they must be texts, not matrices.")
        units = self._encoder().encode(documents, self._embedder())
        corpus, texts = make_corpus(units), list(chain.from_iterable(documents))
        texts = [texts[unit] for unit in np.flatnonzero(units.say_something())]
        ratings = rate_units(freeze(vars(self)), corpus)
        return choose_examples(texts, self._infer(decode, corpus), ratings, n)

    def deviations(self, X: Any) -> np.ndarray:
        """Tell which usual sections each document lacks, and which are out of place.

        A section is usual if over two thirds of the training documents have it, and so is the
        order of two sections. Where two neighbours have swapped, both are out of place.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        deviations : ndarray of shape (n_samples,)
            For each document, a named tuple `(missing, misplaced, log_probability)`. The first two
            are lists of topics, which index `names_`. The last is that of the order of the
            sections that the document has, among all their orders.
        """
        structures = self.predict(X)
        return to_ragged(list(map(Customs(self.labels_, self.dispersion_).compare, structures)))

    # Reading documents.

    def _reader(self) -> Reader:
        return Reader(self.split_, self._unit_size_, self._is_format_1_)

    def _encoder(self) -> Encoder:
        return Encoder(self.vectorizer_, self._n_words_, self._projection_)

    def _embedder(self) -> Embedder:
        return Embedder(self.embedder, self._embedded_, bool(self.verbose))

    def _split(self, samples: list[Any]) -> list[Document]:
        if self._columns_:
            samples = align_columns(samples, self._columns_, is_strict=True)
        elif first_columns(samples) and hasattr(self.vectorizer_, "get_feature_names_out"):
            samples = align_columns(
                samples, self.vectorizer_.get_feature_names_out(), is_strict=False
            )
        reader = self._reader()
        return [read_units(sample, reader, position) for position, sample in enumerate(samples)]

    def _corpus(self, documents: list[Document]) -> Corpus:
        units = self._encoder().encode(documents, self._embedder())
        _check_size(units.counts, len(self.weights_))
        return make_corpus(units)

    def _encode(self, samples: list[Any]) -> Corpus:
        return self._corpus(self._split(samples))

    # Fitting.

    def _plan(self, given: Given, *, resume: bool) -> Plan:
        training = self._training_corpus(given, resume=resume)
        offsets = training.material.units.offsets
        return Plan(
            training,
            identity=lambda: self._identify(training),
            usual_n_iter=self._auto_n_iter(training),
            draw_bytes=12 * offsets[-1] + 128 * len(offsets),
            sampler_factory=lambda: self._sampler_factory(training),
        )

    def _training_corpus(self, given: Given, *, resume: bool) -> Training:
        if not resume:
            self._start_reading(given.samples)
        documents, keywords = self._split(given.samples), read_keywords(self.keywords)
        warn_of_other_forms(given.samples, documents)
        offsets = unit_offsets(documents)
        known = read_known(given.known, np.diff(offsets), "unit")
        codes, names = join_names(known, keywords, offsets[-1])
        originals = np.arange(len(documents))
        if not self._is_format_1_:
            originals = find_originals(documents, must_stay=count_known(codes, offsets) > 0)
        if resume:
            units = self._encoder().encode(documents, self._embedder())
        else:
            units = self._learn_units(documents, originals, [*chain(*keywords.values())])
        frequencies = units.counts.sum(axis=0)
        table = find_keywords(keywords, names, self.vectorizer_, self._columns_, frequencies)
        is_modelled = (frequencies > 0) | table.any(axis=1)
        if self._is_format_1_ or 2 * is_modelled.sum() >= len(is_modelled):
            is_modelled[:] = True
        is_prose = self._is_prose_ and self.topic_word_prior == "auto"
        return Training(
            Material(units, originals, codes, names, table, np.flatnonzero(is_modelled), is_prose),
            n_threads=threads_per_chain(self.n_jobs, self.n_chains),
        )

    def _start_reading(self, samples: list[Any]) -> None:
        reader = choose_reader(samples) if self.split == "auto" else Reader(self.split)
        self.split_, self._unit_size_, self._is_format_1_ = reader
        self._columns_, self.vectorizer_ = first_columns(samples), None
        self._embedded_: dict[str, np.ndarray] = {}

    def _learn_units(
        self, documents: list[Document], originals: np.ndarray, keywords: list[str]
    ) -> Units:
        """Learn the vocabulary and the projection from the documents that are no copies."""
        distinct = [units if originals[n] == n else [] for n, units in enumerate(documents)]
        encoder, units = learn_encoder(distinct, self.vectorizer, self._embedder(), keywords)
        self.vectorizer_, self._n_words_, self._projection_ = encoder
        if (originals != np.arange(len(documents))).any():
            units = encoder.encode(documents, self._embedder())
        counts = units.counts
        _check_size(counts, 1 if self.n_components == "auto" else int(self.n_components))
        if not units.say_something().any():
            raise ValueError("X has no words: every sample is empty, or has none that is counted.")
        if counts.sum() > MAX_TOKENS:
            raise ValueError(f"X has {counts.sum():,.0f} tokens; the limit is {MAX_TOKENS:,}.")
        if np.diff(units.offsets).max() == 1:
            warn(
                f"Every document is a single unit (split={self.split_!r}), so there is nothing to "
                "segment. Choose another split, or pass each document as a list of units.",
                InputWarning,
            )
        self._is_prose_ = encoder.reads_prose(counts, is_default=self.vectorizer is None)
        return units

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
        _check_size(units.counts, n_topics)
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

    def _summarize(self, training: Training, summaries: list[dict[str, Any]]) -> None:
        summary, corpus = summaries[likeliest_chain(self.trace_)], training.corpus
        self.__dict__.update(training.estimate(summary))
        self.n_components_ = n_topics = len(self.weights_)
        self.labels_ = training.label(summary)
        self._function_words_ = np.zeros(self._n_words_, dtype=bool)
        if self.vectorizer is None and self.vectorizer_ is not None:
            words = word_names(self.vectorizer_, self._n_words_)
            self._function_words_[:] = [word in ENGLISH_STOP_WORDS for word in words]
            if self._is_prose_:
                self._function_words_ |= training.find_function_words(summary["shares"])
        given = [*training.material.names, None]
        self.names_ = name_topics(vars(self), [given[name] for name in summary["names"]])
        # For `order`.
        self._segment_statistics_ = mean_positions(summary["labels"], corpus.offsets, n_topics)
        # For `sample`: the lengths that occur, and how often.
        self._document_lengths_ = tally_lengths(np.diff(corpus.all_offsets))
        self._unit_lengths_ = tally_lengths(corpus.counts.sum(axis=1))

    def _chain_labels(self, training: Training, summary: dict[str, Any]) -> np.ndarray:
        return training.label(summary)

    def _decode_draws(
        self, training: Training, chain: ChainResult, earlier: Any, start: dict[str, Any]
    ) -> list[np.ndarray]:
        kept, draws = [] if earlier is None else list(earlier), chain.draws
        if training.guide.n_names:
            numbers = np.argsort(chain.summary["identities"])
            renumbered = numbers[start["numbered"]] if kept else numbers
            kept = [to_ragged([renumbered[labels] for labels in draw]) for draw in kept]
            draws = [numbers[draw] for draw in draws]
        # A draw may have numbers of its own, which the summary's commonest topic would not match.
        return kept + [training.spread(draw, int(np.bincount(draw).argmax())) for draw in draws]

    def _restore(self, version: int) -> None:
        if version == 1:
            self.__dict__ = migrate(dict(vars(self)))
        check_fitted(self.__dict__)

    def _rebuild(self) -> None:
        self.__dict__.setdefault("_embedded_", {})

    # Using the fitted model.

    def _infer(self, function: Callable[[Model, Corpus], np.ndarray], corpus: Corpus) -> np.ndarray:
        """Apply a function to the documents, in parallel."""
        infer = functools.partial(_infer_batch, function, freeze(vars(self)), corpus)
        return np.concatenate(self._map_batches(infer, len(corpus.offsets) - 1))

    def _label(self, corpus: Corpus) -> np.ndarray:
        return corpus.spread(self._infer(decode, corpus), self.weights_.argmax())

    def _segment(self, samples: list[Any], documents: list[Document], corpus: Corpus) -> np.ndarray:
        return to_ragged(
            [
                make_segments(sample, units, self._reader(), labels)
                for sample, units, labels in zip(samples, documents, self._label(corpus))
            ]
        )

    def _predict(self, samples: list[Any]) -> np.ndarray:
        return self._label(self._encode(samples))

    def _score_samples(self, samples: list[Any]) -> np.ndarray:
        return self._infer(score, self._encode(samples))

    def _features(self, samples: list[Any]) -> np.ndarray:
        return label_shares(list(self._predict(samples)), len(self.weights_))

    def _feature_names(self) -> list[str]:
        return [f"topic{topic}" for topic in range(len(self.weights_))]

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        model = freeze(vars(self))
        n_units = draw_lengths(self._document_lengths_, n_samples, rng)
        if length is not None:
            n_units[:] = length
        topics, offsets = draw_topics(model, n_units, rng), offsets_of(n_units)
        if model.gaussians and not self._n_words_:
            units = draw_vectors(model.gaussians, self._projection_, topics, rng)
        else:
            n_tokens = draw_lengths(self._unit_lengths_, len(topics), rng)
            words, word_offsets = draw_words(model, topics, n_tokens, rng)
            units = spell_units(words, word_offsets, self.vectorizer_, self._n_words_)
        documents = [units[start:stop] for start, stop in pairwise(offsets.tolist())]
        return to_ragged(documents), to_ragged(split_flat(topics, offsets))


def _infer_batch(
    function: Callable[[Model, Corpus], np.ndarray],
    model: Model,
    corpus: Corpus,
    first: int,
    stop: int,
) -> np.ndarray:
    return function(model, corpus.select(first, stop))


def _check_size(counts: sparse.csr_array, n_topics: int) -> None:
    for size, name in zip(counts.shape, ("units", "words in the vocabulary")):
        if size * n_topics > MAX_CELLS:
            raise ValueError(
                f"There are {size:,} {name}, and with n_components={n_topics} the limit is "
                f"{MAX_CELLS // n_topics:,}."
            )
