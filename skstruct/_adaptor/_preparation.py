"""The part of the estimator that chooses the grammar, and turns samples into chains to run."""

import functools
import itertools
from typing import Any

import numpy as np

from skstruct._adaptor._canonical import Codec
from skstruct._adaptor._choice import choose_grammar
from skstruct._adaptor._engines.program import Program, compile_program
from skstruct._adaptor._grammar import Grammar, resolve_grammar
from skstruct._adaptor._grammar.rules import expand, named_terminals
from skstruct._adaptor._known import name_known_units
from skstruct._adaptor._lexicon import name_owners, read_lexicon
from skstruct._adaptor._options import (
    mark_units,
    name_units,
    named_nonterminals,
    read_settings,
    usual_n_iter,
    warn_if_nothing_splits,
    warn_of_long_terminals,
)
from skstruct._adaptor._phrases import Phrases
from skstruct._adaptor._reader import Reader, analyze, is_characters
from skstruct._adaptor._sampler import Sampler
from skstruct._adaptor._spelling import INVISIBLE, is_whole_letter
from skstruct._adaptor._text import Text, encode
from skstruct._adaptor._training import Training, check_given, encode_material, read_material
from skstruct._adaptor._unread import count_gaps
from skstruct._core.base import StructureEstimator
from skstruct._core.chains import SamplerFactory
from skstruct._core.fitting import Plan
from skstruct._core.given import Given
from skstruct._input.symbols import warn_if_all_unseen


class Preparation(StructureEstimator):
    """Plans a fit, and reads new samples as it read the training ones."""

    grammar_: Grammar
    _program_: Program
    _units_: list[str]
    _is_unit_: np.ndarray
    _is_characters_: bool
    _keeps_graphemes_: bool

    def _plan(self, given: Given, *, resume: bool) -> Plan:
        training = self._training_corpus(given, resume=resume)
        terminals, offsets, samples, copies, roots, *_ = training.text.corpus
        arrays = terminals, offsets, samples, training.text.firsts, copies, roots
        return Plan(
            training,
            identity=lambda: [array for array in arrays if array is not None],
            usual_n_iter=usual_n_iter(self.grammar_, len(terminals)),
            draw_bytes=25 * len(terminals) + 70 * len(training.text.firsts),
            sampler_factory=lambda: self._sampler_factory(training),
        )

    def _training_corpus(self, given: Given, *, resume: bool) -> Training:
        analyzed, given = analyze(given.samples, self.analyzer), check_given(given)
        if not resume:
            self._choose_reading(analyzed, given)
        entries, phrases = read_lexicon(self.lexicon, self._reader(), self._units_)
        if not resume:
            self._phrases_ = phrases
        material = read_material(given, analyzed, self._reader(), entries, self._separator_)
        if not resume:
            if not any(material.pieces):
                raise ValueError("X has no symbols: every sample is empty, or only whitespace.")
            symbols = material.list_symbols()
            self.vocabulary_ = {symbol: number for number, symbol in enumerate(symbols)}
            self._keeps_graphemes_ &= not material.cuts_graphemes()
            self._compile(self.grammar_)
            if self._is_characters_ and not any(len(symbol) > 1 for symbol in symbols):
                warn_of_long_terminals(self._program_)
            warn_if_nothing_splits(self._program_.rule_set, self._is_unit_)
        training = encode_material(
            material, self._program_, self._is_unit_, self._separator_, self._keeps_graphemes_
        )
        self._gaps_ = count_gaps(given.samples, training.text, self._reader()) @ given.weights
        return training

    def _choose_reading(self, analyzed: list[Any], given: Given) -> None:
        self._analyzer_, self._whitespace_ = self.analyzer, self.whitespace
        self._separator_, self._phrases_ = self.separator, list[str]()
        self._is_characters_ = self.analyzer == "grapheme" or (
            self.analyzer != "word" and all(map(is_characters, analyzed))
        )
        self.grammar_ = grammar = self._choose_grammar(analyzed, given)
        self._grammar_text_, self._units_ = str(grammar), name_units(self.unit, grammar)
        # A grammar that names a bare accent, or an unusual space, is about those.
        terminals = set(named_terminals(grammar))
        self._composes_ = all(map(is_whole_letter, terminals))
        self._spaces_ = "".join(sorted(t for t in terminals if t.isspace() and not t.isascii()))
        self._skips_invisible_ = not any(map(INVISIBLE.search, terminals))
        self._keeps_graphemes_ = self.analyzer == "char" and self._composes_

    def _choose_grammar(self, analyzed: list[Any], given: Given) -> Grammar:
        if not (isinstance(self.grammar, str) and self.grammar == "auto"):
            return resolve_grammar(self.grammar)
        needed = named_nonterminals(self.unit, self.discount, self.concentration)
        needed |= {*name_owners(self.lexicon), *name_known_units(given.known)}
        counted = itertools.compress(analyzed, given.weights)
        texts = ["".join(s) for s in counted if self._is_characters_ and is_characters(s)]
        return choose_grammar(texts, self.whitespace == "drop", needed)

    def _compile(self, grammar: Grammar) -> None:
        self.grammar_ = grammar
        self._program_ = compile_program(expand(grammar, list(self.vocabulary_)))
        self._codec_ = Codec(self._program_)
        self._codes_ = {name: code for code, name in enumerate(self._program_.rule_set.terminals)}
        self._is_unit_ = mark_units(self._units_, grammar, self._program_)
        self.engine_ = "finite-state" if self._program_.cky is None else "cky"

    def _sampler_factory(self, training: Training) -> SamplerFactory:
        settings = read_settings(vars(self), self.grammar_, self._program_, self._is_unit_)
        return functools.partial(Sampler, training.text.corpus, settings)

    def _reader(self) -> Reader:
        return Reader(
            self._analyzer_,
            self._whitespace_,
            self._is_characters_,
            self._composes_,
            self._spaces_,
            self._skips_invisible_,
            Phrases(self._phrases_),
        )

    def _encode(self, samples: Any) -> Text:
        reader, analyzed = self._reader(), analyze(samples, self._analyzer_)
        pieces = [reader.split(*pair, n) for n, pair in enumerate(zip(samples, analyzed))]
        text = encode(
            pieces, [], self._program_, self._codes_, self._separator_, self._keeps_graphemes_
        )
        warn_if_all_unseen(text.corpus.terminals, self._program_.rule_set.terminals)
        return text
