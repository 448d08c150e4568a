"""Put all that `fit` was given into one corpus: samples, weights, a lexicon and known segments."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._corpus import YES
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._known import (
    Span,
    align,
    join_across_segments,
    list_known,
    mark_known,
    respell,
)
from skstruct._adaptor._lexicon import Entry
from skstruct._adaptor._options import list_names
from skstruct._adaptor._reader import Piece, Reader
from skstruct._adaptor._spelling import starts_with_mark
from skstruct._adaptor._text import Text, encode, spell_segments, spell_spans
from skstruct._adaptor._weights import MAX_COUNTED_SYMBOLS, read_weights
from skstruct._core.given import Given
from skstruct._input.symbols import distinct_symbols


class Material(NamedTuple):
    """What was given, cut into symbols that are not yet numbered."""

    pieces: list[list[Piece]]  # a sample of weight 0 has none
    weights: np.ndarray
    spans: dict[int, list[Span]]
    left_out: dict[int, Any]  # the samples of weight 0
    entries: list[Entry]

    def list_symbols(self) -> list[str]:
        """Return the distinct symbols of the samples and the lexicon."""
        pieces = itertools.chain(*self.pieces, (entry.piece for entry in self.entries))
        return distinct_symbols(piece.symbols for piece in pieces)

    def cuts_graphemes(self) -> bool:
        """Tell whether the user's own segments part letters from their marks."""
        segments = [span.text or "" for spans in self.spans.values() for span in spans]
        return any(map(starts_with_mark, segments + [e.piece.symbols[0] for e in self.entries]))


class Training(NamedTuple):
    """The text to sample on, and what its results need of what was given."""

    text: Text
    spans: dict[int, list[Span]]
    left_out: dict[int, Any]

    def spell(self, is_end: np.ndarray) -> np.ndarray:
        """Return each sample's segments, the known ones as they were given."""
        text, labels = self.text, spell_segments(self.text, is_end)
        for sample, spans in self.spans.items():
            first, stop = text.corpus.offsets[text.firsts[sample : sample + 2]]
            edges = np.append(0, np.flatnonzero(is_end[first:stop]) + 1)
            segments = spell_spans(text, first + edges[:-1], first + edges[1:])
            labels[sample] = [*filter(None, respell(segments, edges, spans))]
        return labels


def check_given(given: Given) -> Given:
    """Return it with an array of weights, and with a list of what is known or an empty one."""
    n_samples, known, weights = len(given.samples), given.known, given.weights
    return given._replace(
        weights=np.ones(n_samples, np.int64)
        if weights is None
        else read_weights(weights, n_samples),
        known=[] if known is None else list_known(known, n_samples),
    )


def read_material(
    given: Given, analyzed: list[Any], reader: Reader, entries: list[Entry], separator: str | None
) -> Material:
    """Cut the samples of what `check_given` gave, and check the known segments against them."""
    pieces = [reader.split(*pair, n) for n, pair in enumerate(zip(given.samples, analyzed))]
    weights, spans = given.weights, {}
    for sample, segments in enumerate(given.known):
        if segments is None:
            continue
        if weights[sample] == 0:
            raise ValueError(
                f"Sample {sample} has known segments, but its weight of 0 leaves it out of the "
                f"fit. Give it a weight, or set known[{sample}] to None."
            )
        spans[sample] = align(segments, pieces[sample], separator, sample)
        pieces[sample] = join_across_segments(pieces[sample], spans[sample])
    left_out = {sample: given.samples[sample] for sample in np.flatnonzero(weights == 0).tolist()}
    for sample in left_out:
        pieces[sample] = []
    return Material(pieces, weights, spans, left_out, entries)


def encode_material(
    material: Material,
    program: Program,
    is_unit: np.ndarray,
    separator: str | None,
    keeps_graphemes: bool,
) -> Training:
    """Number the symbols, and give each sentence its copies, its root and what is known of it."""
    rule_set, entries = program.rule_set, material.entries
    codes = {name: code for code, name in enumerate(rule_set.terminals)}
    pieces = [entry.piece for entry in entries]
    text = encode(material.pieces, pieces, program, codes, separator, keeps_graphemes)
    corpus, n_sentences = text.corpus, text.firsts[-1]

    copies = material.weights[corpus.samples[:n_sentences]]
    copies = np.append(copies, np.array([entry.copies for entry in entries], np.int64))
    if (n_counted := np.diff(corpus.offsets) @ copies.astype(float)) > MAX_COUNTED_SYMBOLS:
        raise ValueError(
            f"With their weights the samples hold {n_counted:.1e} symbols, and the limit is "
            f"{MAX_COUNTED_SYMBOLS:.0e}. Scale the weights down."
        )
    if (copies > 1).any():
        corpus = corpus._replace(copies=copies)
    if entries:
        adapted = {rule_set.names[number]: number for number in rule_set.adapted}
        for name in sorted({entry.nonterminal for entry in entries} - adapted.keys()):
            raise ValueError(
                f"lexicon has the key {name!r}, which is not an adapted nonterminal, so it cannot "
                f"remember strings. Those are: {list_names(adapted)}."
            )
        roots = [0] * n_sentences + [adapted[entry.nonterminal] for entry in entries]
        corpus = corpus._replace(roots=np.array(roots, np.int32))
    if material.spans:
        units = {rule_set.names[number]: number for number in np.flatnonzero(is_unit).tolist()}
        known = mark_known(text, material.spans, units)
        corpus = corpus._replace(known=known)
        if corpus.may_end is not None:
            corpus.may_end[:-1] |= known["starts"][1:] == YES
    return Training(text._replace(corpus=corpus), material.spans, material.left_out)
