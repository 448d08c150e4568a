"""Pictures of the structure found in samples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np

from skstruct._adaptor._segments import Segment
from skstruct._adaptor._tree import Tree
from skstruct._core.parameters import check_value, integer
from skstruct._core.ragged import runs
from skstruct._input.symbols import clean_text
from skstruct.plot._style import (
    INK,
    LITERAL,
    add_legend,
    as_readings,
    colour,
    colour_image,
    finish_time_axis,
    get_axes,
    printable,
    stack_channels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_PIXELS = 1000
_MAX_BOXES = 2000
_GREY = 9


def bands(
    labels: Any,
    names: Sequence[Any] | None = None,
    *,
    sample_names: Sequence[Any] | None = None,
    normalize: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each document or sequence as a row of coloured bands, one per topic or state.

    Parameters
    ----------
    labels : sequence of int arrays
        `labels_`, or the result of `predict`.
    names : sequence, default=None
        The legend's name for each label: a string or a list of words, as from `top_words`.
    sample_names : sequence of str, default=None
        A name for each row.
    normalize : bool, default=True
        Stretch all rows to one length.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    rows = [_as_labels(row) for row in labels]
    longest = max(map(len, rows), default=0)
    if longest == 0:
        raise ValueError("There are no labels to draw.")
    centres = (np.arange(_BAND_PIXELS) + 0.5) / _BAND_PIXELS
    pixels = np.full((len(rows), _BAND_PIXELS), -1)
    for line, row in zip(pixels, rows):
        positions = (centres * (len(row) if normalize else longest)).astype(int)
        line[positions < len(row)] = row[positions[positions < len(row)]]

    present = np.unique(np.concatenate(rows)).tolist()
    named_rows = 0 if sample_names is None else len(rows)
    ax = get_axes(ax, 9, max(3.5, 0.8 + 0.2 * max(named_rows, min(len(present), 30))))
    extent = (0, 1 if normalize else longest, len(rows) - 0.5, -0.5)
    ax.imshow(colour_image(pixels), aspect="auto", interpolation="nearest", extent=extent)
    ax.set_xlabel("relative position" if normalize else "position")
    if sample_names is None:
        ax.set_ylabel("sample")
        ax.locator_params(axis="y", integer=True)
    else:
        ax.set_yticks(range(len(rows)), list(map(printable, sample_names)), **LITERAL)
    entries = present if names is None else [f"{n}: {_joined(names[n])}" for n in present]
    add_legend(ax, [ax.fill([], [], color=colour(n))[0] for n in present], entries, "")
    return ax


def series(values: Any, states: Any, *, times: Any = None, ax: Axes | None = None) -> Axes:
    """Draw a series as lines over a background shaded by state.

    Parameters
    ----------
    values : array-like or DataFrame of shape (n_steps,) or (n_steps, n_channels)
        The measurements. NaN leaves a gap. Several channels are stacked, each on its own scale.
    states : int array of shape (n_steps,)
        The state of each step.
    times : array-like of shape (n_steps,), default=None
        Numbers or dates for the horizontal axis. The default is the number of the step.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    states = _as_labels(states)
    table = as_readings(values)
    times = np.arange(len(table)) if times is None else np.asarray(times)
    if len(times) and (isinstance(times[0], str) or hasattr(times[0], "to_timestamp")):
        raise TypeError(
            f"times must be numbers or dates; got {times[0]!r:.40}. Convert strings with "
            "pandas.to_datetime, and periods with their to_timestamp."
        )
    if not len(table) == len(states) == len(times):
        raise ValueError(
            f"There are {len(table)} values, {len(states)} states and {len(times)} times, but "
            "there must be one of each per step."
        )
    for step, time in enumerate(times):
        if time is None or time != time:
            raise ValueError(f"The time of step {step} is missing. Fill it in, or drop that row.")
    ax = get_axes(ax, 10, max(3, 1 + 0.45 * table.shape[1]))
    table = stack_channels(ax, values)
    for line, readings in zip(ax.plot(times, table, color=INK, linewidth=0.8), table.T):
        is_gap = np.pad(np.isnan(readings), 1, constant_values=True)
        is_lone = is_gap[:-2] & ~is_gap[1:-1] & is_gap[2:]  # no line reaches such a reading
        if is_lone.any():
            line.set(marker=".", markersize=3, markevery=is_lone.tolist())

    edges = np.append(ax.convert_xunits(times), ax.convert_xunits(times[-1:]))
    spans: dict[int, list[tuple[float, float]]] = {n: [] for n in np.unique(states).tolist()}
    for state, start, stop in runs(states):
        spans[state].append((edges[start], edges[stop] - edges[start]))
    full_height: dict[str, Any] = {
        "transform": ax.get_xaxis_transform(),
        "alpha": 0.55,
        "zorder": 0,
    }
    ax.set_ylim(ax.get_ylim())  # the shades must not stretch it
    shades = [
        ax.broken_barh(found, (0, 1), facecolor=colour(state), **full_height)
        for state, found in spans.items()
    ]
    add_legend(ax, shades, spans, "state")
    return finish_time_axis(ax)


