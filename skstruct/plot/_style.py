"""What the pictures share: colours, axes, and text that stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.preprocessing import minmax_scale
from sklearn.utils import check_array

from skstruct._core.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Without these, matplotlib would typeset a user's "$5 or $6" as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
INK = "#333333"

_MAX_LEGEND_ENTRIES = 30
# The Tableau 10 palette. Later labels take it again, blended with white (+) or black (-).
_PALETTE = "4e79a7 f28e2b 59a14f e15759 76b7b2 edc948 b07aa1 9c755f ff9da7 bab0ac".split()
_BLENDS = (0.0, 0.55, -0.4, 0.3, -0.65)


def colour(label: int) -> tuple[float, float, float]:
    """Return the RGB colour of a topic or state."""
    lap, index = divmod(label, len(_PALETTE))
    blend = _BLENDS[lap % len(_BLENDS)]
    red, green, blue = (
        part / 255 * (1 - abs(blend)) + max(blend, 0) for part in bytes.fromhex(_PALETTE[index])
    )
    return red, green, blue


def colour_image(labels: np.ndarray) -> np.ndarray:
    """Return the RGBA colour of each label; a negative label is transparent."""
    present, index = np.unique(labels, return_inverse=True)
    palette = np.array([(*colour(label), label >= 0) for label in present.tolist()])
    return palette[index.reshape(labels.shape)]


def printable(value: object) -> str:
    """Return a symbol or name as text, with blanks and control characters made visible."""
    text = str(value)
    if text and not text.strip(" "):
        return "\N{OPEN BOX}" * len(text)
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def get_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax`, or the Axes of a new figure of this size in inches."""
    if ax is None:
        require("plot", "matplotlib")
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(min(width, 40), min(height, 40)), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_readings(values: Any) -> np.ndarray:
    """Return measurements with a column for each channel."""
    table = check_array(values, dtype=float, ensure_2d=False, ensure_all_finite="allow-nan")
    return table.reshape(len(table), -1)


def stack_channels(ax: Axes, values: Any) -> np.ndarray:
    """Return several channels one below the other, each on its own scale, and name them."""
    if (table := as_readings(values)).shape[1] == 1:
        return table
    places, names = -np.arange(table.shape[1]), getattr(values, "columns", range(table.shape[1]))
    ax.set_yticks(places, list(map(printable, names)), **LITERAL)
    return 0.9 * (minmax_scale(table) - 0.5) + places


def finish_time_axis(ax: Axes) -> Axes:
    """Write dates briefly, and leave no margin beside the data."""
    from matplotlib import dates

    if isinstance(locator := ax.xaxis.get_major_locator(), dates.DateLocator):
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, ax.xaxis.get_units()))
    ax.margins(x=0)
    return ax


def add_legend(ax: Axes, handles: Sequence[Any], names: Iterable[object], title: str) -> None:
    """Put a legend beside the Axes, unless it would be too long to read."""
    if not 0 < len(handles) <= _MAX_LEGEND_ENTRIES:
        return
    # The names go in afterwards, since matplotlib drops those that start with an underscore.
    legend = ax.legend(
        handles,
        ["name"] * len(handles),
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize="small",
        alignment="left",
    )
    for text, name in zip(legend.get_texts(), names):
        text.set(text=printable(name), **LITERAL)
