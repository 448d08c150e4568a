"""From the containers that hold steps to plain columns.

A column is a NumPy array or, for categories, dates and periods, a pandas array.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skstruct._core.ragged import offsets_of, to_ragged
from skstruct._input.cells import is_numeric
from skstruct._input.samples import is_data_frame, is_series, listed
from skstruct._input.symbols import as_symbols


class Stack(NamedTuple):
    """The rows of all samples end to end. Without `is_named`, the names are positions.

    `labels` is the index, if they all come from pandas.
    """

    columns: list[Any]
    names: list[Any]
    is_named: bool
    labels: pd.Index | None
    offsets: np.ndarray


def as_pandas(table: Any) -> pd.DataFrame:
    """Return a table or a series of pandas, polars or Arrow, or a record array, as a DataFrame."""
    if isinstance(table, pd.DataFrame | pd.Series | pd.Index):
        return pd.DataFrame(table)
    if isinstance(table, np.ndarray):
        return pd.DataFrame(table.ravel())
    if hasattr(table, "to_pylist"):
        return pd.DataFrame(table.to_pandas(integer_object_nulls=True, ignore_metadata=True))
    columns = table if is_data_frame(table) else [table]
    return pd.DataFrame({column.name: _from_polars(column) for column in columns})


def _from_polars(column: Any) -> pd.Series:
    """Its own `to_pandas` needs pyarrow, and makes floats of integers with gaps."""
    if str(column.dtype).startswith(("Cat", "Enum")):
        return pd.Series(column.to_list(), dtype="category")
    if column.dtype.is_nested() or (column.dtype.is_integer() and column.null_count()):
        return pd.Series(column.to_list(), dtype=object)
    values, zone = pd.Series(column.to_numpy()), getattr(column.dtype, "time_zone", None)
    return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values


def plain_column(values: pd.Series | pd.Index) -> Any:
    """Return a pandas column without its nullable or Arrow dtype; integers stay integers."""
    array = values.array
    if isinstance(values.dtype, pd.ArrowDtype):
        array = array.__arrow_array__().to_pandas(integer_object_nulls=True).array
    if isinstance(array, pd.Categorical | pd.arrays.DatetimeArray | pd.arrays.PeriodArray):
        return array
    if array.dtype.kind in "fcm" or (array.dtype.kind in "biu" and not array.isna().any()):
        return np.asarray(array)
    return np.asarray(array.astype(object))


def is_labelled(sample: Any) -> bool:
    """Tell whether a sample's columns have dtypes of their own."""
    return _has_names(sample) or is_series(sample)


def _has_names(sample: Any) -> bool:
    return is_data_frame(sample) or (isinstance(sample, np.ndarray) and bool(sample.dtype.names))


def stack_samples(samples: list[Any], split: Callable[[str], Any], keeps_tuples: bool) -> Stack:
    """Join the samples, of which `split` reads strings. With `keeps_tuples`, those are symbols."""
    blocks: list[Any] = [
        as_symbols(split(sample), number)
        if isinstance(sample, str)
        else _as_block(sample, number, keeps_tuples)
        for number, sample in enumerate(samples)
    ]
    offsets = offsets_of(map(len, blocks))
    filled = {number: block for number, block in enumerate(blocks) if len(block)}
    if all(isinstance(block, list) for block in filled.values()):
        cells = np.fromiter(chain.from_iterable(filled.values()), object, offsets[-1])
        return Stack([cells], [0], False, None, offsets)
    blocks = [to_ragged(b)[:, None] if isinstance(b, list) else b for b in filled.values()]
    names = _common_names(dict(zip(filled, blocks)))
    if all(isinstance(block, np.ndarray) for block in blocks):
        is_mixed = len({block.dtype.kind for block in blocks}) > 1
        cells = np.concatenate(blocks, dtype=object if is_mixed else None)
        return Stack(list(cells.T), names, False, None, offsets)
    frames = [pd.DataFrame(block).set_axis(range(len(names)), axis=1) for block in blocks]
    whole = pd.concat(frames) if len(frames) > 1 else frames[0]
    columns = [plain_column(column) for _, column in whole.items()]
    for position, (_, column) in enumerate(frames[0].items()):
        if isinstance(column.dtype, pd.CategoricalDtype):  # unequal categories are lost in a join
            columns[position] = pd.Categorical(columns[position])
    given = [samples[number] for number in filled]
    index = whole.index if all(hasattr(sample, "iloc") for sample in given) else None
    return Stack(columns, names, any(map(_has_names, given)), index, offsets)


