"""MallowsTopicSegmenter: its parameters, its input and its fitted attributes."""

from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skstruct._core.chains import ChainResult, likeliest_chain
from skstruct._core.given import Given, read_score_weights
from skstruct._core.parameters import (
    BOOLEAN,
    check_value,
    integer,
)
from skstruct._core.ragged import offsets_of, split_flat, to_ragged
from skstruct._mallows._calibration import calibrate
from skstruct._mallows._corpus import make_corpus
from skstruct._mallows._deviations import Customs, Deviations
from skstruct._mallows._gain import rate_sections
from skstruct._mallows._generate import (
    draw_lengths,
    draw_topics,
    draw_vectors,
    draw_words,
    spell_units,
    tally_lengths,
)
from skstruct._mallows._names import choose_examples, describe_topics, rate_units, top_words
from skstruct._mallows._parameters import RULES
from skstruct._mallows._predictive import (
    decode,
    expected_positions,
    freeze,
    score,
)
from skstruct._mallows._preparation import Preparation
from skstruct._mallows._segments import Segments
from skstruct._mallows._state import mean_positions
from skstruct._mallows._storage import check_fitted, migrate
from skstruct._mallows._text.words import count_words
from skstruct._mallows._training import Training


class MallowsTopicSegmenter(Preparation, Segments):
    """Find the sections that documents of one kind share, and their usual order.

    Each document covers some of the topics, each in one contiguous segment, in an order that is
    drawn around a canonical one (Chen, Branavan, Barzilay and Karger 2009). Topics are numbered
    in that canonical order.

    With `n_components="auto"`, one document, or documents that share no plan, are each cut where
    their own subject changes. Documents that share their headings are cut at those.

    A sample is a document: a string, a list of unit strings (paragraphs, lines or sentences), or
    a matrix with a row per unit, of word counts or of float vectors. Its structure is an int array
    with one topic per unit, and its features are the share of its units that each topic has.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of topics, at most 256. "auto" chooses it in `fit`, and leaves none that is
        rare. With more names in `known` and `keywords` than this, there is a topic for each.
    split : {"auto", "paragraph", "line", "sentence"} or callable, default="auto"
        How a string becomes units. Blank lines part paragraphs. A callable returns a list of
        strings. "auto" takes the coarsest way that gives the typical training text several units,
        joins lines that were only wrapped, and cuts finer where a text would be left in one lump.
    max_words : int, default=None
        No segment of `segment` and `to_frame` is longer, unless it is a single sentence. A long
        section is cut at its best inner boundaries, and its parts keep its label. In a script
        with no spaces, a character counts as a word.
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
        Sweeps per chain, burn-in included. "auto" is 50, or 16 for prose with `known` documents,
        and in prose a lone chain stops once it has settled. From 1,600 documents on it is 12,
        after a search that starts on a sample.
    burn_in : int or float, default=0.5
        The sweeps to discard, or their fraction of `n_iter`. Annealing runs only during these.
    n_chains : int, default=1
        Independent chains. The fitted attributes come from the best.
    n_jobs : int, default=None
        joblib workers, for chains and for prediction. From 800 documents on, one chain uses those
        that are left over. It never changes a result.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    output : {"structure", "features", "columns"}, default="structure"
        What `transform` returns. "columns" has a row per document, and a column per topic that
        holds its text or "". The columns are named by `names_`.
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
    has_plan_ : bool
        False if each document was cut on its own. Each training segment is then a topic, with no
        limit on their number, and a new segment gets the one most like it. No chain runs, and
        `components_` is sparse.
    n_components_ : int
        The number of topics.
    names_ : ndarray of shape (n_components,)
        Each topic's name from `known` or `keywords`, or else a phrase or two that set it apart,
        or its number. That of a topic that no training unit has starts with "unused".
    digression_ : float
        The share of units that leave the plan.
    components_ : ndarray of shape (n_components, n_words)
        Each topic's word probabilities.
    weights_ : ndarray of shape (n_components,)
        Each topic's expected share of the units.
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

    _rules = RULES

    def __init__(
        self,
        n_components: Any = "auto",
        *,
        split: Any = "auto",
        max_words: int | None = None,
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
        self.max_words = max_words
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
        """Return the probability of each topic at each unit.

        In prose it is calibrated: against the known documents or, with none, to how often an
        independent fit agrees.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        probabilities : ndarray of shape (n_samples,)
            For each document, an array of shape (n_units, n_components).
        """
        samples = self._read_new(X)
        if not self.has_plan_:
            return self._proba_without_plan(samples)
        documents = self._split(samples)
        return self._probabilities(documents, self._corpus(documents))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return how much the sections of X say about its words; higher is better.

        For each document, this is the log odds of its words in the sections of `predict` against
        the same topics mixed evenly, scaled down if it has few of the topics. Words that the
        vocabulary lacks gain nothing, so it compares models that read the text in different ways.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each document in the mean.

        Returns
        -------
        score : float
            In nats per document. It is near 0 or below for text that has none of the sections.
        """
        Given(X, weights=sample_weight).check_order()
        samples = self._read_new(X)
        weights = read_score_weights(sample_weight, len(samples))
        if not self.has_plan_:
            return float(np.average([cut.gain for cut in self._cut_alone(samples)], None, weights))
        documents = self._split(samples)
        corpus = self._corpus(documents)
        scores = self._infer(rate_sections, corpus)
        if self.vectorizer is not None:  # n-grams must not win by counting each word many times
            n_tokens = np.diff(offsets_of(corpus.counts.sum(axis=1))[corpus.offsets])
            for n, units in enumerate(documents):
                if isinstance(units, list) and n_tokens[n]:
                    scores[n] *= min(1, sum(map(count_words, units)) / n_tokens[n])
        return float(np.average(scores, weights=weights))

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
        samples = self._read_new(X)
        if not self.has_plan_:
            return self._order_without_plan(samples)
        corpus = self._encode(samples)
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
        if not self.has_plan_:
            return self._words_without_plan(n)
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
        samples = self._read_new(X)
        documents = self._split_as_written(samples)
        if not all(isinstance(units, list) for units in documents):
            raise ValueError("examples quotes the documents, so they must be texts, not matrices.")
        if not self.has_plan_:
            return self._examples_without_plan(samples, documents, n)
        units = self._encoder().encode(self._split(samples), self._embedder())
        corpus, texts = make_corpus(units), list(chain.from_iterable(documents))
        texts = [texts[unit] for unit in np.flatnonzero(units.say_something())]
        ratings = rate_units(freeze(vars(self)), corpus)
        return choose_examples(texts, self._infer(decode, corpus), ratings, n)

    def deviations(self, X: Any) -> np.ndarray:
        """Tell which usual sections each document lacks, and which are out of place.

        A section is usual if over two thirds of the training documents have it, and so is the
        order of two sections. Where two neighbours have swapped, both are out of place. In prose,
        a deviation must also be larger or rarer than those commonly seen in training.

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
        structures = self._predict(samples := self._read_new(X))
        if not self.has_plan_:
            return to_ragged([Deviations([], [], 0.0) for _ in structures])
        in_doubt = np.full(len(structures), self._sharpness_ is not None)
        if self._outline_:
            in_doubt[[position for position, _, _ in self._headed(self._split(samples))]] = False
        customs = {d: Customs(self.labels_, self.dispersion_, in_doubt=d) for d in set(in_doubt)}
        return to_ragged([customs[d].compare(own) for d, own in zip(in_doubt, structures)])

    def _summarize(self, training: Training, summaries: list[dict[str, Any]]) -> None:
        summary, corpus = summaries[likeliest_chain(self.trace_)], training.corpus
        self.__dict__.update(training.estimate(summary))
        self._sharpness_ = calibrate(training, summary)
        self.n_components_ = n_topics = len(self.weights_)
        self.labels_ = training.label(summary)
        self.__dict__.update(describe_topics(vars(self), training, summary))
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
        if version < 3:
            self._text_format_ = 1 if self.__dict__.pop("_is_format_1_") else 2
            self._length_prior_, self._sharpness_ = (1.0, 0.0), None
            self.has_plan_, self._outline_ = True, []
        check_fitted(self.__dict__)

    def _score_samples(self, samples: list[Any]) -> np.ndarray:
        if not self.has_plan_:
            return np.array([cut.log_probability for cut in self._cut_alone(samples)])
        return self._infer(score, self._encode(samples))

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        n_units = draw_lengths(self._document_lengths_, n_samples, rng)
        if length is not None:
            n_units[:] = length
        draw = self._sample_by_plan if self.has_plan_ else self._sample_without_plan
        (units, topics), offsets = draw(n_units, rng), offsets_of(n_units)
        documents = [units[start:stop] for start, stop in pairwise(offsets.tolist())]
        return to_ragged(documents), to_ragged(split_flat(topics, offsets))

    def _sample_by_plan(
        self, n_units: np.ndarray, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        model = freeze(vars(self))
        topics = draw_topics(model, n_units, rng)
        if model.gaussians and not self._n_words_:
            return draw_vectors(model.gaussians, self._projection_, topics, rng), topics
        n_tokens = draw_lengths(self._unit_lengths_, len(topics), rng)
        words, offsets = draw_words(model, topics, n_tokens, rng)
        return spell_units(words, offsets, self.vectorizer_, self._n_words_), topics
