"""A command's own table, corrected by the user, as a name for each unit or row."""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skstruct._input.files.cells import JSON, TABLES, find_column, read_cells
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import SAVE_AS_UTF_8, STANDARD_INPUT, read_file

_WHOLE = re.compile(r"(\d+)(?:[.,]0{1,2})?|(\d{1,3}(?:[.,' \xa0\u202f]\d{3})+)")


def holds_corrections(path: Path) -> bool:
    """Tell a table of results from documents whose headings name their sections."""
    if path == STANDARD_INPUT or not path.is_file():
        return False
    _, suffix, content = read_file(path)
    if suffix in JSON:
        return b'"start"' in content and b'"stop"' in content
    if suffix not in TABLES:
        return content.startswith(b"sample,label,name,")
    return bool({"start", "stop", "sample"} & set(map(str.casefold, _read(path))))


def read_corrections(
    path: Path, sizes: Mapping[Hashable, int], items: str
) -> dict[Hashable, np.ndarray]:
    """Return the name or None of each item of the samples that the table speaks of."""
    named: dict[Hashable, np.ndarray] = {}
    for where, sample, name, start, stop in _rows(path, sizes):
        if not start < stop <= sizes[sample]:
            owner = f"{sample!r:.60}" if len(sizes) > 1 else "the data"
            raise ValueError(
                f"{where}: {start} to {stop} does not fit {owner}, whose {items} run from start 0 "
                f"to stop {sizes[sample]}. The start must be below the stop."
            )
        names = named.setdefault(sample, np.full(sizes[sample], None))
        if others := set(names[start:stop]) - {None, name}:
            raise ValueError(
                f"{where}: {start} to {stop} overlaps an earlier row, named {min(others)!r:.40}. "
                "Move the stop of the one with the start of the other."
            )
        names[start:stop] = name
    if not named:
        raise ValueError(f"No row of {path} has a name, for --known.")
    return named


def _read(path: Path) -> pd.DataFrame:
    """Read it with no options, since those describe the data."""
    return read_cells(read_file(path), Format(is_a_result=True), Findings())


def _rows(
    path: Path, sizes: Mapping[Hashable, int]
) -> Iterator[tuple[str, Hashable, str, int, int]]:
    table = _read(path)
    has_several = len(sizes) > 1 or ("sample" in table and table["sample"].nunique() > 1)
    wanted = ["name", "start", "stop"] + ["sample"] * has_several
    columns = [table[find_column(column, table)].tolist() for column in wanted]
    exact = {_text(sample): sample for sample in sizes}
    alike = {_as_a_spreadsheet_saves(text): sample for text, sample in exact.items()}
    alike = alike if len(alike) == len(exact) else {}
    spellings: dict[str, str] = {}
    for line, *cells in zip(table.index, *columns):
        where, (name, start, stop, *sample) = f"{table.index.name} {line}", map(_text, cells)
        if name in ("", "unknown"):
            continue
        if "\N{REPLACEMENT CHARACTER}" in "".join([name, *sample]):
            raise ValueError(f"{where}: this is not UTF-8 text. {SAVE_AS_UTF_8}")
        key = sample[0] if sample else next(iter(exact))
        found = exact.get(key, alike.get(_as_a_spreadsheet_saves(key)))
        if found is None:
            raise ValueError(f"{where}: the data have no sample {key!r:.60}.")
        name = spellings.setdefault(name.casefold(), name)
        yield where, found, name, _place(start, where), _place(stop, where)


def _text(cell: Any) -> str:
    """Spell a cell as it was written, without the apostrophe that kept it from being a formula."""
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", text))


def _as_a_spreadsheet_saves(sample: str) -> float | str:
    """Let 007 match 7, and a folder's files match on any system."""
    if re.fullmatch(r"\d+([.,]\d*)?", sample):
        return float(sample.replace(",", "."))
    return sample.casefold().replace("\\", "/")


def _place(cell: str, where: str) -> int:
    if not (match := _WHOLE.fullmatch(cell)):
        raise ValueError(f"{where}: start and stop are whole numbers from 0, not {cell!r:.40}.")
    return int(match[1] or re.sub(r"\D", "", match[2]))
