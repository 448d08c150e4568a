"""From the documents that users bring to their units."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from skstruct._core.ragged import offsets_of
from skstruct._input.samples import is_missing
from skstruct._input.symbols import clean_text
from skstruct._mallows._text.old_formats import FORMAT_2_PUNCTUATION, format_1_spans
from skstruct._mallows._text.sentences import PUNCTUATION
from skstruct._mallows._text.splitting import Span, Splitter, Text, choose_splitter
from skstruct._mallows._text.words import count_words

Split = str | Callable[[str], Iterable[str]]
# Its units' texts, their counts, or their vectors.
Document: TypeAlias = list[str] | sparse.csr_array | np.ndarray

SEPARATOR = "\n\n"


class Segment(NamedTuple):
    """The units `start:stop` of a document, which are its characters `char_start:char_stop`."""

    topic: int
    start: int
    stop: int
    text: str | None
    char_start: int | None
    char_stop: int | None


class Reader(NamedTuple):
    """How a model cuts texts."""

    split: Split
    unit_size: float | None = None  # if the split was chosen, and may adapt to each text
    version: int = 3  # the stored format whose rules it follows

    def spans(self, text: str) -> list[Span]:
        """Return where each unit starts and stops, under a split that has a name."""
        assert isinstance(self.split, str)
        if self.version == 1:
            return format_1_spans(text, self.split)
        places = Text(text, FORMAT_2_PUNCTUATION if self.version == 2 else PUNCTUATION)
        if self.unit_size is None:
            return places.spans(self.split, unwrap=False)
        return Splitter(self.split, self.unit_size).spans(places)


def choose_reader(samples: Sequence[Any]) -> Reader:
    """Return the way of cutting that suits the texts, or else gives units like those given."""
    texts = [text for text in samples if isinstance(text, str) and text.strip()]
    if texts:
        return Reader(*choose_splitter(texts))
    documents = (read_units(sample, Reader("paragraph"), n) for n, sample in enumerate(samples))
    sizes = [len(unit) for units in documents if isinstance(units, list) for unit in units]
    return Reader("paragraph", float(np.median(sizes)) if sizes else None)


def read_units(document: Any, reader: Reader, position: int) -> Document:
    """Return a document as a list of strings, or as a matrix with a row per unit."""
    if isinstance(document, str):
        if isinstance(reader.split, str):
            return [document[start:stop] for start, stop in reader.spans(document)]
        units = reader.split(clean_text(document))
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


def _as_matrix(values: Any, position: int) -> sparse.csr_array | np.ndarray:
    """Return counts as a sparse matrix, and floats that cannot be counts as an array."""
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
            "matrix of counts or vectors with a row per unit."
        )
    if sparse.issparse(values):
        return sparse.csr_array(values.astype(np.float64))
    floats = np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    if values.dtype.kind == "f" and ((floats < 0) | (floats > np.floor(floats))).any():
        return floats
    return sparse.csr_array(floats)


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


class Source(NamedTuple):
    """The text of a document, and where its units lie in it."""

    text: str
    spans: list[Span]
    is_original: bool  # else a callable rewrote the units, and the text is those, joined

    def segment(self, topic: int, start: int, stop: int, first: int, last: int) -> Segment:
        """Return the characters `first:last`, which lie in the units `start:stop`."""
        offsets = (first, last) if self.is_original else (None, None)
        return Segment(topic, start, stop, self.text[first:last], *offsets)

    def split_long_units(self, limit: int) -> tuple[list[Span], np.ndarray]:
        """Return the spans with the sentences of a long unit in its place, and the unit of each."""
        pieces = [
            [(start + a, start + b) for a, b in Text(unit).spans("sentence", unwrap=True)]
            if count_words(unit := self.text[start:stop]) > limit
            else []
            for start, stop in self.spans
        ]
        pieces = [own or [span] for own, span in zip(pieces, self.spans)]
        return [*chain(*pieces)], np.arange(len(pieces)).repeat(list(map(len, pieces)))


def find_source(document: Any, units: list[str], reader: Reader) -> Source:
    """Return the text that a document stands for; `units` is from `read_units`."""
    if isinstance(document, str):
        is_named = isinstance(reader.split, str)
        spans = reader.spans(document) if is_named else _locate(document, units)
        if spans is not None:
            return Source(document, spans, True)
    starts = offsets_of(len(unit) + len(SEPARATOR) for unit in units).tolist()
    spans = [(start, start + len(unit)) for start, unit in zip(starts, units)]
    return Source(SEPARATOR.join(units), spans, not isinstance(document, str))
