"""Unspaced text, lists of words, and segmented lines."""

import csv
import dataclasses
import re
from collections import Counter
from pathlib import Path

from skstruct._core.warn import warn
from skstruct._input.files.cells import PARQUET, WORKBOOKS, read_cells
from skstruct._input.files.delimited import SEPARATORS
from skstruct._input.files.header import Rows
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import decode, is_dropped, name_of, read_file, some, suffix_of
from skstruct.exceptions import InputWarning

_HEADERS = ("word", "words", "token", "term")
_COUNT_NAME = re.compile(r"(?i).*(count|freq).*|n")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'’ \xa0\u202f]\d{3})+")
_DECIMAL = re.compile(r"\d+(?:[.,]\d*)?(?:[eE][-+]?\d{1,2})?")


def read_unspaced(path: Path, form: Format) -> list[str]:
    """Return the lines, empty ones included, so that the result lines up with the file."""
    return [line.strip() for line in _read_lines(path, form).values()]


def read_segmented(path: Path, encoding: str) -> dict[str, list[str]]:
    """Return the segments of each line, by what they spell."""
    known = {}
    for number, line in _read_lines(path, Format(encoding)).items():
        if suffix_of(path) in (".csv", ".tsv"):  # as -o writes it
            line = re.sub(r"^'(?=[-=+@])", "", "\t".join(_split(line, "\t")))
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


def read_word_list(path: Path, form: Format, found: Findings) -> tuple[list[str], list[int] | None]:
    """Return each line's word or "" and, if the list has counts, that of each word."""
    name, lines = name_of(path), _read_lines(path, form)
    sep = form.sep or _find_separator([line for line in lines.values() if line.strip()])
    rows = {number: _split(line, sep) for number, line in lines.items()}
    if sep == " ":
        rows = _with_phrases(rows)
    if not (filled := {number: row for number, row in rows.items() if any(row)}):
        raise ValueError(f"{name} has no words.")
    word_place, count_place = _find_places(filled)
    if form.counts and count_place is None:
        raise ValueError(f"{name} has no column of counts beside its words, for --counts.")
    left_out = _other_lines(filled, word_place, count_place)
    if left_out:
        found.notes.append(
            f"line{'s' * (len(left_out) > 1)} {some(left_out)} left out, as no words"
        )
    words = {n: _cell(row, word_place) for n, row in rows.items() if n not in left_out}
    kept = {number: word for number, word in words.items() if word}
    if not kept:
        raise ValueError(f"{name} has no words.")
    _warn_of_phrases(kept, name, is_bare=not sep)
    if sep:
        found.notes.append(f"words from column {word_place + 1}")
    if count_place is None or form.counts is False:
        return list(words.values()), None
    found.notes.append(f"counts from column {count_place + 1}")
    counts = {number: _count(_cell(rows[number], count_place)) for number in kept}
    for number, count in counts.items():
        if count is None:
            raise ValueError(
                f"{name}, line {number}: {lines[number]!r:.60} has no whole number for a count. "
                f"Mend it, or pass --drop-lines {number} or --no-counts."
            )
    return list(words.values()), [count or 0 for count in counts.values()]


def _read_lines(path: Path, form: Format) -> dict[int, str]:
    if (file := read_file(path)).suffix in (*WORKBOOKS, *PARQUET):
        table = read_cells(file, dataclasses.replace(form, header=False), Findings())
        cells = table.astype("string").fillna("")
        return {number: "\t".join(row) for number, *row in cells.itertuples()}
    numbered = enumerate(decode(file, form).removesuffix("\n").split("\n"), 1)
    lines = {number: line for number, line in numbered if not is_dropped(number, form)}
    if not any(line.strip() for line in lines.values()):
        raise ValueError(f"{name_of(path)} has no text.")
    return lines


