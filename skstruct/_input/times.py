"""From columns of dates, clocks and calendar numbers to times."""

import re
from typing import Any

import numpy as np
import pandas as pd

from skstruct._input.cells import kind_of, to_floats
from skstruct._input.dates import holds_time_texts, read_times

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


def parse_times(
    column: Any, spelling: str | None = None, is_clock: bool = False
) -> tuple[pd.Index | None, str | None]:
    """Return the dates or the times of day of a column, if it has any, and how text spells them."""
    if (kind := kind_of(column)) == "date":
        return pd.Index(column), None
    if is_clock and kind in ("duration", "integer", "number"):
        return pd.to_timedelta(column) if kind == "duration" else _clock_of(to_floats(column)), None
    if kind not in ("integer", "text", "label", "time of day"):
        return None, None
    present = column[~pd.isna(column)]
    some = [str(cell).strip() for cell in present[:: len(present) // 100 + 1]]
    told = None
    if kind == "integer" and some and re.fullmatch(r"(19|20)(\d\d){2,6}", some[0]):
        told = "%Y%m%d%H%M%S"[: len(some[0]) - 2]
    elif kind == "integer" or not holds_time_texts(some):
        return None, None
    codes, distinct = pd.factorize(column)
    reading = read_times(pd.Series([str(cell).strip() for cell in distinct]), told, spelling)
    times = reading.times.take(codes, fill_value=pd.NaT)
    # A few cells may be blank or spoilt, but a number that only happens to be a date is none.
    is_read = times.notna().sum() >= len(present) * (1.0 if told else 0.9)
    return (times, None if told else reading.spelling) if is_read else (None, None)


def _clock_of(numbers: np.ndarray) -> pd.Index | None:
    """Read the times of day 0.75, 18, 18.5, 18.30, 1830 and 183000."""
    present = numbers[~np.isnan(numbers)]
    if not len(present) or present.min() < 0 or present.max() > 240_000:
        return None
    if present.max() < 1:
        return pd.to_timedelta(numbers, "D").round("s")
    if present.max() <= 24 and not (present * 4 % 1).any():
        return pd.to_timedelta(numbers, "h")
    scale = 10_000 if present.max() <= 24 else 100 if present.max() <= 2400 else 1
    hours, rest = np.divmod(np.round(numbers * scale), 10_000)
    minutes, seconds = np.divmod(rest, 100)
    is_valid = not (np.maximum(minutes, seconds) >= 60).any()
    return pd.to_timedelta(HOUR * hours + 60 * minutes + seconds, "s") if is_valid else None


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
        way = np.sign(np.sign(changes).sum()) or 1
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
