"""From the rows of a table to the steps of sequences, and back."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstruct._core.ragged import offsets_of
from skstruct._core.warn import warn
from skstruct._input.clock import MAX_ABSENT, Clock, Intervals, learn_clock
from skstruct._input.times import DAY, HOUR, in_seconds
from skstruct.exceptions import InputWarning


class Timeline(NamedTuple):
    """The steps of all sequences end to end. A gap parts a sample into several sequences.

    `rows` has each step's row, or -1 if that is absent. `steps` has each row's step, which the
    copies of a row share. `samples` has each sequence's sample, and `offsets` its first step.
    `row_offsets` counts the rows of the samples, as `offsets` counts the steps of the sequences.
    `gaps` has the steps that lack before each sequence, or infinity if nobody knows.
    """

    rows: np.ndarray
    steps: np.ndarray
    samples: np.ndarray
    offsets: np.ndarray
    row_offsets: np.ndarray
    gaps: np.ndarray

    def arrange(self, values: np.ndarray, absent: Any) -> np.ndarray:
        """Return a value for each step, given one for each row."""
        if self.rows is self.steps:
            return values
        arranged = values[self.rows]
        arranged[self.rows < 0] = absent
        return arranged


def plain_timeline(offsets: np.ndarray, subjects: np.ndarray | None = None) -> Timeline:
    """Return the timeline that takes each sample's rows, or each subject's, as they come."""
    rows = steps = np.arange(offsets[-1])
    if subjects is not None:
        rows, offsets = np.argsort(subjects, kind="stable"), offsets_of(np.bincount(subjects))
        steps = np.argsort(rows)
    samples = np.arange(len(offsets) - 1)
    return Timeline(rows, steps, samples, offsets, offsets, np.full(len(samples), np.inf))


def follow_times(
    plain: Timeline,
    times: pd.Index,
    columns: list[Any],
    fitted: Clock | None,
    has_gaps: bool,
    notes: list[str],
) -> tuple[Timeline, Clock]:
    """Put each sample's rows in the order of their times, and make room for the absent ones."""
    owners = plain.samples.repeat(np.diff(plain.offsets))[plain.steps]
    given, wall = in_seconds(times)
    seconds = _fill_in(given, owners)
    wall = None if wall is None else _fill_in(wall, owners)

    def intervals(rows: np.ndarray, only_positive: bool = False) -> Intervals:
        is_pair = np.diff(owners[rows]) == 0
        is_pair &= np.diff(seconds[rows]) > 0 if only_positive else True
        early, late = rows[:-1][is_pair], rows[1:][is_pair]
        ends = () if wall is None else (wall[early], wall[late])
        return Intervals(seconds[late] - seconds[early], *ends)

    # Most recordings keep an exact pace, and then there is nothing to mend.
    lengths = np.diff(given[plain.rows])[np.diff(owners[plain.rows]) == 0]
    if (
        len(lengths)
        and 0 < 0.999 * lengths.max() < lengths.min()
        and not (fitted and fitted.pauses)
    ):
        return plain, _choose_clock(Intervals(lengths[:1000]), fitted)
    clock = _choose_clock(intervals(np.lexsort((seconds, owners)), True), fitted)
    if wall is not None and 0 < clock.step < 0.9 * HOUR and not getattr(times, "tz", None):
        seconds = seconds - _clock_changes(wall[plain.rows], clock.step)[plain.steps]
    originals = np.arange(len(owners))
    if clock.step:
        seconds, wall = _mend_strays(seconds, wall, plain.rows, owners, clock.step)
        originals = _originals(np.where(np.isnan(given), np.nan, seconds), owners, columns)
    rows = plain.rows[originals[plain.rows] == plain.rows]
    if n_copies := len(owners) - len(rows):
        notes.append(f"{_count(n_copies, 'row')} that only repeat another count once.")
    rows = rows[_time_order(seconds[rows], owners[rows], notes)]

    is_first, steps = np.diff(owners[rows], prepend=-1) != 0, np.ones(len(rows))
    if has_gaps:
        between = intervals(rows)
        # A clock that is put back for the winter runs on. Any other fall starts another recording.
        is_reset = between.lengths < (0 if wall is None else -HOUR)
        counts = np.where(between.lengths < 0, 1, clock.count_steps(between))
        steps[~is_first] = np.where(is_reset, np.inf, counts)
        for row in np.flatnonzero(~is_first)[is_reset][:1]:
            warn(
                f"The time goes back from {times[rows[row - 1]]} to {times[rows[row]]}, which is "
                "read as the start of another recording. Set group_by for several subjects.",
                InputWarning,
            )
    if n_gaps := int(np.sum(steps > MAX_ABSENT + 1)):
        notes.append(f"The times have {_count(n_gaps, 'gap')}, which no run spans.")
    steps[is_first] = np.inf
    is_first = steps > MAX_ABSENT + 1
    places = np.arange(len(rows)) + _absent_before(np.where(is_first, 0, steps - 1), is_first)
    if n_absent := places[-1] + 1 - len(rows):
        notes.append(f"The times lack {_count(n_absent, 'row')}, read as missing.")
    return _timeline(plain, rows, places, steps - 1, originals, owners), clock


