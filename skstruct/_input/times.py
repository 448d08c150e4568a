"""From columns of dates, clocks and calendar numbers to times."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from skstruct._input.cells import kind_of, to_floats

HOUR, DAY = 3600.0, 86400.0
# The parts of a date from the largest down, each with its lowest and its highest value.
CALENDAR = {
    "year": (1000, 2999),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
_CLOCK = r"(?i)^(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?(?:([AP])M)?$"


def parse_times(
    column: Any, spelling: str | None = None, are_durations: bool = False
) -> tuple[pd.Index | None, str | None]:
    """Return the dates or the times of day of a column, if it has any, and how text spells them."""
    kind, present = kind_of(column), column[~pd.isna(column)]
    if kind == "date":
        return pd.Index(column), None
    if kind == "duration" and are_durations:
        return pd.to_timedelta(column), None
    if kind == "time of day":
        return pd.to_timedelta(pd.Series(column).map(str, na_action="ignore").to_numpy()), None
    first = str(present[0]).strip() if len(present) else ""
    if kind == "integer" and re.fullmatch(r"(19|20)(\d\d){2,6}", first):
        spellings = ["%Y%m%d%H%M%S"[: len(first) - 2]]
    elif kind in ("text", "label") and re.search(r"\d[-/.: ]\w+[-/.:, ]|\d[-/:]\d", first):
        spellings = _spellings(first)
    else:
        return None, None
    texts = pd.Series(column, dtype=object).map(str, na_action="ignore").str.strip()
    # A few cells may be blank or spoilt, but a number that only happens to be a date is none.
    n_needed = len(present) * (1.0 if kind == "integer" else 0.9)
    found = []
    for one in spellings:
        if _parse(texts.dropna()[:100], one).notna().mean() >= 0.5:
            found.append((_parse(texts, one), one))
    # Of day first and month first, the wrong order leaves cells unread or jumps about.
    found.sort(key=lambda one: (one[0].isna().sum(), one[1] != spelling, _length_of_path(one[0])))
    return found[0] if found and found[0][0].notna().sum() >= n_needed else (None, None)


def _spellings(cell: str) -> list[str]:
    if re.match(r"\d{4}-\d\d(?!.*[AaPp][Mm])", cell):
        return ["ISO8601"]
    # pandas finds the format of a twelve-hour time only in the morning, and only of a whole year.
    whole = re.sub(r"\d\d?(:[\d:.]+ ?)[AaPp][Mm]$", r"11\1AM", cell)
    whole, is_short = re.subn(r"^(\d\d?([-/.])\w+\2)(\d\d)\b", r"\g<1>20\3", whole)
    with warnings.catch_warnings(action="ignore"):  # it warns if only the other order fits
        guesses = [guess_datetime_format(whole, dayfirst=first) for first in (False, True)]
    dates = [one.replace("%Y", "%y") if is_short else one for one in guesses if one and "%Y" in one]
    return list(dict.fromkeys(dates + ["clock"] * bool(re.match(_CLOCK, cell))))


def _parse(texts: pd.Series, spelling: str) -> pd.Index:
    if spelling == "clock":
        parts = texts.str.extract(_CLOCK)
        hours, minutes, seconds = (parts[n].astype(float) for n in range(3))
        hours = hours.mask(parts[3].notna(), hours % 12 + 12 * parts[3].isin(["p", "P"]))
        return pd.Index(pd.to_timedelta(HOUR * hours + 60 * minutes + seconds.fillna(0), "s"))
    try:
        with warnings.catch_warnings(action="ignore"):
            return pd.Index(pd.to_datetime(texts, format=spelling, errors="coerce"))
    except ValueError:  # the offset changes with the season, so each time keeps its own
        is_time = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True).notna()
        return pd.Index([pd.Timestamp(text) for text in texts.where(is_time)], dtype=object)


def _length_of_path(times: pd.Index) -> float:
    return float(np.nansum(np.abs(np.diff(in_seconds(times)[0]))))


def join_times(parts: dict[str, Any]) -> pd.Index:
    """Return the times that a "date", a "clock" and the parts of `CALENDAR` give together.

    A "number" stands alone.
    """
    if "number" in parts:
        return pd.Index(parts["number"]).infer_objects()
    if "year" in parts:
        days = {part: to_floats(parts[part]) for part in ("year", "month", "day") if part in parts}
        times = pd.Index(
            pd.to_datetime(pd.DataFrame({"month": 1, "day": 1} | days), errors="coerce")
        )
    elif "date" in parts:
        times = parts["date"]
    else:  # a clock alone, which may pass midnight
        changes = np.nan_to_num(np.diff(parts["clock"].total_seconds(), prepend=np.nan))
        way = np.sign(np.sign(changes).sum())
        return parts["clock"] + pd.to_timedelta(way * np.cumsum(way * changes < -2 * HOUR), "D")
    shifts = [parts["clock"]] if "clock" in parts else []
    for part in ("hour", "minute", "second"):
        shifts += [pd.to_timedelta(to_floats(parts[part]), part)] if part in parts else []
    if not shifts:
        return times
    days = as_datetimes(times)
    return in_zone(sum(shifts, days.tz_localize(None)), days.tz)


def as_datetimes(times: pd.Index) -> pd.DatetimeIndex:
    """Return periods, dates, and times of several zones as one kind; the last zone serves all."""
    if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex):
        return times if isinstance(times, pd.DatetimeIndex) else times.to_timestamp()
    if (zone := getattr(times.dropna()[-1], "tzinfo", None)) is None:
        # pandas 2 would count nanoseconds, which do not reach before 1677.
        return pd.DatetimeIndex(
            np.array([None if pd.isna(time) else time for time in times], "M8[us]")
        )
    return pd.to_datetime(times, utc=True).tz_convert(zone)


def in_zone(wall: pd.DatetimeIndex, zone: Any) -> pd.DatetimeIndex:
    """Place times in a zone: the first of two that read alike, and the next for one it skips."""
    return wall.tz_localize(zone, ambiguous=np.ones(len(wall), bool), nonexistent="shift_forward")


def epoch_unit(numbers: np.ndarray) -> float | None:
    """Return how many of these numbers make a second, if they could be dates of 1990 to 2050."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    return next(
        (unit for unit in (1, 1e3, 1e6, 1e9) if 6e8 < low / unit < high / unit < 25e8), None
    )


def in_seconds(times: pd.Index) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the time since the earliest, and if there are dates, that on the wall since 1970.

    Plain numbers stay in their own unit. A missing time is NaN.
    """
    kind = kind_of(times.to_numpy() if times.dtype == object else times.array)
    if times.isna().all():
        return np.full(len(times), np.nan), None
    if kind == "duration":
        return to_floats(times.to_numpy()), None
    if kind != "date":
        numbers = to_floats(times.to_numpy())
        unit = epoch_unit(numbers)
        return (numbers, None) if unit is None else (numbers / unit, numbers / unit)
    dates, second = as_datetimes(times), np.timedelta64(1, "s")
    wall = dates.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return (dates - dates.min()).to_numpy() / second, wall / second
