"""From texts and lists to symbols, and from symbols to integer codes."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from skstruct._core.ragged import offsets_of
from skstruct._core.warn import warn
from skstruct._input.samples import is_missing
from skstruct.exceptions import UnfamiliarDataWarning

_ASCII_WORD = re.compile(r"\w+(?:'\w+)*|\S")
# Unicode has combining marks in planes 0, 1 and 14 only.
_MARK_RANGES = (range(0x300, 0x20000), range(0xE0100, 0xE01F0))
# Fewer unseen symbols than this are no sign of a mistake.
_MANY_UNSEEN = 20


def clean_text(text: str) -> str:
    """Remove what depends on how a file was saved: a byte-order mark, and Windows line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def normalize_text(text: str) -> str:
    """Clean a text, and give accented letters one spelling. This may change its characters."""
    return unicodedata.normalize("NFC", clean_text(text))


@functools.cache
def combining_marks() -> str:
    r"""Return the marks that `\w` misses, such as Hindi's vowels, for a regex character class."""
    marks = [
        code for code in itertools.chain(*_MARK_RANGES) if unicodedata.category(chr(code))[0] == "M"
    ]
    groups = itertools.groupby(enumerate(marks), lambda item: item[1] - item[0])
    spans = ([code for _, code in group] for _, group in groups)
    return "".join(f"{chr(span[0])}-{chr(span[-1])}" for span in spans)


@functools.cache
def _unicode_word() -> re.Pattern[str]:
    letter = rf"[\w{combining_marks()}]"
    return re.compile(rf"{letter}+(?:['\u2019\u200c\u200d]{letter}+)*|\S[{combining_marks()}]*")


def split_words(text: str) -> list[str]:
    """Return the words and punctuation marks of a text; only whitespace is lost."""
    text = clean_text(text)
    return (_ASCII_WORD if text.isascii() else _unicode_word()).findall(text)


def split_written_words(text: str) -> list[str]:
    """Return the words of a text with their capitals, and its punctuation marks."""
    return split_words(normalize_text(text))


def split_lowercase_words(text: str) -> list[str]:
    """Return the lower-cased words and the punctuation marks of a text."""
    return split_words(normalize_text(text).lower())


def split_characters(text: str) -> list[str]:
    """Return the characters of a text."""
    return list(clean_text(text))


def as_symbols(sample: Any, position: int) -> list[Hashable]:
    """Return a container of symbols, or an analyzer's result, as a list of plain values."""
    if not isinstance(sample, Iterable) or getattr(sample, "ndim", 1) != 1:
        raise TypeError(
            f"Sample {position} must give a flat sequence of symbols; got {sample!r:.60}."
        )
    symbols = sample.tolist() if isinstance(sample, np.ndarray) else list(sample)
    kinds = set(map(type, symbols))
    if kinds <= {str, int}:
        return symbols
    for step, symbol in enumerate(symbols):
        try:
            hash(symbol)
        except TypeError:
            raise TypeError(
                f"Symbol {step} of sample {position} is a {type(symbol).__name__}; a symbol must "
                "be hashable, such as a string or an int."
            ) from None
    return [_plain(symbol) for symbol in symbols]


def _plain(symbol: Any) -> Hashable:
    """Give every missing value one spelling, None, and NumPy's scalars their Python one."""
    if is_missing(symbol):
        return None
    return symbol.item() if isinstance(symbol, np.generic) else symbol


def distinct_symbols(sequences: Iterable[Iterable[Hashable]]) -> list[Any]:
    """Return each symbol but None once: sorted or, if they do not compare, as first seen."""
    symbols: dict[Any, None] = dict.fromkeys(itertools.chain.from_iterable(sequences))
    symbols.pop(None, None)
    try:
        return sorted(symbols)
    except TypeError:
        return list(symbols)


def encode_symbols(
    sequences: Sequence[Sequence[Hashable]], vocabulary: Mapping[Any, int], unseen: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the int32 codes of all sequences end to end, and the offsets of the sequences."""
    offsets = offsets_of(map(len, sequences))
    codes = map(vocabulary.get, itertools.chain.from_iterable(sequences), itertools.repeat(unseen))
    return np.fromiter(codes, dtype=np.int32, count=offsets[-1]), offsets


def warn_if_all_unseen(codes: np.ndarray, known: Sequence[Any]) -> None:
    """Warn if none of many codes is that of a known symbol. Negative codes are missing ones."""
    n_unseen = np.count_nonzero(codes >= len(known))
    if n_unseen >= _MANY_UNSEEN and n_unseen == np.count_nonzero(codes >= 0):
        warn(
            f"No symbol of X occurred in the training data, whose symbols are like {known[:3]!r}. "
            "Check that X has the same type and spelling.",
            UnfamiliarDataWarning,
        )
