"""Recordings laid out along an axis, and what each regime's readings are like."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skstruct.report._findings import Signal
from skstruct.report._recordings import Recording, as_table, as_times, find_times

# Between two runs, a pause of this many usual intervals is drawn as a hole.
_HOLE = 2.5
# A rhythm holds this share of a run's variance, and repeats at least so often.
_RHYTHM_SHARE, _RHYTHM_REPEATS = 0.5, 3


def lay_out(
    model: Any,
    fill: Callable[[], list[pd.DataFrame]],
    samples: list[Recording],
    surprises: list[np.ndarray],
    runs: pd.DataFrame,
    events: pd.DataFrame,
    forecast: Any,
) -> tuple[Signal, pd.DataFrame, pd.DataFrame]:
    """Return the signal, and the runs and the events with their spans in its steps.

    `fill` gives the samples' tables after `impute`.
    """
    table = pd.concat([table for table, _ in samples if len(table)])
    rows = np.concatenate([rows for _, rows in samples])
    offsets = np.cumsum([0, *(len(rows) for _, rows in samples)])
    owners = np.repeat(np.arange(len(samples)), np.diff(offsets))
    found = None if _overlap_in_time(runs) else find_times(table, runs)
    times, time_columns = found or (pd.Index(rows + 1), [])
    instants = _as_numbers(times)
    order = np.lexsort((instants, owners))
    is_sorted = bool((np.diff(order) == 1).all())
    rows, instants = rows[order], instants[order]

    def in_steps(spans: pd.DataFrame) -> pd.DataFrame:
        edges = spans[["start", "stop"]].to_numpy(float) - [0, 1]
        if not is_sorted and len(spans):
            edges = np.column_stack([_as_numbers(spans[c]) for c in ("first_time", "last_time")])
        steps = np.empty((len(spans), 2), int)
        for sample, own in spans.groupby("sample").indices.items():
            along = (rows if is_sorted else instants)[offsets[sample] : offsets[sample + 1]]
            steps[own, 0] = along.searchsorted(edges[own, 0])
            steps[own, 1] = along.searchsorted(edges[own, 1], "right")
        return spans.assign(start=steps[:, 0], stop=steps[:, 1])

    runs = in_steps(runs).sort_values(["sample", "start"], kind="stable")
    intervals = np.diff(instants)
    forward = intervals[(np.diff(owners) == 0) & (intervals > 0)]
    interval, long = np.quantile(forward, [0.5, 0.9]) if len(forward) else (1.0, 1.0)
    starts = (offsets[runs["sample"]] + runs["start"].to_numpy())[runs["start"] > 0]
    holes = starts[intervals[starts - 1] > _HOLE * long] if found else starts[:0]

    names = getattr(model, "feature_names_in_", [c for c in table if c not in time_columns])
    channels, values = zip(*(_read_channel(name, table[name]) for name in names))
    filled = functools.cache(lambda: pd.concat(fill()))
    for name, channel, own in zip(names, channels, values):
        if table[name].dtype.kind in "iuf" and _may_hold_codes(own):
            with contextlib.suppress(ValueError):  # some models cannot impute
                is_code = (_read_channel(name, filled()[name])[1] != own) & np.isfinite(own)
                channel["codes"] = np.unique(own[is_code]).tolist()
    places = _on_the_wall(times)[order]
    outline = {
        "axis": {"M": "time", "m": "clock"}.get(times.dtype.kind, "number") if found else "row",
        "axisName": str(
            (times.name if times.dtype.kind in "iuf" else getattr(times, "tz", "")) or ""
        ),
        "interval": interval,
        "offsets": offsets.tolist(),
        "channels": [*channels, {"name": "surprise", "isSurprise": True}],
        "forecasts": _read_forecasts(forecast, list(names), times, places, offsets, interval),
    }
    columns = [column[order] for column in (*values, np.concatenate(surprises))]
    return Signal(columns, rows, places, holes, outline), runs, in_steps(events)


def _overlap_in_time(runs: pd.DataFrame) -> bool:
    """Tell whether a sample passes the same times twice, so that only its rows can order it."""
    if "first_time" not in runs:
        return False
    runs = runs.sort_values(["sample", "first_time"])
    firsts, lasts = runs["first_time"].array[1:], runs["last_time"].array[:-1]
    return bool(np.any((np.diff(runs["sample"]) == 0) & np.asarray(firsts < lasts)))


def _as_numbers(values: Any) -> np.ndarray:
    """Return numbers as they are, and times in milliseconds."""
    times = as_times(values)
    if isinstance(times, pd.DatetimeIndex):
        times = times - pd.Timestamp(0, tz=times.tz)
    return np.asarray(times / pd.Timedelta(1, "ms") if times.dtype.kind == "m" else times, float)


def _on_the_wall(times: pd.Index) -> np.ndarray:
    """Return times as the clocks of their own zone show them."""
    return _as_numbers(times.tz_localize(None) if getattr(times, "tz", None) else times)


def _read_channel(name: Any, column: pd.Series) -> tuple[dict[str, Any], np.ndarray]:
    channel = {"name": f"channel {name + 1}" if isinstance(name, int) else str(name)}
    if column.dtype.kind == "m":
        return {"name": f"{channel['name']} (seconds)"}, column.dt.total_seconds().to_numpy(float)
    try:
        return channel, column.astype("Float64").to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        codes, labels = pd.factorize(column)
        return channel | {"labels": list(map(str, labels))}, np.where(codes < 0, np.nan, codes)


def _may_hold_codes(values: np.ndarray) -> bool:
    """Tell whether one extreme value, such as -999, is common enough to set the scale."""
    extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    return any(
        abs(value) >= 9 and 2 < (values == value).sum() > len(values) / 200 for value in extremes
    )


def _read_forecasts(
    forecast: Any,
    names: list[Any],
    times: pd.Index,
    places: np.ndarray,
    offsets: np.ndarray,
    interval: float,
) -> list[dict[str, Any]]:
    """Return each sample's places ahead, and each channel's mean, lowest and highest quantile."""
    if forecast is None:
        return []
    is_stacked = len(getattr(forecast, "shape", ())) == 2
    table = as_table(forecast) if is_stacked else pd.concat(map(as_table, forecast))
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
        ahead = as_times(table.index.get_level_values(-1)[rows])
        counted = places[stop - 1] + interval * np.arange(1, len(rows) + 1)
        is_timed = ahead.dtype.kind == times.dtype.kind and times.dtype.kind in "mM"
        parts = [table.iloc[rows, columns].to_numpy(float) for columns in own]
        forecasts.append(
            {
                "places": (_on_the_wall(ahead) if is_timed else counted).tolist(),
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
