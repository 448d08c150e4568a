"""Headings for groups of passages: their own, or else the phrases that set each group apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from skstruct._mallows._text.layout import is_heading
from skstruct._mallows._text.outline import LABELLED, read_heading
from skstruct._mallows._text.phrases import Phrase, rank_phrases

Passage = Sequence[str]  # its units

_PASSAGE_CHARACTERS, _GROUP_CHARACTERS = 6000, 50_000  # that are read
# A second phrase joins one that a smaller share of the passages have, if it scores this much of it.
_USUAL, _NEARLY_AS_GOOD = 0.75, 0.3


def find_headings(groups: Sequence[Sequence[Passage]], given: Iterable[str] = ()) -> list[str]:
    """Return for each group a heading that is not yet given, or "" if it has no words."""
    headings = [_own_heading(group) for group in groups]
    counts = Counter(headings)
    headings = [heading if counts[heading] == 1 else "" for heading in headings]
    if all(headings):
        return headings
    taken = {heading.lower() for heading in (*headings, *given)}
    for number, ranking in enumerate(rank_phrases(_read(groups))):
        if not headings[number]:
            phrases = _choose(phrase for phrase in ranking if phrase.text.lower() not in taken)
            taken.update(phrase.lower() for phrase in phrases)
            headings[number] = _capitalize(", ".join(phrases))
    return headings


def _read(groups: Sequence[Sequence[Passage]]) -> list[list[str]]:
    """Return the start of each passage. Of many passages, less is needed."""
    texts = [[" . ".join(units) for units in group] for group in groups]
    sizes = (min(_PASSAGE_CHARACTERS, _GROUP_CHARACTERS // max(len(own), 1)) for own in texts)
    return [[text[:size] for text in own] for own, size in zip(texts, sizes)]


def _choose(ranking: Iterator[Phrase]) -> list[str]:
    """Return the best phrase and, if many passages lack it, another that is nearly as good."""
    best = next(ranking, None)
    if best is None:
        return []
    stems = {word[:4] for word in best.text.lower().split()}
    for other in islice(ranking, 5 * (best.share < _USUAL)):
        is_new = stems.isdisjoint(word[:4] for word in other.text.lower().split())
        if is_new and other.score > _NEARLY_AS_GOOD * best.score:
            return [best.text, other.text]
    return [best.text]


def _capitalize(text: str) -> str:
    first = text.replace(",", " ").partition(" ")[0]
    is_word = first.islower() and not any(c.isdigit() or c == "_" for c in first)
    return text[0].title() + text[1:] if is_word else text


def _own_heading(group: Sequence[Passage]) -> str:
    """Return the heading, or the label before a colon, with which many of the passages start."""
    found: Counter[str] = Counter()
    for units in filter(None, group):
        heading = read_heading(units[0])
        # One label may be a passing "Note:", and a heading needs a text below it.
        is_bare = len(units) == 1 and is_heading(units[0])
        if heading and not is_bare and (len(group) > 1 or heading.level != LABELLED):
            found[heading.text] += 1
    for text, count in found.most_common(1):
        if count >= min(len(group), max(2, len(group) / 4)):
            return text
    return ""
