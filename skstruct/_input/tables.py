"""Tables as people have them: rows of several subjects, and columns of several kinds."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from skstruct._core.ragged import to_ragged
from skstruct._input.cells import frame_columns, refuse_dates, spells_number, to_floats
from skstruct._input.samples import is_data_frame, listed
from skstruct._input.symbols import as_symbols, distinct_symbols

# Fewer distinct texts than this in a column are labels, however few its rows.
_FEW_LABELS = 20


class Samples(list[Any]):
    """Sequences. If they are the groups of one table, `order` has that table's row of each step."""

    order: np.ndarray | None = None
    keys: list[Any] | None = None
    key_names: Sequence[Any] = ()


def is_grouped(X: Any) -> bool:
    """Tell whether X is what pandas' `groupby` or polars' `group_by` returns."""
    return type(X).__name__.lower().endswith("groupby")


def as_list(names: Any) -> list[Any]:
    """Return a column's name, or several, as a list."""
    return [names] if isinstance(names, str | Integral) else list(names)


def whole_table(X: Any) -> Any:
    """Return the table behind a groupby object."""
    return X.head(len(X.obj)) if hasattr(X, "ngroup") else X.df


def read_grouped(X: Any) -> tuple[Any, list[Any], list[Any]]:
    """Return the table behind a groupby object less its keys, each row's key, and its names."""
    if hasattr(X, "ngroup"):
        numbers, groups = X.ngroup().to_numpy(float), X.count().index
        _refuse_missing_keys(np.isnan(numbers) | (numbers < 0))
        table = whole_table(X)
        table = table if is_data_frame(table) else table.to_frame()
        keys = X.keys if isinstance(X.keys, list) else [X.keys]
        names = [getattr(key, "name", key) for key in keys]
        used = [name for name in names if isinstance(name, str | Integral) and name in table]
        if len(groups) != numbers.max() + 1:  # it lists categories that have no rows
            return table.drop(columns=used), numbers.astype(int).tolist(), [None]
        return table.drop(columns=used), groups[numbers.astype(int)].tolist(), list(groups.names)
    if hasattr(X, "df") and hasattr(X, "by"):
        keys = X.df.select(*X.by)
        return X.df.drop(keys.columns, strict=False), keys.rows(), keys.columns
    raise TypeError(f"X is a {type(X).__name__}. Pass its groups as a list of tables.")


def list_groups(X: Any) -> Samples:
    """Return the groups of a groupby object, in the order in which it lists them."""
    table, keys, _ = read_grouped(X)
    if not hasattr(X, "ngroup"):
        return split_groups(table, keys, sort=not X.maintain_order)
    numbers = X.ngroup().tolist()
    groups, key_of = split_groups(table, numbers, sort=True), dict(zip(numbers, keys))
    groups.keys = [key_of[number] for number in sorted(key_of)]
    return groups


def take_keys(table: Any, group_by: Any) -> tuple[Any, list[Any]]:
    """Return the table without the columns that `group_by` names, and each row's subject."""
    names, keys, used = column_names(table), [], []
    for name in as_list(group_by):
        if name not in names and name in _index_names(table):
            keys.append(listed(table.index.get_level_values(name)))
        else:
            used.append(position_of(name, names, "group_by"))
            keys.append(listed(columns_of(table)[used[-1]]))
    keys = [as_symbols(key, 0) for key in keys]
    for key in keys:
        _refuse_missing_keys(np.array([value is None for value in key]))
    kept = [position for position in range(len(names)) if position not in used]
    if not kept:
        raise ValueError(f"X has no column besides those of group_by={group_by!r}.")
    return _indexer(table)[:, kept], keys[0] if len(keys) == 1 else list(zip(*keys))


def has_keys(table: Any, group_by: Any, n_channels: int) -> bool:
    """Tell whether new data name their subjects, or hold the channels alone."""
    names = as_list(group_by)
    return table.shape[1] != n_channels or any(name in _index_names(table) for name in names)


def _index_names(table: Any) -> list[Any]:
    return list(table.index.names) if hasattr(table, "iloc") else []


def _refuse_missing_keys(is_missing: np.ndarray) -> None:
    if is_missing.any():
        raise ValueError(f"Row {is_missing.argmax()} is in no group. Drop it, or give it one.")


def split_groups(table: Any, keys: list[Any], *, sort: bool = False) -> Samples:
    """Return each group's rows, in the table's order. Groups come sorted, or as first seen."""
    distinct = distinct_symbols([keys]) if sort else list(dict.fromkeys(keys))
    numbers = {key: number for number, key in enumerate(distinct)}
    codes = np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.bincount(codes).cumsum()[:-1])
    samples = Samples(_indexer(table)[rows] for rows in parts)
    samples.order, samples.keys = order, distinct
    return samples


