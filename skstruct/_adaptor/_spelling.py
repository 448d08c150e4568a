"""One spelling for text that Unicode lets be written in several, and the way back to the user's."""

import unicodedata
from itertools import pairwise

import regex

# A sentence of characters is a string, and one of other symbols is a list. A tuple holds longer
# symbols that are spelt without spaces too.
Sentence = str | list[str] | tuple[str, ...]

_GRAPHEME = regex.compile(r"\X")
_JOINS_THE_LAST = regex.compile(r"[\P{ccc=0}\p{NFC_Quick_Check=Maybe}]")
# Soft hyphens, marks of direction and the like. Joiners and tags are parts of graphemes.
INVISIBLE = regex.compile(r"(?V1)[\p{Cf}&&\p{DI}--\p{GCB=Extend}--\p{GCB=ZWJ}]")


def compose(text: str) -> str:
    """Return the spelling by which symbols are compared."""
    return unicodedata.normalize("NFC", text)


def graphemes(text: str) -> tuple[str, ...]:
    """Return each letter with its marks."""
    return tuple(_GRAPHEME.findall(text))


def is_whole_letter(symbol: str) -> bool:
    """Tell whether composing a text leaves this symbol as it is, wherever it stands."""
    return compose(symbol) == symbol and not _JOINS_THE_LAST.match(symbol)


def show_spaces(text: str) -> str:
    """Put a plain space in the place of each that has no width."""
    return text.replace("\N{ZERO WIDTH SPACE}", " ")


def attach_invisible(written: Sentence, symbols: Sentence) -> tuple[Sentence, Sentence]:
    """Leave out the symbols that show nothing. In writing, each stays with a neighbour."""
    shown = [n for n, s in enumerate(symbols) if not (s.isspace() or INVISIBLE.fullmatch(s))]
    edges = pairwise([0, *shown[1:], len(symbols)] if shown else [])
    kept = tuple(symbols[n] for n in shown)
    parts = tuple("".join(written[start:stop]) for start, stop in edges)
    return parts, "".join(kept) if isinstance(symbols, str) else kept


def starts_with_mark(text: str) -> bool:
    """Tell whether a segment can only have been cut from within a grapheme."""
    return bool(text) and unicodedata.category(text[0]).startswith("M")


def compose_symbols(symbols: Sentence) -> Sentence:
    """Compose each symbol by itself."""
    if all(map(str.isascii, symbols)):
        return symbols
    return [*map(compose, symbols)] if isinstance(symbols, list) else (*map(compose, symbols),)


def compose_characters(text: str) -> tuple[Sentence, str]:
    """Return the part of a text that each composed character stands for, and those characters.

    The few letters that composing takes apart leave their marks with nothing to stand for.
    """
    composed = compose(text)
    if composed == text:
        return text, text
    parts: list[str] = []
    clusters = graphemes(text)
    for cluster in clusters:
        size = len(compose(cluster))
        n_first = max(1, len(cluster) - size + 1)
        parts += [cluster[:n_first], *cluster[n_first:], *[""] * (size - len(cluster))]
    return tuple(parts), "".join(map(compose, clusters))


def join(symbols: Sentence, separator: str | None = None) -> str:
    """Spell a segment."""
    if separator is not None:
        return separator.join(symbols)
    if isinstance(symbols, str):
        return symbols
    return ("" if isinstance(symbols, tuple) else " ").join(symbols)
