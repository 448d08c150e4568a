"""Segments with their nonterminals and their places in the samples."""

from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstruct._adaptor._input import Text, is_characters, spell_spans
from skstruct._core.ragged import to_ragged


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


def find_source(sample: Any, analyzed: Any, analyzer: Any) -> str | None:
    """Return the string in which a sample's symbols can be found, one after another."""
    if isinstance(sample, str) and not callable(analyzer):
        return sample
    return "".join(analyzed) if is_characters(analyzed) else None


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
