"""Find the entries of a lexicon that hold whitespace, which would otherwise cut them in two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_GAP = re.compile(r"(?<=\S)\s+(?=\S)")


class Phrases:
    """Strings of several words, to be found with any whitespace and either form of accents."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._rests: dict[str, list[list[str]]] = defaultdict(list)  # by first word, longest first
        for phrase in sorted(phrases, key=len, reverse=True):
            for spelling in {unicodedata.normalize(form, phrase) for form in ("NFC", "NFD")}:
                first, *rest = spelling.split()
                self._rests[first].append(rest)
        self._lengths = sorted({*map(len, self._rests)}, reverse=True)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the places of the phrases: the leftmost first, and none that overlap."""
        done = 0
        for gap in _GAP.finditer(text) if self._rests else ():
            edge = gap.start()
            matches = (
                (edge - length, _match_end(text, edge, rest))
                for length in self._lengths
                if edge - length >= done
                for rest in self._rests.get(text[edge - length : edge], ())
            )
            if match := next(((start, stop) for start, stop in matches if stop), None):
                yield match
                done = match[1]


def _match_end(text: str, position: int, words: list[str]) -> int:
    """Return where these words end, if each follows after whitespace, or else 0."""
    for word in words:
        gap = _GAP.match(text, position)
        if not gap or not text.startswith(word, gap.end()):
            return 0
        position = gap.end() + len(word)
    return position