def _find_separator(lines: list[str]) -> str | None:
    """Return the mark that most lines hold. Spaces part columns only beside counts."""
    sample = lines[:1000]
    for sep in SEPARATORS:
        rows = [row for line in sample if len(row := _split(line, sep)) > 1]
        if sep == " ":
            rows = [row for row in rows if any(_count(cell) is not None for cell in row)]
        elif sep == ",":  # in `walk 1,200` it parts thousands
            rows = [row for row in rows if not re.search(r"\s\d+$", row[0])]
        if 2 * len(rows) > len(sample):
            return sep
    return None


def _split(line: str, sep: str | None) -> list[str]:
    """Cut a line as a spreadsheet wrote it or else, if its quotation marks are words, plainly."""
    if sep == " ":
        # The spaces in 1 200 part no columns.
        return re.findall(r"[1-9]\d{0,2}(?:\s\d{3})+(?!\S)|\S+", line)
    try:
        cells = next(csv.reader([line], delimiter=sep or "\0", skipinitialspace=True, strict=True))
    except csv.Error:
        cells = line.split(sep or "\0")
    return [cell.strip() for cell in cells]


def _with_phrases(rows: Rows) -> Rows:
    """Where the others have a word and a count, `ice cream 12` has them too."""
    if Counter(len(row) for row in rows.values() if row).most_common(1)[0][0] != 2:
        return rows
    for number, row in rows.items():
        if len(row) > 2 and _count(row[-1]) is not None:
            rows[number] = [" ".join(row[:-1]), row[-1]]
        elif len(row) > 2:
            rows[number] = [row[0], " ".join(row[1:])]
    return rows


def _cell(row: list[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def _count(cell: str) -> int | None:
    if _GROUPED.fullmatch(cell):
        return int(re.sub(r"\D", "", cell))
    if _DECIMAL.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    return None


def _find_places(rows: Rows) -> tuple[int, int | None]:
    """Return the first column of text, and the one that is likeliest to hold the counts."""
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    sample = list(rows.values())[-1000:]
    words, counts = [], []
    for place in range(width):
        cells = [_cell(row, place) for row in sample]
        whole = [count for count in map(_count, cells) if count is not None]
        if 2 * sum(bool(cell) and not _DECIMAL.match(cell) for cell in cells) >= len(cells):
            words.append(place)
        if 2 * len(whole) >= len(cells) and width > 1:
            is_rank = whole == list(range(whole[0], whole[0] + len(whole)))
            is_named = bool(_COUNT_NAME.fullmatch(_cell(next(iter(rows.values())), place)))
            counts.append((not is_named, is_rank, place))
    word = words[0] if words else 0
    return word, min((count for count in counts if count[2] != word), default=(0, 0, None))[2]


def _other_lines(rows: Rows, word_place: int, count_place: int | None) -> list[int]:
    """Return the titles, the header and the total, which only further columns can tell."""
    first, *_ = lines = list(rows)
    if count_place is None:
        is_header = len(rows[first]) > 1 and _cell(rows[first], word_place).casefold() in _HEADERS
        return [first] if is_header else []
    counts = [_count(_cell(row, count_place)) for row in rows.values()]
    start = next((place for place, count in enumerate(counts) if count is not None), 0)
    # Under a header, a word that lacks its count is a fault to be named.
    cells = [_cell(rows[line], count_place) for line in lines[:start]]
    start = next((n for n, cell in enumerate(cells, 1) if _COUNT_NAME.fullmatch(cell)), start)
    is_total = len(counts) > start + 3 and counts[-1] == sum(filter(None, counts[:-1]))
    return lines[:start] + lines[-1:] * is_total


def _warn_of_phrases(words: dict[int, str], name: str, is_bare: bool) -> None:
    number, word = next(iter(words.items()))
    spaced = [number for number, word in words.items() if len(word.split()) > 1]
    if (is_bare and word.casefold() in _HEADERS) or number in spaced:
        warn(
            f"{name}, line {number}: {word!r:.60} is read as an entry. If it is a title or a "
            f"header, pass --drop-lines {number}.",
            InputWarning,
        )
    if later := [line for line in spaced if line != number]:
        warn(
            f"{name}, line {later[0]}: {words[later[0]]!r:.60} is several words, where one is "
            "expected. Each is split on its own; --drop-lines leaves a line out.",
            InputWarning,
        )
