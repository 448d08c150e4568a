"""From the names that a user gives to some steps or units, to one code for each."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.ragged import offsets_of
from skstruct._input.samples import is_data_frame, is_missing, listed
from skstruct._input.symbols import normalize_text

UNKNOWN = -1


class Known(NamedTuple):
    """The sorted names, and an int32 index into them for all items end to end, or `UNKNOWN`."""

    codes: np.ndarray
    names: list[str]


def read_known(known: Any, lengths: Sequence[int] | np.ndarray, item: str) -> Known | None:
    """Read an element per sample: None, or a name for each `item`, such as "step" or "unit".

    Return None if nothing is known.
    """
    if known is None:
        return None
    samples = _elements(known, "known", f"an element per sample: None, or a name per {item}")
    if len(samples) != len(lengths):
        raise ValueError(
            f"known has {len(samples):,} elements, but X has {len(lengths):,} samples. Give one "
            "for each sample, with None for those of which nothing is known."
        )
    offsets = offsets_of(lengths)
    names: list[str | None] = [None] * offsets[-1]
    for position, (sample, length) in enumerate(zip(samples, lengths)):
        if not _is_unknown(sample):
            where = f"known[{position}]", f"sample {position}"
            names[offsets[position] : offsets[position + 1]] = _names(sample, length, item, *where)
    return _encode(names)


def read_known_rows(known: Any, n_rows: int) -> Known | None:
    """Read a name for each row of one table. Return None if nothing is known."""
    return None if known is None else _encode(_names(known, n_rows, "row", "known", "X"))


def complete_names(given: Sequence[str | None], made_up: Sequence[str]) -> np.ndarray:
    """Return `names_`: the given name or else the made-up one, changed if it is taken."""
    taken, names = set(given), list(given)
    for number, name in enumerate(made_up):
        if given[number] is None:
            while name in taken:
                name += "_"
            names[number] = name
            taken.add(name)
    return np.array(names, dtype=object)


def _elements(container: Any, where: str, wanted: str) -> list[Any]:
    if is_data_frame(container) and container.shape[1] == 1:
        container = container[container.columns[0]]
    is_ordered = isinstance(container, Iterable) and getattr(container, "ndim", 1) > 0
    if not is_ordered or isinstance(container, str | bytes | Mapping | Set):
        raise TypeError(f"{where} must be a list with {wanted}; got {container!r:.60}.")
    if type(container) is np.ndarray and container.dtype.kind == "U":
        # NumPy turns the marks of what is unknown into text, if they stand beside names.
        is_mark = np.isin(container, ["nan", str(UNKNOWN)])
        return np.where(is_mark, "", container).tolist()
    if isinstance(container, np.ndarray) or is_data_frame(container):
        return (container if isinstance(container, np.ndarray) else np.asarray(container)).tolist()
    return listed(container)


def _names(container: Any, length: int, item: str, where: str, owner: str) -> list[str | None]:
    values = _elements(container, where, f"a name for each {item} of {owner}")
    if len(values) != length:
        raise ValueError(
            f"{where} has {len(values):,} names, but {owner} has {length:,} {item}s. Give one for "
            f"each {item}, with None where it is not known."
        )
    if getattr(container, "shape", ())[1:] == (1,) and not is_data_frame(container):
        values = [row[0] for row in values]
    try:
        spelt = {value: _spell(value) for value in dict.fromkeys(values)}
    except TypeError:
        index = next(n for n, value in enumerate(values) if not _is_name(value))
        raise TypeError(
            f"{where} holds {values[index]!r:.40} at {item} {index}, but a name is a string or a "
            "number, or None where it is not known."
        ) from None
    return [spelt[value] for value in values]


def _is_name(value: Any) -> bool:
    return isinstance(value, str | Real | np.bool_) or is_missing(value)


def _is_unknown(value: Any) -> bool:
    return is_missing(value) or (isinstance(value, Real) and value == UNKNOWN)


def _spell(value: Any) -> str | None:
    """Give a name one spelling. A column of whole numbers with gaps arrives as floats."""
    if not _is_name(value):
        raise TypeError
    if _is_unknown(value):
        return None
    if isinstance(value, str):
        return normalize_text(str(value)).strip() or None
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value)


def _encode(names: list[str | None]) -> Known | None:
    distinct = sorted({name for name in names if name is not None})
    if not distinct:
        return None
    codes = {None: UNKNOWN} | {name: code for code, name in enumerate(distinct)}
    return Known(np.fromiter(map(codes.__getitem__, names), np.int32, len(names)), distinct)
