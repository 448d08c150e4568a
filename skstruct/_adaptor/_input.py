"""From samples to the sentences of the grammar, and from segment ends back to strings."""

import itertools
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._corpus import LEXICON, Corpus
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._spelling import (
    Sentence,
    compose_characters,
    compose_symbols,
    graphemes,
    join,
)
from skstruct._core.ragged import offsets_of, to_ragged
from skstruct._core.warn import warn
from skstruct._input.symbols import as_symbols, clean_text, encode_symbols, split_words
from skstruct.exceptions import ParameterWarning

# Positions in a corpus are 32-bit.
MAX_SYMBOLS = 2**31 - 1
# Counting all copies. Beyond it, the log probabilities of counts lose too many digits.
MAX_COUNTED_SYMBOLS = 10**13
_SPANS_AT_ONCE = 2**16


class Piece(NamedTuple):
    """A sentence as the user spelt it, and symbol for symbol as the model does."""

    written: Sentence
    symbols: Sentence


class Text(NamedTuple):
    """The sentences of some samples, as they are spelt and as terminals.

    The entries of a lexicon follow the last sample's sentences.
    """

    sentences: list[Sentence]  # as written
    composed: list[Sentence]
    firsts: np.ndarray  # each sample's first sentence, then the number of all samples' sentences
    corpus: Corpus
    separator: str | None

    def part(self, first: int, stop: int) -> "Text":
        """Return a range of the samples, to parse."""
        low, high = self.firsts[first], self.firsts[stop]
        offsets = self.corpus.offsets[low : high + 1]
        terminals = self.corpus.terminals[offsets[0] : offsets[-1]]
        corpus = Corpus(terminals, offsets - offsets[0], self.corpus.samples[low:high])
        firsts = self.firsts[first : stop + 1] - low
        return Text(
            self.sentences[low:high], self.composed[low:high], firsts, corpus, self.separator
        )

    def leaves(self) -> list[Sequence[str | tuple[str, ...]]]:
        """Return the sentences as written, with each composed character taken apart again."""
        return [
            [*map(tuple, written)] if type(written) is tuple and type(composed) is str else written
            for written, composed in zip(self.sentences, self.composed)
        ]

    def in_one_spelling(self) -> "Text":
        """Return the text as the model spells it."""
        return self._replace(sentences=self.composed)


class Reader(NamedTuple):
    """How a fitted model cuts samples into sentences of symbols."""

    analyzer: str | Callable[[str], Any]
    whitespace: str
    is_characters: bool  # whether lists of single characters are read as strings
    composes: bool
    spaces: str  # the whitespace that the grammar takes for symbols

    def split(self, sample: Any, symbols: Any, position: int) -> list[Piece]:
        """Return the sentences of a sample, given what `analyze` made of it; none is empty."""
        if not isinstance(symbols, str) and self.is_characters and is_characters(symbols):
            symbols = "".join(symbols)
        if isinstance(symbols, str):
            runs = re.findall(f"[\\S{self.spaces}]+", symbols) if self.spaces else symbols.split()
            runs = ["".join(runs)] if self.whitespace == "drop" and runs else runs
            is_text = isinstance(sample, str) and not callable(self.analyzer)
            return [self._read_run(run, is_text) for run in runs]
        if None in symbols:
            raise ValueError(f"Symbol {symbols.index(None)} of sample {position} is missing.")
        kind = tuple if self.is_characters else list
        return [self._piece(kind(map(str, symbols)))] if symbols else []

    def _read_run(self, run: str, is_text: bool) -> Piece:
        if run.isascii():
            return Piece(run, run)
        if self.analyzer == "grapheme":
            return self._piece(graphemes(run))
        return Piece(*compose_characters(run)) if is_text and self.composes else self._piece(run)

    def _piece(self, symbols: Sentence) -> Piece:
        return Piece(symbols, compose_symbols(symbols) if self.composes else symbols)


def analyze(samples: list[Any], analyzer: str | Callable[[str], Any]) -> list[Any]:
    """Return each sample as a string of characters, or as a list of symbols."""
    analyzed: list[Any] = []
    for position, sample in enumerate(samples):
        if not isinstance(sample, str):
            analyzed.append(as_symbols(sample, position))
        elif callable(analyzer):
            analyzed.append(as_symbols(analyzer(clean_text(sample)), position))
        else:
            analyzed.append(split_words(sample) if analyzer == "word" else clean_text(sample))
    return analyzed


def is_characters(symbols: str | list[Hashable]) -> bool:
    """Tell whether every symbol is a string of one character."""
    return isinstance(symbols, str) or all(isinstance(s, str) and len(s) == 1 for s in symbols)


