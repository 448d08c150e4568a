"""The estimator's way from X to a corpus, and what it keeps to read new data alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from skstruct._core.ragged import split_flat, to_ragged
from skstruct._core.warn import warn
from skstruct._ihmm.classes.spelling import encode_unseen
from skstruct._ihmm.parts import FAMILIES
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.reading.doubts import warn_of_float_symbols, warn_of_misreading, warn_of_table
from skstruct._ihmm.reading.plan import plan_columns
from skstruct._ihmm.reading.steps import (
    MAX_CHANNELS,
    analyzer_of,
    check_size,
    encode_codes,
    encode_readings,
)
from skstruct._input.cells import to_codes
from skstruct._input.clock import Clock
from skstruct._input.frames import are_words, check_names
from skstruct._input.integers import are_measurements, missing_symbols
from skstruct._input.layouts import Source, as_rows, read_sequences, read_series
from skstruct._input.subjects import as_list, position_of
from skstruct._input.symbols import warn_if_all_unseen
from skstruct._input.tables import (
    Table,
    follow_habits,
    learn_habits,
    names_subjects,
    take_subjects,
)
from skstruct._input.timeline import steps_since
from skstruct.exceptions import InputWarning


class SequenceReader:
    """The part of `InfiniteHMM` that reads its input."""

    layout: str
    analyzer: Any
    emission: Any
    group_by: Any
    end_state: bool
    emission_: Any
    choice_: str | None
    _emission_setup_: dict[str, Any]
    vocabulary_: dict[Any, Any]

    def _read(self, X: Any, *, reset: bool) -> Table:
        if reset:
            self._is_series_, self._analyzer_ = self.layout == "series", self.analyzer
            self._group_by_ = self.group_by
        emission, by = self.emission if reset else self.emission_, as_list(self._group_by_)
        keeps_tuples = _reads(emission) == "symbols" and not by
        if self._is_series_:
            source = read_series(X, keeps_tuples)
        elif by:
            raise ValueError(
                "group_by splits one table with a row per step, so it needs layout='series'. With "
                "layout='sequences', leave it out and pass X.groupby(...)."
            )
        else:
            analyzer = analyzer_of(self.analyzer, emission) if reset else self._fitted_analyzer()
            source = read_sequences(X, analyzer, keeps_tuples)
        table = self._learn_table(X, source) if reset else self._follow_table(source, self._habits_)
        if self._is_series_:
            is_named = source.stack.is_named
            empty = (
                pd.DataFrame(columns=table.names) if is_named else np.empty((0, len(table.names)))
            )
            validate_data(self, empty, reset=reset, skip_check_array=True)
            if by and is_named and table.subjects is None:
                warn(
                    f"X lacks group_by={self._group_by_!r}, so it is read as one sequence.",
                    InputWarning,
                )
        elif self._channel_names_ and are_words(table.names):
            check_names(table.names, self._channel_names_)
        return table

    def _fitted_analyzer(self) -> Any:
        """Strings were split before any emission was chosen, and new ones are split alike."""
        return analyzer_of(self._analyzer_, "auto" if self.choice_ else self.emission_)

    def _learn_table(self, X: Any, source: Source) -> Table:
        table = take_subjects(source, as_list(self._group_by_))
        check_size(table, n_spare=MAX_CHANNELS)  # before each column is looked at
        named = self.emission if isinstance(self.emission, Mapping) else {}
        table.chosen = {
            table.positions[position_of(name, table.names, "emission")]: one
            for name, one in named.items()
        }
        # Sessions end where the user ends them, and not at a pause.
        self._habits_ = learn_habits(table, has_gaps=not self.end_state)
        is_listed = not self._is_series_ and are_words(table.names)
        self._channel_names_ = list(map(str, table.names)) if is_listed else None
        if not self._is_series_:
            warn_of_table(X, source.given)
        return table

    def _follow_table(self, source: Source, habits: dict[str, Any]) -> Table:
        by = as_list(self._group_by_)
        has_keys = by and names_subjects(source, by, habits, self._n_channels_)
        table = take_subjects(source, by if has_keys else [])
        follow_habits(table, habits)
        return table

    def _read_rows(self, rows: Any) -> Table | None:
        """Return a stream's next rows, in either layout: a piece of each subject's sequence."""
        symbols, by = self._symbols_ and self.vocabulary_, as_list(self._group_by_)
        habits: dict[str, Any] = self._habits_ | {"follows_times": False}
        if isinstance(rows, str) and symbols and not self._is_series_ and rows not in symbols:
            return self._follow_table(read_sequences([rows], self._fitted_analyzer(), True), habits)
        names = list(getattr(self, "feature_names_in_", ())) or self._channel_names_
        if names and isinstance(rows, Mapping | pd.Series) and set(names) <= set(rows.keys()):
            wanted = [*by, *(name for _, name in habits["left_out"])]
            if (others := [name for name in wanted if name in rows]) or habits["clock"]:
                cells = as_rows(rows, others + names, 0, None)
                index = [rows.name] if isinstance(rows, pd.Series) else None
                rows = pd.DataFrame(cells, index, others + names, dtype=object)
        rows = as_rows(rows, names, self._n_channels_ + len(by), symbols)
        if len(rows) == 0:
            return None
        table = self._follow_table(read_series(rows, bool(symbols) and not by), habits)
        if names and are_words(table.names):
            check_names(table.names, names)
        if not symbols and len(table.names) != self._n_channels_:
            raise ValueError(
                f"Row 0 has {len(table.names)} value(s), and {self._n_channels_} are expected."
            )
        return table

    def _count_steps(self, table: Table, latest: list[Any]) -> list[tuple[np.ndarray, Any]]:
        """Return how many steps each row of a stream's pieces is after the last, and their end."""
        pieces, clock = (
            split_flat(table.timeline.rows, table.timeline.offsets),
            self._habits_["clock"],
        )
        if not (clock and self._habits_["has_gaps"] and table.is_timed) or table.index is None:
            return [(np.ones(len(rows)), None) for rows in pieces]
        return [
            (steps_since(last, table.index[rows], Clock(*clock)), table.index[rows[-1]])
            for rows, last in zip(pieces, latest)
        ]

    def _encode_rows(self, table: Table, earlier: list[Any]) -> list[np.ndarray]:
        """Return the values of a stream's pieces, given the latest values before each, or None."""
        if self.emission_ != "word":
            return split_flat(*self._encode(table)[:2])
        # A capital says less of an unseen word if that opens a sentence.
        written = dict(enumerate(self._symbols_))
        heads = [[] if codes is None else list(map(written.get, codes[-1:])) for codes in earlier]
        pieces = [head + rest.tolist() for head, rest in zip(heads, _written(table))]
        values = split_flat(
            *self._encode(take_subjects(read_sequences(pieces, list, True), []))[:2]
        )
        return [codes[len(head) :] for head, codes in zip(heads, values)]

    def _encode(self, table: Table) -> Corpus:
        if not len(table.timeline.steps):
            table.keep([0] * self._n_channels_)
        check_size(table)
        if _reads(self.emission_) == "symbols":
            corpus, symbols = encode_codes(table, self.vocabulary_, self._habits_["gaps"])
            warn_if_all_unseen(corpus.values, symbols)
            if self.emission_ == "word":
                return encode_unseen(self._emission_setup_, symbols, corpus, _written(table))
            return corpus
        if len(table.columns) != self._n_channels_:
            raise ValueError(
                f"X has {len(table.columns)} channel(s), but the model has {self._n_channels_}. If "
                "X is one sequence of shape (n_steps, n_channels), pass [X]."
            )
        are_counts = _are_counts(self.emission_, self._n_channels_)
        return encode_readings(table, self._labels_of_columns_, are_counts, self._habits_)

    def _encode_training(self, table: Table) -> tuple[Corpus, Any]:
        """Learn how to read the data. Return it, and its emission: a dict if its columns differ."""
        check_size(table)
        emission = plan_columns(table, self.emission) or self.emission
        self._symbols_: list[Any] = []
        self._labels_of_columns_ = _learn_labels(table, emission)
        is_single = emission == "auto" and len(table.columns) == 1
        if _reads(emission) == "symbols" or (is_single and not are_measurements(table)):
            self._habits_["gaps"] = missing_symbols(table) if is_single else []
            corpus, self._symbols_ = encode_codes(table, None, self._habits_["gaps"])
        else:
            are_counts = _are_counts(emission, len(table.columns))
            corpus = encode_readings(
                table, self._labels_of_columns_, are_counts, self._habits_, True
            )
        if not (self._symbols_ or (corpus.values.ndim == 2 and np.isfinite(corpus.values).any())):
            raise ValueError("X holds no observations: every sample is empty or missing.")
        self._n_channels_: int = len(table.columns)
        self._lengths_ = np.unique(np.diff(corpus.offsets), return_counts=True)
        self.input_notes_ = table.notes
        warn_of_float_symbols(self._symbols_, len(corpus.values), "X")
        for channel, own in self._labels_of_columns_.items():
            warn_of_float_symbols(own, len(corpus.values), f"Column {table.names[channel]!r}")
        guessed = self._symbols_ if is_single else []
        warn_of_misreading(corpus, guessed, self._is_series_, table.names)
        return corpus, emission


def _written(table: Table) -> list[np.ndarray]:
    """Return the symbols of each sequence as they were given."""
    symbols = table.timeline.arrange(to_ragged(table.columns[0].tolist()), None)
    return split_flat(symbols, table.timeline.offsets)


def _learn_labels(table: Table, emission: Any) -> dict[int, list[Any]]:
    plan = emission.values() if isinstance(emission, dict) else []
    labels = {
        n: to_codes(table.columns[n])[1] for n, one in enumerate(plan) if one == "categorical"
    }
    for channel in (channel for channel, symbols in labels.items() if not symbols):
        raise ValueError(f"Column {table.names[channel]!r} holds no label at all. Leave it out.")
    return labels


def _are_counts(emission: Any, n_channels: int) -> list[bool]:
    plan = emission.values() if isinstance(emission, dict) else [emission] * n_channels
    return [_reads(one) == "counts" for one in plan]


def _reads(emission: Any) -> str | None:
    return FAMILIES[emission].reads if isinstance(emission, str) and emission in FAMILIES else None
