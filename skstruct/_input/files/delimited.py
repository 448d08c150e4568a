"""From text with a separator between its cells to named columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from skstruct._input.files import text as files
from skstruct._input.files.body import name_columns
from skstruct._input.files.header import (
    Header,
    Rows,
    find_columns,
    find_header,
    head_of,
    kind_of,
    typical_rows,
    typical_width,
)
from skstruct._input.files.numbers import TEXT, is_number, is_text
from skstruct._input.files.options import Findings, Format

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_PLAIN = re.compile(r"|NA|-?[0-9.]+([eE][-+]?[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9:.]+")
_POINTED = re.compile(r"-?([0-9]+\.([0-9]{1,2}|[0-9]{4,})|0\.[0-9]+)")
_ONE_COLUMN = "\x1f"
_HEAD_SIZE = 200_000


def read_delimited(text: str, name: str, form: Format, found: Findings) -> pd.DataFrame:
    sep, text = form.sep, text if text.endswith("\n") else text + "\n"
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        sep, text = sep or declared[1], text[declared.end() :]
    csv.field_size_limit(files.MAX_BYTES)
    sep = sep or _find_separator(text, form)
    if not (head := head_of(_split(text, sep))):
        return pd.DataFrame()
    files.check_size(name, typical_width(head), files.MAX_COLUMNS, "columns")
    if sep in SEPARATORS:
        found.spellings["sep"] = sep
        found.notes += [] if sep == "," else [f"{SEPARATORS[sep]} between columns"]
    columns = find_columns(head, form)
    header = find_header(head, columns, form)
    # A header may span lines.
    first = min((line for line in head if line >= header.first), default=0)
    if not first:
        return pd.DataFrame()
    width = max(typical_width(head), len(header.names))
    # Without a time beside it, NA must stay apart from an empty row.
    gaps = ["", "NA"] if columns.times else [""]
    plain = _plain_places(head, header, sep, form, found)
    body = _split_quickly(text, first, sep, width, plain, gaps)
    if body is None:
        body = _split_body(text, first, sep, width, name)
    table = name_columns(body.rename_axis(f"{name}, line"), head, header, columns, form, found)
    for column, cells in table.items():
        if not is_text(cells):  # only now, since an empty row would make floats of integers
            table[column] = pa.array(cells.array).to_pandas(date_as_object=False).array
    return table


def _split(text: str, sep: str, first: int = 1, name: str = "") -> Iterator[tuple[int, list[str]]]:
    """Yield each row after the number of its first line. With a `name`, refuse stray quotes."""
    lines = (line[0] for line in re.finditer(r".*\n", text))
    if sep == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=bool(name)), first
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: the quotation marks do not enclose a cell ({error}). Mend or "
            f"remove them, or pass --drop-lines {line}."
        ) from error


def _find_separator(text: str, form: Format) -> str:
    """Choose the mark that cuts the most rows into one number of cells."""
    shares = {_ONE_COLUMN: 0.0}
    for sep in dict.fromkeys([form.usual.get("sep", "\t"), *SEPARATORS]):
        rows = head_of(_split(text, sep)) if sep in text[:_HEAD_SIZE] else {}
        if not rows or (width := typical_width(rows)) == 1:
            continue
        typical = typical_rows(rows)
        kinds = Counter(kind_of(cell) for row in typical for cell in row)
        if sep == " " and 2 * kinds["text"] > kinds.total():
            continue
        # One column of 1,5 or 1 500 has one name.
        is_one = len(next(iter(rows.values()))) == 1 and not any(
            len(row) > 1 and kind_of(row[0]) == "text" for row in rows.values()
        )
        if not form.holds_readings and _is_one_column_of_prose(rows):
            continue
        if (is_one or sep in (form.decimal, form.thousands)) and all(
            is_number(sep.join(row)) and f"{sep.join(row)}\n" in text[:_HEAD_SIZE]
            for row in typical
        ):
            continue
        shares[sep] = sum(len(row) == width for row in rows.values()) / len(rows)
    return max(shares, key=shares.__getitem__)


def _is_one_column_of_prose(rows: Rows) -> bool:
    """Tell a name above sentences that hold the mark from a title above a header."""
    first, *others = rows.values()
    names = next((row for row in others if len(row) > 1), [])
    return len(first) == 1 and any(len(name.split()) > 4 or name.endswith(".") for name in names)


def _plain_places(head: Rows, header: Header, sep: str, form: Format, found: Findings) -> set[int]:
    """Return the columns that Arrow may convert as it reads. It leaves text where it cannot."""
    typical = typical_rows(head)
    has_points = any(_POINTED.fullmatch(cell) for row in typical for cell in row)
    if has_points:
        found.spellings["decimal"] = "."
    is_told = form.decimal or form.thousands or form.time_format
    if is_told or not form.holds_readings or not (has_points or sep == ","):
        return set()
    subjects = [name.casefold() == str(form.group).casefold() for name in header.names]
    return {
        place
        for place, cells in enumerate(zip_longest(*typical, fillvalue=""))
        if any(cells) and all(map(_PLAIN.fullmatch, cells)) and not any(subjects[place : place + 1])
    }


def _split_quickly(
    text: str, first: int, sep: str, width: int, plain: set[int], gaps: list[str]
) -> pd.DataFrame | None:
    """Cut the rows with Arrow, or return None unless each is one line of `width` cells."""
    if sep == " " or not sep.isascii() or f'{sep} "' in text[:_HEAD_SIZE]:
        return None
    names = [str(place) for place in range(width)]
    texts = {str(place): pa.large_string() for place in set(range(width)) - plain}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content := text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=first - 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=texts, null_values=gaps, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    n_lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")) - first + 1
    if len(table) != n_lines or "\n" in str(table[-1][-1]):
        return None
    columns = (
        pd.arrays.ArrowStringArray(pa.compute.ascii_trim_whitespace(column))
        if column.type in (pa.string(), pa.large_string())
        else pd.arrays.ArrowExtensionArray(column)
        for column in table.columns
    )
    return pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(first, first + n_lines))


def _split_body(text: str, first: int, sep: str, width: int, name: str) -> pd.DataFrame:
    rows = {}
    for line, row in _split(text.split("\n", first - 1)[-1], sep, first, name):
        if any(row[width:]) and not row[0].startswith("#"):
            raise ValueError(
                f"{name}, line {line}: there are {len(row)} cells, where other rows have {width}. "
                f"Put a cell that holds {sep!r} in quotation marks, or pass --drop-lines {line}."
            )
        rows[line] = row[:width] + [""] * (width - len(row))
    return pd.DataFrame(list(rows.values()), list(rows), dtype=TEXT)
