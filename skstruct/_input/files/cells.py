"""From a table's file to named columns, indexed by each row's place in the file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from skstruct._input.files import text as files
from skstruct._input.files.header import (
    Columns,
    Header,
    Rows,
    find_columns,
    find_header,
    kind_of,
    typical_rows,
    typical_width,
)
from skstruct._input.files.numbers import TEXT, is_number, is_text
from skstruct._input.files.options import Findings, Format

PARQUET = (".parquet", ".parq", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".tab", *PARQUET, *WORKBOOKS)
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
MAX_CELLS = 10**8
MAX_WORKBOOK_BYTES = 3 * 10**8

_ONE_COLUMN = "\x1f"
_N_HEAD_ROWS = 400


def read_cells(path: Path, form: Format, found: Findings) -> pd.DataFrame:
    """Return the table. Its index is named so that "{name} {number}" says where a row is."""
    name, suffix, content = files.name_of(path), files.suffix_of(path), files.read_bytes(path)
    if suffix in PARQUET or content.startswith(b"PAR1\x15"):
        table = _read_parquet(content, name)
    # Many programs call their text exports .xls.
    elif (suffix in WORKBOOKS and suffix != ".xls") or content[:4] in (
        b"PK\3\4",
        b"\xd0\xcf\21\xe0",
    ):
        table = _read_workbook(content, name, form, found)
    elif suffix in JSON:
        table = _read_json(files.decode(content, name, form), name)
    else:
        table = _read_delimited(files.decode(content, name, form), name, form, found)
    if table.empty:
        raise ValueError(f"{name} has no rows of data.")
    return table


def find_column(wanted: str, table: pd.DataFrame) -> str:
    """Return the column that an option or a model names, in whatever case."""
    for column in sorted(table, key=lambda column: column != wanted):
        if column.casefold() == wanted.strip().casefold():
            return column
    raise ValueError(
        f"{table.index.name.rpartition(',')[0]} has no column {wanted!r}. Its columns are "
        f"{files.some((f'{column!r:.40}' for column in table), 20)}."
    )


def _read_parquet(content: bytes, name: str) -> pd.DataFrame:
    with files.failures_named(name, "Parquet"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
    files.check_size(name, size, files.MAX_BYTES, "bytes unpacked")
    files.check_size(name, file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
    with files.failures_named(name, "Parquet"):
        table = file.read().to_pandas()
    is_numbered = table.index.names == [None] and table.index.dtype.kind in "iu"
    is_repeated = set(table.index.names) <= set(table.columns)
    table = table.reset_index(drop=is_numbered or is_repeated).rename(columns=str)
    return _typed(table).set_axis(pd.RangeIndex(1, len(table) + 1, name=f"{name}, row"))


def _read_json(text: str, name: str) -> pd.DataFrame:
    records = files.json_records(text, name)
    for unit, number, record in records:
        if not isinstance(record, dict):
            raise ValueError(f'{name}, {unit} {number}: a row is a record, as {{"heat": 1.5}} is.')
    index = pd.Index([r[1] for r in records], name=f"{name}, {records[0][0] if records else ''}")
    return _typed(pd.DataFrame([record for _, _, record in records], index))


def _read_workbook(content: bytes, name: str, form: Format, found: Findings) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    files.check_size(name, len(content), MAX_WORKBOOK_BYTES)
    if content.startswith(b"PK"):
        files.check_archive(content, name, "a workbook", MAX_WORKBOOK_BYTES)
    with files.failures_named(name, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if form.sheet and form.sheet not in book.sheet_names:
        raise ValueError(
            f"{name} has no sheet {form.sheet!r}, only {files.some(book.sheet_names)}."
        )
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    with files.failures_named(name, "a workbook"):
        sheets = map(book.get_sheet_by_name, [form.sheet] if form.sheet else names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    top = sheet.start[0] + 1 if sheet.start else 1
    files.check_size(name, sheet.height * sheet.width, MAX_CELLS // 10, "cells")
    if len(names) > 1 and not form.sheet:
        found.notes.append(f"sheet {sheet.name!r}, the largest (--sheet names another)")
    rows = {
        line: list(map(_as_shown, row))
        for line, row in enumerate(sheet.to_python(), top)
        if not files.is_dropped(line, form)
    }
    head = _head((line, list(map(str, row))) for line, row in rows.items())
    if not head:
        return pd.DataFrame()
    columns = find_columns(head, form)
    header = find_header(head, columns, form)
    body = pd.DataFrame(list(rows.values()), list(rows), dtype=object).loc[header.first :]
    table = _named(body.rename_axis(f"{name}, row"), head, header, columns, form, found)
    typed = _typed(table.mask(table == ""))
    typed.attrs = table.attrs
    return typed


def _as_shown(cell: Any) -> Any:
    """Undo that a workbook keeps whole numbers as floats."""
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell.strip() if type(cell) is str else cell


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Leave each column with one type, which is text where its cells have several."""
    table = table.infer_objects()
    for name in table:
        if table[name].dtype == object or is_text(table[name]):
            table[name] = table[name].map(_spelt, na_action="ignore").astype(TEXT).fillna("")
    return table


