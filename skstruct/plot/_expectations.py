"""Pictures of what is unusual in a series, and of what is expected of it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from skstruct._core.parameters import NONE, check_value, real
from skstruct._input.frames import column_names, columns_of
from skstruct._input.subjects import position_of
from skstruct.plot._style import (
    INK,
    LITERAL,
    add_legend,
    as_readings,
    colour,
    finish_time_axis,
    get_axes,
    printable,
    stack_channels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXPECTED, _UNUSUAL = colour(0), colour(3)


def surprise(
    surprises: Any, values: Any = None, *, threshold: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each step's surprise, below the readings if they are given.

    Parameters
    ----------
    surprises : array of shape (n_steps,)
        One sequence's result of `InfiniteHMM.surprise`. An entry for its end is drawn too.
    values : array-like or DataFrame of shape (n_steps,) or (n_steps, n_channels), default=None
        The readings. A pandas index of times or numbers becomes the horizontal axis.
    threshold : float, default=None
        Mark the steps whose surprise is above it.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes of the surprise.
    """
    check_value("threshold", threshold, [NONE, real(-np.inf)])
    if not len(surprises) or np.ndim(surprises[0]):
        raise ValueError("Pass the surprise of one sequence, such as model.surprise(X)[0].")
    surprises = np.asarray(surprises, float)
    table = None if values is None else as_readings(values)
    if table is not None and len(surprises) - len(table) not in (0, 1):
        raise ValueError(f"There are {len(table)} steps of values, but {len(surprises)} surprises.")
    times = _times(surprises if values is None else values)
    times = np.append(times, times[-1:])[: len(surprises)]
    is_unusual = surprises > (np.inf if threshold is None else threshold)
    dots: dict[str, Any] = {"ls": "", "marker": "o", "ms": 4, "color": _UNUSUAL}

    ax = get_axes(ax, 10, 2.4 if table is None else 4.4)
    if table is not None:
        ax.set_axis_off()
        whole, ax = ax, get_axes(ax.inset_axes((0, 0, 1, 0.38)), 0, 0)
    ax.plot(times, surprises, color=_EXPECTED, lw=0.8)
    ax.plot(times[is_unusual], surprises[is_unusual], **dots)
    if threshold is not None:
        ax.axhline(threshold, color=_UNUSUAL, lw=0.8, ls="--")
    ax.set_ylabel("surprise (nats)")
    if table is not None:
        above = get_axes(whole.inset_axes((0, 0.44, 1, 0.56), sharex=ax), 0, 0)
        above.tick_params(labelbottom=False)
        table = stack_channels(above, values)
        marked = np.flatnonzero(is_unusual[: len(table)])
        above.plot(times[: len(table)], table, color=INK, lw=0.8)
        above.plot(times[marked], table[marked], **dots)
        above.margins(x=0)
    return finish_time_axis(ax)


def forecast(
    values: Any, ahead: Any, *, filled: Any = None, channel: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw one channel's readings, and after them its forecast between its outer quantiles.

    Parameters
    ----------
    values : array-like or DataFrame of shape (n_steps,) or (n_steps, n_channels)
        The readings up to the forecast, or the last few of them.
    ahead : array or DataFrame
        One sequence's result of `InfiniteHMM.forecast`.
    filled : as `values`, default=None
        The result of `InfiniteHMM.impute` for those readings, to draw in their gaps.
    channel : str or int, default=None
        Its name or position. The default is the first.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    names = column_names(values) if np.ndim(values) == 2 else [getattr(values, "name", 0) or 0]
    position = 0 if channel is None else position_of(channel, names, "channel")
    readings = as_readings(columns_of(values)[position])[:, 0]
    means, *quantiles = _forecast_of(ahead, names, position).T
    times, later = _times(values), _times(ahead)
    if not hasattr(ahead, "iloc") or ahead.index.name == "steps ahead":
        times, later = np.arange(len(readings)), len(readings) + np.arange(len(means))

    ax = get_axes(ax, 10, 3)
    drawn: dict[str, Any] = {"readings": ax.plot(times, readings, color=INK, lw=0.9)[0]}
    if filled is not None:
        if len(filled) != len(readings):
            raise ValueError(f"There are {len(readings)} values, but {len(filled)} filled.")
        is_near_gap = np.convolve(np.isnan(readings), np.ones(3))[1:-1] > 0
        line = np.where(is_near_gap, as_readings(columns_of(filled)[position])[:, 0], np.nan)
        drawn["filled"] = ax.plot(times, line, color=colour(1), lw=1.5)[0]
    marker = "o" if len(means) == 1 else ""
    drawn["forecast"] = ax.plot(later, means, color=_EXPECTED, lw=1.5, marker=marker)[0]
    if len(quantiles) > 1:
        band = np.min(quantiles, axis=0), np.max(quantiles, axis=0)
        drawn["interval"] = ax.fill_between(later, *band, color=_EXPECTED, alpha=0.25)
    if isinstance(names[position], str):
        ax.set_ylabel(printable(names[position]), **LITERAL)
    add_legend(ax, list(drawn.values()), drawn, "")
    return finish_time_axis(ax)


def _forecast_of(ahead: Any, names: list[Any], position: int) -> np.ndarray:
    """Return one channel's columns: its mean, and then its quantiles."""
    if hasattr(ahead, "columns"):
        if getattr(getattr(ahead, "index", None), "nlevels", 1) > 1:
            raise ValueError("Pass the forecast of one subject, such as ahead.loc[subject].")
        name, columns = str(names[position]), list(map(str, ahead.columns))
        if name not in columns:
            raise ValueError(f"The forecast has no mean of {name!r}; choose another channel.")
        own = [n for n, c in enumerate(columns) if c == name or c.rpartition("_q")[0] == name]
        return np.column_stack([columns_of(ahead)[n] for n in own]).astype(float)
    if np.ndim(ahead) != 2 or np.shape(ahead)[1] % len(names):
        raise ValueError(
            f"Pass the forecast of one sequence of {len(names)} numeric channel(s), such as "
            "model.forecast(X, n_steps)[0]."
        )
    return np.split(np.asarray(ahead, float), len(names), axis=1)[position]


def _times(table: Any) -> np.ndarray:
    """Return a pandas index of times or numbers, and for anything else the steps' numbers."""
    if not hasattr(table, "iloc"):
        return np.arange(len(table))
    index = table.index.get_level_values(-1)
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    index = index.total_seconds() if index.dtype.kind == "m" else index
    return np.asarray(index) if index.dtype.kind in "Miuf" else np.arange(len(table))
