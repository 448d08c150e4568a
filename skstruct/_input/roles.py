"""Which columns of a table are no readings: its times, its row numbers and its remarks."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import minimum_filter1d

from skstruct._input.cells import holds_labels, kind_of, to_codes, to_floats
from skstruct._input.timeline import Timeline
from skstruct._input.times import CALENDAR, DAY, epoch_unit, in_seconds, join_times, parse_times

_PARTS = {part: part for part in CALENDAR} | {
    **{"yr": "year", "yyyy": "year", "mo": "month", "mon": "month", "mnth": "month"},
    **{"dy": "day", "hr": "hour", "hh": "hour", "min": "minute", "sec": "second"},
}
_OF_THE_CALENDAR = re.compile(
    r"weekday|dow|doy|week|quarter|(day|month)(name)?|(day|week|hour)of(day|week|month|year)"
    r"|tz|timezone|(is)?dst"
)
_TIME_WORDS = re.compile(
    r"(t|ts|time|timestamp|date|datetime|epoch|unix|elapsed|year|month|week|day|hour|minute"
    r"|seconds?|secs?|ms|millis)( (time|stamp|in|utc|s|ms|us|ns|h|min|secs?|seconds|minutes))*"
)
_TIME_WORD = re.compile(r"\b(\w*time|timestamp|date|ts|epoch|clock|millis|\w*zeit|datum|fecha)\b")
_CLOCK_WORDS = re.compile(r"time|(uhr)?zeit|hora|heure|hhmm(ss)?")
_ID_WORDS = re.compile(r"(.* )?(id|key)")
_ROW_WORDS = re.compile(
    r"(.* )?(no|nr|num|number)|(row )?(idx|index)( level)?"
    r"|unnamed|n|row|line|entry|record|sample|seq"
)
COUNTER = "it only counts the rows"
# Fewer distinct texts than this in a column are labels, however few its rows.
_FEW_LABELS = 20


def _words(name: Any) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]{2,}", str(name))).lower()


def is_named_as_time(name: Any) -> bool:
    """Tell whether a column's name speaks of time."""
    return bool(_TIME_WORDS.fullmatch(_words(name)) or _TIME_WORD.search(_words(name)))


def _changes(numbers: np.ndarray, plain: Timeline) -> np.ndarray:
    """Return the changes from row to row within each sample, turned so that most are rises."""
    changes = np.diff(numbers[plain.rows], prepend=np.nan, append=np.nan)
    changes[plain.offsets] = np.nan
    changes = changes[np.isfinite(changes)]
    return -changes if np.sign(changes).sum() < 0 else changes


def _could_order(numbers: np.ndarray, plain: Timeline) -> bool:
    """Tell whether numbers run one way but for a few, or are a shuffle of evenly spaced ones."""
    changes = _changes(numbers, plain)
    if not (changes < 0).any():
        return bool(changes.any())
    owners = plain.samples.repeat(np.diff(plain.offsets))[plain.steps]
    spacings = _changes(numbers, plain._replace(rows=np.lexsort((numbers, owners))))
    is_even = np.mean(np.isclose(spacings, np.median(spacings), 0.05, 0)) > 0.8
    return bool(np.mean(spacings > 0) > 0.8 and (is_even or np.mean(changes < 0) < 0.1))


def is_time(column: Any, name: Any, plain: Timeline) -> bool:
    """Tell whether numbers or durations are the rows' times, by their name or their size."""
    if (kind := kind_of(column)) not in ("integer", "number", "duration") or pd.isna(column).all():
        return False
    numbers = to_floats(column, name)
    if kind == "duration" or _TIME_WORDS.fullmatch(_words(name)):
        return _could_order(numbers, plain)
    if _TIME_WORD.search(_words(name)) and len(changes := _changes(numbers, plain)) > 2:
        if np.mean(np.abs(changes - np.median(changes)) < 0.3 * np.median(changes)) > 0.9:
            return True
    if not (unit := epoch_unit(numbers)) or not _could_order(numbers, plain):
        return False
    # A population may be as large as the seconds since 1970, but it grows by more at a time.
    return bool(np.median(np.diff(np.unique(numbers[~np.isnan(numbers)]))) <= DAY * unit)


