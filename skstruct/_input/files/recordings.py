"""A recording as a table of typed columns. Which of them are readings is the estimator's job."""

import contextlib
import dataclasses
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from skstruct._core.warn import warn
from skstruct._input.files import numbers, times
from skstruct._input.files.cells import find_column, read_cells
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import name_of
from skstruct.exceptions import InputWarning

_TIME_NAMES = ("time", "timestamp", "date", "datetime", "ts", "epoch")


def read_recording(path: Path, form: Format, found: Findings) -> pd.DataFrame:
    """Return the rows in the file's order, indexed by time if it is plain which column that is."""
    cells = read_cells(path, dataclasses.replace(form, holds_readings=True), found)
    empty_rows = cells.attrs.pop("empty_rows", [])
    for name in (*form.time, *form.columns, *filter(None, [form.group])):
        cells = cells.rename(columns={find_column(name, cells): name})
    for name in (*form.ignore, *form.fitted_columns):
        with contextlib.suppress(*[ValueError] * bool(form.fitted_columns)):  # new data may lack it
            cells = cells.rename(columns={find_column(name, cells): name})
    for date, clock in pairwise(cells):
        if re.fullmatch("(?i)(date|datum|day) (time|zeit|uhrzeit)", f"{date} {clock}"):
            cells[clock] = times.with_colons(cells[clock])
    samples = {name: numbers.sample_of(c, form) for name, c in cells.items() if numbers.is_text(c)}
    free = [name for name in cells if name not in (*form.ignore, *form.columns, form.group)]
    by_name = bool(form.columns or form.time_format)
    time = list(form.time) or _find_time(cells[free], samples, by_name)
    wanted = [
        name
        for name in form.columns or form.fitted_columns or free
        if name in cells and name not in (*time, *form.ignore, form.group)
    ]
    if not wanted and not form.fitted_columns:
        raise ValueError(f"{name_of(path)} has no column of readings.")
    numeric = [name for name in wanted + time if name in samples and _holds_numbers(samples[name])]
    if mark := numbers.find_decimal_mark(samples[name] for name in numeric):
        found.spellings.setdefault("decimal", mark)
    for name in numeric:
        cells[name] = numbers.read_numbers(cells[name], form, found)

    table = pd.DataFrame({name: _read_other(cells[name], form) for name in wanted}, cells.index)
    if form.group:
        table.insert(0, form.group, _read_subjects(cells[form.group]))
    if not time:
        if empty_rows:
            warn(
                f"{cells.index.name} {empty_rows[0]} is empty, as {len(empty_rows):,} are in all. "
                "They are left out, and not counted in start and stop. If they are missing "
                "readings, write NA in them.",
                InputWarning,
            )
        return table.reset_index(drop=True)
    index = pd.Index(_read_time([cells[name] for name in time], form, found))
    rivals = [name for name in wanted if table[name].dtype.kind == "M"]
    if rivals and not form.time:
        return table.assign(**{str(index.name): index}).reset_index(drop=True)
    # Only under such a name does the estimator take any numbers for times.
    is_plain = index.dtype.kind in "iuf" and form.time
    return table.drop(columns=rivals).set_axis(index.rename("time") if is_plain else index)


def _holds_numbers(sample: pd.Series) -> bool:
    return not times.holds_times(sample) and numbers.holds_numbers(sample)


def _read_other(cells: pd.Series, form: Format) -> pd.Series:
    """Read a column that is not the time."""
    if not numbers.is_text(cells):
        return numbers.without_marks(cells, form) if cells.dtype.kind in "iuf" else cells
    if times.holds_times(numbers.sample_of(cells, form)):
        with contextlib.suppress(ValueError):  # it may stay text
            return times.read_times(cells, form, Findings())
    return numbers.read_labels(cells, form)


def _find_time(cells: pd.DataFrame, samples: dict[str, pd.Series], by_name: bool) -> list[str]:
    """Return the column of dates, with its time of day if that has a column of its own."""
    some = cells.iloc[np.linspace(0, len(cells) - 1, 50).astype(int)]
    spelt = {name: some[name].dropna().astype(str) for name in cells} | samples
    found = [name for name in cells if times.holds_times(spelt[name])]
    found = [name for name in found if (some[name].notna() & (some[name] != "")).mean() > 0.5]
    clocks = [name for name in found if spelt[name].str.match(r"(0 days )?\d+:").all()]
    dates = [name for name in found if name not in clocks]
    for name in cells:
        if name not in found and times.TIME_NAME.search(name):
            values = pd.to_numeric(spelt[name].str.replace(",", "."), errors="coerce")
            if times.dates_of_numbers(values.astype(float), Findings()).dtype.kind == "M":
                dates.append(name)
    dates.sort(key=lambda name: (spelt[name].nunique() < 2, name.casefold() not in _TIME_NAMES))
    if not dates:
        named = [name for name in cells if name.casefold() in _TIME_NAMES]
        return (clocks or (named if by_name else []))[:1]
    place = cells.columns.get_loc
    beside = [c for c in clocks if abs(place(c) - place(dates[0])) == 1 or c.casefold() == "time"]
    has_clock = spelt[dates[0]].str.contains(r"[1-9]\d?:\d\d|:\d?[1-9]").any()
    return dates[:1] + ([] if has_clock else beside[:1])


def _read_time(parts: list[pd.Series], form: Format, found: Findings) -> pd.Series:
    """Read one column of times, or join a date and a time of day."""
    if parts[0].dtype.kind in "iuf" and not form.time_format:
        parts[0] = times.dates_of_numbers(parts[0], found)
    if len(parts) == 1 and parts[0].dtype.kind in ("mM" if form.time_format else "mMiuf"):
        return parts[0]
    time, *clocks = (part.astype(numbers.TEXT).fillna("") for part in parts)
    if clocks:
        clocks = [clock.str.removeprefix("0 days ") for clock in clocks]
        time = time.str.replace("[ T]00:00(:00)?$", "", regex=True).str.cat(clocks, sep=" ")
        time = time.str.strip().rename(" ".join(str(part.name) for part in parts))
    return times.read_times(time, form, found)


def _read_subjects(cells: pd.Series) -> pd.Series:
    if (is_empty := cells.isna() | (cells.astype(str) == "")).any():
        raise ValueError(
            f"{cells.index.name} {is_empty.idxmax()}: {cells.name!r} is empty, but --group needs a "
            "subject in every row."
        )
    if not numbers.is_text(cells):
        return cells
    return cells.astype(int if cells.str.fullmatch("(?:0|[1-9][0-9]{0,17})").all() else object)
