"""Read a lexicon. Each entry is one more sentence, which its own nonterminal derives."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from skstruct._adaptor._input import Piece, Reader, analyze, read_count


class Entry(NamedTuple):
    """A string that a nonterminal is known to yield, and how often it counts as seen."""

    nonterminal: str
    piece: Piece
    copies: int


def read_lexicon(lexicon: Any, reader: Reader, units: list[str]) -> list[Entry]:
    """Return the entries in an order of their own, so that a set gives one result."""
    if not isinstance(lexicon, Mapping) or any(isinstance(v, Real) for v in lexicon.values()):
        if len(units) > 1 and "Word" not in units:
            raise ValueError(
                f"lexicon must say whose entries these are, as in {{{units[0]!r}: strings}}. The "
                f"units are {', '.join(units)}."
            )
        lexicon = {"Word" if "Word" in units else units[0]: lexicon}
    reader = reader._replace(whitespace="drop")
    counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    pieces = {}
    for name, strings in lexicon.items():
        if isinstance(strings, str | bytes) or not isinstance(strings, Iterable):
            raise TypeError(
                f"lexicon[{name!r}] must be a list of strings, or a dict from strings to counts; "
                f"got {strings!r:.60}."
            )
        for string, weight in _weighted(strings):
            count = read_count(weight, f"The weight of {string!r} in lexicon")
            for piece in _read_entry(name, string, reader) if count else ():
                key = str(name), tuple(piece.symbols)
                counts[key], pieces[key] = counts[key] + count, piece
    return [Entry(key[0], pieces[key], count) for key, count in sorted(counts.items())]


def _weighted(strings: Any) -> Iterable[tuple[Any, Any]]:
    """Take a dict or a Series of counts, pairs of a string and its count, or bare strings."""
    if hasattr(strings, "items") and all(isinstance(v, Real) for _, v in strings.items()):
        return list(strings.items())
    if isinstance(strings, Mapping):
        return strings.items()  # `read_count` names the fault
    return [item if _is_counted(item) else (item, 1) for item in strings]


def _is_counted(item: Any) -> bool:
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    return is_pair and isinstance(item[0], str) and isinstance(item[1], Real)


def _read_entry(name: str, string: Any, reader: Reader) -> list[Piece]:
    if not isinstance(string, str | tuple | list):
        raise TypeError(f"The entry {string!r:.60} of lexicon[{name!r}] is not a string.")
    if isinstance(string, str) and reader.analyzer == "char" and not reader.is_characters:
        string = string.split()  # as such a model spells its segments
    return reader.split(string, analyze([string], reader.analyzer)[0], 0)
