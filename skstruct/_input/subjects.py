"""Whose each row is: from `group_by`, or from a groupby object."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstruct._input.cells import to_codes
from skstruct._input.frames import Stack, plain_column
from skstruct._input.samples import is_data_frame
from skstruct._input.symbols import distinct_symbols


class Subjects(NamedTuple):
    """Each row's subject as an index into `keys`, and the names of the parts of a key."""

    numbers: np.ndarray
    keys: list[Any]
    names: list[Any]

    def as_first_seen(self) -> "Subjects":
        numbers, seen = pd.factorize(self.numbers)
        return Subjects(numbers, [self.keys[number] for number in seen], self.names)


def as_list(names: Any) -> list[Any]:
    """Return None, a column's name or several as a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str | Integral) else list(names)


def position_of(name: Any, names: list[Any], parameter: str) -> int:
    """Return the position of the column that a parameter names, or numbers."""
    if name in names:
        return names.index(name)
    if isinstance(name, Integral) and 0 <= int(name) < len(names):
        return int(name)
    raise ValueError(f"{parameter} names {name!r}, but the columns of X are {names!r:.200}.")


def is_grouped(X: Any) -> bool:
    """Tell whether X is what pandas' `groupby` or polars' `group_by` returns."""
    return type(X).__name__.lower().endswith("groupby")


def read_grouped(X: Any) -> tuple[Any, Subjects]:
    """Return the table behind a groupby object, and its subjects in the object's order."""
    if hasattr(X, "ngroup"):
        numbers, groups = X.ngroup().to_numpy(float), X.size().index
        _refuse_missing(np.isnan(numbers) | (numbers < 0))
        if not X.as_index:
            groups = X.obj.groupby(X.keys, sort=X.sort, observed=True).size().index
        elif len(groups) != numbers.max() + 1:  # it lists categories that have no rows
            groups = groups[X.size().to_numpy() > 0]
        numbers = np.unique(numbers, return_inverse=True)[1]
        return X.head(len(X.obj)), Subjects(numbers, groups.tolist(), list(groups.names))
    if not (hasattr(X, "df") and hasattr(X, "by")):
        raise TypeError(f"X is a {type(X).__name__}. Pass its groups as a list of tables.")
    keys = X.df.select(*X.by)
    subjects = _number([np.array(column.to_list(), object) for column in keys], keys.columns)
    if X.maintain_order:
        return X.df, subjects
    ranks = {key: rank for rank, key in enumerate(distinct_symbols([subjects.keys]))}
    numbers = np.array([ranks[key] for key in subjects.keys])[subjects.numbers]
    return X.df, Subjects(numbers, list(ranks), subjects.names)


def split_groups(table: Any, subjects: Subjects) -> list[Any]:
    """Return each subject's rows of a table, without the columns of the keys."""
    if is_data_frame(table):
        table = table[[name for name in table.columns if name not in subjects.names]]
    order = np.argsort(subjects.numbers, kind="stable")
    parts = np.split(order, np.bincount(subjects.numbers).cumsum()[:-1])
    return [getattr(table, "iloc", table)[rows] for rows in parts]


def find_subjects(stack: Stack, group_by: list[Any]) -> Subjects:
    """Read the columns or index levels that `group_by` names."""
    columns, names = [], []
    for name in group_by:
        if name not in stack.names and name in getattr(stack.labels, "names", ()):
            columns.append(plain_column(stack.labels.get_level_values(name)))  # type: ignore[union-attr]
        else:
            position = position_of(name, stack.names, "group_by")
            columns.append(stack.columns[position])
            name = stack.names[position]
        names.append(name)
    return _number(columns, names)


def _number(columns: list[Any], names: list[Any]) -> Subjects:
    numbers, parts = np.zeros(len(columns[0]), np.int64), [to_codes(c) for c in columns]
    for codes, symbols in parts:
        _refuse_missing(codes < 0)
        numbers = pd.factorize(numbers * len(symbols) + codes)[0]
    firsts = np.unique(numbers, return_index=True)[1]
    keys = [[symbols[code] for code in codes[firsts]] for codes, symbols in parts]
    return Subjects(numbers, keys[0] if len(keys) == 1 else list(zip(*keys)), names)


def _refuse_missing(is_missing: np.ndarray) -> None:
    if is_missing.any():
        raise ValueError(f"Row {is_missing.argmax()} is in no group. Drop it, or give it one.")
