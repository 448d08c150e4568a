"""From X, as one series, as several sequences or as a stream's next rows, to stacked columns."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skstruct._core.ragged import to_ragged
from skstruct._input.frames import Stack, is_labelled, stack_samples
from skstruct._input.samples import as_samples, is_data_frame, listed
from skstruct._input.subjects import Subjects, is_grouped, read_grouped, split_groups


class Source(NamedTuple):
    """X's samples as they were given, of which a series has one, and their rows.

    `keys` name the sequences, if pandas or a groupby object does.
    """

    given: list[Any]
    stack: Stack
    subjects: Subjects | None = None
    keys: list[Any] | None = None


def read_sequences(X: Any, split: Any, keeps_tuples: bool) -> Source:
    """Read a collection of sequences, or the groups of a groupby object."""
    keys = X.index.to_flat_index().tolist() if hasattr(X, "iloc") else None
    if is_grouped(X):
        table, subjects = read_grouped(X)
        X, keys = split_groups(table, subjects), subjects.keys
    samples = as_samples(X, keeps_series=True)
    return Source(samples, stack_samples(samples, split, keeps_tuples), keys=keys)


def read_series(X: Any, keeps_tuples: bool) -> Source:
    """Read one table with a row per step, or that behind a groupby object."""
    subjects = None
    if is_grouped(X):
        X, subjects = read_grouped(X)
        subjects = subjects.as_first_seen()
    _refuse_non_series(X)
    sample = X if is_labelled(X) or isinstance(X, np.ndarray) else as_samples([X])[0]
    if isinstance(sample, list) and sample and len(getattr(sample[0], "shape", ())) > 1:
        raise ValueError(
            "X is a list of tables, but with layout='series' it must have a row per step. For "
            "several sequences use layout='sequences'."
        )
    shape = getattr(sample, "shape", None) or (len(sample),)
    if len(shape) > 2:
        raise ValueError(
            f"With layout='series', X must have shape (n_steps, n_channels); got {shape}. For "
            "several sequences use layout='sequences'."
        )
    if 0 in (shape := (*shape, 1)[:2]):
        raise ValueError(
            f"X is empty: found {shape[0]} step(s) and {shape[1]} feature(s) (shape={shape}) "
            "while a minimum of 1 is required."
        )
    return Source([sample], stack_samples([sample], list, keeps_tuples), subjects)


def _refuse_non_series(X: Any) -> None:
    if isinstance(X, str | bytes):
        raise TypeError(
            "X is a single string, but with layout='series' it must have a row per step: pass a "
            "list of symbols, or pass [text] with layout='sequences'."
        )
    if sparse.issparse(X):
        raise TypeError("X is a sparse matrix, but a series must be dense: call X.toarray().")
    is_ordered = isinstance(X, Iterable) or hasattr(X, "__array__")
    if isinstance(X, Mapping | set) or not is_ordered or getattr(X, "ndim", 1) == 0:
        raise TypeError(f"X must be an array with a row per step; got {X!r:.60}.")


def as_rows(rows: Any, names: list[Any] | None, n_channels: int, symbols: Any) -> Any:
    """Return a stream's input with a row per step, also if it is just one row."""
    if isinstance(rows, Mapping) or (
        isinstance(rows, pd.Series) and names and set(names) <= set(rows.index)
    ):
        if names is None:
            raise TypeError("The model's channels have no names: pass a row as a list.")
        if lacking := [name for name in names if name not in rows]:
            raise ValueError(f"Row 0 lacks {lacking[0]!r}. Write None for a missing value.")
        return to_ragged([rows[name] for name in names])[None]
    if isinstance(rows, str) or not (hasattr(rows, "__iter__") or is_data_frame(rows)):
        return [rows]
    if isinstance(rows, tuple) and symbols and all(map(np.isscalar, rows)) and rows in symbols:
        return [rows]
    if getattr(rows, "ndim", 1) != 1 or is_data_frame(rows):
        return rows if rows.shape else rows[None]
    if is_labelled(rows) and (n_channels == 1 or isinstance(rows, np.ndarray)):
        return rows
    cells = rows if isinstance(rows, np.ndarray) else listed(rows)
    if n_channels == 1 or not len(cells) or np.ndim(cells[0]):
        return cells
    return cells[None] if isinstance(cells, np.ndarray) else [cells]