def read_weights(weights: Any, n_samples: int) -> np.ndarray:
    """Return how often each sample occurs."""
    if isinstance(weights, Mapping):
        raise TypeError("sample_weight must be a list of counts: pass list(counts.values()).")
    weights = np.asarray(weights) if hasattr(weights, "__array__") else weights
    values = np.asarray(list(weights) if np.iterable(weights) else [weights] * n_samples, object)
    if values.shape != (n_samples,):
        raise ValueError(
            f"sample_weight must have one count for each of the {n_samples:,} samples, but has "
            f"shape {values.shape}."
        )
    counts = [read_count(value, f"sample_weight[{n}]") for n, value in enumerate(values)]
    if not any(counts):
        raise ValueError("sample_weight is zero for every sample.")
    return np.array(counts, np.int64)


def read_count(value: Any, name: str) -> int:
    """Return a weight as an int, or say why it is no count."""
    if not isinstance(value, Real | np.bool_) or not 0 <= float(value) <= MAX_COUNTED_SYMBOLS:
        shown = value.item() if isinstance(value, np.generic) else value
        raise ValueError(
            f"{name} is {shown!r:.60}, but a weight is a count: not negative, and at most "
            f"{MAX_COUNTED_SYMBOLS:.0e}."
        )
    if abs(float(value) - round(float(value))) > 1e-6:
        raise ValueError(
            f"{name} is {value}, but a weight says how often something occurs. Round the weights "
            "to whole numbers, for example with numpy.ceil."
        )
    return round(float(value))


def warn_of_long_terminals(program: Program) -> None:
    """Warn if a grammar for a corpus of characters has a terminal that is no character."""
    for terminal in program.rule_set.terminals:
        if len(graphemes(terminal)) > 1:
            warn(
                f"The grammar's terminal {terminal!r} can never match, since the symbols of X are "
                f"single characters. Write {' '.join(map(repr, graphemes(terminal)))}, or pass "
                "lists of symbols, or set analyzer='word'. If it is a nonterminal, give it rules.",
                ParameterWarning,
            )
            return


def encode(
    pieces: list[list[Piece]],
    entries: list[Piece],
    program: Program,
    codes: Mapping[str, int],
    separator: str | None,
) -> Text:
    """Check the lengths of the samples' sentences and a lexicon's, and number their symbols."""
    firsts, flat = offsets_of(map(len, pieces)), [*itertools.chain(*pieces), *entries]
    written, composed = [piece.written for piece in flat], [piece.symbols for piece in flat]
    samples = np.repeat([*range(len(pieces)), LEXICON], [*np.diff(firsts), len(entries)])
    lengths = np.fromiter(map(len, composed), np.int64, len(composed))
    for index in np.flatnonzero(lengths > program.max_length)[:1]:
        raise program.too_long(samples[index], lengths[index])
    if lengths.sum() > MAX_SYMBOLS:
        raise ValueError(f"X has {lengths.sum():,} symbols, and the limit is {MAX_SYMBOLS:,}.")
    terminals, offsets = encode_symbols(composed, codes, len(codes))
    return Text(written, composed, firsts, Corpus(terminals, offsets, samples), separator)


def spell_spans(text: Text, starts: np.ndarray, stops: np.ndarray) -> list[str]:
    """Spell spans of the corpus, each within one sentence. Equal spellings are one object."""
    offsets, sentences, separator = text.corpus.offsets, text.sentences, text.separator
    spellings: list[str] = []
    shared: dict[str, str] = {}
    for first in range(0, len(starts), _SPANS_AT_ONCE):
        batch = slice(first, first + _SPANS_AT_ONCE)
        owners = np.searchsorted(offsets, starts[batch], "right") - 1
        places = ((ends[batch] - offsets[owners]).tolist() for ends in (starts, stops))
        parts: Any = [sentences[n][start:stop] for n, start, stop in zip(owners.tolist(), *places)]
        if separator is not None or set(map(type, parts)) != {str}:
            parts = [join(part, separator) for part in parts]
        spellings += map(shared.setdefault, parts, parts)
    return spellings


def spell_segments(text: Text, is_end: np.ndarray) -> np.ndarray:
    """Return each sample's list of segments, given the symbols that end one."""
    edges = _edges_of(is_end)
    segments = spell_spans(text, edges[:-1], edges[1:])
    firsts = np.searchsorted(edges, text.corpus.offsets[text.firsts]).tolist()
    return to_ragged([[*filter(None, segments[first:stop])] for first, stop in pairwise(firsts)])


def distinct_segments(text: Text, is_end: np.ndarray, is_other_end: np.ndarray) -> list[str]:
    """Return, sorted, the segments of either of two segmentations that mostly agree."""
    edges, other_edges = _edges_of(is_end[: len(is_other_end)]), _edges_of(is_other_end)
    places = np.searchsorted(edges, other_edges)
    is_shared = edges[places] == other_edges
    is_new = ~(is_shared[:-1] & is_shared[1:] & (np.diff(places) == 1))
    segments = set(spell_spans(text, edges[:-1], edges[1:]))
    segments.update(spell_spans(text, other_edges[:-1][is_new], other_edges[1:][is_new]))
    return sorted(segments - {""})


def _edges_of(is_end: np.ndarray) -> np.ndarray:
    return np.concatenate(([0], np.flatnonzero(is_end) + 1))
