"""A result as the bytes of the format that its file's suffix names."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd

from skstruct._core.extras import require
from skstruct._core.warn import warn
from skstruct.exceptions import InputWarning

TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")

_NOT_WRITTEN = ".xls .xlsm .xlsb .ods .pdf .doc .docx .html .htm .gz .zip .feather .skops".split()
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_CELL = 32_767  # Excel's limit


def check_format(target: Path | None) -> None:
    """Refuse a name that promises what is not written. Other suffixes get CSV or plain lines."""
    if _suffix(target) in _NOT_WRITTEN:
        raise click.UsageError(
            f"-o writes {', '.join(TABLES)}, and not {_suffix(target)}. For a page, use --report."
        )
    if _suffix(target) == ".xlsx":
        require("cli", "xlsxwriter")


def of_table(frame: pd.DataFrame, target: Path | None, header: bool = True) -> bytes:
    """Return a table in which a spreadsheet takes no text for a formula."""
    suffix, frame = _suffix(target), frame.round({"probability": 6})
    if suffix == ".parquet":
        return frame.to_parquet(index=False)
    if suffix == ".xlsx":
        return _workbook(frame)
    if suffix in (".json", ".jsonl", ".ndjson"):
        plain = frame.apply(lambda cells: _spelt(cells) if cells.dtype.kind in "mM" else cells)
        records = plain.astype(object).where(frame.notna(), None).to_dict("records")
        lines = [json.dumps(record, ensure_ascii=False, default=str) for record in records]
        is_array = suffix == ".json"
        return (
            "[" + ",\n".join(lines) + "]\n" if is_array else "".join(f"{x}\n" for x in lines)
        ).encode()
    table = frame.apply(lambda cells: cells.map(_as_text) if cells.dtype.kind == "O" else cells)
    return (
        table.rename(columns=_as_text)
        .to_csv(
            sep="\t" if suffix == ".tsv" else ",", index=False, header=header, lineterminator="\n"
        )
        .encode()
    )


def of_lines(structures: Sequence[Sequence[str]], target: Path | None) -> bytes:
    """Return a line for each sample. In a table, each is one cell."""
    lines = [" ".join(segments) for segments in structures]
    if _suffix(target) in TABLES:
        return of_table(pd.DataFrame({"text": lines}), target, header=False)
    return "".join(f"{line}\n" for line in lines).encode()


def _suffix(target: Path | None) -> str:
    return target.suffix.lower() if target else ""


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _spelt(times: pd.Series) -> pd.Series:
    spell = pd.Timestamp.isoformat if times.dtype.kind == "M" else str
    return times.astype(object).map(spell, na_action="ignore")


def _workbook(frame: pd.DataFrame) -> bytes:
    columns = {}
    for name, cells in frame.items():
        # A workbook has no zones, and would show a duration as a number.
        is_spelt = cells.dtype.kind == "m" or isinstance(cells.dtype, pd.DatetimeTZDtype)
        columns[name] = _spelt(cells) if is_spelt else cells
        longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
        if longest > _LONGEST_CELL:
            warn(f"{name!r} is too long for one cell, and goes on in the next.", InputWarning)
            for part, start in enumerate(range(0, longest, _LONGEST_CELL), 1):
                own = name if part == 1 else f"{name} ({part})"
                columns[own] = cells.str[start : start + _LONGEST_CELL]
    file = io.BytesIO()
    with pd.ExcelWriter(file, "xlsxwriter", engine_kwargs={"options": {"in_memory": True}}) as book:
        sheet = book.book.add_worksheet("result")
        sheet.add_write_handler(str, _write_text)
        pd.DataFrame(columns).to_excel(book, sheet_name="result", index=False, freeze_panes=(1, 0))
        sheet.autofit(400)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Write a string as nothing else: XlsxWriter takes some for formulas, links or its own XML."""
    if re.fullmatch("(?s)<r>.*</r>", text):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style) if text else 0
