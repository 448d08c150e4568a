"""Recordings laid out along an axis, and what each regime's readings are like."""

import math
from typing import Any

import numpy as np
import pandas as pd

from skstruct._input.cells import kind_of, to_codes, to_floats
from skstruct._input.frames import as_pandas, plain_column
from skstruct._input.samples import is_data_frame
from skstruct._input.tables import Table
from skstruct._input.times import HOUR, in_seconds
from skstruct.report._findings import Signal

# A rhythm holds this share of a run's variance, and repeats at least so often.
_RHYTHM_SHARE, _RHYTHM_REPEATS = 0.5, 3


def lay_out(table: Table, used: np.ndarray, surprise: np.ndarray, forecast: Any) -> Signal:
    """Put the rows in the order in which the model reads them.

    `used` has the values that it reads at each step, and `surprise` an entry for each row.
    """
    timeline = table.timeline
    has_row = timeline.rows >= 0
    rows = timeline.rows[has_row]
    firsts = np.append(0, has_row.cumsum())[timeline.offsets]
    is_first = np.diff(timeline.samples, prepend=-1) > 0
    offsets = np.append(firsts[:-1][is_first], len(rows))
    own_rows = rows if table.subjects else rows - timeline.row_offsets[:-1].repeat(np.diff(offsets))
    axis, places = _axis(table, rows, offsets) or ("row", own_rows + 1.0)
    intervals = np.delete(np.diff(places, prepend=np.nan, append=np.nan), offsets)
    if axis == "row" and (intervals < 0).any():
        places = np.arange(1.0, len(rows) + 1)
    interval = np.median(intervals[intervals > 0]) if (intervals > 0).any() else 1.0

    channels, values = [], []
    for name, column, is_blank in zip(table.names, table.columns, np.isnan(used).T):
        channel, readings = _read_channel(name, column[rows])
        codes = np.unique(readings[is_blank[has_row] & ~np.isnan(readings)]).tolist()
        channels.append(channel | {"codes": codes} if codes else channel)
        values.append(readings)
    index: Any = table.index
    names = {"time": getattr(index, "tz", ""), "number": getattr(index, "name", "")}
    is_epoch = axis == "time" and kind_of(plain_column(index)) != "date"
    outline = {
        "axis": axis,
        "axisName": "UTC" if is_epoch else str(names.get(axis) or ""),
        "interval": interval,
        "offsets": offsets.tolist(),
        "channels": [*channels, {"name": "surprise", "isSurprise": True}],
        "forecasts": _read_forecasts(forecast, table.names, axis, places, offsets, interval),
    }
    return Signal([*values, surprise[rows]], own_rows, places, firsts[:-1][~is_first], outline)


def in_steps(spans: pd.DataFrame, table: Table, signal: Signal) -> pd.DataFrame:
    """Return spans of rows, such as runs and events, as spans of each sample's steps."""
    timeline, samples = table.timeline, spans["sample"].to_numpy(int)
    rows = timeline.rows[timeline.rows >= 0]
    ends = spans[["start", "stop"]].to_numpy(int) - [0, 1]
    ends += timeline.row_offsets[samples, None] * (table.subjects is None)
    steps = np.sort((timeline.rows >= 0).cumsum()[timeline.steps[ends]] - 1, axis=1)
    offsets = np.array(signal.outline["offsets"])
    # Among shuffled rows, a span's first and last row need not be its first and last in time.
    if "first_time" in spans and table.index is not None and (np.diff(signal.rows) < 0).any():
        times = table.index[rows]
        for span, sample, first, last in zip(steps, samples, spans.first_time, spans.last_time):
            if times[span[0]] != first:
                span[0] -= np.argmax(times[offsets[sample] : span[0] + 1][::-1] == first)
            if times[span[1]] != last:
                span[1] += np.argmax(times[span[1] : offsets[sample + 1]] == last)
    return spans.assign(
        start=steps[:, 0] - offsets[samples], stop=steps[:, 1] + 1 - offsets[samples]
    )


def _axis(table: Table, rows: np.ndarray, offsets: np.ndarray) -> tuple[str, np.ndarray] | None:
    """Return the kind of the rows' labels and their places, unless they run backwards."""
    if not table.has_labels or table.index is None:
        return None
    if (found := _places(table.index[rows])) is None:
        return None
    axis, places = found[0], pd.Series(found[1]).ffill().bfill().to_numpy()
    changes = np.delete(np.diff(places, prepend=np.nan, append=np.nan), offsets)
    is_rising = (changes >= (-1000 * HOUR if axis == "time" else 0)).all()  # but for the autumn
    return (axis, places) if is_rising else None


def _places(times: pd.Index) -> tuple[str, np.ndarray] | None:
    """Return numbers as they are, and times in milliseconds, as their own clocks show them."""
    kind = kind_of(plain_column(times))
    if kind not in ("date", "duration", "integer", "number") or times.isna().all():
        return None
    numbers, wall = in_seconds(times)
    if wall is not None:
        return "time", 1000 * wall
    return ("clock", 1000 * numbers) if kind == "duration" else ("number", numbers)


