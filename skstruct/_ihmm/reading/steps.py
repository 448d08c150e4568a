"""From the sequences that users bring to flat arrays of codes or readings."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from skstruct._core.ragged import offsets_of
from skstruct._ihmm.reading.corpus import Corpus, make_corpus
from skstruct._input.cells import frame_columns, is_numeric, refuse_dates, to_floats
from skstruct._input.samples import as_samples, is_data_frame, listed
from skstruct._input.symbols import (
    as_symbols,
    distinct_symbols,
    encode_symbols,
    split_characters,
    split_lowercase_words,
    split_written_words,
)

MAX_CHANNELS = 500
MAX_READING = 1e100
MAX_COUNT = 1e12
MAX_STEPS = 2**31 - 2
ANALYZERS = {"word": split_lowercase_words, "char": split_characters}
_INFINITY = -2

Analyzer = Callable[[str], Iterable[Hashable]]
# A sequence is a list of hashable symbols, or a numeric array.
Steps = list[Any] | np.ndarray


def analyzer_of(analyzer: str | Analyzer, emission: Any) -> Analyzer:
    """Return the function that a value of the parameter stands for."""
    if analyzer == emission == "word":
        return split_written_words
    return ANALYZERS[analyzer] if isinstance(analyzer, str) else analyzer


def read_series(X: Any, keep_rows: bool = False) -> Any:
    """Return one series as a DataFrame or an array, of shape (n_steps, n_channels)."""
    if isinstance(X, str | bytes):
        raise TypeError(
            "X is a single string, but with layout='series' it must have a row per step: pass a "
            "list of symbols, or pass [text] with layout='sequences'."
        )
    if sparse.issparse(X):
        raise TypeError("X is a sparse matrix, but a series must be dense: call X.toarray().")
    if isinstance(X, Mapping | set) or not (isinstance(X, Iterable) or hasattr(X, "__array__")):
        raise TypeError(f"X must be an array with a row per step; got {X!r:.60}.")
    if not (is_data_frame(X) or isinstance(X, np.ndarray)):
        sample = as_samples([X])[0]
        if isinstance(sample, list) and sample and len(getattr(sample[0], "shape", ())) > 1:
            raise ValueError(
                "X is a list of tables, but with layout='series' it must have a row per step. For "
                "several sequences use layout='sequences'."
            )
        steps = _as_steps(sample, 0, keep_rows)
        X = steps if isinstance(steps, np.ndarray) else np.fromiter(steps, object, len(steps))
    if len(X.shape) == 1:
        X = X.reshape(-1, 1)
    if len(X.shape) != 2:
        raise ValueError(
            f"With layout='series', X must have shape (n_steps, n_channels); got {X.shape}. For "
            "several sequences use layout='sequences'."
        )
    if 0 in X.shape:
        raise ValueError(
            f"X is empty: found {X.shape[0]} step(s) and {X.shape[1]} feature(s) (shape={X.shape}) "
            "while a minimum of 1 is required."
        )
    return X


def channel_names(samples: list[Any], expected: list[str] | None) -> list[str] | None:
    """Return the column names that the samples' tables of several channels must all have."""
    for position, sample in enumerate(samples):
        names = list(sample.columns) if is_data_frame(sample) else []
        if len(names) > 1 and all(isinstance(name, str) for name in names):
            expected = expected or list(map(str, names))
            if names != expected:
                raise ValueError(
                    f"Sample {position} has the columns {names!r:.200}, but the model's channels "
                    f"are {expected!r:.200}. Select those, in that order, or pass arrays to match "
                    "channels by position."
                )
    return expected


def as_sequences(samples: list[Any], analyzer: Analyzer, keep_rows: bool) -> list[Steps]:
    """Return each sample as symbols or numbers. With `keep_rows`, a tuple is a symbol."""
    return [
        as_symbols(analyzer(sample), position)
        if isinstance(sample, str)
        else _as_steps(sample, position, keep_rows)
        for position, sample in enumerate(samples)
    ]


