"""Match the segments that a user knows to the symbols of their samples."""

import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._corpus import ANYTHING, KNOWN, NO, UNKNOWN, YES
from skstruct._adaptor._reader import Piece
from skstruct._adaptor._spelling import INVISIBLE
from skstruct._adaptor._text import Text
from skstruct._input.samples import is_missing


class Span(NamedTuple):
    """A known segment or, if `text` is None, a stretch of which only the ends are known."""

    start: int  # in the symbols of its sample
    stop: int
    unit: str | None
    text: str | None


def list_known(known: Any, n_samples: int) -> list[Any]:
    """Return an element for each sample, None where nothing is known."""
    if hasattr(known, "columns") and known.shape[1] == 1:
        known = known.iloc[:, 0]
    if isinstance(known, str | Mapping | Set) or not isinstance(known, Iterable):
        raise TypeError(
            "known must be a list with an element for each sample: its segments, or None. For a "
            f"dict by sample, pass [known.get(x) for x in X]. Got {type(known).__name__}."
        )
    elements = list(known)
    if len(elements) != n_samples:
        raise ValueError(
            f"known has {len(elements):,} elements, but X has {n_samples:,} samples. Give one for "
            "each, with None for a sample of which nothing is known."
        )
    return [None if _is_unknown(element) else element for element in elements]


def name_known_units(known: list[Any]) -> set[str]:
    """Return the nonterminals that known segments are given to."""
    segments = (s for sample in known if isinstance(sample, list | tuple) for s in sample)
    return {s[0] for s in segments if isinstance(s, tuple | list) and s and isinstance(s[0], str)}


def align(segments: Any, pieces: list[Piece], separator: str | None, sample: int) -> list[Span]:
    """Find each segment's symbols. Whitespace and the form of accents make no difference."""
    if isinstance(segments, str | bytes | Mapping | Set) or not isinstance(segments, Iterable):
        raise TypeError(
            f"known[{sample}] must be a list of segments, such as ['walk', 'ed'], or None; got "
            f"{segments!r:.60}. Split a string first."
        )
    symbols = [_key(symbol, separator) for piece in pieces for symbol in piece.symbols]
    spans, stop = [], 0
    for segment in segments:
        is_pair = isinstance(segment, tuple | list) and len(segment) == 2
        unit, text = segment if is_pair else (None, segment)
        is_known = not (is_pair and _is_unknown(unit))
        if not isinstance(text, str):
            raise TypeError(
                f"known[{sample}] holds {segment!r:.60}. A segment is a string or a pair of a "
                "nonterminal and a string; (None, string) is a stretch whose segments are unknown."
            )
        if stop == 0 and not "".join(p.written[0] for p in pieces[:1]).startswith("\ufeff"):
            text = text.removeprefix("\ufeff")  # as the sample has lost its byte-order mark
        start, rest = stop, _key(text, separator)
        while stop < len(symbols) and rest and rest.startswith(symbols[stop]):
            rest, stop = rest[len(symbols[stop]) :], stop + 1
        if text.isspace() and symbols[stop : stop + 1] == [""]:  # the grammar's own space
            stop += 1
        if rest:
            raise _misspelt(sample, f"{text!r:.60} does not match", pieces, start)
        if stop > start:
            spans.append(Span(start, stop, *((unit, text) if is_known else (None, None))))
    if stop < len(symbols):
        raise _misspelt(sample, "they end before", pieces, stop)
    return spans


def join_across_segments(pieces: list[Piece], spans: list[Span]) -> list[Piece]:
    """Make one sentence of those between which whitespace lies within a known segment."""
    inner = {n for span in spans if span.text for n in range(span.start + 1, span.stop)}
    joined: list[Piece] = []
    position = 0
    for piece in pieces:
        if position in inner:
            last = joined[-1]
            joined[-1] = Piece((*last.written, *piece.written), (*last.symbols, *piece.symbols))
        else:
            joined.append(piece)
        position += len(piece.symbols)
    return joined


def mark_known(text: Text, spans: dict[int, list[Span]], units: dict[str, int]) -> np.ndarray:
    """Return what is known of each symbol of the corpus. `units` numbers the nonterminals."""
    known = np.full(len(text.corpus.terminals), np.array((ANYTHING, UNKNOWN), KNOWN))
    starts, owners = known["starts"], known["unit"]
    for sample, its_spans in spans.items():
        first = text.corpus.offsets[text.firsts[sample]]
        for start, stop, unit, spelling in its_spans:
            starts[first + start : first + stop] = UNKNOWN if spelling is None else NO
            starts[first + start] = YES
            if unit is None:
                continue
            if not isinstance(unit, str) or unit not in units:
                raise ValueError(
                    f"known[{sample}] gives {spelling!r:.60} to {unit!r}, which is not one of the "
                    f"units: {', '.join(list(units)[:12])}. Name one of those, or add it to unit."
                )
            owners[first + start : first + stop] = units[unit]
    return known


def respell(segments: list[str], edges: np.ndarray, spans: list[Span]) -> list[str]:
    """Put the known segments, as they were given, among those that start at these symbols."""
    given = {span.start: span.text for span in spans if span.text is not None}
    return [given.get(start, segment) for start, segment in zip(edges.tolist(), segments)]


def _is_unknown(value: Any) -> bool:
    return not np.iterable(value) and (is_missing(value) or value == -1)


def _key(text: str, separator: str | None) -> str:
    text = text.replace(separator, "") if separator else text
    return unicodedata.normalize("NFD", INVISIBLE.sub("", "".join(text.split())))


def _misspelt(sample: int, fault: str, pieces: list[Piece], start: int) -> ValueError:
    rest = [symbol for piece in pieces for symbol in piece.written][start : start + 12]
    return ValueError(
        f"The known segments of sample {sample} do not spell it: {fault} "
        + (f"the symbols {rest}" if rest else "its end")
        + ". Correct them, so that they hold all its symbols and cut none in two; give a stretch "
        "whose segments are unknown as (None, string)."
    )
