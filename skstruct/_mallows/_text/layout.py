"""What typesetting adds to a text: page numbers, running headers and invisible characters."""

import unicodedata
from collections import defaultdict

import numpy as np
import regex

_LONGEST_HEADER = 120  # characters
# A zero-width space is not among these, since it parts words. A soft hyphen may end a line.
_INVISIBLE = regex.compile(r"\u00ad(?:\r?\n[ \t]*)?|[^\P{Default_Ignorable_Code_Point}\u200b]")
_LIGATURE = regex.compile(r"[\ufb00-\ufb06]")
_NUMBER = regex.compile(r"(?<![\p{Latin}\d_])\d++(?![\p{Latin}_])")
# These two match a line whose numbers have been replaced by 0.
_PAGE_NUMBER = regex.compile(
    r"(?i)\W*(?:(?:p(?:age|g|[aá]gina|ag)?|seite|strona|sida|стр(?:аница)?)\W*0(?:\W+\w{0,4}\W*0)?"
    r"|[-\u2013\u2014]\s*0\s*[-\u2013\u2014]|第?\s*0\s*(?:页|頁|ページ))\W*"
)
_NUMBERED_HEADING = regex.compile(
    r"(?i)#.*|\W*(?:(?:chap|cap[ií]t|kapit|sec|part|art|step|item|question|day|глава|§)\w*\W*0"
    r"|第0[章节節条條])\W*"
)
_HEADING = regex.compile(
    r"#{1,6} [^\n]{1,120}|[^\n]{1,120}\n[=~-]{3,}"
    r"|(?i:chapter|part|book|section) [\dIVXLC]+\b[.:]?\s*[^\n]{0,80}"
    r"|[*_]*(?:\d+(?:\.\d+)*\.? +)?[\p{Lu}\p{Lo}][\p{L}\p{M}\d '\u2019,&/-]{1,60}"
    r"(?<![,-]| \p{Ll}{1,3})[*_]*"
)


def is_heading(unit: str) -> bool:
    """Tell whether a unit is marked as a heading, or is a short line with no closing mark."""
    return len(unit) < 250 and _HEADING.fullmatch(unit.strip()) is not None


def remove_layout(units: list[str]) -> list[str]:
    """Return a document's units without it. A unit that holds nothing else becomes empty."""
    units = [unit if unit.isascii() else _spell_plainly(unit) for unit in units]
    lines = [
        (n, line) for n, unit in enumerate(units) for line in unit.splitlines() if line.strip()
    ]
    furniture = _find_furniture(lines)
    kept: dict[int, list[str]] = {lines[place][0]: [] for place in furniture}
    for place, (unit, line) in enumerate(lines if furniture else ()):
        if unit in kept and place not in furniture:
            kept[unit].append(line)
    return ["\n".join(kept[n]) if n in kept else unit for n, unit in enumerate(units)]


def _spell_plainly(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    return str(_LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text))


def _find_furniture(lines: list[tuple[int, str]]) -> set[int]:
    """Return the lines that number pages or recur page by page, and those that go with them."""
    forms = defaultdict(list)
    for place, (_, line) in enumerate(lines):
        if len(line := line.strip()) <= _LONGEST_HEADER:
            forms[_NUMBER.sub("0", " ".join(line.split()))].append(place)
    numbers = {p for form, places in forms.items() if _PAGE_NUMBER.fullmatch(form) for p in places}
    repeated = {
        form: places
        for form, places in forms.items()
        if len(places) > 1 and not _NUMBERED_HEADING.fullmatch(form)
    }
    if not repeated:
        return numbers
    found, characters = set(numbers), np.cumsum([len(line) for _, line in lines])
    scales = characters, np.arange(len(lines)), np.array([unit for unit, _ in lines])
    for form, places in repeated.items():
        is_sparse = np.diff(places).min() > 2 and np.diff(characters[places]).min() > 4 * len(form)
        if len(places) > 2 and is_sparse and any(_is_even(scale, places) for scale in scales):
            found.update(places)
    for _ in range(2):  # a header may have several lines
        for places in repeated.values():
            n_beside = sum(place - 1 in found or place + 1 in found for place in places)
            if n_beside >= max(2, len(places) - 1):
                found.update(places)
    is_the_text = 3 * sum(len(lines[place][1]) for place in found) > characters[-1]
    return numbers if is_the_text else found


def _is_even(scale: np.ndarray, places: list[int]) -> bool:
    """Tell whether lines come at about equal distances, through most of the document."""
    gaps = np.diff(scale[places])
    page = np.median(gaps)
    is_usual = np.abs(gaps - page) < page / 4
    return bool(is_usual.mean() > 2 / 3 and gaps.sum() + 2 * page > 0.8 * scale[-1])