def _as_steps(sample: Any, position: int, keep_rows: bool) -> Steps:
    if sparse.issparse(sample):
        raise TypeError(f"Sample {position} is a sparse matrix, but a sequence must be dense.")
    if isinstance(sample, np.ma.MaskedArray):
        if sample.dtype.kind == "f":
            sample = sample.filled(np.nan)
        else:
            sample = sample.tolist()  # masked entries become None
    names = None
    if is_data_frame(sample):
        names, sample = list(sample.columns), _frame_steps(sample, position)
    if not isinstance(sample, list):
        sample = np.asarray(sample)
        if sample.ndim > 2 or sample.dtype.kind == "c":
            raise ValueError(
                f"Sample {position} has shape {sample.shape} and dtype {sample.dtype}, but a "
                "sequence has shape (n_steps,) or (n_steps, n_channels). Complex data not "
                "supported."
            )
        if sample.dtype.kind in "biuf":
            return sample
        sample = sample.tolist()
    kinds = set(map(type, sample))
    if kinds <= {str, int}:
        return sample
    if not all(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
        return as_symbols(sample, position)
    if kinds == {tuple} and (keep_rows or not all(is_numeric(row) for row in sample)):
        return as_symbols(sample, position)
    return _stack_rows(sample, position, names)


def _frame_steps(frame: Any, position: int) -> Any:
    """Guard against what `np.asarray` makes floats of: dates, and integers with gaps."""
    columns = frame_columns(frame)
    for name, column in zip(frame.columns, columns):
        refuse_dates(column, name, position)
    return listed(columns[0]) if len(columns) == 1 else frame


def _stack_rows(rows: list[Any], position: int, names: list[Any] | None) -> Steps:
    sizes = [len(row) if getattr(row, "ndim", 1) == 1 else -1 for row in rows]
    widths = set(sizes)
    if len(widths) > 1 or widths == {-1}:
        step = next((n for n, size in enumerate(sizes) if size != sizes[0]), 0)
        raise ValueError(
            f"The steps of sample {position} are not rows of one length, from step {step} on. If "
            "each is a sequence of its own, pass them as the samples of X, with layout='sequences'."
        )
    cells = as_symbols([cell for row in rows for cell in row], position)
    if widths == {1}:
        return cells
    return to_floats(cells, position, names or range(widths.pop())).reshape(
        len(rows), -1 if cells else 0
    )


def are_measurements(sequences: list[Steps]) -> bool:
    """Tell whether the sequences are numeric, and hold floats or several channels."""
    found = False
    for steps in sequences:
        if isinstance(steps, np.ndarray):
            has_channels = steps.ndim == 2 and steps.shape[1] > 1
            found |= len(steps) > 0 and (steps.dtype.kind == "f" or has_channels)
            continue
        kinds = set(map(type, steps)) - {type(None)}
        if not all(issubclass(kind, Real | Decimal) for kind in kinds):
            return False
        found |= not all(issubclass(kind, Integral) for kind in kinds)
    return found


def _offsets(sequences: Sequence[Steps]) -> np.ndarray:
    offsets = offsets_of(map(len, sequences))
    if offsets[-1] > MAX_STEPS:
        raise ValueError(f"X has {offsets[-1]:,} steps, and the limit is {MAX_STEPS:,}.")
    return offsets


def _refuse(is_bad: np.ndarray, values: np.ndarray, offsets: np.ndarray, reason: str) -> None:
    if is_bad.any():
        step, channel = np.argwhere(is_bad)[0]
        sample = offsets.searchsorted(step, "right") - 1
        raise ValueError(
            f"Sample {sample} holds {values[step, channel]} at step {step - offsets[sample]}, "
            f"channel {channel}: {reason}"
        )


def encode_readings(sequences: Sequence[Steps], n_channels: int | None, are_counts: Any) -> Corpus:
    """Return the corpus of numeric sequences, which must all have the same channels.

    `are_counts` is one boolean, or one for each channel.
    """
    offsets, blocks = _offsets(sequences), []
    for position, steps in enumerate(sequences):
        if len(steps) == 0:
            continue
        found = steps.shape[1] if isinstance(steps, np.ndarray) and steps.ndim == 2 else 1
        if not 1 <= found <= MAX_CHANNELS:
            raise ValueError(
                f"Sample {position} has {found:,} channels, and there must be 1 to {MAX_CHANNELS}. "
                "A sequence has shape (n_steps, n_channels): transpose it, or reduce its channels."
            )
        n_channels = n_channels or found
        if found != n_channels:
            raise ValueError(
                f"Sample {position} has {found} channel(s), but the model has {n_channels}. If X "
                "is one sequence of shape (n_steps, n_channels), pass [X]."
            )
        blocks.append(to_floats(steps, position).reshape(-1, found))
    values = np.ascontiguousarray(np.concatenate([np.empty((0, n_channels or 1)), *blocks]))
    limit = f"a reading must be NaN, for missing, or at most {MAX_READING:g} in size, not infinity."
    _refuse(np.abs(values) > MAX_READING, values, offsets, limit)
    if np.any(are_counts):
        is_bad = (values < 0) | (values > MAX_COUNT) | (np.floor(values) < values)
        reason = f"its emission takes counts, which are whole numbers from 0 to {MAX_COUNT:g}."
        _refuse(is_bad & are_counts, values, offsets, reason)
    return make_corpus(values, offsets)


def encode_codes(
    sequences: list[Steps], vocabulary: dict[Any, int] | None
) -> tuple[Corpus, list[Any]]:
    """Return the corpus of symbolic sequences, and the symbols; without a vocabulary, learn one."""
    offsets = _offsets(sequences)
    flat = [_one_channel(steps, position) for position, steps in enumerate(sequences)]
    inverse = None
    dtypes = {getattr(steps, "dtype", None) for steps in flat}
    if len(dtypes) == 1 and all(isinstance(steps, np.ndarray) for steps in flat):
        distinct, inverse = _factorize(np.concatenate(flat))
        flat = [distinct]
    lists = [as_symbols(steps, 0) if isinstance(steps, np.ndarray) else steps for steps in flat]
    if vocabulary is None:
        vocabulary = {symbol: code for code, symbol in enumerate(distinct_symbols(lists))}
    special = {None: -1, np.inf: _INFINITY, -np.inf: _INFINITY}
    codes = encode_symbols(lists, vocabulary | special, len(vocabulary))[0]
    codes = codes if inverse is None else codes[inverse]
    infinities = np.broadcast_to("infinity", (len(codes), 1))
    _refuse(codes[:, None] == _INFINITY, infinities, offsets, "write NaN for a missing symbol.")
    return make_corpus(codes, offsets), list(vocabulary)


def _one_channel(steps: Steps, position: int) -> Steps:
    if isinstance(steps, list):
        return steps
    if steps.size != len(steps):
        raise ValueError(
            f"Sample {position} has {steps.shape[1]} channels, but emission='categorical' takes "
            "one. To treat each row as a symbol, pass a list of tuples; to treat each column as "
            "a channel of symbols, pass a DataFrame."
        )
    return steps.ravel()


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what `np.unique` with `return_inverse` does, without a sort for small integers."""
    if values.dtype.kind in "iu" and len(values) and 0 <= values.min() <= values.max() < 2**20:
        is_present = np.bincount(values.astype(np.intp, copy=False)) > 0
        return is_present.nonzero()[0], (is_present.cumsum() - 1)[values]
    return np.unique(values, return_inverse=True)
