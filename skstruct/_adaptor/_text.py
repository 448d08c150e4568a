"""The sentences of some samples as terminals, and the way from segment ends back to strings."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._corpus import LEXICON, Corpus
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._grammar.rules import RuleSet
from skstruct._adaptor._reader import Piece
from skstruct._adaptor._spelling import Sentence, graphemes, join
from skstruct._core.ragged import offsets_of, to_ragged
from skstruct._input.symbols import encode_symbols

# Positions in a corpus are 32-bit.
MAX_SYMBOLS = 2**31 - 1
_SPANS_AT_ONCE = 2**16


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
        span, may_end = slice(offsets[0], offsets[-1]), self.corpus.may_end
        corpus = Corpus(
            self.corpus.terminals[span],
            offsets - offsets[0],
            self.corpus.samples[low:high],
            may_end=None if may_end is None else may_end[span],
        )
        firsts = self.firsts[first : stop + 1] - low
        return Text(
            self.sentences[low:high], self.composed[low:high], firsts, corpus, self.separator
        )

    def leaves(self) -> list[Sequence[str | tuple[str, ...]]]:
        """Return the sentences as written, with each composed character taken apart again."""
        return [
            [tuple(part.rstrip() or part) for part in written]
            if type(written) is tuple and type(composed) is str
            else written
            for written, composed in zip(self.sentences, self.composed)
        ]

    def in_one_spelling(self) -> "Text":
        """Return the text as the model spells it."""
        return self._replace(sentences=self.composed)


def encode(
    pieces: list[list[Piece]],
    entries: list[Piece],
    program: Program,
    codes: Mapping[str, int],
    separator: str | None,
    keeps_graphemes: bool,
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
    corpus = Corpus(terminals, offsets, samples, may_end=_mark_ends(flat, offsets, keeps_graphemes))
    return Text(written, composed, firsts, corpus, separator)


def _mark_ends(
    pieces: list[Piece], offsets: np.ndarray, keeps_graphemes: bool
) -> np.ndarray | None:
    """Tell for each symbol whether a segment may end with it; None if one may end anywhere."""
    may_end = np.ones(offsets[-1], bool)
    for (_, symbols, is_whole), start in zip(pieces, offsets.tolist()):
        if is_whole:
            may_end[start : start + len(symbols) - 1] = False
        elif keeps_graphemes and isinstance(symbols, str) and not symbols.isascii():
            clusters = graphemes(symbols)
            if len(clusters) < len(symbols):
                may_end[start : start + len(symbols)] = False
                may_end[start - 1 + np.cumsum([*map(len, clusters)])] = True
    return None if may_end.all() else may_end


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


def list_yields(
    text: Text, summary: dict[str, Any], rule_set: RuleSet, adapted: Sequence[str]
) -> dict[str, dict[str, int]]:
    """Return each adapted nonterminal's yields in a chain's last draw, most frequent first."""
    owners, starts, lengths = summary["lexicon"]
    counts: dict[str, Counter[str]] = {name: Counter() for name in adapted}
    yields = spell_spans(text, starts, starts + lengths)
    for owner, spelling, count in zip(owners.tolist(), yields, summary["occurrences"].tolist()):
        counts[rule_set.names[owner]][spelling] += count
    return {name: dict(counter.most_common()) for name, counter in counts.items()}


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