def _counts_rows(numbers: np.ndarray, plain: Timeline) -> bool:
    """Tell whether a column mostly moves by one fixed step, to which it keeps coming back."""
    changes = _changes(numbers, plain)
    if len(changes) < 10 or np.mean(changes > 0) < 0.9:
        return False
    step = np.median(changes[changes > 0])
    is_other = ~np.isclose(changes, step, 0.01, 0)
    if is_other.mean() < 0.1:
        return not minimum_filter1d(is_other, 10).any()
    is_smallest = np.mean((changes > 0) & (changes < step) & is_other) < 0.01
    return bool(is_smallest and np.mean(minimum_filter1d(is_other, 10)) < 0.01)


def _calendar_parts(columns: dict[int, Any], names: list[Any]) -> dict[str, int]:
    """Return the columns that are named as parts of a date, and whose values could be those."""
    parts: dict[str, int] = {}
    for position, column in columns.items():
        part = _PARTS.get(_words(names[position]))
        if part and part not in parts and _within(column, *CALENDAR[part]):
            parts[part] = position
    for larger, part in (("hour", "minute"), ("minute", "second")):  # "min" may be a minimum
        if larger not in parts:
            parts.pop(part, None)
    return parts


def _within(column: Any, low: float, high: float) -> bool:
    if kind_of(column) not in ("integer", "number"):
        return False
    numbers = to_floats(column)
    numbers = numbers[~np.isnan(numbers)]
    is_inside = len(numbers) and low <= numbers.min() and numbers.max() <= high
    return bool(is_inside and (numbers % 1 == 0).all())


def _parts_by_position(columns: dict[int, Any], plain: Timeline) -> dict[str, int]:
    """Return a year and the columns after it, whatever their names, if they date every row."""
    for first in (p for p, column in columns.items() if _within(column, 1800, 2200)):
        parts: dict[str, int] = {}
        for position, (part, limits) in enumerate(CALENDAR.items(), first):
            if position not in columns or not _within(columns[position], *limits):
                break
            parts[part] = position
            seconds = in_seconds(join_times({k: columns[p] for k, p in parts.items()}))[0]
            if np.mean(np.append(_changes(seconds, plain), 0) > 0) > 0.9:
                return parts if len(parts) > 1 else {}
    return {}


def _dates_rows(seconds: np.ndarray, wall: Any, is_number: bool, plain: Timeline) -> bool:
    if np.isnan(seconds).mean() > 0.5:  # such as the dates of repairs
        return False
    if is_number:
        return _could_order(seconds, plain)
    changes = _changes(seconds, plain)
    is_ordered = np.sum(changes < 0) <= 0.2 * np.sum(changes > 0)
    is_distinct = len(pd.unique(seconds)) > 0.8 * len(changes) / len(plain.samples)
    return bool(is_ordered or (is_distinct and wall is not None))


def _is_of_the_calendar(column: Any, name: Any) -> bool:
    is_named = _OF_THE_CALENDAR.fullmatch(_words(name).replace(" ", ""))
    return bool(is_named) and (holds_labels(column) or _within(column, 0, 366))


