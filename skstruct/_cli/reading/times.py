"""From a column of cells to times, and the order of the rows."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from skstruct._cli.reading.numbers import read_numbers
from skstruct._cli.reading.text import Format
from skstruct.exceptions import InputWarning

_CLOCK = r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = re.compile(
    r"(?:[A-Z][a-z]+,? )?(?:"
    r"[0-9]{1,4}[-/][0-9]{1,2}[-/][0-9]{1,4}|[0-9]{1,4}\.[0-9]{1,2}\.[0-9]{2,4}"
    rf"|[0-9]{{1,2}}\w*\.?[- ]{_MONTH}\.?,?[- ][0-9]+|{_MONTH}\.?[- ][0-9]{{1,4}}"
    r"|[0-9]{4}-[0-9]{2}|[0-9]{1,2}:[0-9]{2}|[0-9]{8}T[0-9]+"
    r")(?:[ T:,].*|Z)?"
)


def holds_times(cells: pd.Series) -> bool:
    """Tell whether a column is mostly dates or times of day."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "mM"
    some = cells[cells != ""].head(100)
    return 2 * sum(bool(TIME.fullmatch(cell)) for cell in some) > len(some)


def read_times(cells: pd.Series, form: Format) -> pd.Series:
    """Return timestamps, durations or numbers, as the column holds."""
    is_empty = cells.isna() | (cells == "" if cells.dtype.kind == "O" else False)
    if is_empty.any():
        raise ValueError(
            f"{cells.index.name} {is_empty.idxmax()}: {cells.name!r} has no time. Fill it in, or "
            f"pass --drop-lines {is_empty.idxmax()}."
        )
    if cells.dtype.kind != "O":
        return cells
    if not form.time_format and cells.str.fullmatch(r"[-+0-9eE]+[.,]?[0-9]*").all():
        if not holds_times(cells):
            numbers = read_numbers(cells, form)
            return pd.to_numeric(cells) if cells.str.fullmatch("-?[0-9]+").all() else numbers
    if not form.time_format and cells.str.fullmatch(_CLOCK).all():
        return pd.to_timedelta(cells)
    spellings = [form.time_format] if form.time_format else _spellings(cells.iloc[0])
    readings = {spelling: _parse(cells, spelling) for spelling in spellings}
    whole = {spelling: times for spelling, times in readings.items() if times.notna().all()}
    if not whole:
        line = max((times.isna().idxmax() for times in readings.values()), default=cells.index[0])
        raise ValueError(
            f"{cells.index.name} {line}: {cells[line]!r:.40} in {cells.name!r} cannot be read as "
            "a time. Spell all times alike and say how, such as --time-format '%d/%m/%y %H:%M'. "
            f"If the line is no part of the table, pass --drop-lines {line}."
        )
    (spelling, times), *others = whole.items()
    for other, rival in others:
        if (differs := times != rival).any():
            raise ValueError(
                f"{cells.index.name} {differs.idxmax()}: in {cells[differs].iloc[0]!r} the day or "
                f"the month may come first. Pass --time-format '{spelling}' or "
                f"--time-format '{other}'."
            )
    return times


def _spellings(cell: str) -> list[str]:
    """Return the formats that a time may have: with the month first, and with the day."""
    if re.match(r"[0-9]{4}-[0-9]{2}(?!.*[AaPp][Mm])", cell):
        return ["ISO8601"]
    orders = (False,) if re.match("[0-9]{4}", cell) else (False, True)
    # pandas finds the format of a twelve-hour time only in the morning.
    cell = re.sub(r"[0-9]{1,2}(:[0-9:.]+ ?)[AaPp][Mm]$", r"11\1AM", cell)
    with warnings.catch_warnings(action="ignore"):  # it warns if only the other order fits
        guesses = [guess_datetime_format(cell, dayfirst=dayfirst) for dayfirst in orders]
    return list(dict.fromkeys(filter(None, guesses)))


def _parse(cells: pd.Series, spelling: str) -> pd.Series:
    # Offsets change with daylight saving, so times that have them are given in UTC.
    has_offset = re.search(r":[0-9.]+ ?(Z|UTC|GMT|[+-][0-9:]{2,5})$", cells.iloc[0])
    try:
        times = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"--time-format {spelling!r} is no format: {error}") from error
    return times if has_offset else times.dt.tz_localize(None)


def order_rows(times: pd.Series, subjects: pd.Series | None, form: Format) -> pd.Index:
    """Return the rows in the order of their steps, which must be that of their times."""
    if form.order:
        return times.sort_values(kind="stable").index if form.order == "time" else times.index
    earlier = times.groupby(np.zeros(len(times)) if subjects is None else subjects).shift()
    subject = "" if subjects is not None else " If it starts another subject, pass --group COLUMN."
    if (falls := times < earlier).any():
        line = falls.idxmax()
        raise ValueError(
            f"{times.index.name} {line}: the time falls, from {earlier[line]} to {times[line]}. "
            f"Pass --order time to sort the rows, or --order file to keep them.{subject}"
        )
    if (repeats := times == earlier).any():
        subject = "" if subjects is not None else " If there are several subjects, pass --group."
        warnings.warn(
            f"{times.index.name} {repeats.idxmax()}: the time repeats, in {repeats.sum():,} of the "
            f"rows. Each is read as a step of its own.{subject}",
            InputWarning,
            stacklevel=1,
        )
    return times.index
