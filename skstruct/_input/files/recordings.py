"""A recording as a table of typed columns. Which of them are readings is the estimator's job."""

import contextlib
import dataclasses
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skstruct._core.warn import warn
from skstruct._input.dates import Reading, holds_time_texts, read_times
from skstruct._input.files import numbers
from skstruct._input.files.cells import find_column, read_cells
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import name_of, read_file
from skstruct._input.frames import plain_column
from skstruct._input.roles import find_time, is_named_as_time
from skstruct._input.timeline import plain_timeline
from skstruct._input.times import join_times, parse_times
from skstruct.exceptions import InputWarning

_DATE_NAME = re.compile(r"(?i)(.*[ _])?(date|day|datum|fecha)")
# A spreadsheet counts days from here, and these are its numbers for 1970 and 2070.
_SERIAL_ORIGIN, _SERIAL_RANGE = pd.Timestamp("1899-12-30"), (25_569, 62_094)
_ROWS_TO_FIND_TIME = 10_000


def read_recording(path: Path, form: Format, found: Findings) -> pd.DataFrame:
    """Return the rows in the file's order, indexed by their times if they have any."""
    cells = read_cells(read_file(path), dataclasses.replace(form, holds_readings=True), found)
    empty_rows = cells.attrs.pop("empty_rows", [])
    for name in (*form.time, *form.columns, *filter(None, [form.group])):
        cells = cells.rename(columns={find_column(name, cells): name})
    for name in (*form.ignore, *form.fitted_columns):
        with contextlib.suppress(*[ValueError] * bool(form.fitted_columns)):  # new data may lack it
            cells = cells.rename(columns={find_column(name, cells): name})
    subjects = _read_subjects(cells.pop(form.group)) if form.group else None
    cells = cells.drop(columns=[*{*form.ignore} - {*form.time}], errors="ignore")
    if form.time[1:] and form.time_format:  # it is the format of all of them together
        first, *others = (cells.pop(name).astype(numbers.TEXT) for name in form.time)
        form = dataclasses.replace(form, time=(" ".join(form.time),))
        cells[form.time[0]] = first.str.cat(others, sep=" ").fillna("")
    wanted = form.columns or form.fitted_columns or list(cells)
    columns, readings = _read_columns(cells, wanted, form, found)

    parts = _parts_of_time(columns, subjects, form)
    for name, reading in readings.items():
        if name in parts.values() or (not parts and 2 * len(reading.times) > len(cells)):
            _check_times(cells[name], reading, form, found)
    index = _join(parts, columns, form) if parts else None
    # Beside --time, the estimator must not prefer another column of dates.
    rivals = [name for name in columns if form.time and columns[name].dtype.kind == "M"]
    kept = [name for name in wanted if name in columns and name not in (*parts.values(), *rivals)]
    if not kept and not form.fitted_columns:
        raise ValueError(f"{name_of(path)} has no column of readings.")
    if empty_rows and not parts:
        warn(
            f"{cells.index.name} {empty_rows[0]} is empty, as {len(empty_rows):,} are in all. "
            "They are left out, and not counted in start and stop. If they are missing "
            "readings, write NA in them.",
            InputWarning,
        )
    table = pd.DataFrame({name: columns[name] for name in kept}, cells.index, copy=False)
    if subjects is not None:
        table.insert(0, form.group, subjects)
    table.index = pd.RangeIndex(len(table)) if index is None else index
    return table


def _read_columns(
    cells: pd.DataFrame, wanted: Any, form: Format, found: Findings
) -> tuple[dict[str, pd.Series], dict[str, Reading]]:
    """Give the columns their types. Those that are not wanted may still hold the time."""
    samples = {name: numbers.sample_of(c, form) for name, c in cells.items() if numbers.is_text(c)}
    spelt = [name for name in samples if holds_time_texts(samples[name].tolist())]
    numeric = [n for n in samples if n not in spelt and numbers.holds_numbers(samples[n])]
    for name in form.time or [*filter(is_named_as_time, cells)][: not spelt]:
        if form.time_format or (form.time and name in samples and name not in numeric):
            spelt.append(name)
    if mark := numbers.find_decimal_mark(samples[name] for name in numeric):
        found.spellings.setdefault("decimal", mark)
    columns: dict[str, pd.Series] = {}
    readings: dict[str, Reading] = {}
    for name, column in cells.items():
        with contextlib.ExitStack() as stack:
            if name not in (*wanted, *form.time, *spelt):
                stack.enter_context(contextlib.suppress(ValueError))
                stack.enter_context(warnings.catch_warnings(action="ignore"))
            if name in spelt and column.dtype.kind != "M":
                filled = numbers.present(column.astype(numbers.TEXT).fillna(""), form)
                readings[name] = read_times(filled, form.time_format, form.usual.get("dates"))
                is_dated = readings[name].times.dtype.kind == "M"  # a time of day stays text
                column = readings[name].times.to_series(filled.index) if is_dated else filled
            elif name in numeric:
                column = numbers.read_numbers(column, form, found)
            elif name in samples:
                column = numbers.read_labels(column, form)
            if column.dtype.kind in "iuf":
                column = _from_serial(numbers.without_marks(column, form), found)
            columns[name] = column.reindex(cells.index)
    return columns, readings


