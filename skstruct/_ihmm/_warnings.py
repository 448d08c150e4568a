"""Warnings about training data that were probably meant in another way."""

from numbers import Real
from typing import Any

import numpy as np

from skstruct._ihmm._corpus import Corpus
from skstruct._ihmm._input import spells_number
from skstruct._validation import is_data_frame
from skstruct._warn import warn

_NARROW = 32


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
        )


def warn_of_misreading(corpus: Corpus, guessed_symbols: list[Any], is_series: bool) -> None:
    """Warn if the training data were probably meant in another way."""
    lengths = np.diff(corpus.offsets)
    if not is_series and lengths.max() == 1:
        warn(
            "Every sequence has a single step. If X is one sequence, pass [X] or set "
            "layout='series'. To split strings into characters, set analyzer='char'.",
        )
    channels: Any = corpus.values.T if corpus.values.ndim == 2 else []
    if absent := [n for n, readings in enumerate(channels) if np.isnan(readings).all()]:
        warn(
            f"Channel {absent[0]} has no reading at all, so the model learns nothing of it.",
        )
    n_numbers = sum(map(spells_number, guessed_symbols))
    if n_numbers >= max(20, 0.9 * len(guessed_symbols), 0.02 * len(corpus.values)):
        warn(
            "X holds numbers written as strings, which were read as unrelated symbols. Convert "
            "them, as with pandas.to_numeric(errors='coerce'), or set emission='categorical'.",
        )
    if _look_like_measurements(corpus, guessed_symbols):
        warn(
            "The integers in X look like measurements, but were read as unrelated symbols. Set "
            "emission='gaussian' or 'poisson', or 'categorical' to silence this warning.",
        )


def _look_like_measurements(corpus: Corpus, symbols: list[Any]) -> bool:
    """Tell whether integer symbols behave like sizes: many, and near their neighbours in time."""
    if len(symbols) < 12 or set(map(type, symbols)) != {int}:
        return False
    ranks = corpus.values[corpus.values >= 0][:100_000].astype(np.float64)
    changes = np.diff(ranks)
    changes = changes[changes != 0]  # repeats are as usual for symbols
    return len(changes) >= 30 and np.mean(changes**2) < ranks.var()
