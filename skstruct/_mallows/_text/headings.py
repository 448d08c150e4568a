"""Headings for groups of passages: their own, or else the phrase that sets each group apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skstruct._input.symbols import normalize_text
from skstruct._mallows._text.layout import is_heading

Passage = Sequence[str]  # its units
Phrase = tuple[str, ...]

_CHARACTERS_READ = 6000  # of each passage
_N_CANDIDATES = 40
_STEM = 5  # letters that words of one family share
# Beyond this ratio to its use elsewhere, a phrase is better only by being more usual.
_ENOUGH_LIFT = 15.0
_BREAK = "."  # stands for any punctuation
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
_MARKUP = regex.compile(
    r"\w+://\S+|www\.\S+|(?<!\S)\S+@\S+|</?\w[^<>]{0,200}>|`+[^`\n]*`+|\\\w+|:\w+:"
)
# Without spaces, a token is a character with its marks, or a loan word in katakana.
_TOKEN = regex.compile(
    rf"([\p{{Katakana}}\u30fc]+|[{_UNSPACED}]\p{{M}}*"
    rf"|[^\W{_UNSPACED}]+(?:[-'\u2019][^\W{_UNSPACED}]+)*)|[^\w\s]+"
)
_is_unspaced = regex.compile(f"[{_UNSPACED}]").match
_is_syllabic = regex.compile(r"[\p{Han}\p{Katakana}]").match
_is_particle = regex.compile(r"\p{Hiragana}|[\p{Latin}\p{Cyrillic}\p{Greek}]\Z|[\W\d_]+\Z").match
_is_code = regex.compile(r"[\d_]").search
_LABEL = regex.compile(r"[*_]*([\p{Lu}\p{Lo}][\p{L}\p{M} /&-]{1,40})[*_]*(?::(?![^\s*_])|\uff1a)")
_ORNAMENT = regex.compile(r"\A[\W_]*(?:\d+(?:\.\d+)*\.? +)?|[\s#*_=~:-]+\Z")


def find_headings(groups: Sequence[Sequence[Passage]], given: Iterable[str] = ()) -> list[str]:
    """Return for each group a heading that is not yet given, or "" if it has no words."""
    headings = [_own_heading(group) for group in groups]
    counts = Counter(headings)
    headings = [heading if counts[heading] == 1 else "" for heading in headings]
    if all(headings):
        return headings
    phrases, taken = _Phrases(groups), {heading.lower() for heading in (*headings, *given)}
    for number in range(len(groups)):
        if not headings[number]:
            fresh = (phrase for phrase in phrases.rank(number) if phrase.lower() not in taken)
            headings[number] = next(fresh, "")
            taken.add(headings[number].lower())
    return headings


def _own_heading(group: Sequence[Passage]) -> str:
    """Return the heading, or the label before a colon, with which many of the passages start."""
    found: Counter[str] = Counter()
    for units in filter(None, group):
        line, _, rest = units[0].strip().partition("\n")
        if is_heading(units[0]) and len(units) > 1:
            line = units[0]
        elif len(group) > 1 and (label := _LABEL.match(line)):
            line = label[1]
        elif not (is_heading(line) and rest.lstrip()[:1].isupper() and len(rest) > 3 * len(line)):
            continue
        found[_ORNAMENT.sub("", " ".join(line.split()))] += 1
    for heading, count in found.most_common(1):
        if count >= min(len(group), max(2, len(group) / 4)):
            return heading
    return ""


class _Use(NamedTuple):
    """One occurrence of a phrase, and the two words on either side."""

    tokens: Phrase
    far_before: str
    before: str
    after: str
    far_after: str


class _Phrases:
    """The phrases of all groups, and how much each group uses them."""

    def __init__(self, groups: Sequence[Sequence[Passage]]) -> None:
        self.groups = [list(map(_tokenize, group)) for group in groups]
        words = [Counter(map(str.lower, chain.from_iterable(group))) for group in self.groups]
        self.sizes = [own.total() for own in words]
        self.size, totals, n_groups = sum(self.sizes), Counter[str](), Counter[str]()
        for own in words:
            totals.update(own)
            n_groups.update(own.keys())
        # In any language, function words are short, frequent and everywhere.
        self.function_words = {
            word
            for word, count in totals.items()
            if word in ENGLISH_STOP_WORDS
            or _is_particle(word)
            or (
                count > max(self.size / 400, 2)
                and 2 * n_groups[word] > len(groups)
                and (count > self.size / 60 if _is_unspaced(word) else len(word) < 5)
                and not (_is_unspaced(word) and not _is_syllabic(word))
                and not _is_code(word)
            )
        }
        # The commonest of them are mostly articles and prepositions, which nouns follow.
        common = (word for word, _ in totals.most_common(20) if word.isalpha())
        self.articles = [word for word in common if word in self.function_words][:3]
        self.weights = list(map(self._weigh, self.groups))
        self.totals: Counter[Phrase] = Counter()
        for weights in self.weights:
            self.totals.update(weights)

    def _find(self, tokens: list[str]) -> Iterator[tuple[Phrase, int]]:
        """Yield each phrase that neither starts nor ends with a function word, and its place."""
        words = tuple(map(str.lower, tokens))
        is_function = [word in self.function_words for word in words]
        for start, word in enumerate(words):
            if is_function[start]:
                continue
            is_unspaced = not word.isascii() and bool(_is_unspaced(word))
            longest = (6 if _is_syllabic(word) else 12) if is_unspaced else 3
            for stop in range(start + 1, start + 1 + longest):
                last = words[stop - 1]
                if last == _BREAK or (stop > start + 1 and (_is_code(last) or _is_code(word))):
                    break
                is_scrap = is_unspaced and len("".join(words[start:stop])) < longest // 3
                if not (is_function[stop - 1] or is_scrap):
                    yield words[start:stop], start

    def _weigh(self, group: list[list[str]]) -> dict[Phrase, float]:
        """Count most what many passages have, and have near their start."""
        weights: dict[Phrase, float] = defaultdict(float)
        for tokens in group:
            own: dict[Phrase, float] = {}
            for phrase, start in self._find(tokens):
                own[phrase] = own.get(phrase, 0.5 * (start < 20)) + 1
            for phrase, count in own.items():
                weights[phrase] += count ** (0.3 if len(group) > 1 else 1)
        return weights

    def rank(self, number: int) -> list[str]:
        """Return the best headings of a group, as they are most often written."""
        size, weights, scores = self.sizes[number], self.weights[number], {}
        for phrase, weight in weights.items():
            elsewhere = (self.totals[phrase] - weight + 1) / (self.size - size + min(size, 1000))
            lift = min(weight / size / elsewhere, _ENOUGH_LIFT)
            scores[phrase] = (weight - 0.9) ** 1.6 * math.log1p(lift) ** 3
        # "Discovery" may speak for "discovered" too.
        families: dict[str, float] = defaultdict(float)
        for phrase, score in scores.items():
            families[phrase[0][:_STEM]] += score * (len(phrase) == 1)
        for phrase, score in scores.items():
            if len(phrase) == 1:
                scores[phrase] = families[phrase[0][:_STEM]] ** 0.6 * score**0.4
            elif len(phrase) == 2 or _is_unspaced(phrase[0]):
                scores[phrase] = score * math.sqrt(1.3 * len(phrase))
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_N_CANDIDATES]
        uses: dict[Phrase, list[_Use]] = {phrase: [] for phrase in best}
        for tokens in self.groups[number]:
            for phrase, start in self._find(tokens):
                if phrase in uses:
                    stop = start + len(phrase)
                    before, after = tokens[start - 2 : start], tokens[stop : stop + 2]
                    around = [word.lower() for word in before + after]
                    uses[phrase].append(_Use(tuple(tokens[start:stop]), *around))
        best.sort(key=lambda phrase: -scores[phrase] * self._fitness(uses[phrase]))
        return [_spell(uses[phrase]) for phrase in best]

    def _fitness(self, uses: list[_Use]) -> float:
        """Rate how much a phrase is a whole, common noun phrase, by the words around its uses."""

        def share(holds: Iterable[bool]) -> float:
            return (sum(holds) + 0.5) / (len(uses) + 1)

        fitness = (share(use.before in self.articles for use in uses) + 0.1) ** 0.5
        fitness *= (share(use.after == _BREAK for use in uses) + 0.1) ** 0.2
        fitness *= share(use.after in self.function_words for use in uses) ** 0.5
        # A fragment always has the same neighbour, and so has a stock sentence on both sides.
        for side in ([use.before for use in uses], [use.after for use in uses]):
            others = Counter(w for w in side if w not in self.function_words and not _is_short(w))
            fitness *= 1.1 - max(others.values(), default=0) / len(uses)
        fitness *= len({use[1:] for use in uses}) / len(uses)
        word = uses[0].tokens[0]
        is_odd = word.isupper() or _is_short(word)
        return fitness * (0.05 if _is_code(word) else 0.3 if is_odd else 1)


def _is_short(word: str) -> bool:
    return word.isascii() and len(word) < 4


def _tokenize(passage: Passage) -> list[str]:
    text = normalize_text(" . ".join(passage)[:_CHARACTERS_READ])
    tokens = _TOKEN.findall(f". . {_MARKUP.sub(' . ', text)} . .")
    return [token or _BREAK for token in tokens]


def _spell(uses: list[_Use]) -> str:
    ((tokens, _),) = Counter(use.tokens for use in uses).most_common(1)
    text = ("" if any(map(_is_unspaced, tokens)) else " ").join(tokens)
    return text if _is_code(text) or not tokens[0].islower() else text[0].title() + text[1:]
