"""AdaptorGrammarSegmenter: parameters, input and fitted attributes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skstruct._adaptor._doubt import measure_doubt
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._generate import generate, spell_generated
from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._migration import migrate
from skstruct._adaptor._options import (
    RULES,
)
from skstruct._adaptor._predictive import Parser, freeze
from skstruct._adaptor._preparation import Preparation
from skstruct._adaptor._results import Results
from skstruct._adaptor._segments import count_segments, find_sources, tabulate
from skstruct._adaptor._storage import check_average, check_chain, restore_average, store_average
from skstruct._adaptor._summary import find_consensus
from skstruct._adaptor._text import distinct_segments, list_yields
from skstruct._adaptor._tokenizer import build_tokenizer
from skstruct._adaptor._training import Training
from skstruct._adaptor._unread import count_gaps, score_gaps, score_unseen, warn_if_text_is_lost
from skstruct._adaptor._unseen import admit_unseen
from skstruct._core.chains import ChainResult, likeliest_chain
from skstruct._core.given import Given
from skstruct._core.parameters import BOOLEAN, Rule, check_value
from skstruct._core.stored import check_array, require


class AdaptorGrammarSegmenter(Preparation):
    """Find the words, morphemes or phrases of unsegmented text with an adaptor grammar.

    An adaptor grammar is a context-free grammar whose adapted nonterminals remember and reuse
    whole subtrees, so that frequent strings become units. Any grammar can be given; its exact
    posterior is sampled by Metropolis-Hastings.

    A sample is a string or a list of symbols. Its structure is a list of strings, the segments,
    which spell the sample, whitespace aside. Features are counts of segments.

    Parameters
    ----------
    grammar : {"auto", "text", "morphemes", "collocation", "unigram"}, str or Grammar, \
            default="auto"
        A preset, the text of a grammar, or a :class:`Grammar`. ``"text"`` finds words in real
        writing, ``"morphemes"`` the prefixes, stems and suffixes of a list of words, and
        ``"collocation"`` the words of any other symbols. ``"auto"`` chooses among these three.
    unit : str or tuple of str, default="auto"
        The nonterminals whose outermost yields are the segments. A run of symbols under none of
        them is a segment too. ``"auto"`` is the grammar's ``%unit``, or else ``"Word"``.
    analyzer : {"char", "grapheme", "word"} or callable, default="char"
        How a string becomes symbols. Under ``"char"`` a mark is a symbol, though no segment ends
        within what a reader sees as one character; ``"grapheme"`` makes that the symbol. ``"word"``
        keeps case and punctuation, and finds phrases. Composed and decomposed accents are alike.
    separator : str, default=None
        What stands between the symbols of a segment. By default that is nothing for characters
        and graphemes, and a space for other symbols.
    lexicon : dict, default=None
        Strings that adapted nonterminals are known to yield: ``{"Suffix": ["ing", "ed"]}``. Each
        counts as seen once, or as often as in ``{"Word": {"the": 50, "dog": 3}}``.
    whitespace : {"split", "drop"}, default="split"
        For characters: whitespace cuts a sample into pieces, each a sentence of the grammar, or
        it is removed first.
    discount : "auto", float or dict, default="auto"
        The Pitman-Yor discount, in [0, 1), of the adapted nonterminals for which the grammar
        gives none; a dict has one per nonterminal. ``"auto"`` resamples it under Beta(1, 1).
    concentration : "auto", float or dict, default="auto"
        Likewise the concentration. ``"auto"`` resamples it under Gamma(shape 0.1, scale 10).
    exact : bool, default=True
        False accepts every proposal, which samples an approximation of the posterior.
    init : {"batch", "incremental"}, default="batch"
        The first trees are drawn from the prior, or each given the sentences before it.
    temperature : float or "auto", default="auto"
        Anneal from this temperature, which falls to 1 over the first half of the burn-in. 1 turns
        annealing off. "auto" is 3, or 1 if adapted nonterminals nest three or more deep.
    n_iter : int or "auto", default="auto"
        Sweeps per chain, burn-in included. ``"auto"`` is 500, and falls to 50 as the corpus
        grows from 200,000 symbols to 2 million. For the presets ``"text"`` and ``"morphemes"``
        it is 60, and falls to 20 at 2.5 million symbols and at 200,000.
    burn_in : int or float, default=0.5
        Sweeps to discard: a number, or a fraction of `n_iter`.
    n_chains : int, default=1
        Independent chains. `labels_` pools their draws; new samples are parsed by the best.
    n_jobs : int, default=None
        joblib workers, for chains and for new samples. It never changes a result.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    output : {"structure", "features"}, default="structure"
        Whether `transform` returns segments or their counts.
    sparse_output : bool, default=True
        False gives dense features, which pandas output needs.
    keep_draws : bool, default=False
        Keep the segmentation of every sweep after the burn-in in `draws_`.
    warm_start : bool, default=False
        Keep the chains, so that another `fit` on the same data runs `n_iter` more sweeps.
    verbose : int, default=0
        1 shows a progress bar per chain.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each training sample's segments: those that agree best with the draws of all chains.
    lexicon_ : dict of str to dict of str to int
        For each adapted nonterminal, its yields and how often they occur in the last draw of the
        best chain, most frequent first.
    names_ : ndarray of str objects
        The nonterminals that are the units: the labels that `known` and `segment` use.
    vocabulary_ : dict of str to int
        The symbols of the training data, numbered.
    grammar_ : Grammar
        The grammar that was used.
    engine_ : {"finite-state", "cky"}
        How it is parsed: in linear time or, if it has centre embedding, in cubic time.
    trace_ : dict of str to ndarray of shape (n_chains, n_sweeps)
        After the burn-in: ``"log_joint"``, ``"n_tables"``, ``"acceptance"``, and each resampled
        hyperparameter, such as ``"discount[Word]"``.
    burn_in_trace_ : dict of str to ndarray of shape (n_chains, n_sweeps)
        The same during the burn-in.
    draws_ : list of ndarray
        With `keep_draws`, each chain's draws in the form of `labels_`.
    n_iter_ : int
        Sweeps run.

    Examples
    --------
    >>> from skstruct import AdaptorGrammarSegmenter
    >>> words = ["look", "the", "doggy", "sees", "a", "cat"]
    >>> texts = [a + b + c for a in words for b in words for c in words]
    >>> model = AdaptorGrammarSegmenter("unigram", n_iter=50, random_state=0).fit(texts)
    >>> model.predict(["thecatseesthedoggy"])[0]
    ['the', 'cat', 'sees', 'the', 'doggy']
    """

    _rules: ClassVar[dict[str, list[Rule]]] = RULES
    _derived = (
        "grammar_",
        "_program_",
        "_codes_",
        "_is_unit_",
        "_codec_",
        "_pcfg_",
        "_franchise_",
        "_columns_",
        "names_",
    )
    _franchise_: Franchise

    def __init__(
        self,
        grammar: str | Grammar = "auto",
        *,
        unit: str | tuple[str, ...] = "auto",
        analyzer: str | Callable[[str], Any] = "char",
        separator: str | None = None,
        lexicon: Mapping[str, Any] | None = None,
        whitespace: str = "split",
        discount: str | float | Mapping[str, str | float] = "auto",
        concentration: str | float | Mapping[str, str | float] = "auto",
        exact: bool = True,
        init: str = "batch",
        temperature: float | str = "auto",
        n_iter: int | str = "auto",
        burn_in: float = 0.5,
        n_chains: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
        output: str = "structure",
        sparse_output: bool = True,
        keep_draws: bool = False,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.grammar = grammar
        self.unit = unit
        self.analyzer = analyzer
        self.separator = separator
        self.lexicon = lexicon
        self.whitespace = whitespace
        self.discount = discount
        self.concentration = concentration
        self.exact = exact
        self.init = init
        self.temperature = temperature
        self.n_iter = n_iter
        self.burn_in = burn_in
        self.n_chains = n_chains
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.output = output
        self.sparse_output = sparse_output
        self.keep_draws = keep_draws
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, known: Any = None) -> Self:
        """Sample the posterior of the trees of X.

        If it fails or is interrupted, the estimator stays as it was before the call.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each sample occurs, in whole numbers. The posterior is that of the repeated
            data, and the time that of the distinct samples. One of weight 0 is only predicted.
        known : list of length n_samples, default=None
            For each sample None, or the segments that spell it. A segment is a string, or a pair
            of a unit and a string; ``(None, string)`` is a stretch whose segments are unknown.
            It may change between the fits of a warm start.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_or_keep(Given(X, known, sample_weight))

    def segment(self, X: Any) -> np.ndarray:
        """Return the segments that `predict` gives, with their nonterminals and places.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        segments : ndarray of shape (n_samples,)
            For each sample a list of named tuples ``(label, start, stop, text)``. The label is
            None for a run of symbols under no unit. ``sample[start:stop]`` is the segment; under
            a callable `analyzer`, the places count the symbols that it gives.
        """
        samples = self._read_new(X)
        return self._results(samples).segments(find_sources(samples, self._analyzer_))

    def to_frame(self, X: Any) -> Any:
        """Return the segments of `segment(X)` as a table.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        frame : pandas.DataFrame
            A row per segment, with the columns "sample" (its position or, for pandas input, its
            index), "label" (a place in `names_`, or -1 under no unit), "name", "start", "stop",
            "probability" and "text". The probability is that of a segment from just that start to
            that stop, in the parses that `predict_proba` draws.
        """
        samples = self._read_new(X)
        found = self._results(samples).weighed_segments(find_sources(samples, self._analyzer_))
        return tabulate(*found, self._units_, X.index if hasattr(X, "iloc") else None)

    def to_tokenizer(self, vocab_size: int | None = None) -> Any:
        """Return the learnt segments as a Hugging Face Unigram tokenizer.

        It encodes any text, falling back on characters and then bytes, and decodes it unchanged.
        It knows only how frequent each segment is, so it may differ from `predict`. It needs the
        extra ``skstruct[tokenizer]``; once saved, it loads without skstruct.

        Parameters
        ----------
        vocab_size : int, default=None
            The most tokens, 257 reserved ones included. By default it has every segment.

        Returns
        -------
        tokenizer : tokenizers.Tokenizer
            From version 1 of ``tokenizers`` on, its ``compile()`` encodes and decodes.
        """
        check_is_fitted(self)
        lexicons = [self.lexicon_.get(unit, {}) for unit in self._units_]
        return build_tokenizer(self.labels_, lexicons, vocab_size)

    def parse(self, X: Any) -> np.ndarray:
        """Return the most probable tree of each sample, from which `predict` takes its segments.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        trees : ndarray of shape (n_samples,)
            Trees with ``label``, ``children``, ``leaves()`` and ``subtrees(*labels)``, whose
            ``str`` NLTK's ``Tree.fromstring`` reads. If whitespace cuts a sample into several
            sentences, their trees are the children of a root labelled ``Pieces``.
        """
        return self._results(self._read_new(X)).trees()

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of a boundary in each gap between two symbols.

        It is estimated from 400 parses drawn with a fixed seed, so it is deterministic, with a
        standard error of at most 0.025.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        probabilities : ndarray of shape (n_samples,)
            For each sample an array of shape (n_symbols - 1,). Whitespace between characters is
            no symbol, and where it splits a sample the probability is 1.
        """
        return self._results(self._read_new(X)).boundary_probabilities()

    def _summarize(self, training: Training, summaries: list[dict[str, Any]]) -> None:
        best = likeliest_chain(self.trace_)
        self._average_ = store_average(self._codec_, summaries[best]["average"])
        self._freeze(summaries[best]["average"])
        draws = [draw for summary in summaries for draw in summary["draws"]]
        is_end = find_consensus(draws, training.text.corpus.offsets)
        self.labels_ = training.spell(is_end)
        has_lexicon = bool(self.grammar_.adapted)
        self._doubt_ = has_lexicon * measure_doubt(draws[0], draws[-1], training.text.corpus)
        if training.left_out:
            self.labels_[list(training.left_out)] = self._predict([*training.left_out.values()])
        text = training.text.in_one_spelling()
        self.lexicon_ = list_yields(
            text, summaries[best], self._program_.rule_set, self.grammar_.adapted
        )

        text = text.part(0, len(self.labels_))
        predicted = Parser(self._program_, self._franchise_, text.corpus).segment(self._is_unit_)
        self._segments_ = distinct_segments(text, is_end, predicted)

    def _chain_labels(self, training: Training, summary: dict[str, Any]) -> np.ndarray:
        return self._spell(training, find_consensus(summary["draws"], training.text.corpus.offsets))

    def _decode_draws(
        self, training: Training, chain: ChainResult, earlier: Any, start: dict[str, Any]
    ) -> list[np.ndarray]:
        draws = [self._spell(training, np.unpackbits(draw)) for draw in chain.draws]
        return draws if earlier is None else [*earlier, *draws]

    def _spell(self, training: Training, is_end: np.ndarray) -> np.ndarray:
        labels, left_out = training.spell(is_end), list(training.left_out)
        labels[left_out] = self.labels_[left_out]
        return labels

    def _restore(self, version: int) -> None:
        self.__dict__ = migrate(dict(vars(self)), version)
        require(all(isinstance(s, str) for s in self.vocabulary_), "a symbol is not a string")
        require(not self._spaces_.strip(), "the spaces that are symbols are no spaces")
        require(all(len(p.split()) > 1 for p in self._phrases_), "a phrase has but one word")
        self._compile(Grammar.from_string(self._grammar_text_))
        if self._gaps_ is not None:
            check_array("the counts of whitespace", self._gaps_, "float", (2, 2), lowest=0)
        check_array("the rates of doubt", self._doubt_, "float", (3,), 0, 0.5)
        check_average(self._codec_, self._average_)
        for chain in self._saved_["chains"] if self._saved_ else ():
            check_chain(self._codec_, chain["sampler"])

    def _freeze(self, average: dict[str, Any]) -> None:
        self._pcfg_, self._franchise_ = average, freeze(self._program_, average)

    def _rebuild(self) -> None:
        if not hasattr(self, "_franchise_"):  # `fit` has needed it already
            self._freeze(restore_average(self._codec_, self._average_))
        self.names_ = np.array(self._units_, object)
        self._columns_ = {segment: column for column, segment in enumerate(self._segments_)}

    def _results(self, samples: Any) -> Results:
        program = self._program_
        text, franchise = admit_unseen(
            self._encode(samples), self.grammar_, program, self._franchise_
        )
        return Results(text, program, franchise, self._is_unit_, self._doubt_, self._map_batches)

    def _predict(self, samples: Any) -> np.ndarray:
        return self._results(samples).strings()

    def _score_samples(self, samples: Any) -> np.ndarray:
        results, reader = self._results(samples), self._reader()
        scores = results.scores()
        if self._gaps_ is not None:  # an earlier release's model scores as it did
            warn_if_text_is_lost(samples, self._analyzer_)
            scores += score_gaps(count_gaps(samples, results.text, reader), self._gaps_)
            scores += score_unseen(results.text, reader, self._program_.rule_set.terminals)
        return scores

    def _features(self, samples: Any) -> Any:
        check_value("sparse_output", self.sparse_output, [BOOLEAN])
        results = self._results(samples)
        segments = results._replace(text=results.text.in_one_spelling()).strings()
        counts = count_segments(segments, self._columns_)
        return counts if self.sparse_output else counts.toarray()

    def _feature_names(self) -> Sequence[str]:
        return self._segments_

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        sentences = generate(self._program_, self._pcfg_, self._is_unit_, n_samples, length, rng)
        terminals = self._program_.rule_set.terminals
        return spell_generated(sentences, terminals, self._reader(), self._separator_)
