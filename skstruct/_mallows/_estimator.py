"""MallowsTopicSegmenter: its parameters, its input and its fitted attributes."""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skstruct._base import StructureEstimator
from skstruct._chains import SamplerFactory
from skstruct._mallows._corpus import Corpus, make_corpus, make_entries
from skstruct._mallows._generate import (
    draw_lengths,
    draw_topics,
    draw_words,
    spell_units,
    tally_lengths,
)
from skstruct._mallows._hyperparameters import PRIOR_RANGE
from skstruct._mallows._input import SPLITS, choose_split, make_segments, read_units
from skstruct._mallows._predictive import (
    decode,
    expected_positions,
    freeze,
    posteriors,
    score,
)
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._settings import TUNING
from skstruct._mallows._state import Settings, mean_positions
from skstruct._mallows._storage import check_fitted, migrate
from skstruct._mallows._text.words import (
    MAX_TOKENS,
    fit_counts,
    stack_counts,
    unit_offsets,
    word_names,
)
from skstruct._parameters import AUTO, CALLABLE, NONE, Rule, check_value, integer, options, real
from skstruct._ragged import label_shares, offsets_of, split_flat, to_ragged
from skstruct._warn import warn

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


class MallowsTopicSegmenter(StructureEstimator):
    """Find the sections that documents of one kind share, and their usual order.

    Each document covers some of the topics, each in one contiguous segment, in an order that is
    drawn around a canonical one (Chen, Branavan, Barzilay and Karger 2009). Topics are numbered
    in that canonical order.

    A sample is a document: a string, a list of unit strings (paragraphs, lines or sentences), or
    a count matrix of shape (n_units, n_words). Its structure is an int array with one topic per
    unit, and its features are the share of its units that each topic has.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics, at most 256.
    split : {"auto", "paragraph", "line", "sentence"} or callable, default="auto"
        How a string becomes units. Blank lines part paragraphs. A callable returns a list of
        strings. "auto" takes the coarsest way that gives the typical training text several units.
    vectorizer : vectorizer, default=None
        A scikit-learn vectorizer that gives counts. It is cloned, and fitted on the units. The
        default drops function words and rare words as far as the corpus can spare them, and in
        prose counts a word once per unit. Count matrices do not go through it.
    topic_prior : float or "auto", default=1.0
        The symmetric Dirichlet parameter of the topics' weights. "auto" resamples it under an
        exponential prior with mean 1.
    topic_word_prior : float or "auto", default="auto"
        The same for each topic's distribution over words.
    dispersion : float, array-like of shape (n_components - 1,) or "auto", default="auto"
        How firmly each topic but the last stays ahead of the later ones. 0 ignores order, and
        `np.inf` forces the canonical one. "auto" resamples each under the conjugate prior with
        mode 1 and the weight of one document.
    n_iter : int or "auto", default="auto"
        Sweeps per chain, burn-in included. "auto" is 50.
    burn_in : int or float, default=0.5
        The sweeps to discard, or their fraction of `n_iter`. Annealing runs only during these.
    n_chains : int, default=1
        Independent chains. The fitted attributes come from the best.
    n_jobs : int, default=None
        joblib workers, for chains and for prediction. It never changes a result.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    output : {"structure", "features"}, default="structure"
        What `transform` returns.
    keep_draws : bool, default=False
        Keep the topics of every sweep after burn-in in `draws_`.
    warm_start : bool, default=False
        Keep the chains, so that another `fit` on the same data runs `n_iter` more sweeps.
    verbose : int, default=0
        1 shows a progress bar per chain.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The topics of the training documents: of the layouts in an order that was drawn, the one
        that agrees with the draws on the most units.
    components_ : ndarray of shape (n_components, n_words)
        Each topic's word probabilities.
    weights_ : ndarray of shape (n_components,)
        Each topic's expected share of the units. One that the training documents do not use keeps
        up to a quarter of a unit per document, so that `score` counts it against the model.
    dispersion_ : ndarray of shape (n_components - 1,)
        The posterior mean of each dispersion, or its given value.
    vectorizer_ : vectorizer or None
        The fitted vectorizer; None if the training documents were count matrices.
    split_ : str or callable
        How strings are cut into units.
    trace_ : dict of ndarrays of shape (n_chains, n_sweeps)
        After burn-in: "log_joint" (given the hyperparameters), "n_topics" (those in use), and each
        resampled hyperparameter, such as "dispersion[0]".
    burn_in_trace_ : dict of ndarrays of shape (n_chains, n_burn_in)
        The same for the burn-in.
    draws_ : list of ndarrays
        With `keep_draws`: for each chain, its draws in the form of `labels_`. Each draw numbers
        the topics in its own canonical order.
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

    _rules = {
        "n_components": [integer(1, MAX_TOPICS)],
        "split": [options("auto", *SPLITS), CALLABLE],
        "vectorizer": [NONE, _VECTORIZER],
        "topic_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
        "topic_word_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
        "dispersion": [AUTO, _DISPERSION, _DISPERSIONS],
    }

    def __init__(
        self,
        n_components: int = 10,
        *,
        split: Any = "auto",
        vectorizer: Any = None,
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
        corpus = self._encode(self._read_new(X), reset=False)
        return _spread(corpus, self._infer(posteriors, corpus), self.weights_)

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
            by blank lines. A count matrix has no text or offsets, and a text has no offsets if a
            callable `split` rewrites it: they are then None.
        """
        samples = self._read_new(X)
        documents = self._split(samples)
        return to_ragged(
            [
                make_segments(sample, units, self.split_, labels)
                for sample, units, labels in zip(samples, documents, self._predict(documents))
            ]
        )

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
        corpus = self._encode(self._read_new(X), reset=False)
        model = freeze(self.components_, self.weights_, self.dispersion_)
        positions = expected_positions(model, corpus.counts, *self._segment_statistics_)
        places = _spread(corpus, positions, 0.0)
        return to_ragged([np.argsort(place, kind="stable") for place in places])

    def top_words(self, n: int = 10) -> list[list[Any]]:
        """Return the likeliest words of each topic.

        Parameters
        ----------
        n : int, default=10
            The number of words for each topic.

        Returns
        -------
        words : list of n_components lists
            The words, likeliest first; column numbers, if the vocabulary has no names.
        """
        check_is_fitted(self)
        check_value("n", n, [integer(0)])
        names = word_names(self.vectorizer_, self.components_.shape[1])
        return names[np.argsort(-self.components_, axis=1, kind="stable")[:, :n]].tolist()

    def _split(self, samples: list[Any]) -> list[Any]:
        return [read_units(sample, self.split_, n) for n, sample in enumerate(samples)]

    def _encode(self, samples: list[Any], *, reset: bool) -> Corpus:
        if reset:
            self.split_ = choose_split(samples) if self.split == "auto" else self.split
        documents = self._split(samples)
        offsets = unit_offsets(documents)
        if not reset:
            n_topics, n_words = self.components_.shape
            counts = stack_counts(self.vectorizer_, documents, n_words)
            _check_size(counts, n_topics)
            return make_corpus(counts, offsets)

        self.vectorizer_, counts = fit_counts(self.vectorizer, documents)
        _check_size(counts, int(self.n_components))
        if counts.nnz == 0:
            raise ValueError("X has no words: every sample is empty, or has none that is counted.")
        if counts.sum() > MAX_TOKENS:
            raise ValueError(f"X has {counts.sum():,.0f} tokens; the limit is {MAX_TOKENS:,}.")
        if np.diff(offsets).max() == 1:
            warn(
                f"Every document is a single unit (split={self.split_!r}), so there is nothing to "
                "segment. Choose another split, or pass each document as a list of units.",
            )
        return make_corpus(counts, offsets)

    def _identify(self, corpus: Corpus) -> list[np.ndarray]:
        counts = corpus.counts
        return [counts.indptr, counts.indices, counts.data, corpus.all_offsets, corpus.sources]

    def _auto_n_iter(self, corpus: Corpus) -> int:
        return TUNING.n_iter

    def _sampler_factory(self, corpus: Corpus) -> SamplerFactory:
        n_topics, dispersion = int(self.n_components), None
        if not isinstance(self.dispersion, str):
            if np.ndim(self.dispersion) == 1 and len(self.dispersion) != n_topics - 1:
                raise ValueError(
                    f"dispersion must have one entry per topic but the last, so {n_topics - 1}; "
                    f"got {len(self.dispersion)}."
                )
            dispersion = np.full(n_topics - 1, self.dispersion, dtype=np.float64)
        settings = Settings(
            n_topics,
            corpus.counts.shape[1],
            None if self.topic_prior == "auto" else float(self.topic_prior),
            None if self.topic_word_prior == "auto" else float(self.topic_word_prior),
            dispersion,
        )
        return functools.partial(Sampler, make_entries(corpus), settings)

    def _summarize(self, corpus: Corpus, summaries: list[dict[str, Any]], best: int) -> None:
        summary = summaries[best]
        pseudo_counts = (corpus.counts.T @ summary["shares"]).T + summary["topic_word_prior"]
        self.components_ = np.ascontiguousarray(pseudo_counts / pseudo_counts.sum(axis=1)[:, None])
        self.weights_ = summary["weights"]
        self.dispersion_ = summary["dispersion"]
        self.labels_ = self._chain_labels(corpus, summary)
        # For `order`.
        n_topics = len(self.weights_)
        self._segment_statistics_ = mean_positions(summary["labels"], corpus.offsets, n_topics)
        # For `sample`: the lengths that occur, and how often.
        self._document_lengths_ = tally_lengths(np.diff(corpus.all_offsets))
        self._unit_lengths_ = tally_lengths(corpus.counts.sum(axis=1))

    def _chain_labels(self, corpus: Corpus, summary: dict[str, Any]) -> np.ndarray:
        return _spread(corpus, summary["labels"], summary["weights"].argmax())

    def _decode_draw(self, corpus: Corpus, draw: np.ndarray, summary: dict[str, Any]) -> np.ndarray:
        # A draw has numbers of its own, which the summary's commonest topic would not match.
        return _spread(corpus, draw, np.bincount(draw).argmax())

    def _draw_bytes(self, corpus: Corpus) -> int:
        return 12 * len(corpus.sources) + 128 * len(corpus.offsets)

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        return migrate(state)

    def _check_stored(self) -> None:
        check_fitted(self.__dict__)

    def _infer(self, function: Callable[..., np.ndarray], corpus: Corpus) -> np.ndarray:
        """Apply a function of (model, counts, offsets) to the documents, in parallel."""
        model = freeze(self.components_, self.weights_, self.dispersion_)

        def infer_batch(first: int, stop: int) -> np.ndarray:
            offsets = corpus.offsets[first : stop + 1]
            return function(model, corpus.counts[offsets[0] : offsets[-1]], offsets - offsets[0])

        return np.concatenate(self._map_batches(infer_batch, len(corpus.offsets) - 1))

    def _predict(self, samples: list[Any]) -> np.ndarray:
        corpus = self._encode(samples, reset=False)
        return _spread(corpus, self._infer(decode, corpus), self.weights_.argmax())

    def _score_samples(self, samples: list[Any]) -> np.ndarray:
        return self._infer(score, self._encode(samples, reset=False))

    def _features(self, samples: list[Any]) -> np.ndarray:
        return label_shares(list(self._predict(samples)), len(self.weights_))

    def _feature_names(self) -> list[str]:
        return [f"topic{topic}" for topic in range(len(self.weights_))]

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        model = freeze(self.components_, self.weights_, self.dispersion_)
        n_units = draw_lengths(self._document_lengths_, n_samples, rng)
        if length is not None:
            n_units[:] = length
        topics, offsets = draw_topics(model, n_units, rng), offsets_of(n_units)
        n_tokens = draw_lengths(self._unit_lengths_, len(topics), rng)
        words, word_offsets = draw_words(model, topics, n_tokens, rng)
        units = spell_units(words, word_offsets, self.vectorizer_, len(model.log_words))
        documents = [units[start:stop] for start, stop in pairwise(offsets.tolist())]
        return to_ragged(documents), to_ragged(split_flat(topics, offsets))


def _check_size(counts: sparse.csr_array, n_topics: int) -> None:
    for size, name in zip(counts.shape, ("units", "words in the vocabulary")):
        if size * n_topics > MAX_CELLS:
            raise ValueError(
                f"There are {size:,} {name}, and with n_components={n_topics} the limit is "
                f"{MAX_CELLS // n_topics:,}."
            )


def _spread(corpus: Corpus, values: np.ndarray, default: Any) -> np.ndarray:
    """Give every unit a value of one with words, or the default if its document has none."""
    padded = np.concatenate((values, [default]))
    return to_ragged(split_flat(padded[corpus.sources], corpus.all_offsets))