def _spelt(cell: Any) -> str:
    return "\n\n".join(map(str, cell)) if isinstance(cell, list | np.ndarray) else str(cell).strip()


def _read_delimited(text: str, name: str, form: Format, found: Findings) -> pd.DataFrame:
    sep = form.sep
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        sep, text = sep or declared[1], text[declared.end() :]
    csv.field_size_limit(files.MAX_BYTES)
    sep = sep or _find_separator(text, form)
    if not (head := _head(_split(text, sep))):
        return pd.DataFrame()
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
    body = _split_body(text.split("\n", first - 1)[-1], first, sep, width, name)
    return _named(body.rename_axis(f"{name}, line"), head, header, columns, form, found)


def _split(text: str, sep: str, first: int = 1, name: str = "") -> Iterator[tuple[int, list[str]]]:
    """Yield each row after the number of its first line. With a `name`, refuse stray quotes."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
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


def _head(rows: Iterator[tuple[int, list[str]]]) -> Rows:
    return dict(islice(((line, row) for line, row in rows if any(row)), _N_HEAD_ROWS))


def _find_separator(text: str, form: Format) -> str:
    """Choose the mark that cuts the most rows into one number of cells."""
    shares = {_ONE_COLUMN: 0.0}
    for sep in dict.fromkeys([form.usual.get("sep", "\t"), *SEPARATORS]):
        rows = _head(_split(text, sep)) if sep in text[:1_000_000] else {}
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
        if (is_one or sep in (form.decimal, form.thousands)) and all(
            is_number(sep.join(row)) and f"{sep.join(row)}\n" in text[:1_000_000] + "\n"
            for row in typical
        ):
            continue
        shares[sep] = sum(len(row) == width for row in rows.values()) / len(rows)
    return max(shares, key=shares.__getitem__)


def _split_body(text: str, first: int, sep: str, width: int, name: str) -> pd.DataFrame:
    """Cut the rows with Arrow if each is one line of `width` cells, and else with `csv`."""
    names = [str(place) for place in range(width)]
    if sep != " " and sep.isascii() and f'{sep} "' not in text[:1_000_000]:
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode() + b"\n" * (not text.endswith("\n"))),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=sep, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            table = ()
        n_lines = text.count("\n") + (not text.endswith("\n"))
        if len(table) == n_lines and "\n" not in table[-1][-1].as_py():
            columns = map(pa.compute.utf8_trim_whitespace, table.columns)
            cells = dict(enumerate(map(pd.arrays.ArrowStringArray, columns)))
            return pd.DataFrame(cells, pd.RangeIndex(first, first + n_lines))
    rows = {}
    for line, row in _split(text, sep, first, name):
        if any(row[width:]) and not row[0].startswith("#"):
            raise ValueError(
                f"{name}, line {line}: there are {len(row)} cells, where other rows have {width}. "
                f"Put a cell that holds {sep!r} in quotation marks, or pass --drop-lines {line}."
            )
        rows[line] = row[:width] + [""] * (width - len(row))
    return pd.DataFrame(list(rows.values()), list(rows), dtype=TEXT)


def _named(
    body: pd.DataFrame, head: Rows, header: Header, columns: Columns, form: Format, found: Findings
) -> pd.DataFrame:
    """Name the columns, and keep the rows that hold data."""
    names = dict(enumerate(" ".join(name.split()) for name in header.names))
    is_filled = (body != "").to_numpy(bool)
    has_data = is_filled.any(axis=1)
    empty = body.index[~has_data]
    if columns.numbers or columns.times:
        firsts = body[0].astype(TEXT)
        is_remark = firsts.str.startswith("#") & ~firsts.str.lower().isin(columns.missing)
        has_data &= ~is_remark.to_numpy(bool) | (0 not in columns.numbers + columns.times)
        if name := names.get(place := (columns.numbers or columns.times)[0]):
            has_data &= (body[place] != name).to_numpy(bool) | (kind_of(name) != "text")
        for row in np.flatnonzero(has_data)[:0:-1][:20]:
            if not columns.is_footer(list(map(str, body.iloc[row]))):
                break
            has_data[row] = False
    left_out = [line for line in head if line < header.first and line != header.line]
    left_out += body.index[~has_data].difference(empty).tolist()
    if left_out:
        unit = body.index.name.rpartition(" ")[2] + "s" * (len(left_out) > 1)
        found.notes.append(f"{unit} {files.some(left_out, 6)} left out, as no data")
    if header.line is None:
        found.notes.append("no header")
    is_used = is_filled[has_data].any(axis=0) if not has_data.all() else is_filled.any(axis=0)
    table = body if has_data.all() else body[has_data]
    table = table[[place for place in table if names.get(place) or is_used[place]]]
    seen: Counter[str] = Counter()
    labels = []
    for place in table:
        label = names.get(place) or f"column{place + 1}"
        labels.append(f"{label}.{seen[label]}" if seen[label] else label)
        seen[label] += 1
    table = table.set_axis(labels, axis=1)
    last = table.index[-1] if len(table) else 0
    table.attrs["empty_rows"] = [n for n in empty if n < last and not files.is_dropped(n, form)]
    return table
