"""Which of a table's rows are its titles, its header, its units and its totals."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skstruct._input.dates import is_time_text
from skstruct._input.files.numbers import NUMBER, missing_marks
from skstruct._input.files.options import Format

Rows = dict[int, list[str]]

_N_HEAD_ROWS = 1000
_TIME_NAME = re.compile(r"(?i)time|date|datum|zeit|fecha")
_UNIT = re.compile(r".{0,3}|[(\[].*[)\]]|\S*[°%/µ²³]\S*")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|min|max|count):?")


def kind_of(cell: str) -> str:
    """Tell a "time", a "number" and "text" apart."""
    return "time" if is_time_text(cell) else "number" if NUMBER.fullmatch(cell) else "text"


def head_of(rows: Iterator[tuple[int, list[str]]]) -> Rows:
    """Return the first rows that are not empty, by their lines."""
    return dict(islice(((line, row) for line, row in rows if any(row)), _N_HEAD_ROWS))


def typical_rows(rows: Rows) -> list[list[str]]:
    """Return some rows late enough to be no titles, and early enough to be no totals."""
    return list(rows.values())[max(len(rows) // 2, len(rows) - 50) :][:20]


def typical_width(rows: Rows) -> int:
    """Return the number of cells that most rows of data have."""
    return Counter(map(len, typical_rows(rows))).most_common(1)[0][0]


class Columns(NamedTuple):
    """The places of the columns that hold times and numbers, which tell data from other rows."""

    times: list[int]
    numbers: list[int]
    missing: frozenset[str]

    def kinds(self, row: list[str], places: list[int]) -> list[str]:
        """Return the kinds of the cells at these places that are not missing."""
        cells = (row[place] for place in places if place < len(row))
        return [kind_of(cell) for cell in cells if cell.lower() not in self.missing]

    def is_data(self, row: list[str]) -> bool:
        """Tell whether a row has a time or, if none has, mostly numbers where the others do."""
        if self.times:
            return "time" in self.kinds(row, self.times)
        kinds = self.kinds(row, self.numbers)
        return 2 * kinds.count("text") <= len(kinds) and bool(kinds or "-" not in row)

    def is_footer(self, row: list[str]) -> bool:
        """Tell whether a row at the end is a total or a remark."""
        is_labelled = 0 in self.numbers and self.kinds(row, [0]) == ["text"] and not self.times
        is_remark = len(self.numbers) > 1 and self.kinds(row, [0]) == ["text"] and not any(row[1:])
        return is_labelled or is_remark or bool(_TOTAL.fullmatch(row[0])) or not self.is_data(row)


def find_columns(rows: Rows, form: Format) -> Columns:
    """Judge each column by its typical cells."""
    columns, typical = Columns([], [], missing_marks(form)), typical_rows(rows)
    for place in range(typical_width(rows) if form.holds_readings else 0):
        kinds = Counter(kind for row in typical for kind in columns.kinds(row, [place]))
        if 2 * kinds["time"] > len(typical) or (place == 0 and 2 * kinds["time"] == len(typical)):
            columns.times.append(place)
        elif kinds["number"] and kinds["number"] >= kinds["text"]:
            columns.numbers.append(place)
    return columns


class Header(NamedTuple):
    """The names of the columns and their line, if there are any, and the first line of data."""

    names: list[str]
    line: int | None
    first: int


def find_header(rows: Rows, columns: Columns, form: Format) -> Header:
    """Find the header among the first rows that are not empty."""
    rows, values = _aligned(rows), set(columns.numbers or columns.times)
    if not values or form.header or _numbers_its_columns(next(iter(rows.values()))):
        line = _first_wide_line(rows)
        return (
            Header([], None, line) if form.header is False else Header(rows[line], line, line + 1)
        )
    first = _first_data_line(rows, columns, values)

    def merit(line: int) -> tuple[int, bool, bool, bool, int]:
        names = {cell for place, cell in enumerate(rows[line]) if place in values and cell}
        is_text = all(kind_of(name) == "text" for name in names)
        is_long = not all(map(_UNIT.fullmatch, names))
        names_time = any(map(_TIME_NAME.search, rows[line]))
        # Of rows that are otherwise alike, titles stand above the names, and units below.
        return len(names), is_text, names_time, is_long, line if is_long else -line

    above = [
        line
        for line, row in rows.items()
        if line < first and 2 * sum(bool(row[p]) for p in values if p < len(row)) >= len(values)
    ]
    if not above or form.header is False:
        return Header([], None, first)
    return Header(rows[line := max(above, key=merit)], line, first)


def _aligned(rows: Rows) -> Rows:
    """Put the names over their columns: NumPy writes a # first, and R names no row names."""
    width, aligned = typical_width(rows), dict(rows)
    ends_filled = any(row[-1] for row in typical_rows(rows))
    for (line, row), below in zip(rows.items(), list(rows.values())[1:]):
        if row[0].startswith("#") and "".join(row).strip("# "):
            first = row[0].lstrip("# ")
            aligned[line] = row = [first, *row[1:]] if first or len(row) <= width else row[1:]
        if len(below) == width and set(map(kind_of, below)) != {"text"}:
            if len(row) == width - 1 and ends_filled and set(map(kind_of, row)) == {"text"}:
                aligned[line] = ["", *row]
            break
    return aligned


def _numbers_its_columns(row: list[str]) -> bool:
    """Tell a header of years, or the one that pandas writes for columns that have no names."""
    numbers = [int(cell) for cell in row if re.fullmatch("[0-9]{1,4}", cell)]
    if not numbers or any(kind_of(cell) != "text" for cell in row if not cell.isdecimal()):
        return False
    is_run = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_default = numbers[0] == 0 and len(row) > 1 and len(numbers) == sum(map(bool, row))
    return is_run and (is_default or (len(numbers) > 2 and 1800 < numbers[0] < 2100))


def _first_wide_line(rows: Rows) -> int:
    """Find the first row that reaches into the right half of the table, as a title does not."""
    used = sorted({place for row in typical_rows(rows) for place, cell in enumerate(row) if cell})
    return next(line for line, row in rows.items() if any(row[used[len(used) // 2] :]))


def _first_data_line(rows: Rows, columns: Columns, values: set[int]) -> int:
    """Look from the first full row on, since a title such as `Rate,10` may hold a value too."""
    lines = list(rows)
    filled = ({place for place, cell in enumerate(row) if cell} for row in rows.values())
    start = next((number for number, places in enumerate(filled) if places >= values), 0)
    while start and all(
        columns.is_data(rows[line]) and columns.kinds(rows[line], sorted(values))
        for line in lines[start - 1 : start + 1]
    ):
        start -= 1
    return next((line for line in lines[start:] if columns.is_data(rows[line])), lines[-1] + 1)