def _common_names(blocks: dict[int, Any]) -> list[Any]:
    first = next(iter(blocks.values()))
    names = list(getattr(first, "columns", range(first.shape[1])))
    for number, block in blocks.items():
        if block.shape[1] != len(names):
            raise ValueError(
                f"Sample {number} has {block.shape[1]} channel(s), but the first has {len(names)}."
            )
        own = list(getattr(block, "columns", names))
        if are_words(own) and are_words(names):
            check_names(own, names, number)
        names = own if are_words(own) else names
    return names


def are_words(names: list[Any]) -> bool:
    """Tell whether these are the names of several columns, and not merely their numbers."""
    return len(names) > 1 and all(isinstance(name, str) for name in names)


def check_names(names: list[Any], expected: list[Any], number: int = 0) -> None:
    """Refuse a sample whose columns are named otherwise."""
    if names != expected:
        raise ValueError(
            f"Sample {number} has the columns {names!r:.200}, but the model's channels are "
            f"{expected!r:.200}. Select those, in that order, or pass arrays to match channels by "
            "position."
        )


def _as_block(sample: Any, number: int, keeps_tuples: bool) -> Any:
    """Return a DataFrame, a 2-D array, or a list of single values."""
    if sparse.issparse(sample):
        raise TypeError(f"Sample {number} is a sparse matrix, but a sequence must be dense.")
    if not isinstance(sample, list) and is_labelled(sample):
        frame = as_pandas(sample)
        if frame.shape[1] != 1 or not (len(frame) and np.ndim(frame.iat[0, 0])):
            return frame
        sample = listed(frame.iloc[:, 0])  # a column of rows
    if isinstance(sample, np.ma.MaskedArray):
        sample = sample.filled(np.nan) if sample.dtype.kind == "f" else sample.tolist()
    if not isinstance(sample, list):
        sample = np.asarray(sample)
        if sample.ndim > 2 or sample.dtype.kind == "c":
            raise ValueError(
                f"Sample {number} has shape {sample.shape} and dtype {sample.dtype}, but a "
                "sequence has shape (n_steps,) or (n_steps, n_channels). Complex data not "
                "supported."
            )
        if sample.dtype.kind in "biufmM":
            return sample if sample.ndim == 2 else sample[:, None]
        sample = sample.tolist()
    kinds = set(map(type, sample))
    if kinds <= {str, int}:
        return sample
    are_rows = all(issubclass(kind, list | tuple | np.ndarray) for kind in kinds)
    if not are_rows or (kinds == {tuple} and (keeps_tuples or not _hold_readings(sample))):
        return as_symbols(sample, number)
    sizes = [len(row) if getattr(row, "ndim", 1) == 1 else -1 for row in sample]
    if len(set(sizes)) > 1 or sizes[0] < 0:
        step = next((n for n, size in enumerate(sizes) if size != sizes[0]), 0)
        raise ValueError(
            f"The steps of sample {number} are not rows of one length, from step {step} on. If "
            "each is a sequence of its own, pass them as the samples of X, with layout='sequences'."
        )
    cells = as_symbols(list(chain.from_iterable(sample)), number)
    return to_ragged(cells).reshape(len(sample), sizes[0])


def _hold_readings(rows: list[tuple[Any, ...]]) -> bool:
    has_fraction = any(isinstance(cell, float) and cell % 1 > 0 for row in rows for cell in row)
    return has_fraction or all(map(is_numeric, rows))


def columns_of(sample: Any) -> list[Any]:
    """Return the columns of a table, an array or a list of rows."""
    if is_labelled(sample):
        return [column for _, column in as_pandas(sample).items()]
    table = sample if isinstance(sample, np.ndarray) else np.array(sample, dtype=object)
    return list(table.T) if table.ndim == 2 else [table]


def column_names(sample: Any) -> list[Any]:
    """Return the names of a table's columns, or else their positions."""
    return list(as_pandas(sample) if _has_names(sample) else range(len(columns_of(sample))))
