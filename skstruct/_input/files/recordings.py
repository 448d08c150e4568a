"""A recording as a table of typed columns. Which of them are readings is the estimator's job."""

import contextlib
import dataclasses
from pathlib import Path

import pandas as pd

from skstruct._core.warn import warn
from skstruct._input.files import numbers, times
from skstruct._input.files.cells import find_column, read_cells
from skstruct._input.files.options import Findings, Format
from skstruct.exceptions import InputWarning

_TIME_NAMES = ("time", "timestamp", "date", "datetime")


def read_recording(path: Path, form: Format, found: Findings) -> pd.DataFrame:
    """Return the rows in the file's order, indexed by time if it is plain which column that is."""
    cells = read_cells(path, dataclasses.replace(form, holds_readings=True), found)
    empty_rows = cells.attrs.pop("empty_rows", [])
    named_time, ignored, chosen, groups = (
        [find_column(name, cells) for name in names if name]
        for names in (form.time, form.ignore, form.columns, [form.group])
    )
    samples = {
        name: numbers.sample_of(cells[name], form) for name in cells if numbers.is_text(cells[name])
    }
    free = [name for name in cells if name not in (*ignored, *chosen, *groups)]
    time = named_time or _find_time(cells[free], samples, bool(chosen or form.time_format))
    wanted = [name for name in chosen or free if name not in (*time, *groups, *ignored)]
    if not wanted:
        raise ValueError(f"{cells.index.name.rpartition(',')[0]} has no column of readings.")
    numeric = {
        name: sample
        for name, sample in samples.items()
        if name in wanted + time and not times.holds_times(sample) and numbers.holds_numbers(sample)
    }
    if mark := numbers.find_decimal_mark(numeric.values()):
        found.spellings["decimal"] = mark

    def read(name: str) -> pd.Series:
        column = cells[name]
        if name in numeric:
            column = numbers.read_numbers(column, form, found)
        elif name in samples:
            if times.holds_times(samples[name]):
                with contextlib.suppress(ValueError):  # it is not the time, so it may stay text
                    return times.read_times(column, Format(), Findings())
            return numbers.read_labels(column, form)
        return numbers.without_marks(column, form) if column.dtype.kind in "iuf" else column

    table = pd.DataFrame({name: read(name) for name in wanted})
    table.columns = [dict(zip(chosen, form.columns)).get(name, name) for name in wanted]
    subjects = _read_subjects(cells[groups[0]]) if groups else None
    if subjects is not None:
        table.insert(0, form.group, subjects)
    if not time:
        if empty_rows:
            warn(
                f"{cells.index.name} {empty_rows[0]} is empty, as {len(empty_rows):,} are in all. "
                "They are left out, and not counted in start and stop. If they are missing "
                "readings, write NA in them.",
                InputWarning,
            )
        return table.reset_index(drop=True)
    parts = [
        times.dates_of_numbers(read(name), found)
        if not form.time_format and (name in numeric or cells[name].dtype.kind in "iuf")
        else cells[name]
        for name in time
    ]
    return table.set_axis(pd.Index(_read_time(parts, subjects, form, found)))


def _find_time(cells: pd.DataFrame, samples: dict[str, pd.Series], by_name: bool) -> list[str]:
    """Return the column of dates, with its time of day if that has a column of its own."""
    spelt = {name: samples.get(name, cells[name].dropna().head(50).astype(str)) for name in cells}
    found = [name for name in cells if times.holds_times(spelt[name].head(50))]
    found = [name for name in found if (cells[name].notna() & (cells[name] != "")).mean() > 0.5]
    clocks = [name for name in found if spelt[name].str.match(r"(0 days )?\d+:").all()]
    dates = [name for name in found if name not in clocks]
    for name in cells:
        if name not in found and times.TIME_NAME.search(name):
            values = pd.to_numeric(spelt[name].str.replace(",", "."), errors="coerce")
            if times.dates_of_numbers(values.astype(float), Findings()).dtype.kind == "M":
                dates.append(name)
    dates.sort(key=lambda name: name.casefold() not in _TIME_NAMES)
    if not dates:
        named = [name for name in cells if name.casefold() in _TIME_NAMES]
        return (clocks or (named if by_name else []))[:1]
    place = cells.columns.get_loc
    beside = [c for c in clocks if abs(place(c) - place(dates[0])) == 1 or c.casefold() == "time"]
    has_clock = spelt[dates[0]].str.contains(r"[1-9]\d?:\d\d|:\d?[1-9]").any()
    return dates[:1] + ([] if has_clock else beside[:1])


def _read_time(
    parts: list[pd.Series], subjects: pd.Series | None, form: Format, found: Findings
) -> pd.Series:
    time = parts[0]
    if len(parts) > 1 or form.time_format or numbers.is_text(time):
        if len(parts) > 1 or time.dtype.kind not in "mM":
            texts = [part.astype(numbers.TEXT).fillna("") for part in parts]
            if len(parts) > 1:
                texts[0] = texts[0].str.replace(r"[ T]00:00(:00)?$", "", regex=True)
                texts[1] = texts[1].str.removeprefix("0 days ")
            joined = texts[0].str.cat(texts[1:], sep=" ").str.strip() if texts[1:] else texts[0]
            name = " ".join(str(part.name) for part in parts)
            time = times.read_times(joined.rename(name), form, found)
    return times.past_midnight(time, subjects) if time.dtype.kind == "m" else time


def _read_subjects(cells: pd.Series) -> pd.Series:
    if (is_empty := cells.isna() | (cells.astype(str) == "")).any():
        raise ValueError(
            f"{cells.index.name} {is_empty.idxmax()}: {cells.name!r} is empty, but --group needs a "
            "subject in every row."
        )
    if not numbers.is_text(cells):
        return cells
    return cells.astype(int if cells.str.fullmatch("(?:0|[1-9][0-9]{0,17})").all() else object)
