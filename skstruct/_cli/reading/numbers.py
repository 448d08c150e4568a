"""From a column of cells to numbers."""

import re

import numpy as np
import pandas as pd

from skstruct._cli.reading.text import Format

NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = r"[+-]?[0-9]{1,3}(?:%s[0-9]{3})+"


def find_missing(cells: pd.Series, form: Format) -> pd.Series:
    """Tell which cells of text hold no reading."""
    return cells.str.lower().isin([*_MISSING, *(mark.strip().lower() for mark in form.missing)])


def holds_numbers(cells: pd.Series, form: Format) -> bool:
    """Tell whether most of a column is meant as numbers, however they are spelt."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "iuf"
    present = cells[~find_missing(cells, form)]
    return 2 * present.str.match("[-+(\N{MINUS SIGN}]?[.,]?[0-9]").sum() >= len(present)


def read_flags(cells: pd.Series, form: Format) -> pd.Series | None:
    """Return a column as booleans if it holds only true, false and gaps, or else None."""
    if cells.dtype.kind != "O":
        return cells if cells.dtype.kind == "b" else None
    present = cells[~find_missing(cells, form)].str.lower()
    if present.empty or not present.isin(["true", "false"]).all():
        return None
    return (present == "true").astype("boolean").reindex(cells.index)


def read_numbers(cells: pd.Series, form: Format) -> pd.Series:
    """Return a column as floats, with NaN where a reading is missing."""
    if cells.dtype.kind == "O":
        cells = _parse(cells[~find_missing(cells, form)], form).reindex(cells.index)
    numbers = cells.astype(float)
    if np.isinf(numbers).any():
        raise ValueError(
            f"{cells.index.name} {np.isinf(numbers).idxmax()}: {cells.name!r} is infinite."
        )
    marks = [mark.replace(",", ".") for mark in form.missing]
    return numbers.mask(numbers.isin([float(mark) for mark in marks if NUMBER.fullmatch(mark)]))


def _parse(cells: pd.Series, form: Format) -> pd.Series:
    plain = cells.str.replace("\N{MINUS SIGN}", "-")
    if form.thousands:
        if form.thousands == (form.decimal or "."):
            raise ValueError("--thousands and --decimal name the same mark. Give each its own.")
        mark = "[ \xa0\u202f]" if form.thousands == " " else re.escape(form.thousands)
        is_grouped = plain.str.fullmatch(_GROUPED % mark + "(?:[.,][0-9]*)?")
        plain = plain.mask(is_grouped, plain.str.replace(mark, "", regex=True))
    if form.decimal == ",":
        plain = plain.str.replace(".", "?", regex=False).str.replace(",", ".")
    is_number = plain.str.fullmatch(NUMBER.pattern)
    if not is_number.all():
        raise ValueError(_explain(cells, is_number.idxmin()))
    if form.decimal is None and form.sep == ";":
        _refuse_doubtful_points(cells)
    return plain.astype(float)


def _refuse_doubtful_points(cells: pd.Series) -> None:
    """Where semicolons part the columns, 1.234 is as likely to be a whole number."""
    is_grouped = cells.str.fullmatch(_GROUPED % r"\.") & ~cells.str.match("[+-]?0")
    if is_grouped.any() and (is_grouped | cells.str.fullmatch("[+-]?[0-9]{1,3}")).all():
        raise ValueError(
            f"{cells.index.name} {is_grouped.idxmax()}: the point in {cells[is_grouped].iloc[0]!r} "
            "may part thousands. Pass --decimal . if it does not, or else --decimal , --thousands ."
        )


def _explain(cells: pd.Series, line: int) -> str:
    cell = cells[line]
    if re.fullmatch(r"\([0-9.,]+\)|[0-9.,]+-", cell):
        cure = "Save negative numbers with a minus sign in front."
    elif len(cell.split()) > 1 and all(map(NUMBER.fullmatch, cell.split())):
        cure = "Pass --sep space if spaces part the columns, or --thousands space."
    elif re.fullmatch(r"[-+0-9eE]*(?:[.,'\s][0-9][-+0-9eE]*)+", cell):
        cure = (
            "Say how numbers are written, such as --decimal , for 1,5, --thousands , for 1,500, "
            "--thousands . for 1.500 or --thousands space for 1 500."
        )
    elif line == cells.index[0]:
        cure = (
            "If the line holds units or a header, leave it or the title above it out with "
            f"--drop-lines. If this marks a failed reading, pass --missing {cell!r:.40}."
        )
    elif re.search("[0-9]", cell) and not cell.startswith("#"):
        cure = "Save the numbers with no unit, or choose other columns with --column."
    else:
        cure = (
            f"If it marks a failed reading, pass --missing {cell!r:.40}. If the line is no part "
            f"of the table, pass --drop-lines {line}."
        )
    return f"{cells.index.name} {line}: {cell!r:.40} in {cells.name!r:.40} is no number. {cure}"
