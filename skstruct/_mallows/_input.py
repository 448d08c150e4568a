"""From the documents that users bring to their units."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skstruct._mallows._settings import TUNING
from skstruct._ragged import offsets_of, runs
from skstruct._symbols import clean_text
from skstruct._validation import is_missing

Split = str | Callable[[str], Iterable[str]]
Span = tuple[int, int]

_NEWLINE = r"(?:\r\n|[\n\f\x85\u2028]|\r(?!\n))"
_BLANK_LINE = rf"{_NEWLINE}[^\S\r\n\f\x85\u2028]*+{_NEWLINE}|\u2029"
_CLOSERS = r"""["')\]\u00bb\u2019\u201d\u300d\u300f\uff09]*+"""
_NO_ABBREVIATION = "".join(
    rf"(?<!\b{word}\.)" for word in r"[A-Z] Dr Fig Mr Mrs Ms Prof St cf e\.g i\.e vs".split()
)
# A unit ends where a match does.
_BREAKS = {
    "paragraph": re.compile(_BLANK_LINE),
    "line": re.compile(rf"{_NEWLINE}|\u2029"),
    "sentence": re.compile(
        rf"[.!?\u2026\u061f\u06d4\u0964]{_NO_ABBREVIATION}{_CLOSERS}(?=\s)"
        rf"|[\u3002\uff01\uff1f]+{_CLOSERS}|{_BLANK_LINE}"
    ),
}
SPLITS = tuple(_BREAKS)
_SEPARATOR = "\n\n"


class Segment(NamedTuple):
    """The units `start:stop` of a document, which are its characters `char_start:char_stop`."""

    topic: int
    start: int
    stop: int
    text: str | None
    char_start: int | None
    char_stop: int | None


def choose_split(documents: Sequence[Any]) -> str:
    """Return the coarsest way that gives the typical text several units."""
    texts = [text for text in documents if isinstance(text, str) and text.strip()]
    if not texts:
        return "paragraph"
    sizes = {}
    for split, enough in [*product(SPLITS[:2], [TUNING.several_units]), *product(SPLITS, [2])]:
        if split not in sizes:
            sizes[split] = [len(_find_spans(text, split)) for text in texts]
        if median_high(sizes[split]) >= enough:
            return split
    return max(SPLITS, key=lambda split: sum(sizes[split]))


def _find_spans(text: str, split: str) -> list[Span]:
    """Return where each unit starts and stops, without the whitespace around it."""
    start, spans = int(text.startswith("\ufeff")), []
    for stop in [*(match.end() for match in _BREAKS[split].finditer(text)), len(text)]:
        if piece := text[start:stop].lstrip():
            first = stop - len(piece)
            spans.append((first, first + len(piece.rstrip())))
        start = stop
    return spans


def read_units(document: Any, split: Split, position: int) -> list[str] | sparse.csr_array:
    """Return a document as a list of strings, or as a matrix with a row per unit."""
    if isinstance(document, str):
        if isinstance(split, str):
            return [document[start:stop] for start, stop in _find_spans(document, split)]
        units = split(clean_text(document))
        if isinstance(units, str) or not isinstance(units, Iterable):
            raise TypeError(
                f"split must return a list of strings, but for sample {position} it returned "
                f"{units!r:.40}."
            )
        return _as_strings(units, position)
    if sparse.issparse(document):
        return _as_matrix(document, position)
    if isinstance(document, list):
        is_nested = bool(document) and isinstance(document[0], list | tuple | np.ndarray)
        return (_as_matrix if is_nested else _as_strings)(document, position)
    values = np.asanyarray(document)
    if values.ndim == 1:
        return _as_strings(values, position)
    if values.shape[1:] == (1,) and any(isinstance(unit, str) for unit in values.flat):
        return _as_strings(values.flat, position)
    return _as_matrix(values, position)


def _as_strings(units: Iterable[Any], position: int) -> list[str]:
    strings = list(units)
    for index, unit in enumerate(strings):
        if isinstance(unit, str):
            continue
        if is_missing(unit):
            raise ValueError(f"Unit {index} of sample {position} is missing ({unit!r}).")
        raise TypeError(
            f"Unit {index} of sample {position} is {type(unit).__name__} {unit!r:.40}. A document "
            "is a string, a list of strings, or a 2-D matrix of counts; for one, pass [document]."
        )
    return strings


def _as_matrix(values: Any, position: int) -> sparse.csr_array:
    if not sparse.issparse(values):
        try:
            values = np.asanyarray(values)
            if values.dtype.kind == "O" and not any(isinstance(v, str) for v in values.flat):
                cells = [np.nan if is_missing(value) else value for value in values.flat]
                values = np.array(cells, dtype=np.float64).reshape(values.shape)
        except (TypeError, ValueError, OverflowError):
            values = np.array(None)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise TypeError(
            f"Sample {position} must be a string, a list of strings (one per unit), or a 2-D "
            "matrix of counts with a row per unit."
        )
    return sparse.csr_array(
        values.astype(np.float64)
        if sparse.issparse(values)
        else np.ma.filled(values.astype(np.float64), np.nan)
    )


def _locate(text: str, units: list[str]) -> list[Span] | None:
    """Find a callable's units in the text, from which it got them with plain line ends."""
    plain, stop, bounds = text.replace("\r\n", "\n"), 0, []
    for unit in units:
        start = plain.find(unit, stop)
        if start < 0:
            return None
        stop = start + len(unit)
        bounds.append((start, stop))
    removed = [match.start() - n for n, match in enumerate(re.finditer("\r\n", text))]
    return (bounds + np.searchsorted(removed, bounds)).tolist()


def make_segments(document: Any, units: Any, split: Split, labels: np.ndarray) -> list[Segment]:
    """Return the runs of a document's labels with their text; `units` is from `read_units`."""
    text: str | None = document
    spans: list[Span] | None = None
    if isinstance(document, str):
        spans = _find_spans(document, split) if isinstance(split, str) else _locate(document, units)
    elif isinstance(units, list):
        text = _SEPARATOR.join(units)
        starts = offsets_of(len(unit) + len(_SEPARATOR) for unit in units).tolist()
        spans = [(start, start + len(unit)) for start, unit in zip(starts, units)]
    segments = []
    for topic, start, stop in runs(labels):
        if text is not None and spans is not None:
            first, last = spans[start][0], spans[stop - 1][1]
            segments.append(Segment(topic, start, stop, text[first:last], first, last))
        else:
            joined = _SEPARATOR.join(units[start:stop]) if isinstance(units, list) else None
            segments.append(Segment(topic, start, stop, joined, None, None))
    return segments
