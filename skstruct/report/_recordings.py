"""The user's table, as the rows, times and channels of each sample that `to_frame` names."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstruct.report._findings import keyed_samples

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")


class Recording(NamedTuple):
    """One sample. `rows` numbers the rows of its table as `to_frame` does."""

    table: pd.DataFrame
    rows: np.ndarray


def as_table(sample: Any) -> pd.DataFrame:
    """Return any table, array or list as pandas'."""
    if hasattr(sample, "to_pandas"):
        return pd.DataFrame(sample.to_pandas())
    return pd.DataFrame(sample)


def subject_columns(model: Any, table: pd.DataFrame) -> list[Any]:
    """Return the names of the columns, or levels of the index, that part a series by subject."""
    by = [] if model.group_by is None else np.ravel(np.array(model.group_by, object)).tolist()
    by = [table.columns[key] if isinstance(key, int) and key not in table else key for key in by]
    return by if all(key in table or key in table.index.names for key in by) else []


def split_series(model: Any, X: Any) -> dict[Any, Recording]:
    """Return the subjects of a series by their keys."""
    table = as_table(X)
    if not (by := subject_columns(model, table)):
        return {0: Recording(table, np.arange(len(table)))}
    groups = table.groupby(by[0] if len(by) == 1 else by, sort=False, observed=True).indices
    table = table.drop(columns=by, errors="ignore")
    in_order = sorted(groups.items(), key=lambda group: group[1][0])
    return {key: Recording(table.iloc[rows], rows) for key, rows in in_order}


def list_sequences(X: Any) -> tuple[list[Any], Any]:
    """Return the keys of the sequences, and these in a form that `to_frame` numbers."""
    if not (hasattr(X, "ngroup") or hasattr(X, "maintain_order")):
        return keyed_samples(X)
    by = X.keys if hasattr(X, "ngroup") else X.df.select(*X.by).columns
    by = [getattr(key, "name", key) for key in (by if isinstance(by, list) else [by])]
    groups = {key[0] if isinstance(key, tuple) and len(key) == 1 else key: g for key, g in X}
    keys = list(groups) if hasattr(X, "ngroup") or X.maintain_order else sorted(groups)
    return keys, [as_table(groups[key]).drop(columns=by, errors="ignore") for key in keys]


def as_times(values: Any) -> pd.Index:
    """Return periods and date objects as timestamps."""
    times = pd.Index(values)
    if isinstance(times, pd.PeriodIndex):
        return times.to_timestamp()
    return pd.DatetimeIndex(times) if times.inferred_type == "date" else times


def find_times(table: pd.DataFrame, runs: pd.DataFrame) -> tuple[pd.Index, list[Any]] | None:
    """Return each row's time and the columns that hold it, if they give the times of the runs."""
    if "first_time" not in runs:
        return None
    ends = as_times(runs["first_time"]).min(), as_times(runs["last_time"]).max()
    for read, names in _ways_to_read_times(table):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
            times = as_times(pd.Series(read()).ffill().bfill())
            if isinstance(times, pd.DatetimeIndex) and ends[0].tz:
                times = (times if times.tz else times.tz_localize("UTC")).tz_convert(ends[0].tz)
            if times.dtype.kind in "iufmM" and (times.min(), times.max()) == ends:
                return times, names
    return None


def _ways_to_read_times(table: pd.DataFrame) -> Iterator[tuple[Any, list[Any]]]:
    columns = [*((None, table.index.get_level_values(n)) for n in range(table.index.nlevels))]
    columns += table.items()
    for name, column in columns:
        yield lambda column=column: column, [name]
    for name, column in columns:
        for options in ({}, {"dayfirst": True}, {"utc": True}):
            yield lambda column=column, options=options: pd.to_datetime(column, **options), [name]
        for other, clock in table.select_dtypes("timedelta").items():
            yield lambda column=column, clock=clock: column + clock, [name, other]
    parts = [name for name in table if str(name).lower() in _DATE_PARTS]
    yield lambda: pd.to_datetime(table[parts]), parts
