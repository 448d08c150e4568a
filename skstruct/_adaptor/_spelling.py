"""One spelling for text that Unicode lets be written in several, and the way back to the user's."""

import unicodedata

import regex

# A sentence of characters is a string, and one of other symbols is a list. A tuple holds longer
# symbols that are spelt without spaces too.
Sentence = str | list[str] | tuple[str, ...]

_GRAPHEME = regex.compile(r"\X")
_JOINS_THE_LAST = regex.compile(r"[\P{ccc=0}\p{NFC_Quick_Check=Maybe}]")


def compose(text: str) -> str:
    """Return the spelling by which symbols are compared."""
    return unicodedata.normalize("NFC", text)


def graphemes(text: str) -> tuple[str, ...]:
    """Return each letter with its marks."""
    return tuple(_GRAPHEME.findall(text))


def is_whole_letter(symbol: str) -> bool:
    """Tell whether composing a text leaves this symbol as it is, wherever it stands."""
    return compose(symbol) == symbol and not _JOINS_THE_LAST.match(symbol)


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
