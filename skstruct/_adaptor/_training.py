"""Put all that `fit` was given into one corpus: samples, weights, a lexicon and known segments."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._input import (
    MAX_COUNTED_SYMBOLS,
    Piece,
    Reader,
    Text,
    encode,
    read_weights,
    spell_segments,
    spell_spans,
)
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
from skstruct._core.given import Given


class Material(NamedTuple):
    """What was given, cut into symbols that are not yet numbered."""

    pieces: list[list[Piece]]  # a sample of weight 0 has none
    weights: np.ndarray
    spans: dict[int, list[Span]]
    left_out: dict[int, Any]  # the samples of weight 0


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


def read_material(
    given: Given, analyzed: list[Any], reader: Reader, separator: str | None
) -> Material:
    """Check the weights and the known segments against the samples."""
    n_samples = len(analyzed)
    pieces = [reader.split(*pair, n) for n, pair in enumerate(zip(given.samples, analyzed))]
    weights = np.ones(n_samples, np.int64)
    if given.weights is not None:
        weights = read_weights(given.weights, n_samples)
    spans = {}
    for sample, segments in enumerate(
        () if given.known is None else list_known(given.known, n_samples)
    ):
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
    return Material(pieces, weights, spans, left_out)


def encode_material(
    material: Material,
    entries: list[Entry],
    program: Program,
    is_unit: np.ndarray,
    separator: str | None,
) -> Training:
    """Number the symbols, and give each sentence its copies, its root and what is known of it."""
    rule_set = program.rule_set
    codes = {name: code for code, name in enumerate(rule_set.terminals)}
    text = encode(material.pieces, [entry.piece for entry in entries], program, codes, separator)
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
        corpus = corpus._replace(known=mark_known(text, material.spans, units))
    return Training(text._replace(corpus=corpus), material.spans, material.left_out)