def _from_serial(days: pd.Series, found: Findings) -> pd.Series:
    """Read a spreadsheet's count of days, if the column's name says that it is a date."""
    is_date = _DATE_NAME.fullmatch(str(days.name))
    if not (is_date or (is_named_as_time(days.name) and (days % 1 > 0).any())):
        return days
    if not (days.count() and days.dropna().between(*_SERIAL_RANGE).all()):
        return days
    found.notes.append(f"{days.name!r} as a spreadsheet's serial dates")
    times = (_SERIAL_ORIGIN + pd.to_timedelta(days, unit="D")).dt.round("ms")
    return times.dt.round("s") if times.dt.round("s").nunique() == times.nunique() else times


def _parts_of_time(
    columns: dict[str, pd.Series], subjects: pd.Series | None, form: Format
) -> dict[str, str]:
    """Return the column of each part of the time, found as the estimator finds them."""
    names = list(form.time) or [name for name in columns if name not in form.columns]
    heads = {p: columns[name][:_ROWS_TO_FIND_TIME] for p, name in enumerate(names)}
    if not heads or (len(columns) == 1 and heads[0].dtype.kind in "iuf"):
        return {}
    kinds = [{"M": "date", "O": "clock"}.get(head.dtype.kind, "number") for head in heads.values()]
    if form.time and (len(kinds) == 1 or kinds == ["date", "clock"]):
        return dict(zip(kinds, names))
    owners = None if subjects is None else pd.factorize(subjects[:_ROWS_TO_FIND_TIME])[0]
    plain = plain_timeline(np.array([0, len(heads[0])]), owners)
    parts = find_time({p: plain_column(head) for p, head in heads.items()}, names, plain)[0]
    if form.time and len(parts) < len(names):
        raise ValueError(
            f"--time names {' and '.join(map(repr, names))}, which cannot be read as one time. Say "
            "how it is spelt, such as --time-format '%d/%m/%Y'."
        )
    return {part: names[p] for part, p in parts.items()}


def _join(parts: dict[str, str], columns: dict[str, pd.Series], form: Format) -> pd.Index:
    values = {part: plain_column(columns[name]) for part, name in parts.items()}
    for part in {"date", "clock"} & set(parts):
        values[part] = parse_times(values[part], is_clock=part == "clock")[0]
    name = " ".join(parts.values())
    # Only under such a name does the estimator take any numbers for times.
    return join_times(values).rename("time" if form.time and "number" in parts else name)


def _check_times(cells: pd.Series, reading: Reading, form: Format, found: Findings) -> None:
    """Refuse times that cannot be read, or that can in two ways. Note how the others were."""
    filled = numbers.present(cells.astype(numbers.TEXT).fillna(""), form)
    if reading.times.hasnans:
        line = filled.index[reading.times.isna().argmax()]
        raise ValueError(
            f"{cells.index.name} {line}: {filled[line]!r:.40} in {cells.name!r} cannot be read as "
            "a time. Spell all times alike and say how, such as --time-format '%d/%m/%y %H:%M', "
            f"or pass --drop-lines {line} or --ignore {cells.name!r}."
        )
    if reading.rival:
        raise ValueError(
            f"{cells.index.name} {filled.index[0]}: no date shows which part of "
            f"{filled.iloc[0]!r:.40} is the day. Pass --time-format '{reading.spelling}' or "
            f"--time-format '{reading.rival}'."
        )
    if reading.spelling not in (None, "%Y/%m/%d"):
        found.spellings["dates"] = str(reading.spelling)
        found.notes.append(f"dates as {reading.spelling}")
    if reading.zone:
        found.notes.append(f"times as the clock showed, without {reading.zone!r}")


def _read_subjects(cells: pd.Series) -> pd.Series:
    if (is_empty := cells.isna() | (cells.astype(str) == "")).any():
        raise ValueError(
            f"{cells.index.name} {is_empty.idxmax()}: {cells.name!r} is empty, but --group needs a "
            "subject in every row."
        )
    if not numbers.is_text(cells):
        return cells
    return cells.astype(int if cells.str.fullmatch("(?:0|[1-9][0-9]{0,17})").all() else object)
