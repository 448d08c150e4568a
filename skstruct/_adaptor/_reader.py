"""Cut samples into the sentences of the grammar, and those into symbols."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from skstruct._adaptor._phrases import Phrases
from skstruct._adaptor._spelling import (
    INVISIBLE,
    Sentence,
    attach_invisible,
    compose_characters,
    compose_symbols,
    graphemes,
    show_spaces,
)
from skstruct._input.symbols import as_symbols, clean_text, split_words


class Piece(NamedTuple):
    """A sentence as the user spelt it, and symbol for symbol as the model does."""

    written: Sentence
    symbols: Sentence
    is_whole: bool = False  # whether it is to be one segment


class Reader(NamedTuple):
    """How a fitted model cuts samples into sentences of symbols."""

    analyzer: str | Callable[[str], Any]
    whitespace: str
    is_characters: bool  # whether lists of single characters are read as strings
    composes: bool
    spaces: str  # the whitespace that the grammar takes for symbols
    skips_invisible: bool
    phrases: Phrases

    def split(self, sample: Any, symbols: Any, position: int) -> list[Piece]:
        """Return the sentences of a sample, given what `analyze` made of it; none is empty."""
        if not isinstance(symbols, str) and self.is_characters and is_characters(symbols):
            symbols = "".join(symbols)
        if isinstance(symbols, str):
            return self._split_text(
                symbols, isinstance(sample, str) and not callable(self.analyzer)
            )
        if None in symbols:
            raise ValueError(f"Symbol {symbols.index(None)} of sample {position} is missing.")
        symbols = [*map(str, symbols)]
        if self.skips_invisible and self.analyzer == "word" and isinstance(sample, str):
            symbols = [word for word in symbols if show_spaces(INVISIBLE.sub("", word)).strip()]
        return [self._piece(tuple(symbols) if self.is_characters else symbols)] if symbols else []

    def _split_text(self, text: str, is_text: bool) -> list[Piece]:
        shown = show_spaces(text) if self.skips_invisible else text
        pieces, done = [], 0
        for start, stop in self.phrases.find(shown):
            pieces += self._split_at_spaces(shown[done:start], is_text)
            written, symbols = attach_invisible(*self._spell(text[start:stop], is_text))
            pieces.append(Piece(written, symbols, is_whole=True))
            done = stop
        return pieces + self._split_at_spaces(shown[done:], is_text)

    def _split_at_spaces(self, text: str, is_text: bool) -> list[Piece]:
        runs = re.findall(f"[\\S{self.spaces}]+", text) if self.spaces else text.split()
        pieces = []
        for run in ["".join(runs)] if self.whitespace == "drop" and runs else runs:
            spelt = self._spell(run, is_text)
            if self.skips_invisible and not run.isascii() and INVISIBLE.search(run):
                spelt = attach_invisible(*spelt)
            pieces += [Piece(*spelt)] if spelt[1] else []
        return pieces

    def _spell(self, run: str, is_text: bool) -> tuple[Sentence, Sentence]:
        if run.isascii():
            return run, run
        if self.analyzer == "grapheme":
            return self._piece(graphemes(run))[:2]
        return compose_characters(run) if is_text and self.composes else self._piece(run)[:2]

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
