"""The phrases that set each group of passages apart from the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skstruct._input.symbols import normalize_text

_N_CANDIDATES = 40
_STEM = 5  # letters that words of one family share
_EARLY = 20  # words at the start of a passage, which often name its subject
# Beyond this ratio to its use elsewhere, a phrase is better only by being more usual.
_ENOUGH_LIFT = 15.0
_BREAK = 0  # the number of any punctuation
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
_MARKUP = re.compile(r"https?://\S+|www\.\S+|@\S+|</?\w[^<>]{0,200}>|`+[^`\n]*`+|\\\w+|:\w+:")
# Without spaces, a token is a character with its marks, or a loan word in katakana.
_TOKEN = regex.compile(
    rf"([\p{{Katakana}}\u30fc]+|[{_UNSPACED}]\p{{M}}*"
    rf"|[^\W{_UNSPACED}]+(?:[-'\u2019][^\W{_UNSPACED}]+)*)|[^\w\s]+"
)
_LATIN_TOKEN = re.compile(r"(\w+(?:[-'\u2019]\w+)*)|[^\w\s]+")  # the same, in a third of the time
_is_latin = re.compile(r"[\x00-\u02ff\u2010-\u206f]*").fullmatch
_is_unspaced = regex.compile(f"[{_UNSPACED}]").match
_is_syllabic = regex.compile(r"[\p{Han}\p{Katakana}]").match
_is_particle = regex.compile(r"\p{Hiragana}|[\p{Latin}\p{Cyrillic}\p{Greek}]\Z|[\W\d_]*\Z").match
_is_code = re.compile(r"[\d_]").search


class Phrase(NamedTuple):
    """A candidate for the heading of one group."""

    text: str  # as it is most often written
    score: float
    share: float  # of the group's passages that have it


class _Words:
    """All passages as one row of numbered words, with two breaks on either side of each."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        passages = list(map(_tokenize, chain.from_iterable(groups)))
        self.tokens, sizes = list(chain.from_iterable(passages)), list(map(len, passages))
        numbers = defaultdict(count(1).__next__, {"": _BREAK})
        self.row = np.fromiter(map(numbers.__getitem__, map(str.lower, self.tokens)), np.int64)
        self.words, self.n_passages = list(numbers), np.array(list(map(len, groups)))
        self.passages = np.arange(len(sizes)).repeat(sizes)
        self.groups = np.arange(len(groups)).repeat(self.n_passages)[self.passages]
        self.is_early = _count_within(self.passages) < _EARLY
        self.letters = np.array(list(map(len, self.words)))
        self.is_code = np.array([bool(_is_code(word)) for word in self.words])
        self.is_unspaced = np.array([not w.isascii() and bool(_is_unspaced(w)) for w in self.words])
        self.is_syllabic = self.is_unspaced.copy()
        for word in np.flatnonzero(self.is_unspaced):
            self.is_syllabic[word] = bool(_is_syllabic(self.words[word]))
        self.is_short = (self.letters < 4) & list(map(str.isascii, self.words))
        totals = np.bincount(self.row, minlength=len(self.words))
        self.is_function = self._find_function_words(totals)
        # The commonest of them are mostly articles and prepositions, which nouns follow.
        common = np.argsort(-totals, kind="stable")[:20]
        articles = [
            word for word in common if self.is_function[word] and self.words[word].isalpha()
        ]
        self.is_article = np.isin(np.arange(len(totals)), articles[:3])

    def _find_function_words(self, totals: np.ndarray) -> np.ndarray:
        """In any language, they are short, frequent and everywhere."""
        size, n_words = len(self.row), len(self.words)
        n_groups = np.bincount(np.unique(self.groups * n_words + self.row) % n_words)
        is_slight = np.where(
            self.is_unspaced, self.is_syllabic & (totals > size / 60), self.letters < 5
        )
        is_common = (totals > max(size / 400, 2)) & (2 * n_groups > len(self.n_passages))
        is_listed = [word in ENGLISH_STOP_WORDS or bool(_is_particle(word)) for word in self.words]
        return is_slight & is_common & ~self.is_code | is_listed

    def find_phrases(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield for each length the starts, the stops and the numbers of the phrases.

        A phrase neither starts nor ends with a function word, and a code stands alone.
        """
        row, ends = self.row, self.letters[self.row].cumsum()
        longest = np.where(self.is_unspaced, np.where(self.is_syllabic, 6, 12), 3)[row]
        starts = np.flatnonzero(~self.is_function[row])
        stops, numbers, n_earlier = starts + 1, row[starts], 0
        while len(starts):
            is_scrap = ends[stops - 1] - ends[starts - 1] < longest[starts] // 3
            is_whole = ~self.is_function[row[stops - 1]] & ~is_scrap
            yield starts[is_whole], stops[is_whole], n_earlier + numbers[is_whole]
            n_earlier += numbers.max() + 1
            goes_on = (row[stops] != _BREAK) & (stops - starts < longest[starts])
            goes_on &= ~self.is_code[row[starts]] & ~self.is_code[row[stops]]
            longer = (numbers * len(self.words) + row[stops])[goes_on]
            starts, stops = starts[goes_on], stops[goes_on] + 1
            numbers = np.unique(longer, return_inverse=True)[1]

    def spell(self, starts: np.ndarray, length: int) -> str:
        """Return the phrase at these places, as it is most often written."""
        uses = Counter(tuple(self.tokens[start : start + length]) for start in starts.tolist())
        ((tokens, _),) = uses.most_common(1)
        return ("" if any(map(_is_unspaced, tokens)) else " ").join(tokens)


def _tokenize(passage: str) -> list[str]:
    """Return the words, with "" for punctuation."""
    text = f". . {_MARKUP.sub(' . ', normalize_text(passage))} . ."
    return (_LATIN_TOKEN if _is_latin(text) else _TOKEN).findall(text)


def _count_within(keys: np.ndarray) -> np.ndarray:
    """Number each run of equal keys from 0."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def rank_phrases(groups: Sequence[Sequence[str]]) -> list[Iterator[Phrase]]:
    """Return the best phrases of each group, the best first."""
    found = list((words := _Words(groups)).find_phrases()) if any(groups) else []
    if not any(len(starts) for starts, _, _ in found):
        return [iter(()) for _ in groups]
    starts, stops, phrases = map(np.concatenate, zip(*found))
    # A candidate is a phrase in one group.
    _, firsts, candidates = np.unique(
        phrases * len(groups) + words.groups[starts], return_index=True, return_inverse=True
    )
    owners = words.groups[starts[firsts]]
    weights, n_passages = _weigh(words, starts, candidates, owners)
    scores = _rate(words, weights, phrases[firsts], starts[firsts], stops[firsts])

    order = np.lexsort((-scores, owners))
    best = order[_count_within(owners[order]) < _N_CANDIDATES]
    uses = np.flatnonzero(np.isin(candidates, best))
    uses = uses[np.argsort(candidates[uses], kind="stable")]
    best, bounds, kept = np.unique(candidates[uses], return_index=True, return_inverse=True)
    scores = scores[best] * _fitness(words, starts[uses], stops[uses], kept, bounds)
    bounds, owners = np.append(bounds, len(uses)), owners[best]

    def describe(number: int) -> Phrase:
        own = uses[bounds[number] : bounds[number + 1]]
        text = words.spell(starts[own], stops[own[0]] - starts[own[0]])
        share = n_passages[best[number]] / words.n_passages[owners[number]]
        return Phrase(text, scores[number], share)

    order = np.lexsort((-scores, owners))
    rankings = np.split(order, np.searchsorted(owners[order], np.arange(1, len(groups))))
    return [map(describe, ranking) for ranking in rankings]


def _weigh(
    words: _Words, starts: np.ndarray, candidates: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each candidate's weight, and its number of passages.

    What many passages have counts most, and what they have near their start.
    """
    cells = candidates * words.n_passages.sum() + words.passages[starts]
    _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    own = candidates[firsts]
    powers = np.where(words.n_passages[owners[own]] > 1, 0.5, 1)
    weights = (counts + 0.5 * words.is_early[starts[firsts]]) ** powers
    return np.bincount(own, weights), np.bincount(own)


def _rate(
    words: _Words, weights: np.ndarray, phrases: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """Rate the candidates by their weights, and by how much rarer they are in the other groups."""
    owners, firsts, lengths = words.groups[starts], words.row[starts], stops - starts
    sizes = np.bincount(words.groups)[owners]
    others = np.bincount(phrases, weights)[phrases] - weights + 1
    lift = weights / sizes * (len(words.row) - sizes + np.minimum(sizes, 1000)) / others
    scores = (weights - 0.9) ** 1.3 * np.log1p(np.minimum(lift, _ENOUGH_LIFT)) ** 2.5
    # "Discovery" may speak for "discovered" too.
    stems = defaultdict[str, int](count().__next__)
    stem_of = np.array([stems[word[:_STEM]] for word in words.words])
    families = np.unique(owners * len(stems) + stem_of[firsts], return_inverse=True)[1]
    kin = np.bincount(families, scores * (lengths == 1))[families]
    bonus = np.where((lengths == 2) | words.is_unspaced[firsts], np.sqrt(1.3 * lengths), 1)
    return np.where(lengths == 1, kin**0.6 * scores**0.4, scores * bonus)


def _fitness(
    words: _Words, starts: np.ndarray, stops: np.ndarray, candidates: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """Rate how much each candidate is a whole, common noun phrase, by the words around its uses."""
    row, n_uses, n_words = words.row, np.bincount(candidates), len(words.words)
    before, after = row[starts - 1], row[stops]

    def share(holds: np.ndarray) -> np.ndarray:
        return (np.bincount(candidates, holds) + 0.5) / (n_uses + 1)

    fitness = (share(words.is_article[before]) + 0.1) ** 0.5
    fitness *= (share(after == _BREAK) + 0.1) ** 0.2 * share(words.is_function[after]) ** 0.5
    # A fragment always has the same neighbour, and so has a stock sentence on both sides.
    for side in (before, after):
        is_full = ~(words.is_function | words.is_short)[side]
        cells, counts = np.unique((candidates * n_words + side)[is_full], return_counts=True)
        np.maximum.at(commonest := np.zeros(len(n_uses)), cells // n_words, counts)
        fitness *= 1.1 - commonest / n_uses
    settings = candidates
    for side in (row[starts - 2], before, after, row[stops + 1]):
        _, distinct, settings = np.unique(
            settings * n_words + side, return_index=True, return_inverse=True
        )
    fitness *= np.bincount(candidates[distinct]) / n_uses
    heads, tails = row[starts[firsts]], row[stops[firsts] - 1]
    # Long words are the abstract ones, such as "applications" beside "glass".
    letters = np.maximum(words.letters[heads], words.letters[tails]).clip(max=12)
    fitness *= np.where(words.is_unspaced[heads], 6, letters)
    is_odd = words.is_short[heads] | [words.tokens[start].isupper() for start in starts[firsts]]
    return fitness * np.where(words.is_code[heads], 0.05, np.where(is_odd, 0.3, 1))
