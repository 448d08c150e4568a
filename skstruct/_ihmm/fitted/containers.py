"""Results in the containers that the user brought."""

from typing import Any

import numpy as np

from skstruct._core.ragged import to_ragged
from skstruct._ihmm.fitted.forecast import continue_index
from skstruct._input.cells import frame_columns
from skstruct._input.samples import is_data_frame, listed


def forecast_like(sample: Any, rows: np.ndarray, columns: list[Any]) -> Any:
    """Return a sequence's forecast as a DataFrame, if it came from pandas or as one."""
    if hasattr(sample, "iloc"):
        import pandas

        return pandas.DataFrame(rows, continue_index(sample.index, len(rows)), columns)
    return type(sample)(dict(zip(map(str, columns), rows.T))) if is_data_frame(sample) else rows


def stack_subjects(forecasts: list[Any], keys: list[Any], names: list[Any]) -> Any:
    """Return the subjects' forecasts one below the other, with their keys if they are tables."""
    if hasattr(forecasts[0], "iloc"):
        import pandas

        return pandas.concat(forecasts, keys=keys, names=names or None)
    if not is_data_frame(forecasts[0]):
        return np.vstack(forecasts)
    import polars

    tables = []
    for table, key in zip(forecasts, keys):
        parts = zip(names, key if isinstance(key, tuple) else [key])
        tables.append(table.select(*(polars.lit(v).alias(n) for n, v in parts), polars.all()))
    return polars.concat(tables)


def fill_like(sample: Any, fills: dict[int, tuple[np.ndarray, Any]]) -> Any:
    """Return a copy of a sequence or table in which each given column has values at some rows.

    The values are an array of floats, or a list of symbols.
    """
    if isinstance(sample, str):
        return sample
    if is_data_frame(sample):
        columns = frame_columns(sample)
        table = sample.copy() if hasattr(sample, "iloc") else sample.clone()
        replace = table.isetitem if hasattr(sample, "iloc") else table.replace_column
        for position, fill in fills.items():
            replace(position, _filled_series(columns[position], *fill))
        return table
    if hasattr(sample, "to_list") and hasattr(sample, "name"):
        return _filled_series(sample, *fills[0]) if fills else sample[:]
    if isinstance(sample, list | tuple) and any(isinstance(v, list) for _, v in fills.values()):
        is_flat = not any(isinstance(row, list | np.ndarray) for row in sample)
        cells = to_ragged(sample) if is_flat and set(fills) == {0} else np.array(sample, object)
    else:
        cells = np.array(sample, dtype=object if isinstance(sample, list | tuple) else None)
    if fills and cells.dtype.kind in "biu":  # only a masked array of these has gaps
        cells = cells.astype(
            float if isinstance(next(iter(fills.values()))[1], np.ndarray) else int
        )
    for position, (rows, values) in fills.items():
        cells.reshape(len(cells), -1)[rows, position] = to_ragged(values)
    return cells.tolist() if isinstance(sample, list | tuple) else cells


def _filled_series(column: Any, rows: np.ndarray, values: Any) -> Any:
    """Keep the dtype if it can hold the values: integers become floats, since means are."""
    cells, dtype = to_ragged(listed(column)), column.dtype
    cells[rows] = to_ragged(values)
    kind = str(dtype).lower()
    if isinstance(values, np.ndarray):
        cells = cells.astype(float)
        if kind.startswith("bool"):
            cells = cells > 0.5
        elif not kind.startswith("float"):
            dtype = None
    elif kind.startswith(("float", "null", "enum")):
        dtype = None
    elif kind == "category":
        dtype = column.cat.add_categories(list(set(values) - set(dtype.categories))).dtype
    if hasattr(column, "iloc"):
        return type(column)(cells.tolist(), column.index, dtype, column.name)
    return type(column)(column.name, cells.tolist(), dtype)
