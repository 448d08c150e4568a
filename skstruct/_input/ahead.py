"""The times that follow those of a recording."""

from typing import Any

import numpy as np
import pandas as pd

from skstruct._input.cells import kind_of
from skstruct._input.clock import Clock, Intervals, learn_clock
from skstruct._input.frames import plain_column
from skstruct._input.times import DAY, HOUR, as_datetimes, in_seconds, in_zone


def continue_index(index: pd.Index | None, n_steps: int, fitted: Clock | None = None) -> pd.Index:
    """Return what follows rising times or numbers that keep a pace, or else the steps ahead."""
    ahead = None if index is None else _continue(index.dropna(), n_steps, fitted)
    if ahead is None or index is None:
        return pd.RangeIndex(1, n_steps + 1, name="steps ahead")
    return ahead.rename(index.name)


def _continue(index: pd.Index, n_steps: int, fitted: Clock | None) -> pd.Index | None:
    kind = kind_of(plain_column(index))
    if kind not in ("date", "duration", "integer", "number") or not len(index):
        return None
    seconds, wall = in_seconds(index)
    is_rise = np.diff(seconds) > 0
    if 2 * is_rise.sum() < len(is_rise):  # falling, or too coarse to tell the rows apart
        return None
    ends = () if wall is None else (wall[:-1][is_rise], wall[1:][is_rise])
    clock = learn_clock(Intervals(np.diff(seconds)[is_rise], *ends))
    if fitted and fitted.step and (len(index) < 3 or 0.8 < clock.step / fitted.step < 1.25):
        clock = fitted._replace(pauses=fitted.pauses or clock.pauses)
    counts = np.arange(1, n_steps + 1)
    if kind == "date":
        dates = _dates_ahead(as_datetimes(index), counts, clock)
        if dates is None or isinstance(index, pd.DatetimeIndex):
            return dates
        if isinstance(index, pd.PeriodIndex):
            return dates.to_period(index.freq)
        return dates if hasattr(index[-1], "hour") else pd.Index(dates.date)
    if not clock.step:
        return None
    if kind == "duration":
        return index[-1] + _step(index, clock) * pd.Index(counts)
    unit = 1 if wall is None else float(index[-1]) / wall[-1]
    step = round(clock.step * unit) if kind == "integer" else clock.step * unit
    return pd.Index(np.array(index[-1:].tolist()) + step * counts)


def _step(times: pd.Index, clock: Clock) -> pd.Timedelta:
    """Return the step exactly if it mostly is so, and else without the digits that are jitter."""
    changes = (times[1:] - times[:-1]).value_counts()
    if (
        len(changes)
        and 2 * changes.iloc[0] > changes.sum()
        and changes.index[0].total_seconds() > 0
    ):
        return changes.index[0]
    size = next((size for size in (DAY, HOUR, 60, 1) if clock.step > 0.98 * size), 1e-3)
    is_round = abs(clock.step / size - round(clock.step / size)) < 0.02 * clock.step / size
    return pd.Timedelta(seconds=round(clock.step / size) * size if is_round else clock.step)


def _dates_ahead(dates: pd.DatetimeIndex, counts: np.ndarray, clock: Clock) -> Any:
    wall, frequency = dates.tz_localize(None), dates.freq
    if frequency is None and not clock.step:
        return None
    is_daily = clock.step > 0.9 * DAY
    # Days follow the wall clock, unless these show that they do not when it changes.
    n_on_wall, n_elapsed = ((times[1:] - times[:-1]).nunique() for times in (wall, dates))
    on_wall = bool(clock.pauses) or n_on_wall < n_elapsed or (is_daily and n_on_wall == n_elapsed)
    if is_daily and (on_wall or (wall.hour == 0).mean() > 0.9):
        # A day whose midnight the zone skips starts later than the others.
        hour = (wall - wall.normalize()).sort_values()[(len(wall) - 1) // 2]
        wall, on_wall = (wall - hour).round("D") + hour, True
    times = wall if on_wall else dates
    if frequency is None and not clock.pauses:
        latest = times[-8:] if clock.step > 13 * DAY else times  # earlier months may be absent
        frequency = pd.DatetimeIndex(latest, freq="infer").freq
    if frequency is not None:
        ahead = pd.date_range(times[-1], periods=len(counts) + 1, freq=frequency)[1:]
    elif clock.step > 13 * DAY and (in_months := _months_ahead(times, counts)) is not None:
        ahead = in_months
    else:
        step = _step(times, clock)
        last = in_seconds(wall[-1:])[1][0]  # type: ignore[index]
        paused = clock.minutes_paused(last, step.total_seconds() * counts)
        ahead = times[-1] + step * pd.Index(counts) + pd.to_timedelta(paused, "min")
    ahead = in_zone(ahead, dates.tz) if on_wall else ahead
    return ahead.as_unit(dates.unit) if (ahead.as_unit(dates.unit) == ahead).all() else ahead


def _months_ahead(times: pd.DatetimeIndex, counts: np.ndarray) -> pd.DatetimeIndex | None:
    """Continue one or two fixed days of the month. A short month has its last day instead."""
    days = sorted(set(times.day[~times.is_month_end]))
    if (times.is_month_end & (times.day > max(days, default=0))).any():
        days.append(31)
    if len(days) > 2 or len(times) < 2 * len(days):
        return None
    places = (12 * times.year + times.month) * len(days) + np.searchsorted(days, times.day)
    months, which = np.divmod(places[-1] + int(np.median(np.diff(places))) * counts, len(days))
    months -= places[-1] // len(days)
    shifts = (pd.DateOffset(months=int(m), day=int(days[w])) for m, w in zip(months, which))
    return pd.DatetimeIndex([times[-1] + shift for shift in shifts])
