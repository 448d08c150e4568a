"""What a column holds, and its cells as numbers or as codes."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from skstruct._input.samples import is_missing
from skstruct._input.symbols import as_symbols, distinct_symbols, encode_symbols

_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")
_KINDS = {
    "boolean": "flag",
    "categorical": "label",
    "integer": "integer",
    **dict.fromkeys(["floating", "mixed-integer-float", "decimal", "empty"], "number"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    "time": "time of day",
}


def kind_of(column: Any) -> str:
    """Return one of the values of `_KINDS`, or "text" for any other objects."""
    if column.dtype != object:
        return _KINDS.get(infer_dtype(column), "text")
    present = column[~pd.isna(column)]
    kind = _KINDS.get(infer_dtype(present), "text")
    return "number" if kind == "text" and is_numeric(present) else kind


def holds_labels(column: Any) -> bool:
    """Tell whether a column has categories, or text that is not mostly numbers."""
    if (kind := kind_of(column)) != "text":
        return kind == "label"
    some = [value for value in column[:: len(column) // 10_000 + 1] if not is_missing(value)]
    return 2 * sum(spells_number(value) or is_numeric([value]) for value in some) < len(some)


def is_numeric(values: Iterable[Any]) -> bool:
    return all(isinstance(value, Real | Decimal) or is_missing(value) for value in values)


def spells_number(value: Any) -> bool:
    return isinstance(value, str) and _NUMBER.fullmatch(value) is not None


def spelt_numbers(column: Any) -> Any:
    """Return text as numbers if it all spells them, and any other column as it is."""
    if column.dtype != object or not spells_number(column[pd.isna(column).argmin()]):
        return column
    try:
        return pd.to_numeric(column)
    except (TypeError, ValueError):
        return column


def place_of(row: int, offsets: np.ndarray) -> tuple[int, int]:
    """Return a row's sample, and its step in that."""
    sample = int(offsets.searchsorted(row, "right")) - 1
    return sample, int(row - offsets[sample])


def to_floats(column: Any, name: Any = 0, offsets: Any = None) -> np.ndarray:
    """Return a column as floats and durations in seconds, or name a cell that is no number."""
    if column.dtype.kind in "biuf":
        return column.astype(np.float64, copy=False)
    if set(map(type, column)) == {float}:  # as in a stream's row
        return np.asarray(column, np.float64)
    column = column.astype(object) if isinstance(column, pd.Categorical) else column
    if (kind := kind_of(column)) == "duration":
        return pd.to_timedelta(column).total_seconds().to_numpy()
    if kind not in ("flag", "integer", "number"):
        wrong = [row for row, value in enumerate(column) if not is_numeric([value])]
        # One dirty cell turns a whole CSV column into strings; it is the one to point at.
        row = next((row for row in wrong if not spells_number(column[row])), [*wrong, 0][0])
        sample, step = place_of(row, offsets)
        raise ValueError(
            f"Step {step} of sample {sample} holds {column[row]!r:.40} in channel {name!r}, but "
            "measurements must be numbers. Mend the cell. If the column holds labels, give it "
            "emission={column: 'categorical'}."
        )
    try:
        with np.errstate(over="ignore"):
            return np.where(pd.isna(column), np.nan, column).astype(np.float64)
    except OverflowError:
        raise ValueError(f"Channel {name!r} holds a number too large for a float.") from None


def to_codes(
    column: Any, vocabulary: Mapping[Any, int] | None = None, missing: Iterable[Any] = ()
) -> tuple[np.ndarray, list[Any]]:
    """Return each cell's int32 code, and the symbols; without a vocabulary, learn one.

    A missing cell has the code -1, and an unseen symbol the one after the last.
    """
    places, cells = (slice(None), column) if column.dtype == object else _factorize(column)
    symbols, gaps = as_symbols(cells, 0), dict.fromkeys([None, *missing], -1)
    if vocabulary is None:
        distinct = (symbol for symbol in distinct_symbols([symbols]) if symbol not in gaps)
        vocabulary = {symbol: code for code, symbol in enumerate(distinct)}
    codes = encode_symbols([symbols], {**vocabulary, **gaps}, len(vocabulary))[0]
    return codes[places], list(vocabulary)


def _factorize(column: Any) -> tuple[np.ndarray, list[Any]]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":  # pandas takes no others
        column = column.astype(f"{column.dtype.kind}8", copy=False)
    places, distinct = pd.factorize(column)
    return places, [*distinct.tolist(), None]