def find_time(
    columns: dict[int, Any], names: list[Any], plain: Timeline
) -> tuple[dict[str, int], set[int]]:
    """Return the position of each part of the best time, and those of all columns of times.

    The parts are those of `join_times`. Levels of the index have negative positions.
    """
    parsed = {p: times for p, c in columns.items() if (times := parse_times(c)[0]) is not None}
    clocks = [p for p in parsed if isinstance(parsed[p], pd.TimedeltaIndex)]
    parsed |= {p: join_times({"clock": parsed[p]}) for p in clocks}
    seconds = {p: in_seconds(times) for p, times in parsed.items()}
    # A date of birth or a lap's time is not the row's. Nor is a number that spells a date by luck.
    bare = {
        p for p in parsed if kind_of(columns[p]) == "integer" and not is_named_as_time(names[p])
    }
    usable = [
        p
        for p in parsed
        if (p < 0 and parsed[p].notna().any()) or _dates_rows(*seconds[p], p in bare, plain)
    ]
    if usable[1:]:
        rises = {p: np.sign(_changes(seconds[p][0], plain)).sum() for p in usable}
        usable.sort(key=lambda p: (p >= 0, -rises[p], not is_named_as_time(names[p])))
    dates = [p for p in usable if p not in clocks]
    calendar = _calendar_parts(columns, names)
    others = [p for p, column in columns.items() if _is_of_the_calendar(column, names[p])]
    if not dates and not {"year", "month"} <= set(calendar):
        calendar |= _parts_by_position({p: columns[p] for p in columns if p not in others}, plain)
    cyclic = [p for part, p in calendar.items() if part != "year"]
    numbers = [p for p in columns if p not in cyclic and is_time(columns[p], names[p], plain)]
    numbers.sort(key=lambda p: -np.sign(_changes(to_floats(columns[p]), plain)).sum())
    spelt = [p for p in parsed if p in usable or p not in bare]
    everything = {*spelt, *calendar.values(), *numbers, *others}

    within_day = {part: p for part, p in calendar.items() if part in ("hour", "minute", "second")}
    # Beside dates that repeat, numbers may be the time of day too.
    days_repeat = dates and 2 * parsed[dates[0]][:1000].nunique() <= len(parsed[dates[0]][:1000])
    durations = [
        p
        for p, column in columns.items()
        if (
            _TIME_WORDS.fullmatch(_words(names[p]))
            if kind_of(column) == "duration"
            else days_repeat and p not in parsed and _CLOCK_WORDS.fullmatch(_words(names[p]))
        )
        and parse_times(column, is_clock=True)[0] is not None
    ]
    within_day = {"clock": (clocks + durations)[0]} if clocks or durations else within_day
    if dates:
        has_hours = np.nansum(seconds[dates[0]][1] % DAY) > 0  # type: ignore[operator]
        best = {"date": dates[0]} | ({} if has_hours else within_day)
    elif {"year", "month"} <= set(calendar):
        best = {part: calendar[part] for part in ("year", "month", "day") if part in calendar}
        best |= within_day if "day" in best else {}
    else:
        clocks = [p for p in clocks if p in usable]
        best = {"clock": clocks[0]} if clocks else {"number": numbers[0]} if numbers else {}
    return best, everything | set(best.values())


def why_no_reading(column: Any, name: Any, plain: Timeline) -> str | None:
    """Return the reason to leave out a column that holds no times, if there is one."""
    kind, is_id = kind_of(column), bool(_ID_WORDS.fullmatch(_words(name)))
    if kind in ("integer", "number"):
        numbers = to_floats(column, name)
        if (is_id or _ROW_WORDS.fullmatch(_words(name))) and _within(column, -np.inf, np.inf):
            never_repeats = len(pd.unique(numbers)) > max(_FEW_LABELS, 0.99 * len(numbers))
            changes = _changes(numbers, plain)
            if (is_id and never_repeats) or np.sum(changes > 0) > max(2, 0.9 * len(changes)):
                return "it only names the rows"
        return COUNTER if _counts_rows(numbers, plain) else None
    if kind not in ("text", "label"):
        return None
    codes, symbols = to_codes(column)
    if len(symbols) <= 1:
        return "it never changes"
    n_present = np.count_nonzero(
        (codes >= 0) & ~np.isin(codes, np.flatnonzero([s == "" for s in symbols]))
    )
    is_varied = len(symbols) > _FEW_LABELS or 2 * n_present < len(codes)
    is_free = 2 * len(symbols) > n_present and is_varied and (is_id or holds_labels(column))
    return "it holds text that hardly repeats" if is_free else None
