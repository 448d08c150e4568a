"""Words by their spelling: a tree that branches on a word's shape, then on its last letters.

A node's key is a shape followed by an ending, read backwards. A key that only one word has gets
no node. Each node has a leaf for the words, seen or unseen, that fit none of its children.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.reading.corpus import Corpus

_LEAF = "\0"
_SENTENCE_ENDS = frozenset(".!?\u2026")


def grow_tree(symbols: Sequence[Any], steps: Corpus) -> dict[str, Any]:
    """Return each symbol's word, each word's leaf, and the nodes' keys and parents.

    Symbols that differ only in case are one word. It counts as capitalised if it mostly is
    inside sentences.
    """
    numbers: dict[Any, int] = {}
    words = np.array([numbers.setdefault(_fold(s), len(numbers)) for s in symbols], np.int32)
    inside = steps.values[(steps.values >= 0) & ~_opens_sentence(symbols, steps)]
    votes = np.array([1.0 if _has_capital(symbol) else -1.0 for symbol in symbols])
    is_capitalised = np.bincount(words[inside], votes[inside], len(numbers)) > 0
    spellings = [_spell(word, flag) for word, flag in zip(numbers, is_capitalised)]
    uses = Counter(key for spelling in spellings for key in _prefixes(spelling))
    inner = sorted({""} | {key for key, n_words in uses.items() if n_words > 1})
    keys = [*inner, *(key + _LEAF for key in inner)]
    nodes = {key: node for node, key in enumerate(keys)}
    return {
        "words": words,
        "leaves": np.array([_leaf(spelling, nodes) for spelling in spellings], np.int32),
        "keys": keys,
        "parents": np.array([nodes[key[:-1]] if key else -1 for key in keys], np.int32),
    }


def encode_unseen(
    tree: dict[str, Any], symbols: Sequence[Any], steps: Corpus, sequences: Sequence[Any]
) -> Corpus:
    """Return the corpus of new sequences, with codes that tell their unseen symbols apart.

    A seen word in another case gets a code of that word, and any other `len(symbols)` + its leaf.
    """
    codes, is_first = steps.values.copy(), _opens_sentence(symbols, steps)
    written = [
        symbol for one in sequences for symbol in (one if isinstance(one, list) else one.flat)
    ]
    nodes = {key: node for node, key in enumerate(tree["keys"])}
    seen = {_fold(symbol): code for code, symbol in enumerate(symbols)}
    for step in np.flatnonzero(codes == len(symbols)).tolist():
        word, is_capitalised = _fold(written[step]), _has_capital(written[step])
        leaf = _leaf(_spell(word, is_capitalised and not is_first[step]), nodes)
        codes[step] = seen.get(word, len(symbols) + leaf)
    return steps._replace(values=codes)


def _opens_sentence(symbols: Sequence[Any], steps: Corpus) -> np.ndarray:
    is_end = np.array([*(symbol in _SENTENCE_ENDS for symbol in symbols), False])
    return steps.is_start[:-1] | np.roll(is_end[steps.values], 1)


def _fold(symbol: Any) -> Any:
    return symbol.casefold() if isinstance(symbol, str) else symbol


def _has_capital(symbol: Any) -> bool:
    return isinstance(symbol, str) and symbol[:1].isupper()


def _spell(word: Any, is_capitalised: bool) -> str:
    """Return the word's deepest key. Symbols other than strings have no spelling."""
    if not isinstance(word, str):
        return ""
    marks = is_capitalised, any(map(str.isalpha, word)), any(map(str.isdigit, word)), "-" in word
    shape = chr(ord("a") + sum(mark << place for place, mark in enumerate(marks)))
    return shape + word.replace(_LEAF, "")[::-1][: TUNING.ending_letters]


def _prefixes(spelling: str) -> Iterator[str]:
    return (spelling[:length] for length in range(len(spelling), -1, -1))


def _leaf(spelling: str, nodes: dict[str, int]) -> int:
    return next(nodes[key + _LEAF] for key in _prefixes(spelling) if key in nodes)
