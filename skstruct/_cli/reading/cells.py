"""From a CSV, TSV or Parquet file to named columns, indexed by each row's place in the file."""

from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd

from skstruct._cli.reading.numbers import NUMBER
from skstruct._cli.reading.text import (
    Format,
    advise_separator,
    name_of,
    read_text,
    split_cells,
    split_lines,
)
from skstruct._cli.reading.times import TIME

Rows = dict[int, list[str]]


def read_cells(path: Path, form: Format) -> pd.DataFrame:
    """Return the table. Its index is named so that "{name} {number}" says where a row is."""
    name = name_of(path)
    if path.suffix.lower() in (".parquet", ".parq", ".pq"):
        return _read_parquet(path, name)
    sep = form.sep or ("\t" if path.suffix.lower() in (".tsv", ".tab") else ",")
    lines = split_lines(read_text(path, form.encoding), form.drop_lines)
    all_rows = split_cells(lines, sep, name)
    rows = {number: row for number, row in all_rows.items() if any(row)}
    if len(rows) < 2:
        raise ValueError(f"{name} has no rows of readings.")
    _check_separator(rows, sep, name)
    _check_widths(rows, name)
    first = next(iter(rows))
    header = rows.pop(first) if _has_header(rows[first], form, f"{name}, line {first}") else []
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=f"{name}, line"))
    table = table.reindex(columns=range(max(len(header), table.shape[1]))).fillna("").astype(str)
    names = dict(enumerate(header))
    table = table[[place for place in table if names.get(place) or (table[place] != "").any()]]
    table.columns = [names.get(place) or f"column{place + 1}" for place in table]
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{name}, line {first}: two columns are called {twice!r}. Rename one.")
    # A blank line can be a row only in a table of one column.
    end, has_one_column = max(rows), max(map(len, rows.values())) == 1
    table.attrs["empty_rows"] = [
        number
        for number, row in all_rows.items()
        if first < number < end and number not in rows and (row or has_one_column)
    ]
    return table


def _read_parquet(path: Path, name: str) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise ValueError(f"{name} cannot be read as Parquet: {error}") from error
    if table.empty:
        raise ValueError(f"{name} has no rows of readings.")
    is_numbered = table.index.names == [None] and table.index.dtype.kind in "iu"
    is_repeated = set(table.index.names) <= set(table.columns)
    table = table.reset_index(drop=is_numbered or is_repeated).rename(columns=str)
    for column in table:
        if table[column].dtype.kind == "O":
            table[column] = table[column].astype("string").fillna("").astype(str)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name=f"{name}, row"))


def _check_separator(rows: Rows, sep: str, name: str) -> None:
    """Refuse a file whose rows, and its header too, hold another separator."""
    texts = {number: sep.join(row) for number, row in rows.items()}
    for mark in "\t;|,".replace(sep, ""):
        holders = [number for number, text in texts.items() if mark in text]
        # In a column of notes or of decimal commas, the mark is not in the header.
        is_in_header = bool(holders) and not any(map(_is_value, rows[holders[0]]))
        if is_in_header and 2 * len(holders) > len(rows):
            line = texts[holders[len(holders) // 2]]
            commas = " For decimal commas, add --decimal ," if mark != "," and "," in line else ""
            raise ValueError(
                f"{name}, line {holders[0]}: {texts[holders[0]]!r:.60} is not parted by {sep!r}. "
                f"{advise_separator(mark, sep)}{commas}"
            )


def _check_widths(rows: Rows, name: str) -> None:
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    first, second = islice(rows, 2)
    filled = {number: sum(map(bool, rows[number])) for number in (first, second)}
    # A spreadsheet pads a title to the table's width.
    if len(rows[first]) < width or (filled[first] == 1 and filled[second] > 2):
        header = next((n for n, row in rows.items() if sum(map(bool, row)) >= width), second)
        if not any(map(_is_value, rows[header])):
            raise ValueError(
                f"{name}, line {first}: this looks like a title, above the header in line "
                f"{header}. Pass --drop-lines {_up_to(header - 1)}."
            )
    width = len(rows[first])
    for number, row in rows.items():
        if any(row[width:]) or (len(row) < width and any(rows[first][len(row) :])):
            raise ValueError(
                f"{name}, line {number}: the number of cells is {len(row)}, but in line {first} it "
                f"is {width}. If either is no part of the table, leave it out with --drop-lines. "
                "If the commas are decimal marks, pass --sep ';' --decimal ,"
            )


def _up_to(line: int) -> str:
    return "1" if line == 1 else f"1-{line}"


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.replace(",", ".")) or TIME.fullmatch(cell))


def _has_header(row: list[str], form: Format, where: str) -> bool:
    if form.header is not None:
        return form.header
    if not any(map(_is_value, row)):
        return True
    if len(row) == 1:
        return False
    raise ValueError(
        f"{where}: the first row holds numbers or times. Pass --no-header if it is data, --header "
        "if it names the columns, or --drop-lines if it is a title. One column with decimal commas "
        "needs --sep ';' --decimal ,"
    )
