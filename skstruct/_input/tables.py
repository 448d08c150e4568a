"""A table's readings, subjects and times, and the habits by which new data is read alike.

The habits are builtins, so that a model can store them:

- "width" is the number of columns beside those of the subjects. "channels" names the readings
  among them, and "left_out" has the position and the name of each other one.
- "time" has the position of each part of the time, and "spelling" the format of dates in text.
- "follows_times" says whether times order the rows, and "has_gaps" whether they part them too.
- "clock" has the fields of a `Clock`.
- "codes" has, for each channel, what `missing.learn_codes` found, and "gaps" the symbols that
  stand for a missing one.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skstruct._core.stored import check_array, require
from skstruct._core.warn import warn
from skstruct._input.cells import kind_of, spelt_numbers
from skstruct._input.clock import WEEK, Clock
from skstruct._input.frames import plain_column
from skstruct._input.layouts import Source
from skstruct._input.roles import COUNTER, find_time, why_no_reading
from skstruct._input.subjects import Subjects, find_subjects
from skstruct._input.timeline import Timeline, follow_times, plain_timeline
from skstruct._input.times import join_times, parse_times
from skstruct.exceptions import InputWarning

# Every column is a channel, and rows are read as they come.
PLAIN_HABITS: dict[str, Any] = {
    **dict.fromkeys(["width", "channels", "spelling", "clock", "codes"]),
    **{"left_out": [], "gaps": [], "time": {}, "follows_times": False, "has_gaps": False},
}


@dataclass
class Table:
    """The channels of all samples, with a row for each given row.

    `positions` says where each channel stands in X. `index` labels the rows: with their times if
    `is_timed`, or else with X's own index, which `has_labels` unless it only numbers them.
    `notes` say how the table was read. `chosen` has what
    the user said of some columns, by their positions in X; those are readings for sure.
    """

    source: Source
    columns: list[Any]
    names: list[Any]
    positions: list[int]
    subjects: Subjects | None
    timeline: Timeline
    index: pd.Index | None = None
    has_labels: bool = False
    is_timed: bool = False
    clock: Clock | None = None
    notes: list[str] = field(default_factory=list)
    chosen: dict[int, Any] = field(default_factory=dict)

    @property
    def keys(self) -> list[Any] | None:
        """The name of each sample, if they have any."""
        return self.source.keys if self.subjects is None else self.subjects.keys

    def keep(self, channels: list[int]) -> None:
        self.columns, self.names, self.positions = (
            [items[channel] for channel in channels]
            for items in (self.columns, self.names, self.positions)
        )


def take_subjects(source: Source, group_by: list[Any]) -> Table:
    """Return the table in which all but the subjects' columns are channels, and rows in order."""
    stack, subjects = source.stack, source.subjects
    if subjects is None and group_by:
        subjects = find_subjects(stack, group_by)
    keys = [] if subjects is None else subjects.names
    positions = [position for position, name in enumerate(stack.names) if name not in keys]
    if keys and not positions:
        raise ValueError(f"X has no column besides those of its subjects, {keys!r}.")
    names = [stack.names[position] for position in positions]
    is_numbered = keys and not stack.is_named and stack.labels is None
    return Table(
        source,
        [stack.columns[position] for position in positions],
        list(range(len(names))) if is_numbered else names,
        positions,
        subjects,
        plain_timeline(stack.offsets, None if subjects is None else subjects.numbers),
    )


def names_subjects(source: Source, group_by: list[Any], habits: dict[str, Any], width: int) -> bool:
    """Tell whether new data names its subjects, or holds only the `width` channels and times."""
    named = [*source.stack.names, *getattr(source.stack.labels, "names", ())]
    is_named = any(isinstance(name, str) and name in named for name in group_by)
    return is_named or len(source.stack.names) not in (width, habits["width"])


