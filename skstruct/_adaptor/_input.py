"""From samples to the sentences of the grammar, and from segment ends back to strings."""

from collections.abc import Callable, Hashable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._engines.program import Program
from skstruct._ragged import offsets_of, to_ragged
from skstruct._symbols import as_symbols, clean_text, encode_symbols, split_words
from skstruct._warn import warn

# Positions in a corpus are 32-bit.
MAX_SYMBOLS = 2**31 - 1

# A sentence of characters is a string, and one of other symbols is a list. A tuple holds longer
# symbols that a model of characters meets in new data, and is spelt without spaces too.
Sentence = str | list[str] | tuple[str, ...]


class Text(NamedTuple):
    """The sentences of some samples, as they are spelt and as terminals."""

    sentences: list[Sentence]
    firsts: np.ndarray  # each sample's first sentence, then the number of sentences
    corpus: Corpus

    def part(self, first: int, stop: int) -> "Text":
        """Return a range of the samples."""
        low, high = self.firsts[first], self.firsts[stop]
        offsets = self.corpus.offsets[low : high + 1]
        terminals = self.corpus.terminals[offsets[0] : offsets[-1]]
        corpus = Corpus(terminals, offsets - offsets[0], self.corpus.samples[low:high])
        return Text(self.sentences[low:high], self.firsts[first : stop + 1] - low, corpus)


def analyze(samples: list[Any], analyzer: str | Callable[[str], Any]) -> list[Any]:
    """Return each sample as a string of characters, or as a list of symbols."""
    analyzed: list[Any] = []
    for position, sample in enumerate(samples):
        if not isinstance(sample, str):
            analyzed.append(as_symbols(sample, position))
        elif callable(analyzer):
            analyzed.append(as_symbols(analyzer(clean_text(sample)), position))
        else:
            analyzed.append(clean_text(sample) if analyzer == "char" else split_words(sample))
    return analyzed


def is_characters(symbols: str | list[Hashable]) -> bool:
    """Tell whether every symbol is a string of one character."""
    return isinstance(symbols, str) or all(isinstance(s, str) and len(s) == 1 for s in symbols)


def split_sentences(
    analyzed: list[Any], lists_are_characters: bool, whitespace: str
) -> list[list[Sentence]]:
    """Return the sentences of each sample; none is empty."""
    result: list[list[Sentence]] = []
    for position, symbols in enumerate(analyzed):
        if not isinstance(symbols, str) and lists_are_characters and is_characters(symbols):
            symbols = "".join(symbols)
        if isinstance(symbols, str):
            pieces = symbols.split()
            result.append(["".join(pieces)] if whitespace == "drop" and pieces else [*pieces])
        elif None in symbols:
            raise ValueError(f"Symbol {symbols.index(None)} of sample {position} is missing.")
        else:
            kind = tuple if lists_are_characters else list
            result.append([kind(map(str, symbols))] if symbols else [])
    return result


def warn_of_long_terminals(program: Program) -> None:
    """Warn if a grammar for a corpus of characters has a terminal that is no character."""
    for terminal in program.rule_set.terminals:
        if len(terminal) > 1:
            warn(
                f"The grammar's terminal {terminal!r} can never match, since the symbols of X are "
                f"single characters. Write {' '.join(map(repr, terminal))}, or pass lists of "
                "symbols, or set analyzer='word'.",
            )
            return


def encode(pieces: list[list[Sentence]], program: Program, codes: Mapping[str, int]) -> Text:
    """Check the lengths of the samples' sentences, and number their symbols."""
    firsts = offsets_of(map(len, pieces))
    sentences = [sentence for sample in pieces for sentence in sample]
    samples = np.repeat(np.arange(len(pieces)), np.diff(firsts))
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    for index in np.flatnonzero(lengths > program.max_length)[:1]:
        raise program.too_long(samples[index], lengths[index])
    if lengths.sum() > MAX_SYMBOLS:
        raise ValueError(f"X has {lengths.sum():,} symbols, and the limit is {MAX_SYMBOLS:,}.")
    terminals, offsets = encode_symbols(sentences, codes, len(codes))
    return Text(sentences, firsts, Corpus(terminals, offsets, samples))


def join(symbols: Sentence) -> str:
    """Spell a segment."""
    if isinstance(symbols, str):
        return symbols
    return ("" if isinstance(symbols, tuple) else " ").join(symbols)


def spell_spans(text: Text, starts: np.ndarray, stops: np.ndarray) -> list[str]:
    """Spell spans of the corpus, each within one sentence."""
    offsets, sentences = text.corpus.offsets, text.sentences
    owners = np.searchsorted(offsets, starts, "right") - 1
    spans = zip(owners.tolist(), *((ends - offsets[owners]).tolist() for ends in (starts, stops)))
    return [join(sentences[owner][start:stop]) for owner, start, stop in spans]


def spell_segments(text: Text, is_end: np.ndarray) -> np.ndarray:
    """Return each sample's list of segments, given the symbols that end one."""
    edges = np.concatenate(([0], np.flatnonzero(is_end) + 1))
    segments = spell_spans(text, edges[:-1], edges[1:])
    firsts = np.searchsorted(edges, text.corpus.offsets[text.firsts]).tolist()
    return to_ragged([segments[first:stop] for first, stop in pairwise(firsts)])
