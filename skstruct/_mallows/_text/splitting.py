"""Where the paragraphs, lines and sentences of a text are, however it was saved."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skstruct._mallows._settings import TUNING
from skstruct._mallows._text.sentences import PUNCTUATION, Punctuation

Span = tuple[int, int]
SPLITS = ("paragraph", "line", "sentence")

_NEWLINE = re.compile(r"\r\n|[\n\r\f\x85\u2028\u2029]")
_BULLETS = "-*\u2022"
_LINE = re.compile(r"[^\s\ufeff](?:[^\n\r\f\x85\u2028\u2029]*\S)?")


class Text:
    """The places at which one text could be cut. Its arrays have an entry per line but the last."""

    def __init__(self, text: str, punctuation: Punctuation = PUNCTUATION) -> None:
        self.text, self.punctuation, ends_sentence = text, punctuation, punctuation.ends_sentence
        spans = [match.span() for match in _LINE.finditer(text)]
        lines = [text[start:stop] for start, stop in spans]
        gaps = [text[stop:start] for (_, stop), (start, _) in pairwise(spans)]
        words = [line.split(maxsplit=1)[0] for line in lines[1:]]
        self.stops = np.array([stop for _, stop in spans[:-1]], dtype=np.int64)
        self.ends_page = np.array(["\f" in gap for gap in gaps], dtype=bool)
        self.before_blank = ~self.ends_page & np.array(list(map(_is_blank, gaps)), dtype=bool)
        self.is_closed = np.array(list(map(ends_sentence, lines[:-1])), dtype=bool)
        self.goes_on = np.array([word[0].islower() for word in words], dtype=bool)
        self.starts_anew = np.array([w[0].isupper() or w[0] in _BULLETS for w in words], dtype=bool)
        # How far towards the margin the line would reach with the next word on it.
        reach = [len(line) + 1 + len(word) for line, word in zip(lines, words)]
        self.reach = np.array(reach) / max(map(len, lines), default=1)
        self.is_full = (self.reach >= TUNING.full_line) & ~self.before_blank
        self.is_prose = ends_sentence(text.rstrip()) or (self.is_closed & ~self.is_full).any()

    def spans(self, split: str, unwrap: bool) -> list[Span]:
        """Return the units. With `unwrap`, only the line ends that were meant count as such."""
        if split == "sentence":
            # Titles and the items of lists end with no full stop.
            is_break = self.before_blank | (unwrap & ~self.is_full & ~self.goes_on)
            stops = self.stops[is_break & ~self.ends_page].tolist()
            stops += self.punctuation.sentence_ends(self.text)
            return trimmed_spans(self.text, sorted(stops))
        if split == "paragraph":
            is_break = self._add_pages(self.before_blank)
        else:
            is_break = self._add_pages(self._meant_breaks()) if unwrap else slice(None)
        return trimmed_spans(self.text, self.stops[is_break].tolist())

    def _meant_breaks(self) -> np.ndarray:
        # In wrapped prose many full lines stop inside a sentence.
        is_cut = self.is_full & ~self.is_closed & ~self.starts_anew
        if not (self.is_prose and TUNING.several_units * is_cut.sum() > self.is_full.sum()):
            return ~self.ends_page
        had_room = np.where(self.is_closed, self.reach <= 1, ~self.is_full & ~self.goes_on)
        return (had_room | self.before_blank) & ~self.ends_page

    def _add_pages(self, is_break: np.ndarray) -> np.ndarray:
        """Add the page ends that are inside no sentence, unless that would make pages the units."""
        is_inside = ~self.is_closed & (self.is_full | (self.is_prose & self.goes_on))
        pages = self.ends_page & ~is_inside
        return is_break | pages if is_break.sum() >= pages.sum() else is_break


def _is_blank(gap: str) -> bool:
    return "\u2029" in gap or len(_NEWLINE.findall(gap)) > 1


def trimmed_spans(text: str, stops: Iterable[int]) -> list[Span]:
    """Cut a text at these places, and leave out the whitespace around each piece."""
    start, spans = int(text.startswith("\ufeff")), []
    for stop in [*stops, len(text)]:
        if piece := text[start:stop].lstrip():
            first = stop - len(piece)
            spans.append((first, first + len(piece.rstrip())))
        start = stop
    return spans


class Splitter(NamedTuple):
    """The usual way to cut the training texts, and the characters in their typical unit."""

    split: str
    unit_size: float

    def spans(self, text: Text) -> list[Span]:
        """Cut a text in the usual way or, if that leaves it in one lump, in a finer one."""
        spans = text.spans(self.split, unwrap=True)
        if self.split == "paragraph" and (len(spans) == 1 or self._is_lump(text, spans)):
            spans = text.spans("line", unwrap=True)
        if self.split != "sentence" and self._is_lump(text, spans):
            spans = text.spans("sentence", unwrap=True)
        return spans

    def _is_lump(self, text: Text, spans: list[Span]) -> bool:
        start, stop = _dominant(spans)
        return stop - start > 2 * self.unit_size and (len(spans) == 1 or _hides_units(text, spans))


def _dominant(spans: list[Span]) -> Span:
    """Return the unit that is longer than all the others together, or else an empty one."""
    total = sum(stop - start for start, stop in spans)
    return next(((start, stop) for start, stop in spans if 2 * (stop - start) > total), (0, 0))


def choose_splitter(documents: Sequence[str]) -> Splitter:
    """Return the coarsest way that gives the typical text several units, none most of it."""
    texts = list(map(Text, documents))
    units: dict[str, list[list[Span]]] = {}
    for enough, splits in ((TUNING.several_units, SPLITS[:2]), (2, SPLITS)):
        for split in splits:
            if split not in units:
                units[split] = [text.spans(split, unwrap=True) for text in texts]
            parted = [
                spans
                for text, spans in zip(texts, units[split])
                if len(spans) >= enough and not _hides_units(text, spans)
            ]
            if 2 * len(parted) >= len(texts):
                return Splitter(split, _typical_size(parted))
    split = max(SPLITS, key=lambda split: sum(map(len, units[split])))
    return Splitter(split, _typical_size(units[split]))


def _hides_units(text: Text, spans: list[Span]) -> bool:
    """Tell whether the units are a title or the like, and a body that could be cut further."""
    start, stop = _dominant(spans)
    if start == stop:
        return False
    body = Text(text.text[start:stop], text.punctuation)
    others = (text.text[a:b] for a, b in spans if a != start)
    n_inside = max(len(body.spans(split, unwrap=True)) for split in SPLITS[1:])
    is_nearly_all = stop - start > TUNING.full_line * len(text.text)
    return n_inside > TUNING.several_units and (
        is_nearly_all or not any(map(text.punctuation.ends_sentence, others))
    )


def _typical_size(documents: list[list[Span]]) -> float:
    return float(np.median([stop - start for spans in documents for start, stop in spans] or 0))
