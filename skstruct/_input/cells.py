"""From the columns and cells of a table to numbers."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from skstruct._input.samples import is_missing

_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


def frame_columns(frame: Any) -> list[Any]:
    """Return the columns of a DataFrame, even if some share a name."""
    if hasattr(frame, "iloc"):
        return [column for _, column in frame.items()]
    return [frame[name] for name in frame.columns]


def refuse_dates(column: Any, name: Any, position: int) -> None:
    """Refuse a column of dates or durations."""
    if getattr(column.dtype, "kind", "") in ("m", "M") or np.asarray(column).dtype.kind in "mM":
        raise ValueError(
            f"Column {name!r} of sample {position} holds dates or durations, but measurements "
            "must be numbers. Make it the index or leave it out: each row is one step, whatever "
            "its time."
        )


def is_numeric(values: Iterable[Any]) -> bool:
    return all(isinstance(value, Real | Decimal) or is_missing(value) for value in values)


def spells_number(value: Any) -> bool:
    return isinstance(value, str) and _NUMBER.fullmatch(value) is not None


def to_floats(
    steps: np.ndarray | list[Any], position: int, channels: Sequence[Any] = (0,)
) -> np.ndarray:
    """Return the cells, which run through these channels step by step, or name a wrong one."""
    if isinstance(steps, list) and not set(map(type, steps)) <= {int, float, type(None)}:
        wrong = [index for index, value in enumerate(steps) if not is_numeric([value])]
        if wrong:
            # One dirty cell turns a whole CSV column into strings; it is the one to point at.
            index = next((index for index in wrong if not spells_number(steps[index])), wrong[0])
            step, channel = divmod(index, len(channels))
            raise ValueError(
                f"Step {step} of sample {position} holds {steps[index]!r:.40} in "
                f"channel {channels[channel]!r}, but measurements must be numbers. Mend the cell. "
                "If the column holds times, make it the index; if labels, give it "
                "emission={column: 'categorical'}."
            )
    try:
        with np.errstate(over="ignore"):
            return np.asarray(steps, dtype=np.float64)
    except OverflowError:
        raise ValueError(f"Sample {position} holds a number too large for a float.") from None
