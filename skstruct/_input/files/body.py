"""From the rows under a header to a table of those that hold data."""

from collections import Counter

import numpy as np
import pandas as pd

from skstruct._input.files import text as files
from skstruct._input.files.header import Columns, Header, Rows, kind_of
from skstruct._input.files.numbers import TEXT
from skstruct._input.files.options import Findings, Format


def _is_filled(cells: pd.Series) -> np.ndarray:
    return (cells.notna() if isinstance(cells.dtype, pd.ArrowDtype) else cells != "").to_numpy(bool)


def name_columns(
    body: pd.DataFrame, head: Rows, header: Header, columns: Columns, form: Format, found: Findings
) -> pd.DataFrame:
    """Name the columns, and keep the rows that hold data."""
    names = dict(enumerate(" ".join(name.split()) for name in header.names))
    if names.get(0) == "" and 0 in columns.numbers:  # as R and pandas write their row names
        names[0] = "row"
    is_filled = np.array([_is_filled(cells) for _, cells in body.items()])
    has_data = np.asarray(is_filled.any(axis=0))
    empty = body.index[~has_data]
    if columns.numbers or columns.times:
        place = min(columns.numbers + columns.times)
        if not isinstance(body[place].dtype, pd.ArrowDtype):
            cells, name = body[place].astype(TEXT), names.get(place, "0")
            is_remark = cells.str.match("#[^A-Z]|#[A-Z][a-z]") & (place == 0)
            has_data &= ~(is_remark | (cells == name) & (kind_of(name) == "text")).to_numpy(bool)
        for row in np.flatnonzero(has_data)[:0:-1][:20]:
            if not columns.is_footer(
                ["" if cell is pd.NA else str(cell) for cell in body.iloc[row]]
            ):
                break
            has_data[row] = False
    left_out = [line for line in head if line < header.first and line != header.line]
    left_out += body.index[~has_data].difference(empty).tolist()
    if left_out:
        unit = body.index.name.rpartition(" ")[2] + "s" * (len(left_out) > 1)
        found.notes.append(f"{unit} {files.some(left_out, 6)} left out, as no data")
    if header.line is None:
        found.notes.append("no header")
    table = body if has_data.all() else body[has_data]
    table = table[[p for p in table if names.get(p) or is_filled[p, has_data].any()]]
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