def segments(found: Any, *, width: int = 72, ax: Axes | None = None) -> Axes:
    """Draw words or morphemes as text in boxes, with a gap between samples.

    Parameters
    ----------
    found : sequence of lists
        A segmenter's `labels_`, or the result of `predict`. That of `segment` gives each kind
        a colour. Scripts that matplotlib's font lacks need `rcParams["font.family"]`.
    width : int, default=72
        The length of a line, in characters.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    check_value("width", width, [integer(1)])
    if any(isinstance(sample, str | Segment) for sample in found):
        raise TypeError("Pass a list of segments for each sample, such as model.labels_[:1].")
    boxes = _fill_lines(found, width)
    if not 0 < len(boxes) <= _MAX_BOXES:
        raise ValueError(
            f"A picture holds 1 to {_MAX_BOXES:,} segments, not {len(boxes):,}. Pass a few "
            "samples, or use plot.html."
        )
    kinds, texts, lines, starts, sizes = zip(*boxes)
    named = sorted(set(kinds) - {None})
    colours = [colour(named.index(kind) if kind else _GREY if named else 0) for kind in kinds]
    right = max(width, *sizes)
    ax = get_axes(ax, 0.11 * right + 1.3 * bool(named), 0.2 + 0.32 * (lines[-1] + 1))
    bars = ax.barh(lines, np.array(sizes) - 0.3, 0.75, starts, color=colours, alpha=0.4)
    for text, bar in zip(texts, bars):
        x, y = bar.get_center()
        ax.text(x, y, text, ha="center", va="center", color=INK, **LITERAL)
    ax.set(xlim=(0, right), ylim=(lines[-1] + 0.5, -0.5))
    ax.set_axis_off()
    add_legend(ax, [bars[kinds.index(kind)] for kind in named], named, "")
    return ax


def _fill_lines(found: Any, width: int) -> list[tuple[Any, str, int, float, float]]:
    """Return each segment's kind, text, line, start and size. A sample that fits is not broken."""
    boxes, line, place = [], 0, 0.0
    for sample in found:
        texts = [printable(getattr(segment, "text", segment)) for segment in sample]
        sizes = [1.0 + len(t) + sum(east_asian_width(c) in "WF" for c in t) for t in texts]
        if place > 0 and place + sum(sizes) > width:
            line, place = line + 1, 0.0
        for segment, text, size in zip(sample, texts, sizes):
            if place > 0 and place + size > width:
                line, place = line + 1, 0.0
            boxes.append((getattr(segment, "label", None), text, line, place, size))
            place += size
        place += 2.0 * bool(texts)
    return boxes


def boundaries(symbols: Sequence[Any], probabilities: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the probability of a boundary in each gap between a sample's symbols.

    Parameters
    ----------
    symbols : str or list
        One sample. The whitespace of a string is left out, as the segmenter leaves it out.
    probabilities : array of shape (n_symbols - 1,)
        That sample's element of `predict_proba`.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    if isinstance(symbols, str):
        symbols = "".join(clean_text(symbols).split())
    if len(probabilities) != max(len(symbols) - 1, 0):
        raise ValueError(
            f"{len(symbols)} symbols have {len(symbols) - 1} gaps, but there are "
            f"{len(probabilities)} probabilities. If the symbols are words, pass them as a list."
        )
    texts = list(map(printable, symbols))
    widths = np.array([len(text) + 1.0 for text in texts])
    ends = widths.cumsum()
    ax = get_axes(ax, max(4, 1 + 0.11 * widths.sum()), 2.2)
    ax.bar(ends[:-1], probabilities, width=0.8, color=colour(0))
    ax.set_xticks(ends - widths / 2, texts, fontsize="large", **LITERAL)
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, max(widths.sum(), 1)), ylim=(0, 1.02), ylabel="P(boundary)")
    return ax


def tree(parse: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a parse tree, with its symbols along the bottom.

    Parameters
    ----------
    parse : Tree
        One element of the result of `parse`.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    if not isinstance(parse, Tree):
        raise TypeError(f"Pass one tree, such as model.parse(X)[0]; got {type(parse).__name__}.")
    texts, points, edges = _lay_out(parse)
    width, height = points.max(axis=0) + (points[:, 0].min(), 0)
    ax = get_axes(ax, max(3, 0.5 + 0.085 * width), 0.8 + 0.5 * height)
    for parent, child in edges:
        ax.plot(
            *np.transpose([points[parent] - (0, 0.2), points[child] + (0, 0.25)]), c="0.6", lw=1
        )
    for text, (x, y) in zip(texts, points):
        style = {"fontsize": "small", "color": colour(0)} if y else {"fontsize": "large"}
        ax.text(x, y, text, ha="center", va="center", **style, **LITERAL)
    ax.set(xlim=(0, width), ylim=(-0.4, height + 0.4))
    ax.set_axis_off()
    return ax


def _lay_out(root: Any) -> tuple[list[str], np.ndarray, list[tuple[int, int]]]:
    """Return each node's text and (x, y), x being in characters, and the (parent, child) edges."""
    nodes, edges = [root], []
    for parent, node in enumerate(nodes):  # the list grows, so parents precede their children
        for child in getattr(node, "children", ()):
            edges.append((parent, len(nodes)))
            nodes.append(child)
    texts = [printable(getattr(node, "label", node)) for node in nodes]

    inner_width, height = np.zeros(len(nodes)), np.zeros(len(nodes))
    width = np.array([len(text) + 1.5 for text in texts])
    for parent, child in reversed(edges):
        inner_width[parent] += width[child]
        width[parent] = max(width[parent], inner_width[parent])
        height[parent] = max(height[parent], height[child] + 1)
    centre, filled = width / 2, np.zeros(len(nodes))
    for parent, child in edges:
        centre[child] += centre[parent] - inner_width[parent] / 2 + filled[parent]
        filled[parent] += width[child]
    return texts, np.column_stack((centre, height)), edges


def _as_labels(labels: Any) -> np.ndarray:
    array = np.asarray(labels)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iub" or array.min() < 0)):
        raise ValueError(
            f"Each sample's labels must be a flat array of ints >= 0; got {labels!r:.60}."
        )
    return array.astype(np.int64)


def _joined(name: Any) -> str:
    return " ".join(map(printable, name)) if isinstance(name, list | tuple) else str(name)
