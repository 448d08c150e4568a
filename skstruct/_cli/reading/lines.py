"""Unspaced text, lists of words, and segmented lines."""

import re
import warnings
from pathlib import Path

from skstruct._cli.reading.text import (
    Format,
    advise_separator,
    name_of,
    read_text,
    split_cells,
    split_lines,
)
from skstruct.exceptions import InputWarning

_HEADERS = ("word", "words", "token", "term")
# pandas writes whole numbers as 12.0 once their column has had a gap. 12.000 may be thousands.
_COUNT = re.compile(r"\d+(?:\.00?)?")


def read_unspaced(path: Path, form: Format) -> list[str]:
    """Return the lines, empty ones included, so that the result lines up with the file."""
    return [line.strip() for line in _read_lines(path, form).values()]


def read_segmented(path: Path, encoding: str) -> dict[str, list[str]]:
    """Return the segments of each line, by what they spell."""
    known = {}
    for number, line in _read_lines(path, Format(encoding)).items():
        first, *others = segments = line.split() or [""]
        if "@@" in line or (others and "\t" in line and first == "".join(others)):
            raise ValueError(
                f"{name_of(path)}, line {number}: for --known, a line holds only its segments with "
                f"spaces between them, such as 'un kind ly', and not {line!r:.60}."
            )
        if first:
            known["".join(segments)] = segments
    if all(len(segments) == 1 for segments in known.values()):
        raise ValueError(f"No line of {name_of(path)} has spaces between segments, for --known.")
    return known


def read_word_list(path: Path, form: Format) -> tuple[list[str], list[int] | None]:
    """Return each line's word or "", and with `form.counts` the count of each that has a word."""
    name, lines = name_of(path), _read_lines(path, form)
    if form.counts and not form.sep:
        rows = {number: line.split() for number, line in lines.items()}
    else:
        rows = _split_columns(lines, form.sep, name)
    filled = {number: cells for number, row in rows.items() if (cells := [*filter(None, row)])}
    if not filled:
        raise ValueError(f"{name} has no words.")
    if form.counts:
        words, counts = _take_counts(filled, name, form)
    else:
        words, counts = {number: rows[number][0] for number in filled if rows[number][0]}, None
        _check_words(words, name)
    return [words.get(number, "") for number in rows], counts


def _read_lines(path: Path, form: Format) -> dict[int, str]:
    lines = split_lines(read_text(path, form.encoding), form.drop_lines)
    if not any(line.strip() for line in lines.values()):
        raise ValueError(f"{name_of(path)} has no text.")
    return lines


def _split_columns(lines: dict[int, str], sep: str | None, name: str) -> dict[int, list[str]]:
    if sep:
        return split_cells(lines, sep, name)
    for number, line in lines.items():
        # A mark on its own is an entry of a list of tokens.
        if len(line.strip()) > 1 and (advice := advise_separator(line.strip(), None)):
            raise ValueError(
                f"{name}, line {number}: {line!r:.60} is more than a word. {advice} The first is "
                "then read; add --counts if the other holds counts."
            )
    # A spreadsheet may quote even a single column.
    return {number: [re.sub('^"(.*)"$', r"\1", line.strip())] for number, line in lines.items()}


def _check_words(words: dict[int, str], name: str) -> None:
    if 2 * sum(any(map(str.isdecimal, word.split())) for word in words.values()) >= len(words):
        raise ValueError(f"The lines of {name} hold numbers. If they are counts, pass --counts.")
    number, word = next(iter(words.items()))
    spaced = [number for number, word in words.items() if len(word.split()) > 1]
    if word.casefold() in _HEADERS or number in spaced:
        warnings.warn(
            f"{name}, line {number}: {word!r:.60} is read as an entry. If it is a title or a "
            f"header, pass --drop-lines {number}.",
            InputWarning,
            stacklevel=1,
        )
    if later := [line for line in spaced if line != number]:
        warnings.warn(
            f"{name}, line {later[0]}: {words[later[0]]!r:.60} is several words, where one is "
            "expected. Each is split on its own; --drop-lines leaves a line out.",
            InputWarning,
            stacklevel=1,
        )


def _take_counts(
    rows: dict[int, list[str]], name: str, form: Format
) -> tuple[dict[int, str], list[int]]:
    """Find the counts in the first column or in the last, whichever has more numbers."""
    place = max((-1, 0), key=lambda place: sum(_is_count(row[place]) for row in rows.values()))
    words, counts = {}, []
    for number, row in rows.items():
        # Spaces in a count would leave some of its digits with the word.
        is_too_long = len(row) > 2 and (form.sep or _is_count(row[-2 if place else 1]))
        if len(row) < 2 or is_too_long or not _is_count(row[place]):
            line = (form.sep or " ").join(row)
            advice = advise_separator(line, form.sep) if len(row) == 1 else ""
            raise ValueError(
                f"{name}, line {number}: --counts needs a word and a whole number in plain digits, "
                f"not {line!r:.60}. "
                + (advice or f"Mend it or, if it is a header, pass --drop-lines {number}.")
            )
        counts.append(int(row.pop(place).partition(".")[0]))
        words[number] = " ".join(row)
    if len(counts) > 3 and counts[-1] == sum(counts[:-1]):
        warnings.warn(
            f"{name}, line {number}: {words[number]!r:.60} has the sum of the other counts, and is "
            f"read as an entry. If it is a total, pass --drop-lines {number}.",
            InputWarning,
            stacklevel=1,
        )
    return words, counts


def _is_count(cell: str) -> bool:
    return bool(_COUNT.fullmatch(cell))
