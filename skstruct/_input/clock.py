"""The pace of a recording: its usual step, and the hours of the week at which it pauses."""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import grey_opening

from skstruct._input.times import DAY

# More absent steps than this are a gap, of which nothing is assumed.
MAX_ABSENT = 12
WEEK = 7 * 24 * 60  # in minutes


class Intervals(NamedTuple):
    """The times between neighbouring rows and, for dates, each one's ends on the wall clock."""

    lengths: np.ndarray
    starts: Any = None
    stops: Any = None


class Clock(NamedTuple):
    """`step` is 0 if times are irregular; then an interval longer than `hole` is a gap.

    `pauses` has the first and the last-plus-one minute of each weekly pause, such as a night.
    With `skips`, the pace is a little slower than the whole seconds in which times are written.
    """

    step: float
    hole: float
    pauses: list[list[int]]
    skips: bool = False

    def count_steps(self, intervals: Intervals, adapts: bool = True) -> np.ndarray:
        """Return how many steps each interval takes: infinitely many for a gap without a pace."""
        lengths = _open_lengths(intervals, self.pauses)
        if not self.step:
            return np.where(lengths > self.hole, np.inf, 1.0)
        steps = np.rint(_in_local_steps(lengths / self.step) if adapts else lengths / self.step)
        return steps - self.skips * (steps == 2)

    def minutes_paused(self, last: float, ahead: np.ndarray) -> np.ndarray:
        """Return the pauses that pass while the clock runs so many seconds on from `last`."""
        minutes = np.flatnonzero(~_is_paused(self.pauses))
        running = (last - _paused_before(np.array(last), self.pauses) + ahead + 1e-3) // 60
        weeks, within = np.divmod(running.astype(np.int64), len(minutes))
        before = _paused_before(np.array(last), self.pauses) // 60
        return weeks * WEEK + minutes[within] - running - before


def learn_clock(intervals: Intervals) -> Clock:
    """Return the clock of some intervals, which are all positive."""
    lengths = intervals.lengths
    if not len(lengths):
        return Clock(0.0, np.inf, [])
    # The lower quartile is one step even if half of the rows are absent; the mean undoes jitter.
    step = np.quantile(lengths, 0.25, method="lower")
    step = float(lengths[np.abs(lengths / step - 1.05) < 0.5].mean())
    has_days = intervals.starts is not None and step < 1.5 * DAY
    pauses = _find_pauses(intervals, step) if has_days else []
    lengths = _open_lengths(intervals, pauses)
    steps = _in_local_steps(lengths / step)
    is_gap, absent = steps > MAX_ABSENT + 1.5, np.rint(steps) - 1
    is_regular = (
        np.mean(is_gap | (np.abs(steps - 1 - absent) < 0.3)) >= 0.9
        and np.mean(absent == 0) > 0.5
        and is_gap.sum() <= max(3, 0.05 * len(steps))
        and absent[~is_gap].sum() <= len(steps) + MAX_ABSENT
    )
    # Waits between events have a long tail, so a gap must dwarf all but the rarest of them.
    usual = np.sort(lengths)[max(len(lengths) // 2, int(0.99 * len(lengths)) - 3)]
    hole = float(MAX_ABSENT * max(usual, step))
    # Rounding skips a second at even distances, and lost rows do not.
    apart = np.diff(np.flatnonzero(absent == 1))
    skips = has_days and step < 1.5 and len(apart) > 3 and apart.std() < 0.4 * apart.mean()
    return Clock(step if is_regular else 0.0, hole, pauses, bool(skips))


def _in_local_steps(steps: np.ndarray) -> np.ndarray:
    """Five long intervals in a row are a slower pace, and not absent rows."""
    return steps / np.maximum(np.rint(grey_opening(steps, 5)), 1) if len(steps) else steps


def _find_pauses(intervals: Intervals, step: float) -> list[list[int]]:
    """Return the minutes that holes cover day after day or week after week, and rows hardly do."""
    is_hole = intervals.lengths > 1.5 * step
    if is_hole.sum() < 2:
        return []
    ends = np.where(is_hole, intervals.starts + step, intervals.stops)
    is_paused = np.zeros(WEEK, bool)
    for period in (WEEK // 7, WEEK):
        holes = _cover(ends[is_hole], intervals.stops[is_hole], period)
        found = (holes >= 2) & (holes >= 9 * _cover(intervals.starts, ends, period))
        if 2 * holes[found].sum() > holes.sum():  # or else they only happen to coincide
            is_paused |= np.resize(found, WEEK)
    edges = np.flatnonzero(np.diff(is_paused, prepend=False, append=False))
    return [] if is_paused.all() else edges.reshape(-1, 2).tolist()


def _cover(starts: np.ndarray, stops: np.ndarray, period: int) -> np.ndarray:
    """Count the spans shorter than a period over each of its minutes, those of subjects once."""
    first, once = np.unique(np.rint(starts / 60).astype(np.int64)[::-1], return_index=True)
    sizes = np.rint(stops / 60).astype(np.int64)[::-1][once] - first
    is_short = (sizes > 0) & (sizes <= period)
    first, sizes = first[is_short] % period, sizes[is_short]
    changes = np.bincount(first, None, 2 * period) - np.bincount(first + sizes, None, 2 * period)
    return changes.cumsum().reshape(2, period).sum(axis=0)


def _is_paused(pauses: list[list[int]]) -> np.ndarray:
    return np.searchsorted(np.ravel(pauses), np.arange(WEEK), "right") % 2 == 1


def _paused_before(wall: np.ndarray, pauses: list[list[int]]) -> np.ndarray:
    """Return the seconds of pause since 1970."""
    totals = 60.0 * np.append(0, _is_paused(pauses).cumsum())
    weeks, minutes = np.divmod(wall / 60, WEEK)
    return weeks * totals[-1] + np.interp(minutes, np.arange(WEEK + 1), totals)


def _open_lengths(intervals: Intervals, pauses: list[list[int]]) -> np.ndarray:
    if not pauses or intervals.starts is None:
        return intervals.lengths
    paused = _paused_before(intervals.stops, pauses) - _paused_before(intervals.starts, pauses)
    # Pauses follow the wall clock, which may change during one.
    return np.where(paused > 0, intervals.stops - intervals.starts - paused, intervals.lengths)
