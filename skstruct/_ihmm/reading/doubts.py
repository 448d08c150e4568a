"""Warnings about training data that were probably meant in another way."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from skstruct._core.warn import warn
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.linear.scaling import thin
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._input.cells import spells_number
from skstruct._input.samples import is_data_frame
from skstruct.exceptions import InputWarning, ParameterWarning

_NARROW = 32
# Fewer steps than this show no habit.
_MANY = 30
# Beside a gap of this many times their range, single precision blurs the readings.
_DWARFING = 1e4


def warn_of_table(X: Any, samples: list[Any]) -> None:
    """Warn if the sequences look like the rows of one series."""
    if not all(isinstance(sample, list | np.ndarray) for sample in samples):
        return
    width, *other_widths = set(map(len, samples))
    if other_widths or width < 2:
        return
    has_names = is_data_frame(X) and all(isinstance(name, str) for name in X.columns)
    # Equally long lists of codes are usual enough.
    kind = Real if len(getattr(X, "shape", ())) == 2 else float | np.floating
    is_narrow = width <= _NARROW and len(samples) >= max(20, 4 * width)
    if has_names or (is_narrow and isinstance(samples[0][0], kind)):
        warn(
            f"X was read as {len(samples):,} sequences of {width} steps, one per row. If its rows "
            "are the steps of one series, set layout='series'.",
            InputWarning,
        )


def warn_of_time_order(tables: list[Any]) -> None:
    """Warn if a time index runs backwards anywhere."""
    for table in tables:
        index: Any = getattr(table, "index", None)
        if not (hasattr(table, "iloc") and getattr(index.dtype, "kind", "") in ("m", "M")):
            continue
        for row in np.flatnonzero(index[1:] < index[:-1])[:1]:
            warn(
                f"The time index goes back from {index[row]} to {index[row + 1]}, but rows are "
                "read in their order. Call sort_index(), or set group_by for several subjects.",
                InputWarning,
            )
            return


def warn_of_short_sequences(corpus: Corpus, longest_lag: int) -> None:
    """Warn if the lags leave a sequence no step that says anything of its state."""
    lengths = np.diff(corpus.offsets)
    for number in np.flatnonzero((lengths > 1) & (lengths <= longest_lag))[:1]:
        warn(
            f"Sequence {number} has {lengths[number]:,} steps, but the lags reach back "
            f"{longest_lag:,}, so its states are a guess. Include the steps that came before it.",
            InputWarning,
        )


def warn_of_misreading(
    corpus: Corpus, guessed_symbols: list[Any], is_series: bool, names: list[Any]
) -> None:
    """Warn if the training data were probably meant in another way."""
    lengths = np.diff(corpus.offsets)
    if not is_series and lengths.max() == 1:
        warn(
            "Every sequence has a single step. If X is one sequence, pass [X] or set "
            "layout='series'. To split strings into characters, set analyzer='char'.",
            InputWarning,
        )
    channels: Any = corpus.values.T if corpus.values.ndim == 2 else []
    if absent := [name for name, readings in zip(names, channels) if np.isnan(readings).all()]:
        warn(
            f"Channel {absent[0]!r} has no reading at all, so the model learns nothing of it.",
            InputWarning,
        )
    if len(channels) > 1:
        for name in [name for name, column in zip(names, channels) if counts_up(column, corpus)][
            :1
        ]:
            warn(
                f"Channel {name!r} only ever rises, like a row counter or a time, and states will "
                "follow it. Leave it out or make it the index; difference a running total.",
                InputWarning,
            )
    for name, column in zip(names, channels):
        if (code := _code_for_missing(column)) is not None:
            warn(
                f"Channel {name!r} often reads exactly {code:g}, so far from its other readings "
                "that it hides their levels. If that stands for a missing reading, write NaN.",
                InputWarning,
            )
            break
    n_numbers = sum(map(spells_number, guessed_symbols))
    if n_numbers >= max(20, 0.9 * len(guessed_symbols), 0.02 * len(corpus.values)):
        warn(
            "X holds numbers written as strings, which were read as unrelated symbols. Convert "
            "them, as with pandas.to_numeric(errors='coerce'), or set emission='categorical'.",
            InputWarning,
        )
    if _look_like_measurements(corpus, guessed_symbols):
        warn(
            "The integers in X look like measurements, but were read as unrelated symbols. Set "
            "emission='gaussian' or 'poisson', or 'categorical' to silence this warning.",
            InputWarning,
        )


def warn_of_float_symbols(symbols: list[Any], n_steps: int, where: str) -> None:
    """Warn of fractions that hardly repeat, from which a categorical emission learns nothing."""
    n_fractions = sum(isinstance(symbol, float) and not symbol.is_integer() for symbol in symbols)
    if n_fractions >= max(_MANY, n_steps / 4):
        warn(
            f"{where} holds {len(symbols):,} distinct numbers, which were read as unrelated "
            "symbols. If they are measurements, set emission='gaussian'.",
            InputWarning,
        )


def _code_for_missing(readings: np.ndarray) -> float | None:
    """Return an extreme that recurs too often for an outlier, and that dwarfs all other changes."""
    present = thin(readings)
    values, repeats = np.unique(present[~np.isnan(present)], return_counts=True)
    if len(values) < _MANY:
        return None
    for end, rest in ((0, values[1:]), (-1, values[:-1])):
        is_frequent = repeats[end] > max(1, TUNING.wild_share * repeats.sum())
        if is_frequent and np.ptp(values) > _DWARFING * np.ptp(rest):
            return float(values[end])
    return None


def counts_up(readings: np.ndarray, corpus: Corpus) -> bool:
    """Tell whether a channel behaves like a row counter."""
    changes = np.diff(readings)[~corpus.is_start[1:-1]]
    # Neither a gap nor a few repeats, as of times in whole seconds, count against it.
    n_rises = int(np.count_nonzero(changes > 0))
    return n_rises >= max(_MANY, len(changes) / 2) and not (changes < 0).any()


def _look_like_measurements(corpus: Corpus, symbols: list[Any]) -> bool:
    """Tell whether integer symbols behave like sizes.

    They are many, and either signed, or near their neighbours in time in level or in spread.
    """
    if len(symbols) < 12 or set(map(type, symbols)) != {int}:
        return False
    ranks = corpus.values[corpus.values >= 0][:100_000].astype(np.float64)
    if len(ranks) < _MANY:
        return False
    if symbols[2] < 0 < symbols[-1] < 2**31:  # codes may use -1, and hashes are larger
        return True
    ranks = ranks[np.diff(ranks, prepend=-1) != 0]  # repeats are as usual for symbols
    if len(ranks) < _MANY:
        return False
    spreads = np.abs(ranks - np.median(ranks))
    is_wide = len(symbols) >= 100 and np.mean(np.diff(spreads) ** 2) < 1.6 * spreads.var()
    return bool(is_wide or np.mean(np.diff(ranks) ** 2) < ranks.var())


def warn_of_unused_options(emission: Any, lags: Any, window: Any) -> None:
    """Warn of options that were set, but that only other emissions read."""
    families = list(emission.values()) if isinstance(emission, Mapping) else [emission]
    for name, is_set, readers in (
        ("lags", not np.array_equal(lags, 1), ("autoregressive",)),
        ("window", not isinstance(window, str), ("pattern", "level", "trend")),
    ):
        if is_set and not any(family in readers for family in families):
            choices = " or ".join(map(repr, readers))
            warn(
                f"{name} has no effect with this emission. Set emission={choices}.",
                ParameterWarning,
            )