def _read_channel(name: Any, column: Any) -> tuple[dict[str, Any], np.ndarray]:
    name, kind = f"channel {name}" if isinstance(name, int) else str(name), kind_of(column)
    if kind in ("flag", "integer", "number", "duration"):
        return {"name": name + " (seconds)" * (kind == "duration")}, to_floats(column)
    codes, labels = to_codes(column)
    return {"name": name, "labels": list(map(str, labels))}, np.where(codes < 0, np.nan, codes)


def _read_forecasts(
    forecast: Any,
    names: list[Any],
    axis: str,
    places: np.ndarray,
    offsets: np.ndarray,
    interval: float,
) -> list[dict[str, Any]]:
    """Return each sample's places ahead, and each channel's mean, lowest and highest quantile."""
    if forecast is None:
        return []
    tables = [forecast] if len(getattr(forecast, "shape", ())) == 2 else forecast
    table = pd.concat(as_pandas(t) if is_data_frame(t) else pd.DataFrame(t) for t in tables)
    columns = list(map(str, table.columns))
    if isinstance(table.columns, pd.RangeIndex):
        own = np.array_split(range(len(columns)), len(names))
    else:
        own = [
            np.flatnonzero([c == str(name) or c.startswith(f"{name}_q0.") for c in columns])
            for name in names
        ]
    forecasts = []
    for rows, stop in zip(np.array_split(range(len(table)), len(offsets) - 1), offsets[1:]):
        ahead = _places(table.index.get_level_values(-1)[rows])
        counted = places[stop - 1] + interval * np.arange(1, len(rows) + 1)
        parts = [table.iloc[rows, columns].to_numpy(float) for columns in own]
        forecasts.append(
            {
                "places": (
                    ahead[1] if ahead and ahead[0] == axis != "number" else counted
                ).tolist(),
                "channels": [_mean_and_range(part) if part.size else None for part in parts],
            }
        )
    return forecasts


def _mean_and_range(forecast: np.ndarray) -> list[list[float]]:
    return [forecast[:, 0].tolist(), forecast.min(axis=1).tolist(), forecast.max(axis=1).tolist()]


def describe_kinds(signal: Signal, runs: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return for each regime the level, the spread and the rhythm of each channel."""
    firsts = np.array(signal.outline["offsets"])[runs["sample"]] + runs["start"].to_numpy()
    sizes = (runs["stop"] - runs["start"]).to_numpy()
    labels, names = pd.factorize(runs["name"])
    of_steps = labels[np.maximum(firsts.searchsorted(np.arange(len(signal.rows)), "right") - 1, 0)]
    details: dict[str, dict[str, Any]] = {}
    for label, name in enumerate(names):
        own = np.flatnonzero(labels == label)
        longest, steps = own[sizes[own].argmax()], np.flatnonzero(of_steps == label)
        run = slice(firsts[longest], firsts[longest] + sizes[longest])
        details[name] = {
            "facts": [
                _describe(channel, values[steps], values[run])
                for channel, values in zip(signal.outline["channels"][:-1], signal.values)
            ]
        }
    return details


def _describe(channel: dict[str, Any], values: np.ndarray, run: np.ndarray) -> list[str]:
    if not len(values := values[np.isfinite(values) & ~np.isin(values, channel.get("codes", []))]):
        return ["no readings", "", ""]
    if "labels" in channel:
        shares = np.bincount(values.astype(int)) / len(values)
        return [f"{channel['labels'][shares.argmax()]} ({shares.max():.0%})", "", ""]
    low, level, high = np.quantile(values, [0.05, 0.5, 0.95])
    # The spread says which digits matter.
    digits = max(0, 1 - math.floor(math.log10((high - low) / 2))) if high > low else None
    shown = [f"{v:,.12g}" if digits is None else f"{v:z,.{digits}f}" for v in (low, level, high)]
    spread = f"{shown[0]} to {shown[2]}" if high > low else "constant"
    return [shown[1], spread, _rhythm(np.nan_to_num(run.clip(low, high) - level))]


def _rhythm(run: np.ndarray) -> str:
    """Return the period of a run, if one narrow band of frequencies holds most of its variance."""
    if len(run) < 32 or not run.std():
        return ""
    power = np.abs(np.fft.rfft((run - run.mean()) * np.hanning(len(run)))) ** 2
    peak = int(power.argmax())
    band = np.arange(max(0, int(0.95 * peak) - 1), min(len(power), int(1.05 * peak) + 3))
    needed = _RHYTHM_SHARE + 12 / len(run)  # short noise often has a chance peak
    if peak < _RHYTHM_REPEATS or power[band].sum() <= needed * power.sum():
        return ""
    return f"{len(run) / np.average(band, weights=power[band]):,.1f}".removesuffix(".0")
