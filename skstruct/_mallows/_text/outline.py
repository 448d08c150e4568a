"""Documents' own headings. Where they share most of them, those are their sections."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import regex

from skstruct._mallows._text.layout import is_heading

OPENING = "Opening"  # the name of what comes before the first heading

_LABEL = regex.compile(r"[*_]*([\p{Lu}\p{Lo}][\p{L}\p{M} /&-]{1,40})[*_]*(?::(?![^\s*_])|\uff1a)")
_ORNAMENT = regex.compile(r"\A[\W_]*(?:\d+(?:\.\d+)*\.? +|[IVX]+\. +)?|[\s#*_=~:-]+\Z")
_DEPTH = regex.compile(r"(#+) |[*_]*(\d+(?:\.\d+)*)\.? |.*\n([=~-])")
_UNMARKED, LABELLED = 20, 21  # their levels, below those that are marked
_MOST_NAMES = 40
# A heading must be in this share of the documents, and hardly ever twice, unlike a speaker's name.
_LEAST_SHARE, _MOST_REPEATS = 0.05, 1.3


class Heading(NamedTuple):
    """The highest level is 1."""

    level: int
    text: str


def read_heading(unit: str) -> Heading | None:
    """Return the heading that a unit is, or the line or the label before a colon that starts it."""
    line, _, rest = unit.strip().partition("\n")
    if is_heading(unit.strip().removesuffix("?")):
        line = unit.strip()
    elif label := _LABEL.match(line):
        return Heading(LABELLED, label[1].strip())
    elif not rest or not is_heading(line):
        return None
    elif not (line[0] == "#" or (rest.lstrip()[:1].isupper() and len(rest) > 3 * len(line))):
        return None  # it may be a line that was wrapped
    level = _UNMARKED
    if mark := _DEPTH.match(line):
        hashes, number, rule = mark.groups("")
        level = len(hashes) or (7 + number.count(".") if number else 1 + "=-~".index(rule))
    return Heading(level, _ORNAMENT.sub("", " ".join(line.split())))


def _read_headings(units: Any) -> dict[int, Heading]:
    found = enumerate(map(read_heading, units if isinstance(units, list) else ()))
    return {n: heading for n, heading in found if heading and heading.text}


def _section_starts(headings: dict[int, Heading], shared: Collection[str]) -> dict[int, str]:
    """Keep the highest level that has several shared headings. One above it is that of a title."""
    counts = Counter(level for level, text in headings.values() if text.casefold() in shared)
    chosen = min(counts, key=lambda level: (counts[level] == 1, level), default=0)
    found = {n: text for n, (level, text) in headings.items() if level == chosen}
    # Short lines in a row are the items of a list.
    listed = {n for n in found if chosen == _UNMARKED and (n - 1 in found or n + 1 in found)}
    return {n: text for n, text in found.items() if n not in listed or text.casefold() in shared}


def find_outline(documents: Sequence[Any]) -> list[str]:
    """Return the headings that the documents share, or none unless they divide up most of them."""
    documents = [units for units in documents if isinstance(units, list) and units]
    found = list(map(_read_headings, documents))
    seen = Counter(key for own in found for key in {text.casefold() for _, text in own.values()})
    shared = {key for key, count in seen.items() if count >= max(2, _LEAST_SHARE * len(documents))}
    headings = [list(_section_starts(own, shared).values()) for own in found]
    spellings = Counter(text for own in headings for text in own)
    uses = Counter(map(str.casefold, spellings.elements()))
    holders = Counter(key for own in headings for key in dict.fromkeys(map(str.casefold, own)))
    usual = {text.casefold(): text for text, _ in reversed(spellings.most_common())}
    outline = [
        usual[key]
        for key, count in holders.most_common(_MOST_NAMES)
        if key in shared and count >= max(2, uses[key] / _MOST_REPEATS)
    ]
    if len(outline) < 2:
        return []
    sizes: Counter[str | None] = Counter()
    for units in documents:
        for unit, name in zip(units, name_units(units, [*outline, OPENING])):
            sizes[name] += len(unit) * (name != OPENING or not is_heading(unit))
    total, n_unnamed, n_opening = sizes.total(), sizes.pop(None, 0), sizes.pop(OPENING, 0)
    # One heading above nearly all the text, such as a letter's greeting, says nothing of its parts.
    if 2 * (n_unnamed + n_opening) > total or max(sizes.values()) > 0.7 * total:
        return []
    return outline + [OPENING] * (n_opening > _LEAST_SHARE * total and OPENING not in outline)


def name_units(units: Any, outline: Collection[str]) -> list[str | None]:
    """Return the name of the outline that each unit stands under, or None."""
    names = {name.casefold(): name for name in outline}
    starts = _section_starts(_read_headings(units), names)
    found = {n: names.get(text.casefold()) for n, text in starts.items()}
    name = OPENING if OPENING in outline and any(found.values()) else None
    n_units = len(units) if isinstance(units, list) else units.shape[0]
    return [name := found.get(n, name) for n in range(n_units)]
