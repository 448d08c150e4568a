"""A recording: which columns are its times, its subjects and its readings."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from skstruct._cli.reading.cells import read_cells
from skstruct._cli.reading.numbers import (
    NUMBER,
    find_missing,
    holds_numbers,
    read_flags,
    read_numbers,
)
from skstruct._cli.reading.text import Format, name_of
from skstruct._cli.reading.times import holds_times, order_rows, read_times
from skstruct.exceptions import InputWarning

_TIME_NAMES = ("time", "timestamp", "date", "datetime")


def read_recording(
    path: Path, form: Format, group: str | None, columns: Sequence[str], takes_labels: bool
) -> pd.DataFrame:
    """Return the readings and the column `group`, indexed by time if there is one.

    With no `columns`, all the others are readings. Only with `takes_labels` may some be text.
    """
    cells, name = read_cells(path, form), name_of(path)
    empty_rows = cells.attrs.pop("empty_rows", [])
    for column in (*form.time, *filter(None, [group]), *columns):
        if column not in cells:
            raise ValueError(
                f"{name} has no column {column!r}. Its columns are {_listed(cells.columns)}."
            )
    free = [column for column in cells if column != group and column not in columns]
    time = list(form.time) or _find_time(cells[free], name)
    times = read_times(_join(cells, time), form) if time else None
    subjects = _read_subjects(cells[group]) if group else None
    chosen = [column for column in columns or free if column not in (*time, group)]
    table = pd.DataFrame({c: _read_column(cells[c], form, takes_labels) for c in chosen})
    for column in chosen:
        if not columns and table[column].isna().all():
            warnings.warn(f"{column!r} is left out, as it is empty.", InputWarning, stacklevel=1)
            del table[column]
        elif not columns and table.shape[1] > 1 and _counts_rows(table[column], subjects):
            warnings.warn(
                f"{column!r} is left out, as it only counts the rows. Name it with --time, or "
                "with --column to keep it.",
                InputWarning,
                stacklevel=1,
            )
            del table[column]
    if table.empty:
        raise ValueError(f"{name} has no column of readings, only {_listed(cells.columns)}.")
    if group:
        table.insert(0, group, subjects)
    if times is None and empty_rows:
        warnings.warn(
            f"{name} has {len(empty_rows):,} empty rows, the first on line {empty_rows[0]}. They "
            "are left out, and not counted in start and stop. If they are missing readings, write "
            "NA in them.",
            InputWarning,
            stacklevel=1,
        )
    if times is None:
        return table.reset_index(drop=True)
    rows = order_rows(times, subjects, form)
    return table.loc[rows].set_axis(pd.Index(times[rows]))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:20]) + (", ..." if len(names) > 20 else "")


def _find_time(cells: pd.DataFrame, name: str) -> list[str]:
    found = [column for column in cells if holds_times(cells[column])]
    found = found or [column for column in cells if column.casefold() in _TIME_NAMES]
    if len(found) > 1:
        raise ValueError(
            f"{name} has times in {_listed(found)}. Choose one with --time. For a date and a time "
            f"of day, name both: --time {found[0]!r} --time {found[1]!r}."
        )
    return found


def _join(cells: pd.DataFrame, time: list[str]) -> pd.Series:
    if len(time) == 1:
        return cells[time[0]]
    first, *others = (cells[column].astype(str) for column in time)
    return first.str.cat(others, sep=" ").rename(" ".join(time))


def _read_subjects(cells: pd.Series) -> pd.Series:
    if (is_empty := cells.isna() | (cells.astype(str) == "")).any():
        raise ValueError(
            f"{cells.index.name} {is_empty.idxmax()}: {cells.name!r} is empty, but --group needs a "
            "subject in every row."
        )
    return cells


def _read_column(cells: pd.Series, form: Format, takes_labels: bool) -> pd.Series:
    if (flags := read_flags(cells, form)) is not None:
        return flags
    if holds_numbers(cells, form) and not holds_times(cells):
        numbers = read_numbers(cells, form)
        # Whole numbers may be codes, which must come back as they were written.
        are_codes = takes_labels and cells.astype(str).str.fullmatch("-?[0-9]{1,15}").all()
        return numbers.astype(int) if are_codes and numbers.notna().all() else numbers
    if takes_labels and not holds_times(cells):
        return cells.mask(find_missing(cells, form))
    texts = cells.astype(str)
    line = ((texts != "") & ~texts.str.fullmatch(NUMBER.pattern)).idxmax()
    raise ValueError(
        f"{cells.index.name} {line}: {cells.name!r:.40} holds {texts[line]!r:.40}, which is no "
        "number. Name the columns of readings with --column, that of the times with --time, or "
        "that of the subjects with --group. --emission auto reads text as labels."
    )


def _counts_rows(values: pd.Series, subjects: pd.Series | None) -> bool:
    if values.dtype.kind not in "if":
        return False
    within = [] if subjects is None else [values.groupby(subjects).diff()]
    return any(
        len(steps) > 1
        and steps.iloc[0] > 0
        and np.allclose(steps, steps.iloc[0], rtol=1e-3, atol=0)
        for steps in map(pd.Series.dropna, [values.diff(), *within])
    )