def steps_since(last: Any, times: pd.Index, clock: Clock) -> np.ndarray:
    """Return the steps from each time's predecessor, for rows that cannot wait to be sorted."""
    seconds, wall = in_seconds(times.insert(0, times[0] if last is None else last))
    ends = () if wall is None else (wall[:-1], wall[1:])
    return np.fmax(clock.count_steps(Intervals(np.diff(seconds), *ends), adapts=False), 1)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * int(n != 1)}"


def _fill_in(seconds: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Keep a row without a time beside its neighbour."""
    if not np.isnan(seconds).any():
        return seconds
    return pd.Series(seconds).groupby(owners).ffill().groupby(owners).bfill().fillna(0).to_numpy()


def _choose_clock(intervals: Intervals, fitted: Clock | None) -> Clock:
    """Read new data by the clock of the training data, unless it clearly has another."""
    own = learn_clock(intervals)
    if fitted is None:
        return own
    if len(intervals.lengths) < 10 or (own.step and 0.8 < fitted.step / own.step < 1.25):
        return fitted._replace(pauses=fitted.pauses or own.pauses)
    if own.step and fitted.step:
        warn(
            f"The rows of X lie {own.step / fitted.step:.3g} times as far apart as those of the "
            "training data, but each is read as one step. Resample X to the same pace.",
            InputWarning,
        )
    return own


def _clock_changes(wall: np.ndarray, step: float) -> np.ndarray:
    """Return how far summer time, which changes on a Sunday night, has moved local times."""
    way = np.sign(np.sign(np.diff(wall)).sum())
    excess = way * np.diff(wall, prepend=wall[0] - way * step) - step
    is_usual = np.abs(excess) < step / 2
    is_change = (
        (np.abs(np.abs(excess) - HOUR) < step / 2) & np.roll(is_usual, 1) & np.roll(is_usual, -1)
    )
    is_change &= (wall - 3 * DAY + HOUR) % (7 * DAY) < 6 * HOUR  # 1970 began on a Thursday
    return way * HOUR * np.cumsum(np.sign(excess) * is_change)


def _mend_strays(
    seconds: np.ndarray, wall: Any, order: np.ndarray, owners: np.ndarray, step: float
) -> tuple[Any, Any]:
    """Put a row with a mistyped time between its neighbours, if they leave just one place free."""
    before, rows, after = order[:-2], order[1:-1], order[2:]
    middles = (seconds[before] + seconds[after]) / 2
    is_stray = np.abs(np.abs(seconds[after] - seconds[before]) / step - 2) < 0.5
    is_stray &= np.abs(seconds[rows] - middles) > 3 * step
    if not is_stray.any():
        return seconds, wall
    taken = owners + 1j * np.rint(seconds / step)
    is_stray &= ~np.isin(owners[rows] + 1j * np.rint(middles / step), taken)
    is_stray &= owners[before] == owners[after]
    mended = [None if times is None else times.copy() for times in (seconds, wall)]
    for times in (times for times in mended if times is not None):
        times[rows[is_stray]] = (times[before] + times[after])[is_stray] / 2
    return mended[0], mended[1]


def _originals(seconds: np.ndarray, owners: np.ndarray, columns: list[Any]) -> np.ndarray:
    """Return for each row the first one with its time and its values."""
    rows, keys = np.arange(len(owners)), pd.DataFrame({"owner": owners, "time": seconds})
    if (np.diff(seconds) > 0).all():
        return rows
    tied = np.flatnonzero(keys.duplicated(keep=False) & ~np.isnan(seconds))
    codes = [pd.factorize(column[tied].astype(object))[0] for column in columns]
    firsts = pd.Series(tied).groupby([owners[tied], seconds[tied], *codes]).transform("first")
    # Where different rows often share a time, as events do, equal ones are no copies either.
    if keys.iloc[firsts.unique()].duplicated().sum() <= 2 + 0.02 * len(rows):
        rows[tied] = firsts
    return rows


def _time_order(seconds: np.ndarray, owners: np.ndarray, notes: list[str]) -> np.ndarray:
    """Sort each owner's rows, unless that would shuffle two passes over the same times together."""
    is_pair, places = np.diff(owners) == 0, np.arange(len(owners))

    def count(holds: np.ndarray) -> np.ndarray:
        return np.bincount(owners[1:], holds & is_pair, owners[-1] + 1)[owners]

    changes = np.diff(seconds)
    if not (changes[is_pair] < 0).any():
        return places
    is_backwards = count(changes < 0) > count(changes > 0)
    given = np.lexsort((np.where(is_backwards, -places, places), owners))
    by_time = given[np.lexsort((seconds[given], owners))]
    before, after = np.diff(seconds[given]), np.diff(seconds[by_time])
    close = 0.75 * np.median(before[is_pair & (before > 0)])
    crowding = count(after < close) - count((before >= 0) & (before < close))
    order = np.where(crowding > 3 * count(before < 0), given, by_time)
    if (order != places).any():
        notes.append("The rows were read in the order of their times.")
    return order


def _absent_before(absent: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Add up the absent steps. A repeated time counts -1, and so fills one beside or after it."""
    absent = absent.copy()
    before_repeats = np.flatnonzero((absent[:-1] > 0) & (absent[1:] < 0))
    absent[before_repeats] -= 1
    absent[before_repeats + 1] = 0
    if not (absent > 0).any():
        return np.zeros(len(absent), np.int64)
    sequences = is_first.cumsum()
    totals = pd.Series(absent).groupby(sequences).cumsum().groupby(sequences).cummax()
    return np.where(is_first, 0, np.diff(totals, prepend=0)).cumsum().astype(np.int64)


def _timeline(
    plain: Timeline,
    rows: np.ndarray,
    places: np.ndarray,
    absent: np.ndarray,
    originals: np.ndarray,
    owners: np.ndarray,
) -> Timeline:
    row_of_step, step_of_row = np.full(places[-1] + 1, -1), np.empty(len(owners), np.int64)
    row_of_step[places], step_of_row[rows] = rows, places
    # An empty sample keeps its empty sequence.
    is_first, empty = absent > MAX_ABSENT, np.flatnonzero(np.diff(plain.offsets) == 0)
    samples, offsets = owners[rows][is_first], np.append(places[is_first], len(row_of_step))
    at = samples.searchsorted(empty)
    samples, offsets = np.insert(samples, at, empty), np.insert(offsets, at, offsets[at])
    gaps = np.insert(absent[is_first], at, np.inf)
    return Timeline(row_of_step, step_of_row[originals], samples, offsets, plain.row_offsets, gaps)