def to_table_order(flat: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    """Put a result for each step, group by group, in the order of the table's rows."""
    if order is None:
        return flat
    result = np.empty_like(flat)
    result[order] = flat
    return result


def as_rows(rows: Any, names: list[Any] | None, n_channels: int, symbols: Any) -> Any:
    """Return a stream's input with a row per step, also if it is just one row."""
    if isinstance(rows, Mapping) or (
        hasattr(rows, "iloc") and rows.ndim == 1 and names and set(names) <= set(rows.index)
    ):
        if names is None:
            raise TypeError("The model's channels have no names: pass a row as a list.")
        if lacking := [name for name in names if name not in rows]:
            raise ValueError(f"Row 0 lacks {lacking[0]!r}. Write None for a missing value.")
        return np.array([to_ragged([rows[name] for name in names])])
    if isinstance(rows, str) or not hasattr(rows, "__iter__"):
        return [rows]
    if isinstance(rows, tuple) and symbols and all(map(np.isscalar, rows)) and rows in symbols:
        return [rows]
    if getattr(rows, "ndim", 1) != 1 or is_data_frame(rows):
        return rows if rows.shape else rows[None]
    cells = rows if isinstance(rows, np.ndarray) else listed(rows)
    is_flat = n_channels > 1 and len(cells) > 0 and np.ndim(cells[0]) == 0
    return [list(cells)] if is_flat else cells


def _indexer(table: Any) -> Any:
    return getattr(table, "iloc", table)


def columns_of(sample: Any) -> list[Any]:
    """Return the columns of a DataFrame, an array or a list of rows."""
    if is_data_frame(sample):
        return frame_columns(sample)
    table = sample if isinstance(sample, np.ndarray) else np.array(sample, dtype=object)
    return list(table.T) if table.ndim == 2 else [table]


def column_names(sample: Any) -> list[Any]:
    """Return the names of a DataFrame's columns, or else their positions."""
    return list(sample.columns if is_data_frame(sample) else range(len(columns_of(sample))))


def position_of(name: Any, names: list[Any], parameter: str) -> int:
    """Return the position of the column that a parameter names, or numbers."""
    if name in names:
        return names.index(name)
    if isinstance(name, Integral) and 0 <= int(name) < len(names):
        return int(name)
    raise ValueError(f"{parameter} names {name!r}, but the columns of X are {names!r:.200}.")


def column_kind(pieces: list[Any]) -> str:
    """Return "flag", "label" or "number" for a column, given its piece of each sequence.

    Text that is mostly numbers, or that hardly repeats, is no label. It will be refused.
    """
    dtypes = {str(piece.dtype).lower() for piece in pieces}
    if any(dtype.startswith(("cat", "enum")) for dtype in dtypes):
        return "label"
    if all(dtype.startswith("bool") for dtype in dtypes):
        return "flag"
    if not any(dtype.startswith(("obj", "str", "utf", "large_str", "<u")) for dtype in dtypes):
        return "number"
    values = [value for piece in pieces for value in as_symbols(listed(piece), 0)]
    values = [value for value in values if value is not None]
    if values and all(isinstance(value, bool) for value in values):
        return "flag"
    n_words = sum(isinstance(value, str) and not spells_number(value) for value in values)
    repeats = len(set(values)) <= max(_FEW_LABELS, len(values) // 2)
    return "label" if 2 * n_words > len(values) and repeats else "number"


def learn_labels(samples: list[Any], positions: list[int]) -> dict[int, list[Any]]:
    """Return the symbols of each of these columns."""
    tables = [columns_of(sample) for sample in samples if len(sample)]
    labels = {
        position: distinct_symbols(as_symbols(listed(table[position]), 0) for table in tables)
        for position in positions
    }
    for position in (position for position, symbols in labels.items() if not symbols):
        name = column_names(next(filter(len, samples)))[position]
        raise ValueError(f"Column {name!r} holds no label at all. Leave it out.")
    return labels


def code_labels(
    samples: list[Any], labels: Mapping[int, list[Any]], n_columns: int
) -> list[np.ndarray]:
    """Return each sequence as floats, in which a label is its code. An unseen one has the next."""
    codes = {
        position: {symbol: code for code, symbol in enumerate(symbols)} | {None: np.nan}
        for position, symbols in labels.items()
    }
    tables = []
    for number, sample in enumerate(samples):
        table = np.empty((len(sample), n_columns))
        columns = check_width(sample, number, n_columns)
        for position, (name, column) in enumerate(zip(column_names(sample), columns)):
            if position in codes:
                code, unseen = codes[position].get, len(labels[position])
                table[:, position] = [code(v, unseen) for v in as_symbols(listed(column), number)]
            else:
                refuse_dates(column, name, number)
                values = np.asarray(column)
                cells = (
                    values if values.dtype.kind in "biuf" else as_symbols(listed(column), number)
                )
                table[:, position] = to_floats(cells, number, [name])
        tables.append(table)
    return tables


def decode_labels(table: np.ndarray, labels: Mapping[int, list[Any]]) -> np.ndarray:
    """Undo `code_labels`, for labels that were seen."""
    cells = table.astype(object)
    for position, symbols in labels.items():
        cells[:, position] = to_ragged(symbols)[table[:, position].astype(int)]
    return cells


def check_width(sample: Any, number: int, n_columns: int) -> list[Any]:
    """Return the columns of a sequence, which has this many unless it is empty."""
    columns = columns_of(sample) if len(sample) else []
    if len(sample) and len(columns) != n_columns:
        raise ValueError(
            f"Sample {number} has {len(columns)} column(s), but the model has {n_columns}. If X is "
            "one sequence of shape (n_steps, n_columns), pass [X]."
        )
    return columns
