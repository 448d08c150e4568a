"""AdaptorGrammarSegmenter: parameters, input and fitted attributes."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from skstruct._adaptor._canonical import Codec
from skstruct._adaptor._engines.program import compile_program
from skstruct._adaptor._generate import generate
from skstruct._adaptor._grammar import Grammar, resolve_grammar
from skstruct._adaptor._grammar.rules import expand
from skstruct._adaptor._input import (
    Text,
    analyze,
    encode,
    is_characters,
    join,
    spell_segments,
    spell_spans,
    split_sentences,
    warn_of_long_terminals,
)
from skstruct._adaptor._options import RULES, fixed_values, mark_units, usual_temperature
from skstruct._adaptor._predictive import Parser, freeze
from skstruct._adaptor._sampler import Sampler, Settings
from skstruct._adaptor._storage import (
    check_average,
    check_chain,
    migrate,
    restore_average,
    store_average,
)
from skstruct._adaptor._summary import find_consensus
from skstruct._adaptor._tree import Tree
from skstruct._base import StructureEstimator
from skstruct._chains import SamplerFactory
from skstruct._parameters import BOOLEAN, Rule, check_value
from skstruct._ragged import split_flat, to_ragged
from skstruct._stored import require
from skstruct._symbols import distinct_symbols, encode_symbols, warn_if_all_unseen
from skstruct._warn import warn


class AdaptorGrammarSegmenter(StructureEstimator):
    """Find the words, morphemes or phrases of unsegmented text with an adaptor grammar.

    An adaptor grammar is a context-free grammar whose adapted nonterminals remember and reuse
    whole subtrees, so that frequent strings become units. Any grammar can be given; its exact
    posterior is sampled by Metropolis-Hastings.

    A sample is a string or a list of symbols. Its structure is a list of strings, the segments,
    which spell the sample, whitespace aside. Features are counts of segments.

    Parameters
    ----------
    grammar : {"collocation", "unigram"}, str or Grammar, default="collocation"
        A preset, the text of a grammar, or a :class:`Grammar`.
    unit : str or tuple of str, default="Word"
        The nonterminals whose outermost yields are the segments. A run of symbols under none of
        them is a segment too.
    analyzer : {"char", "word"} or callable, default="char"
        How a string becomes symbols. ``"word"`` keeps case and punctuation, and finds phrases.
        In a segment, characters are joined with nothing and other symbols with a space.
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
        grows from 200,000 symbols to 2 million.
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
        Each training sample's segments: for each sentence the most frequent segmentation over
        draws and chains or, if that is rare, the best tiling by the frequencies of spans.
    lexicon_ : dict of str to dict of str to int
        For each adapted nonterminal, its yields and how often they occur in the last draw of the
        best chain, most frequent first.
    vocabulary_ : dict of str to int
        The symbols of the training data, numbered.
    grammar_ : Grammar
        The grammar.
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
    )

    def __init__(
        self,
        grammar: str | Grammar = "collocation",
        *,
        unit: str | tuple[str, ...] = "Word",
        analyzer: str | Callable[[str], Any] = "char",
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
        text = self._encode(self._read_new(X), reset=False)
        parts = self._run(text, lambda parser, part: parser.trees(part.sentences))
        trees, start = list(itertools.chain(*parts)), self._program_.rule_set.names[0]
        groups = (trees[first:stop] for first, stop in itertools.pairwise(text.firsts))
        return to_ragged(
            [g[0] if len(g) == 1 else Tree("Pieces" if g else start, g) for g in groups]
        )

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
        text = self._encode(self._read_new(X), reset=False)
        parts = self._run(text, lambda parser, _: parser.boundary_probabilities(self._is_unit_))
        by_sample = split_flat(np.concatenate(parts), text.corpus.offsets[text.firsts])
        return to_ragged([values[:-1] for values in by_sample])

    def _encode(self, samples: Any, *, reset: bool) -> Text:
        if reset:
            self._analyzer_, self._whitespace_ = self.analyzer, self.whitespace
        analyzed = analyze(samples, self._analyzer_)
        if reset:
            self._is_characters_ = self.analyzer != "word" and all(map(is_characters, analyzed))
        pieces = split_sentences(analyzed, self._is_characters_, self._whitespace_)
        if reset:
            symbols = distinct_symbols(itertools.chain.from_iterable(pieces))
            if not symbols:
                raise ValueError("X has no symbols: every sample is empty, or only whitespace.")
            self.vocabulary_ = {symbol: number for number, symbol in enumerate(symbols)}
            self._units_ = [self.unit] if isinstance(self.unit, str) else list(self.unit)
            grammar = resolve_grammar(self.grammar)
            self._grammar_text_ = str(grammar)
            self._compile(grammar)
            if self._is_characters_:
                warn_of_long_terminals(self._program_)
        text = encode(pieces, self._program_, self._codes_)
        warn_if_all_unseen(text.corpus.terminals, self._program_.rule_set.terminals)
        return text

    def _compile(self, grammar: Grammar) -> None:
        self.grammar_ = grammar
        self._program_ = compile_program(expand(grammar, list(self.vocabulary_)))
        self._codec_ = Codec(self._program_)
        self._codes_ = {name: code for code, name in enumerate(self._program_.rule_set.terminals)}
        self._is_unit_ = mark_units(self._units_, grammar, self._program_)
        self.engine_ = "finite-state" if self._program_.cky is None else "cky"

    def _identify(self, corpus: Text) -> list[np.ndarray]:
        return [*corpus.corpus, corpus.firsts]

    def _auto_n_iter(self, corpus: Text) -> int:
        return min(500, max(50, 100_000_000 // len(corpus.corpus.terminals)))

    def _sampler_factory(self, corpus: Text) -> SamplerFactory:
        discounts, concentrations = (
            fixed_values(name, getattr(self, name), self.grammar_, self._program_)
            for name in ("discount", "concentration")
        )
        settings = Settings(
            program=self._program_,
            is_unit=self._is_unit_,
            discounts=discounts,
            concentrations=concentrations,
            exact=bool(self.exact),
            init=self.init,
            temperature=usual_temperature(self._program_.rule_set)
            if self.temperature == "auto"
            else float(self.temperature),
        )
        return functools.partial(Sampler, corpus.corpus, settings)

    def _summarize(self, corpus: Text, summaries: list[dict[str, Any]], best: int) -> None:
        draws = [draw for summary in summaries for draw in summary["draws"]]
        self.labels_ = spell_segments(corpus, find_consensus(draws, corpus.corpus.offsets))
        self.lexicon_ = self._list_yields(corpus, summaries[best])
        self._average_ = store_average(self._codec_, summaries[best]["average"])
        self._freeze()
        accepted, proposed = (
            np.bincount(corpus.corpus.samples, row, len(self.labels_))
            for row in np.sum([summary["tallies"] for summary in summaries], axis=0)
        )
        self._acceptance_ = np.divide(
            accepted, proposed, np.ones(len(accepted)), where=proposed > 0
        )
        is_end = Parser(self._program_, self._franchise_, corpus.corpus).segment(self._is_unit_)
        self._segments_ = sorted(set().union(*self.labels_, *spell_segments(corpus, is_end)))

    def _list_yields(self, text: Text, summary: dict[str, Any]) -> dict[str, dict[str, int]]:
        rule_set = self._program_.rule_set
        owners, starts, lengths = summary["lexicon"]
        counts: dict[str, Counter[str]] = {name: Counter() for name in self.grammar_.adapted}
        yields = spell_spans(text, starts, starts + lengths)
        for owner, spelling, count in zip(owners.tolist(), yields, summary["occurrences"].tolist()):
            counts[rule_set.names[owner]][spelling] += count
        return {name: dict(counter.most_common()) for name, counter in counts.items()}

    def _chain_labels(self, corpus: Text, summary: dict[str, Any]) -> np.ndarray:
        return spell_segments(corpus, find_consensus(summary["draws"], corpus.corpus.offsets))

    def _decode_draw(self, corpus: Text, draw: Any, summary: dict[str, Any]) -> np.ndarray:
        return spell_segments(corpus, np.unpackbits(draw))

    def _draw_bytes(self, corpus: Text) -> int:
        return 25 * len(corpus.corpus.terminals) + 70 * len(corpus.firsts)

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        return migrate(state)

    def _check_stored(self) -> None:
        require(all(isinstance(s, str) for s in self.vocabulary_), "a symbol is not a string")
        self._compile(Grammar.from_string(self._grammar_text_))
        check_average(self._codec_, self._average_)
        for chain in self._saved_["chains"] if self._saved_ else ():
            check_chain(self._codec_, chain["sampler"])

    def _freeze(self) -> None:
        self._pcfg_ = restore_average(self._codec_, self._average_)
        self._franchise_ = freeze(self._program_, self._pcfg_)

    def _rebuild(self) -> None:
        if not hasattr(self, "_franchise_"):  # `fit` has needed it already
            self._freeze()
        self._columns_ = {segment: column for column, segment in enumerate(self._segments_)}

    def _run(self, text: Text, job: Callable[[Parser, Text], Any]) -> list[Any]:
        """Do a job on batches of the samples, and warn of any that the grammar cannot derive."""

        def run_batch(first: int, stop: int) -> tuple[Any, np.ndarray]:
            part = text.part(first, stop)
            parser = Parser(self._program_, self._franchise_, part.corpus)
            return job(parser, part), part.corpus.samples[~parser.is_derivable]

        results, failures = zip(*self._map_batches(run_batch, len(text.firsts) - 1))
        failed = np.unique(np.concatenate(failures))
        if len(failed):
            warn(
                f"The grammar cannot derive {len(failed):,} of the samples, the first being sample "
                f"{failed[0]}. Such a sentence is left as one segment, and is scored as a string "
                "of uniformly random symbols.",
            )
        return list(results)

    def _predict(self, samples: Any) -> np.ndarray:
        text = self._encode(samples, reset=False)
        parts = self._run(text, lambda parser, _: parser.segment(self._is_unit_))
        return spell_segments(text, np.concatenate(parts))

    def _score_samples(self, samples: Any) -> np.ndarray:
        text = self._encode(samples, reset=False)
        scores = np.concatenate(self._run(text, lambda parser, _: parser.score()))
        return np.bincount(text.corpus.samples, scores, len(samples)).astype(float)

    def _features(self, samples: Any) -> Any:
        check_value("sparse_output", self.sparse_output, [BOOLEAN])
        n_columns = len(self._columns_)
        columns, offsets = encode_symbols(list(self._predict(samples)), self._columns_, n_columns)
        shape = len(samples), n_columns + 1
        counts = sparse.csr_matrix((np.ones(len(columns), np.int64), columns, offsets), shape)
        counts.sum_duplicates()
        return counts[:, :-1] if self.sparse_output else counts[:, :-1].toarray()

    def _feature_names(self) -> Sequence[str]:
        return self._segments_

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        program, samples, structures = self._program_, [], []
        for terminals, is_end in generate(
            program, self._pcfg_, self._is_unit_, n_samples, length, rng
        ):
            symbols: Any = [program.rule_set.terminals[terminal] for terminal in terminals]
            if self._is_characters_ and is_characters(symbols):
                symbols = "".join(symbols)
            edges = [0, *(np.flatnonzero(is_end) + 1).tolist()]
            structures.append([join(symbols[a:b]) for a, b in itertools.pairwise(edges)])
            is_spelt = isinstance(symbols, str) and self._analyzer_ == "char"
            samples.append(symbols if is_spelt else list(symbols))
        return to_ragged(samples), to_ragged(structures)
