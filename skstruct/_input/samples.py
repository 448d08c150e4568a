"""From the containers that users bring to a plain list of samples."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN or one of pandas' markers for a missing value."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def is_data_frame(value: Any) -> bool:
    """Tell whether a value is a table of pandas, polars or Arrow."""
    return hasattr(value, "columns") and hasattr(value, "shape")


def is_series(value: Any) -> bool:
    """Tell whether a value is a column of pandas, polars or Arrow."""
    is_named = hasattr(value, "to_frame") and hasattr(value, "name") and hasattr(value, "to_list")
    return (is_named or hasattr(value, "to_pylist")) and not is_data_frame(value)


def as_samples(X: Any, keeps_series: bool = False) -> list[Any]:
    """Return the samples of X as a list: each a string, or a container for the model to read.

    A 2-D array or DataFrame holds one sample per row, unless it is a single column of texts or
    of containers. A sample that is a Series becomes a list, unless `keeps_series`.
    """
    _refuse_non_collection(X)
    X = X.to_pandas() if hasattr(X, "column_names") else X  # an Arrow table
    samples = _table_samples(X) if is_data_frame(X) or getattr(X, "ndim", 1) == 2 else listed(X)
    if not samples:
        raise ValueError("X is empty: it needs at least one sample.")
    return [
        sample
        if type(sample) is str or (keeps_series and is_series(sample))
        else _checked_sample(sample, position)
        for position, sample in enumerate(samples)
    ]


def _refuse_non_collection(X: Any) -> None:
    if isinstance(X, str | bytes):
        raise TypeError(
            "X is a single string, but it must be a list of samples: for one text, pass [text]."
        )
    if sparse.issparse(X):
        raise TypeError("X is one sparse matrix, but it must be a list of samples.")
    if isinstance(X, Mapping | Set):
        raise TypeError(
            f"X is a {type(X).__name__}, but it must be a list of samples, in order. "
            "For a data set from skstruct.datasets, pass its .data."
        )
    if not _is_container(X):
        raise TypeError(f"X must be a list of samples; got {X!r}.")


def _is_container(value: Any) -> bool:
    is_iterable = isinstance(value, Iterable) or hasattr(value, "__array__")
    return is_iterable and getattr(value, "ndim", 1) > 0


def listed(container: Any) -> list[Any]:
    """Return the items of a container; nullable integers stay integers."""
    if hasattr(container, "to_list") and hasattr(container, "name"):  # a pandas or polars Series
        return container.to_list()
    if hasattr(container, "to_pylist"):  # an Arrow array
        return container.to_pylist()
    return list(container if isinstance(container, Iterable) else np.asarray(container))


def _table_samples(table: Any) -> list[Any]:
    if not is_data_frame(table):
        rows = np.asarray(table) if isinstance(table, np.matrix) else table
        is_column = rows.shape[1] == 1 and rows.dtype.kind in "OUT"
        return list(rows[:, 0] if is_column and not _holds_only_numbers(rows[:, 0]) else rows)
    if table.shape[1] == 1:
        column = listed(table[table.columns[0]])
        if not _holds_only_numbers(column):
            return column
    rows = np.asarray(table)
    if rows.dtype.kind in "OUT" and not _holds_only_numbers(rows.ravel()):
        raise ValueError(
            f"X is a DataFrame with {table.shape[1]} columns, {list(table.columns)[:8]}. Pass the "
            "one column that holds the samples, or select it with a ColumnTransformer."
        )
    return list(rows)


def _holds_only_numbers(values: Iterable[Any]) -> bool:
    present = [value for value in values if not is_missing(value)]
    return bool(present) and not any(map(_is_container, present))


def _checked_sample(sample: Any, position: int) -> Any:
    if isinstance(sample, str):
        return str.__str__(sample)
    if is_missing(sample):
        raise ValueError(
            f"Sample {position} is missing ({sample!r}). Drop it, or put an empty sample there."
        )
    if isinstance(sample, bytes | bytearray):
        raise TypeError(f"Sample {position} is bytes: decode it to a string first.")
    if isinstance(sample, os.PathLike):
        raise TypeError(f"Sample {position} is a path: read the file, and pass its text.")
    if sparse.issparse(sample) or is_data_frame(sample):
        return sample
    if isinstance(sample, Mapping | Set) or not _is_container(sample):
        raise TypeError(
            f"Sample {position} must be a string or a sequence; got {type(sample).__name__} "
            f"{sample!r:.40}. If X is itself one sample, pass [X]."
        )
    return sample if isinstance(sample, np.ndarray | list) else listed(sample)
