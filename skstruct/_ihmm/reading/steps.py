"""From the columns of a table to a corpus of codes or of readings."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus, make_corpus
from skstruct._input.cells import place_of, to_codes, to_floats
from skstruct._input.missing import blank_codes, learn_codes
from skstruct._input.symbols import split_characters, split_lowercase_words, split_written_words
from skstruct._input.tables import Table

MAX_CHANNELS = 500
MAX_READING = 1e100
MAX_COUNT = 1e12
MAX_STEPS = 2**31 - 2
ANALYZERS = {"word": split_lowercase_words, "char": split_characters}

Analyzer = Callable[[str], Iterable[Hashable]]


def analyzer_of(analyzer: str | Analyzer, emission: Any) -> Analyzer:
    """Return the function that a value of the parameter stands for."""
    if analyzer == emission == "word":
        return split_written_words
    return ANALYZERS[analyzer] if isinstance(analyzer, str) else analyzer


def check_size(table: Table, n_spare: int = 0) -> None:
    """Refuse a table past the limits, even if so many of its columns are yet to be left out."""
    if not 1 <= len(table.columns) <= MAX_CHANNELS + n_spare:
        raise ValueError(
            f"X has {len(table.columns):,} channels, and there must be 1 to {MAX_CHANNELS}. A "
            "sequence has shape (n_steps, n_channels): transpose it, or reduce its channels."
        )
    if len(table.timeline.rows) > MAX_STEPS:
        raise ValueError(f"X has {len(table.timeline.rows):,} steps; the limit is {MAX_STEPS:,}.")


def encode_readings(
    table: Table,
    labels: dict[int, list[Any]],
    are_counts: list[bool],
    habits: dict[str, Any],
    is_training: bool = False,
) -> Corpus:
    """Return the corpus of floats, in which a label is its code and an unseen one has the next."""
    values = np.empty((len(table.timeline.steps), len(table.columns)))
    if is_training:
        habits["codes"] = [None] * len(table.columns)
    for channel, (name, column) in enumerate(zip(table.names, table.columns)):
        if channel in labels:
            codes = to_codes(column, {label: code for code, label in enumerate(labels[channel])})[0]
            values[:, channel] = np.where(codes < 0, np.nan, codes)
            continue
        readings = to_floats(column, name, table.source.stack.offsets)
        limit = f"a reading must be NaN, for missing, or at most {MAX_READING:g} in size"
        _refuse(np.abs(readings) > MAX_READING, table, channel, f"{limit}, not infinity.")
        if is_training:
            habits["codes"][channel] = learn_codes(readings)
        if habits["codes"]:
            notes = table.notes if is_training else None
            readings = blank_codes(readings, name, habits["codes"][channel], notes)
        if are_counts[channel]:
            is_bad = (readings < 0) | (readings > MAX_COUNT) | (np.floor(readings) < readings)
            reason = f"its emission takes counts, which are whole numbers from 0 to {MAX_COUNT:g}."
            _refuse(is_bad, table, channel, reason)
        values[:, channel] = readings
    return _corpus(table, values, np.nan)


def encode_codes(
    table: Table, vocabulary: dict[Any, int] | None, missing: list[Any]
) -> tuple[Corpus, list[Any]]:
    """Return the corpus of one channel of symbols, and those; without a vocabulary, learn one."""
    if len(table.columns) > 1:
        raise ValueError(
            f"X has {len(table.columns)} channels, but its emission takes one. To treat each row "
            "as a symbol, pass a list of tuples."
        )
    column = table.columns[0]
    codes, symbols = to_codes(column, vocabulary, missing)
    known = {*symbols} if vocabulary is None else {}
    suspects = codes >= (0 if np.inf in known or -np.inf in known else len(symbols))
    is_infinite = np.zeros(len(codes), bool)
    is_infinite[suspects] = [cell in (np.inf, -np.inf) for cell in column[suspects].tolist()]
    _refuse(is_infinite, table, 0, "a symbol is never infinity. Write NaN for a missing one.")
    return _corpus(table, codes, -1), symbols


def _corpus(table: Table, values: np.ndarray, absent: float) -> Corpus:
    timeline = table.timeline
    return make_corpus(timeline.arrange(values, absent), timeline.offsets, timeline)


def _refuse(is_bad: np.ndarray, table: Table, channel: int, reason: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        sample, step = place_of(row, table.source.stack.offsets)
        raise ValueError(
            f"Sample {sample} holds {table.columns[channel][row]} at step {step}, "
            f"channel {table.names[channel]!r}: {reason}"
        )
