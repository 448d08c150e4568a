"""Segments with their nonterminals and their places in the samples."""

from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config

from skstruct._adaptor._reader import analyze, is_characters
from skstruct._adaptor._text import Text, spell_spans
from skstruct._core.ragged import to_ragged
from skstruct._input.symbols import encode_symbols


class Segment(NamedTuple):
    """A segment. Its label is None if it lies under no unit."""

    label: str | None
    start: int
    stop: int
    text: str


def list_segments(
    text: Text, sources: list[str | None], is_end: np.ndarray, labels: list[str | None]
) -> np.ndarray:
    """Return each sample's segments, given their last symbols and their labels.

    Places count the characters of a sample's source or, if it has none, its symbols.
    """
    edges = np.concatenate(([0], np.flatnonzero(is_end) + 1))
    spellings, starts = spell_spans(text, edges[:-1], edges[1:]), text.corpus.offsets[text.firsts]
    firsts, result = np.searchsorted(edges, starts).tolist(), []
    for sample, (first, stop) in enumerate(pairwise(firsts)):
        sentences = text.sentences[text.firsts[sample] : text.firsts[sample + 1]]
        places = _locate([symbol for sentence in sentences for symbol in sentence], sources[sample])
        spans = pairwise((edges[first : stop + 1] - starts[sample]).tolist())
        result.append(
            [
                Segment(label, places[start][0], places[end - 1][1], spelling)
                for label, (start, end), spelling in zip(
                    labels[first:stop], spans, spellings[first:stop]
                )
                if spelling
            ]
        )
    return to_ragged(result)


def tabulate(
    segments: np.ndarray, probabilities: np.ndarray, units: list[str], index: Any = None
) -> Any:
    """Return a DataFrame with a row for each segment. `index` names the samples."""
    frame = pd.DataFrame([*chain(*segments)], columns=["name", "start", "stop", "text"])
    owners = np.repeat(np.arange(len(segments)), [*map(len, segments)])
    numbers = {name: number for number, name in enumerate(units)}
    frame.insert(0, "sample", owners if index is None else index.to_flat_index()[owners])
    frame.insert(1, "label", [numbers.get(name, -1) for name in frame["name"]])
    frame.insert(5, "probability", probabilities)
    return frame.astype(dict.fromkeys(["label", "start", "stop"], np.int64))


def are_spelt(text: Text, is_end: np.ndarray) -> np.ndarray:
    """Tell for each segment whether it holds any of what was written, and so is listed."""
    edges = np.append(0, np.flatnonzero(is_end) + 1)
    return np.array([*map(bool, spell_spans(text, edges[:-1], edges[1:]))], bool)


def count_segments(segments: np.ndarray, columns: dict[str, int]) -> Any:
    """Return a sparse matrix with a row for each sample. Segments with no column are left out."""
    indices, offsets = encode_symbols(list(segments), columns, len(columns))
    is_array = get_config().get("sparse_interface") == "sparray"
    container = sparse.csr_array if is_array else sparse.csr_matrix
    shape = len(segments), len(columns) + 1
    counts = container((np.ones(len(indices), np.int64), indices, offsets), shape)
    counts.sum_duplicates()
    return counts[:, :-1]


def find_sources(samples: list[Any], analyzer: Any) -> list[str | None]:
    """Return for each sample the string in which its symbols can be found, one after another."""
    return [
        sample
        if isinstance(sample, str) and not callable(analyzer)
        else "".join(symbols)
        if is_characters(symbols)
        else None
        for sample, symbols in zip(samples, analyze(samples, analyzer))
    ]


def _locate(symbols: list[str], source: str | None) -> list[tuple[int, int]]:
    if source is None:
        return list(pairwise(range(len(symbols) + 1)))
    places, stop = [], 0
    for symbol in symbols:
        start = source.index(symbol[:1], stop)
        stop = start
        for character in symbol:  # whitespace may have been dropped from within it
            stop = source.index(character, stop) + 1
        places.append((start, stop))
    return places
