"""Read a lexicon. Each entry is one more sentence, which its own nonterminal derives."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._phrases import Phrases
from skstruct._adaptor._reader import Piece, Reader, analyze
from skstruct._adaptor._spelling import INVISIBLE, show_spaces
from skstruct._adaptor._weights import read_count
from skstruct._core.warn import warn
from skstruct.exceptions import InputWarning

MAX_ENTRIES = 5_000_000
# A line of a dictionary file, as "dog 25 noun" or "25 dog".
_HOLDS_A_COUNT = re.compile(r"\S[ \t,;]+\d+(\s|$)|^\d+[ \t,;]+\S")


class Entry(NamedTuple):
    """A string that a nonterminal is known to yield, and how often it counts as seen."""

    nonterminal: str
    piece: Piece
    copies: int


def name_owners(lexicon: Any) -> list[str]:
    """Return the nonterminals whose entries a lexicon gives. Bare strings are words."""
    return [] if lexicon is None else ["Word"] if _is_bare(lexicon) else list(lexicon)


def read_lexicon(lexicon: Any, reader: Reader, units: list[str]) -> tuple[list[Entry], list[str]]:
    """Return the entries, and those of units that whitespace would cut.

    They have an order of their own, so that a set gives one result.
    """
    if lexicon is None:
        return [], []
    if _is_bare(lexicon):
        if len(units) > 1 and "Word" not in units:
            raise ValueError(
                f"lexicon must say whose entries these are, as in {{{units[0]!r}: strings}}. The "
                f"units are {', '.join(units)}."
            )
        lexicon = {"Word" if "Word" in units else units[0]: lexicon}
    _check_size(lexicon)
    is_cut = reader.is_characters and reader.whitespace == "split"
    reader = reader._replace(whitespace="drop", phrases=Phrases([]))
    counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    pieces, phrases = {}, set()
    for name, strings in lexicon.items():
        weighted = _weighted(strings)
        _warn_of_unsplit_lines(name, [string for string, _ in weighted])
        for string, weight in weighted:
            count = read_count(weight, f"The weight of {string!r} in lexicon")
            for piece in _read_entry(name, string, reader) if count else ():
                key = str(name), tuple(piece.symbols)
                counts[key], pieces[key] = counts[key] + count, piece
                if is_cut and name in units and isinstance(string, str):
                    phrases.add(" ".join(INVISIBLE.sub("", show_spaces(string)).split()))
    entries = [Entry(key[0], pieces[key], count) for key, count in sorted(counts.items())]
    return entries, sorted(phrase for phrase in phrases if " " in phrase)


def _is_bare(lexicon: Any) -> bool:
    return not isinstance(lexicon, Mapping) or any(isinstance(v, Real) for v in lexicon.values())


def _check_size(lexicon: Mapping[str, Any]) -> None:
    for name, strings in lexicon.items():
        # An open file or a generator would be found empty by the next fit.
        if isinstance(strings, str | bytes) or not isinstance(strings, Collection):
            raise TypeError(
                f"lexicon[{name!r}] must be a list of strings, or a dict from strings to counts; "
                f"got {strings!r:.60}."
            )
    if (size := sum(map(len, lexicon.values()))) > MAX_ENTRIES:
        raise ValueError(
            f"lexicon has {size:,} entries, and the limit is {MAX_ENTRIES:,}. Keep the most "
            "frequent, or those that occur in X."
        )


def _warn_of_unsplit_lines(name: str, strings: list[Any]) -> None:
    lines = [s for s in strings if isinstance(s, str) and _HOLDS_A_COUNT.search(s)]
    if len(lines) > 0.9 * len(strings):
        warn(
            f"The entries of lexicon[{name!r}], such as {lines[0]!r:.60}, seem to hold their "
            "counts, which are read as part of the string. Split each line, and pass a dict from "
            "strings to counts.",
            InputWarning,
        )


def _weighted(strings: Any) -> list[tuple[Any, Any]]:
    """Take a dict, Series or table of counts, pairs of a string and its count, or bare strings."""
    if hasattr(strings, "columns") or getattr(strings, "ndim", 1) == 2:
        return _weighted_rows(strings)
    if hasattr(strings, "items") and all(isinstance(v, Real) for _, v in strings.items()):
        return list(strings.items())
    if isinstance(strings, Mapping):
        return list(strings.items())  # `read_count` names the fault
    return [item if _is_counted(item) else (item, 1) for item in strings]


def _weighted_rows(table: Any) -> list[tuple[Any, Any]]:
    rows = np.asarray(table, object)
    if rows.shape[1] > 2:
        raise ValueError(
            f"A table in lexicon has {rows.shape[1]} columns. Select that of the strings, and "
            "after it perhaps that of their counts."
        )
    return [(row[0], row[1] if len(row) == 2 else 1) for row in rows.tolist()]


def _is_counted(item: Any) -> bool:
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    return is_pair and isinstance(item[0], str) and isinstance(item[1], Real)


def _read_entry(name: str, string: Any, reader: Reader) -> list[Piece]:
    if not isinstance(string, str | tuple | list):
        raise TypeError(
            f"The entry {string!r:.60} of lexicon[{name!r}] is not a string. pandas reads words "
            "such as 'null' and '12' as they are with dtype=str and keep_default_na=False."
        )
    if isinstance(string, str) and reader.analyzer == "char" and not reader.is_characters:
        string = string.split()  # as such a model spells its segments
    return reader.split(string, analyze([string], reader.analyzer)[0], 0)
