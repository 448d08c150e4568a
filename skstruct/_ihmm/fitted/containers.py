"""Results in the containers that the user brought."""

from typing import Any

import numpy as np
import pandas as pd

from skstruct._core.ragged import split_flat, to_ragged
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._input.ahead import continue_index
from skstruct._input.cells import kind_of
from skstruct._input.frames import as_pandas, is_labelled, plain_column
from skstruct._input.samples import is_data_frame, listed
from skstruct._input.subjects import is_grouped
from skstruct._input.tables import Table

_LONGEST_SEASON = 1500
Fills = dict[int, tuple[np.ndarray, Any]]


def histories(steps: Corpus) -> list[np.ndarray]:
    """Return what each sample's forecast continues: its last sequence, and what lags can reach."""
    sequences, gaps, found = split_flat(*steps[:2]), steps.timeline.gaps, []
    for number in np.flatnonzero(np.diff(steps.timeline.samples, append=-1)):
        values = sequences[number]
        while values.ndim == 2 and len(values) + gaps[number] < _LONGEST_SEASON:
            blank = np.full((int(gaps[number]), values.shape[1]), np.nan)
            values, number = np.vstack((sequences[number - 1], blank, values)), number - 1
        found.append(values)
    return found


def forecasts_like(table: Table, forecasts: list[np.ndarray], columns: list[Any]) -> list[Any]:
    """Return each sample's forecast as the kind of table that it was, or a series' as one."""
    timeline, subjects, given = table.timeline, table.subjects, table.source.given
    if subjects is not None and not is_labelled(given[0]):
        return [np.vstack(forecasts)]
    edges = timeline.offsets[timeline.samples.searchsorted(np.arange(len(forecasts) + 1))]
    results = []
    for number, (rows, ahead) in enumerate(zip(split_flat(timeline.rows, edges), forecasts)):
        sample = given[0 if subjects else number]
        if hasattr(sample, "iloc") or is_data_frame(sample):
            index = table.index
            # Picking rows loses the frequency of an index.
            if index is not None and not np.array_equal(rows, np.arange(len(index))):
                index = index[rows[rows >= 0]]
            if len(given) > 1 and isinstance(getattr(sample, "index", None), pd.DatetimeIndex):
                index = sample.index if index.equals(sample.index) else index  # type: ignore[union-attr]
            ahead = pd.DataFrame(ahead, continue_index(index, len(ahead), table.clock), columns)
        results.append(ahead)
    if subjects is not None:
        names = subjects.names
        results = [pd.concat(map(pd.DataFrame, results), keys=subjects.keys, names=names)]
    return [
        _from_pandas(sample, _without_index(result))
        if is_data_frame(sample) and not hasattr(sample, "iloc")
        else result
        for sample, result in zip(given, results)
    ]


def _without_index(frame: pd.DataFrame) -> pd.DataFrame:
    levels = [name for name in frame.index.names if name not in (None, "steps ahead")]
    return (frame.reset_index(levels) if levels else frame).reset_index(drop=True)


def _from_pandas(sample: Any, frame: pd.DataFrame) -> Any:
    if hasattr(sample, "to_pylist"):
        return type(sample).from_pandas(frame.rename(columns=str), preserve_index=False)
    return type(sample)({str(name): column.tolist() for name, column in frame.items()})


def filled_like(
    table: Table, steps: Corpus, filled: np.ndarray, labels: dict[int, list[Any]]
) -> list[Any]:
    """Return each given sample with these values in its gaps."""
    is_missing = np.isnan(steps.values) if steps.values.ndim == 2 else steps.values[:, None] < 0
    pieces = (
        split_flat(cells[table.timeline.steps], table.source.stack.offsets)
        for cells in (is_missing, filled.reshape(is_missing.shape))
    )
    results = []
    for sample, gaps, values in zip(table.source.given, *pieces):
        fills: Fills = {}
        for channel in np.flatnonzero(gaps.any(axis=0)).tolist():
            rows = np.flatnonzero(gaps[:, channel])
            own = values[rows, channel]
            own = [labels[channel][int(code)] for code in own] if channel in labels else own
            fills[table.positions[channel]] = rows, own
        results.append(_fill(sample, fills))
    return results


def as_matrix_like(X: Any, sequences: list[Any]) -> Any:
    """Return sequences as the rows of a matrix, if that is how they came."""
    if getattr(X, "ndim", 1) != 2 or is_grouped(X):
        return to_ragged(sequences)
    return type(X)(sequences, X.index, X.columns) if hasattr(X, "iloc") else np.array(sequences)


def _fill(sample: Any, fills: Fills) -> Any:
    """Return a copy in which columns have, at some rows, an array of floats or some symbols."""
    if isinstance(sample, str):
        return sample
    if is_labelled(sample):
        return _fill_table(sample, fills)
    if isinstance(sample, list) and any(isinstance(v, list) for _, v in fills.values()):
        is_flat = not any(isinstance(row, list | np.ndarray) for row in sample)
        cells = to_ragged(sample) if is_flat and set(fills) == {0} else np.array(sample, object)
    else:
        cells = np.array(sample, dtype=object if isinstance(sample, list) else None)
    if fills and cells.dtype.kind in "biu":  # they have gaps only if masked, or as a code
        are_numbers = isinstance(next(iter(fills.values()))[1], np.ndarray)
        cells = cells.astype(float if are_numbers else int)
    for position, (rows, values) in fills.items():
        values = pd.to_timedelta(values, "s") if cells.dtype.kind == "m" else to_ragged(values)
        cells.reshape(len(cells), -1)[rows, position] = values
    return cells.tolist() if isinstance(sample, list) else cells


def _fill_table(sample: Any, fills: Fills) -> Any:
    frame = as_pandas(sample).copy()
    for position, fill in fills.items():
        frame.isetitem(position, _filled_column(frame.iloc[:, position], *fill))
    if isinstance(sample, np.ndarray):
        return frame.to_records(index=False).view(type(sample))
    if isinstance(sample, pd.DataFrame | pd.Series | pd.Index):
        return frame if sample.ndim == 2 else frame.iloc[:, 0].rename(sample.name)
    if hasattr(sample, "to_pylist"):
        import pyarrow

        table = pyarrow.Table.from_pandas(frame, preserve_index=False)
        return table if is_data_frame(sample) else table.column(0)
    table = sample.clone() if is_data_frame(sample) else sample.to_frame()
    for position, (_, values) in fills.items():
        old, cells = table.to_series(position), frame.iloc[:, position].tolist()
        dtype = old.dtype if isinstance(values, list) and not old.dtype.is_numeric() else None
        table.replace_column(position, type(old)(old.name, cells, dtype))
    return table if is_data_frame(sample) else table.to_series()


def _filled_column(column: pd.Series, rows: np.ndarray, values: Any) -> pd.Series:
    """Keep the dtype if it can hold the values: integers become floats, since means are."""
    cells, dtype, kind = to_ragged(listed(column)), column.dtype, kind_of(plain_column(column))
    cells[rows] = pd.to_timedelta(values, "s") if kind == "duration" else to_ragged(values)
    if isinstance(values, np.ndarray):
        cells = cells.astype(float) > 0.5 if kind == "flag" else cells
        dtype = dtype if dtype.kind in "bf" else None
    elif isinstance(dtype, pd.CategoricalDtype):
        dtype = column.cat.add_categories(list(set(values) - set(dtype.categories))).dtype
    elif dtype.kind == "f":
        dtype = None
    return pd.Series(cells.tolist(), column.index, dtype, column.name)
