"""From a table's file to named columns, indexed by each row's place in the file."""

import io
import re
import zipfile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from skstruct._input.files import text as files
from skstruct._input.files.body import name_columns
from skstruct._input.files.delimited import read_delimited
from skstruct._input.files.header import find_columns, find_header, head_of
from skstruct._input.files.numbers import TEXT, is_text
from skstruct._input.files.options import Findings, Format

PARQUET = (".parquet", ".parq", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".tab", *PARQUET, *WORKBOOKS)
MAX_CELLS, MAX_SHEET_CELLS = 10**8, 10**7
MAX_WORKBOOK_BYTES = 3 * 10**8


def read_cells(file: files.File, form: Format, found: Findings) -> pd.DataFrame:
    """Return the table. Its index is named so that "{name} {number}" says where a row is."""
    name = file.name
    if file.suffix in PARQUET:
        table = _read_parquet(file.content, name)
    elif file.suffix in WORKBOOKS:
        table = _read_workbook(file, form, found)
    elif file.suffix in JSON:
        table = _read_json(files.decode(file, form), name)
    else:
        table = read_delimited(files.decode(file, form), name, form, found)
    if table.empty:
        raise ValueError(f"{name} has no rows of data.")
    files.check_size(name, table.shape[1], files.MAX_COLUMNS, "columns")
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
    return _typed(pd.json_normalize([record for _, _, record in records]).set_axis(index))


def _read_workbook(file: files.File, form: Format, found: Findings) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    name, _, content = file
    files.check_size(name, len(content), MAX_WORKBOOK_BYTES)
    if content.startswith(b"PK"):
        _check_sheets(files.check_archive(file, "a workbook", MAX_WORKBOOK_BYTES), name)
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
    files.check_size(name, sheet.height * sheet.width, MAX_SHEET_CELLS, "cells")
    if len(names) > 1 and not form.sheet:
        found.notes.append(f"sheet {sheet.name!r}, the largest (--sheet names another)")
    rows = {
        line: list(map(_as_shown, row))
        for line, row in enumerate(sheet.to_python(), top)
        if not files.is_dropped(line, form)
    }
    head = head_of((line, list(map(str, row))) for line, row in rows.items())
    if not head:
        return pd.DataFrame()
    columns = find_columns(head, form)
    header = find_header(head, columns, form)
    body = pd.DataFrame(list(rows.values()), list(rows), dtype=object).loc[header.first :]
    table = name_columns(body.rename_axis(f"{name}, row"), head, header, columns, form, found)
    typed = _typed(table.mask(table == ""))
    typed.attrs = table.attrs
    return typed


def _check_sheets(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a sheet by the corner that it declares, since its empty cells would fill memory."""
    for member in archive.namelist():
        with archive.open(member) as file:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', file.read(2_000))
        if corner:
            width = sum(26**place * (code - 64) for place, code in enumerate(corner[1][::-1]))
            files.check_size(name, width * int(corner[2]), MAX_SHEET_CELLS, "cells")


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
