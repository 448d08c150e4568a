"""Warnings about training data that were probably meant in another way."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from skstruct._core.warn import warn
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._input.cells import spells_number
from skstruct._input.samples import is_data_frame
from skstruct.exceptions import InputWarning, ParameterWarning

_NARROW = 32
# Fewer steps than this show no habit.
_MANY = 30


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


def warn_of_short_sequences(corpus: Corpus, longest_lag: int) -> None:
    """Warn if the lags leave a sequence no step that says anything of its state."""
    lengths = np.zeros(corpus.timeline.samples[-1] + 1, np.int64)
    np.maximum.at(lengths, corpus.timeline.samples, np.diff(corpus.offsets))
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
    n_numbers = sum(map(spells_number, guessed_symbols))
    if n_numbers >= max(20, 0.9 * len(guessed_symbols), 0.02 * len(corpus.values)):
        warn(
            "X holds numbers written as strings, which were read as unrelated symbols. Convert "
            "them, as with pandas.to_numeric(errors='coerce'), or set emission='categorical'.",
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


def warn_of_unused_options(used: Any, lags: Any, window: Any) -> None:
    """Warn of options that were set, but that only other emissions read."""
    families = list(used.values()) if isinstance(used, Mapping) else [used]
    for name, is_set, readers in (
        ("lags", not np.array_equal(lags, 1), ("autoregressive",)),
        ("window", not isinstance(window, str), ("dynamics", "pattern", "level", "trend")),
    ):
        if is_set and not any(family in readers for family in families):
            choices = " or ".join(map(repr, readers))
            warn(
                f"{name} has no effect with this emission. Set emission={choices}.",
                ParameterWarning,
            )