def learn_habits(table: Table, has_gaps: bool) -> dict[str, Any]:
    """Leave only the readings in a table, and follow its times."""
    wishes = getattr(table.source.given[0], "attrs", {})
    names, plain = list(table.names), table.timeline
    kept = {p for p, position in enumerate(table.positions) if position in table.chosen}
    kept |= {p for p, name in enumerate(names) if name in wishes.get("readings", ())}
    free = {p: c for p, c in enumerate(table.columns) if p not in kept and len(names) > 1}
    columns, labels = _with_levels(table, free)
    time, times = find_time(columns, labels, plain)
    reasons = {p: "it holds times" if p in times else None for p in free if p not in time.values()}
    for p in reasons.keys() - times:
        forms = [free[p]] if columns[p] is free[p] else [columns[p], free[p]]
        reasons[p] = next(filter(None, (why_no_reading(c, names[p], plain) for c in forms)), None)
    if not kept and all(reasons.values()):  # then the numbers among them are what was measured
        numbers = [p for p in reasons if kind_of(free[p]) in ("integer", "number", "duration")]
        reasons |= dict.fromkeys([p for p in numbers if p not in times] or numbers or reasons)
    channels = [p for p in range(len(names)) if p not in time.values() and not reasons.get(p)]
    if not channels or any(kind_of(table.columns[p]) == "date" for p in channels):
        raise ValueError(f"X holds dates in place of readings: its columns are {names!r:.200}.")

    habits = PLAIN_HABITS | {
        "width": len(names),
        "channels": [str(names[p]) for p in channels],
        "left_out": [[p, str(name)] for p, name in enumerate(names) if p not in channels],
        "time": time,
        "follows_times": not wishes.get("keep_order"),
        "has_gaps": has_gaps,
    }
    if time:
        given = [repr(names[p]) for p in time.values() if p >= 0]
        places = ["the index"] * (len(given) < len(time))
        places += [f"column{'s' * (len(given) > 1)} {', '.join(given)}"] * bool(given)
        table.notes.append(f"The time is in {' and '.join(places)}.")
    for position, reason in ((p, reason) for p, reason in reasons.items() if reason):
        table.notes.append(f"Column {names[position]!r} was left out, as {reason}.")
        if reason == COUNTER:  # only its values say so
            warn(table.notes[-1], InputWarning)
    table.keep(channels)
    habits["spelling"] = _set_times(table, time, columns, labels, habits)
    return habits | {"clock": table.clock and list(table.clock)}


def follow_habits(table: Table, habits: dict[str, Any]) -> None:
    """Read a new table as the training data was read. It may lack the columns left out of that."""
    channels, names = habits["channels"], list(map(str, table.names))
    found = {p: names.index(name) for p, name in habits["left_out"] if name in names}
    is_by_name = table.source.stack.is_named and set(channels or [None]) <= set(names)
    if not is_by_name:
        found = {p: p for p, _ in habits["left_out"] if len(names) == habits["width"]}
    others = [p for p, name in enumerate(names) if is_by_name and name not in channels]
    columns, labels = _with_levels(table, {p: table.columns[p] for p in {*found.values(), *others}})
    time, times = {part: found.get(p, -1) for part, p in habits["time"].items()}, set[int]()
    if not time or min(time.values()) < 0 or set(others) - set(found.values()):
        time, times = find_time(columns, labels, table.timeline)
    table.keep([p for p in range(len(names)) if p not in times and p not in found.values()])
    _set_times(table, time, columns, labels, habits)


def check_habits(habits: dict[str, Any], n_channels: int) -> None:
    """Refuse stored habits that do not fit together."""
    require(habits.keys() == PLAIN_HABITS.keys(), "its way to read a table lacks a part")
    if habits["codes"] is not None:
        require(len(habits["codes"]) == n_channels, "it has missing codes for other channels")
    if habits["clock"] is not None:
        step, hole, pauses, _ = habits["clock"]
        require(step >= 0 and hole > 0, "its clock runs backwards")
        check_array("its clock's pauses", np.array(pauses, int).ravel(), "int", (None,), 0, WEEK)


def _with_levels(table: Table, columns: dict[int, Any]) -> tuple[dict[int, Any], list[Any]]:
    """Add the levels of the index that name no subject, and let the last of them label the rows."""
    index, keys = table.source.stack.labels, table.subjects.names if table.subjects else []
    levels = [] if index is None else [index.get_level_values(n) for n in range(index.nlevels)]
    levels = [level for level in levels if level.name is None or level.name not in keys]
    if levels:
        table.index = levels[-1]
        table.has_labels = levels[-1].name is not None or levels[-1].dtype.kind not in "iu"
    added = {n - len(levels): plain_column(level) for n, level in enumerate(levels)}
    columns = {p: spelt_numbers(column) for p, column in (added | columns).items()}
    return columns, table.names + [level.name for level in levels]


def _set_times(
    table: Table,
    time: dict[str, int],
    columns: dict[int, Any],
    labels: list[Any],
    habits: dict[str, Any],
) -> str | None:
    """Label the rows with their times, and order them. Return how the dates were spelt."""
    parts, spelling = {part: columns[p] for part, p in time.items()}, None
    if "date" in parts:
        parts["date"], spelling = parse_times(parts["date"], habits["spelling"])
    if "clock" in parts:
        parts["clock"] = parse_times(parts["clock"], is_clock=True)[0]
    if not parts or any(part is None for part in parts.values()):
        return None
    name = labels[next(iter(time.values()))] if len(time) == 1 else "time"
    table.index, table.has_labels = join_times(parts).rename(name), True
    table.is_timed = True
    if habits["follows_times"]:
        fitted = habits["clock"] and Clock(*habits["clock"])
        table.timeline, table.clock = follow_times(
            table.timeline, table.index, table.columns, fitted, habits["has_gaps"], table.notes
        )
    return spelling
