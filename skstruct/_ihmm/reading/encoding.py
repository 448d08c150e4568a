"""The estimator's way from X to a corpus, and what it keeps to read new data alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from skstruct._core.ragged import split_flat
from skstruct._core.warn import warn
from skstruct._ihmm.classes.spelling import encode_unseen
from skstruct._ihmm.parts import FAMILIES
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.reading.doubts import (
    warn_of_float_symbols,
    warn_of_misreading,
    warn_of_table,
    warn_of_time_order,
)
from skstruct._ihmm.reading.plan import plan_columns
from skstruct._ihmm.reading.steps import (
    analyzer_of,
    are_measurements,
    as_sequences,
    channel_names,
    encode_codes,
    encode_readings,
    read_series,
)
from skstruct._input.samples import as_samples, is_data_frame
from skstruct._input.symbols import warn_if_all_unseen
from skstruct._input.tables import (
    Samples,
    as_list,
    as_rows,
    code_labels,
    column_names,
    has_keys,
    is_grouped,
    learn_labels,
    list_groups,
    read_grouped,
    split_groups,
    take_keys,
)
from skstruct.exceptions import InputWarning


class SequenceReader:
    """The part of `InfiniteHMM` that reads its input."""

    layout: str
    analyzer: Any
    emission: Any
    group_by: Any
    emission_: Any
    _emission_setup_: dict[str, Any]
    vocabulary_: dict[Any, Any]

    def _read(self, X: Any, *, reset: bool) -> Samples:
        if reset:
            self._is_series_, self._analyzer_ = self.layout == "series", self.analyzer
            self._group_by_ = self.group_by
            self._channel_names_: list[str] | None = None
        samples = self._read_series(X, reset) if self._is_series_ else self._read_list(X, reset)
        # A pandas Series has lost its index by now.
        warn_of_time_order([X] if self._is_series_ and samples.order is None else samples)
        return samples

    def _read_list(self, X: Any, reset: bool) -> Samples:
        if self._group_by_ is not None:
            raise ValueError(
                "group_by splits one table with a row per step, so it needs layout='series'. With "
                "layout='sequences', leave it out and pass X.groupby(...)."
            )
        if is_grouped(X):
            X = list_groups(X)
        samples = Samples(as_samples(X))
        names = channel_names(samples, self._channel_names_)
        if reset:
            self._channel_names_ = names
            warn_of_table(X, samples)
        return samples

    def _read_series(self, X: Any, reset: bool) -> Samples:
        emission, keys = self.emission if reset else self.emission_, None
        if is_grouped(X):
            X, keys, key_names = read_grouped(X)
        elif self._group_by_ is not None and hasattr(X, "to_frame"):
            X = X.to_frame()
        elif isinstance(X, list) and (isinstance(emission, Mapping) or self._group_by_ is not None):
            X = np.array(X, dtype=object)
        table = read_series(X, _reads_symbols(emission))
        if keys is None and self._group_by_ is not None:
            if reset or has_keys(table, self._group_by_, self._n_channels_):
                table, keys = take_keys(table, self._group_by_)
                key_names = as_list(self._group_by_)
            elif is_data_frame(table):
                warn(
                    f"X lacks group_by={self._group_by_!r}, so it is read as one sequence.",
                    InputWarning,
                )
        validate_data(self, table, reset=reset, skip_check_array=True)
        if keys is None:
            return Samples([table])
        samples = split_groups(table, keys)
        samples.key_names = key_names
        return samples

    def _as_given(self, X: Any, samples: Samples) -> list[Any]:
        """Return the sequences as the user gave them. Reading makes lists of Series."""
        if self._is_series_:
            return [X] if samples.keys is None and hasattr(X, "iloc") else samples
        if is_grouped(X):
            return list_groups(X)
        is_listed = isinstance(X, list | tuple) or (hasattr(X, "iloc") and X.ndim == 1)
        return list(X) if is_listed else samples

    def _read_rows(self, rows: Any) -> Samples:
        """Return a stream's next rows, in either layout: a piece of each subject's sequence."""
        symbols, keys = self._symbols_ and self.vocabulary_, None
        if isinstance(rows, str) and symbols and not self._is_series_ and rows not in symbols:
            return Samples([rows])
        names = list(getattr(self, "feature_names_in_", ())) or self._channel_names_
        by = [] if self._group_by_ is None else as_list(self._group_by_)
        if (
            by
            and names
            and not hasattr(rows, "columns")
            and hasattr(rows, "keys")
            and by[0] in rows
        ):
            keys = [rows[by[0]] if len(by) == 1 else tuple(rows[name] for name in by)]
        rows = as_rows(rows, names, self._n_channels_ + len(by), symbols)
        if len(rows) == 0:
            return Samples()
        if isinstance(rows, list) and (by or self._labels_of_columns_):
            rows = np.array(rows, dtype=object)
        table = read_series(rows, bool(symbols))
        if by and keys is None and has_keys(table, by, self._n_channels_):
            table, keys = take_keys(table, by)
        channel_names([table], names)
        if not symbols and table.shape[1] != self._n_channels_:
            raise ValueError(
                f"Row 0 has {table.shape[1]} value(s), and {self._n_channels_} are expected."
            )
        if keys is None:
            return Samples([table])
        if len(set(keys)) > 1:  # so that an error counts the rows as they were given
            self._encode(Samples([table]))
        return split_groups(table, keys)

    def _encode_rows(self, samples: Samples, earlier: list[Any]) -> list[np.ndarray]:
        """Return the values of a stream's pieces, given the latest values before each, or None."""
        if self.emission_ != "word":
            return split_flat(*self._encode(samples)[:2])
        # A capital says less of an unseen word if that opens a sentence.
        written = dict(enumerate(self._symbols_))
        heads = [[] if codes is None else list(map(written.get, codes[-1:])) for codes in earlier]
        words = as_sequences(samples, analyzer_of(self._analyzer_, "word"), True)
        pieces = Samples(
            head + (rest if isinstance(rest, list) else rest.ravel().tolist())
            for head, rest in zip(heads, words)
        )
        values = split_flat(*self._encode(pieces)[:2])
        return [codes[len(head) :] for head, codes in zip(heads, values)]

    def _encode(self, samples: Samples) -> Corpus:
        corpus = self._encode_as(samples, self.emission_)
        return corpus._replace(order=getattr(samples, "order", None))

    def _encode_as(self, samples: Samples, emission: Any) -> Corpus:
        if isinstance(emission, dict):
            return _encode_table(samples, emission, self._labels_of_columns_)
        analyzer = analyzer_of(self._analyzer_, emission)
        sequences = as_sequences(samples, analyzer, _reads_symbols(emission))
        if not _reads_symbols(emission):
            return encode_readings(sequences, self._n_channels_, _reads_counts(emission))
        corpus, symbols = encode_codes(sequences, self.vocabulary_)
        warn_if_all_unseen(corpus.values, symbols)
        if emission == "word":
            return encode_unseen(self._emission_setup_, symbols, corpus, sequences)
        return corpus

    def _encode_training(self, samples: Samples) -> tuple[Corpus, Any]:
        """Learn how to read the data. Return it, and its emission: a dict if its columns differ."""
        emission = self.emission if not isinstance(self.emission, Mapping) else "auto"
        symbols: list[Any] = []
        labels = {}
        if plan := plan_columns(samples, self.emission):
            positions = [place for place, one in enumerate(plan.values()) if one == "categorical"]
            emission, labels = plan, learn_labels(samples, positions)
            corpus = _encode_table(samples, plan, labels)
        else:
            analyzer = analyzer_of(self._analyzer_, emission)
            sequences = as_sequences(samples, analyzer, _reads_symbols(emission))
            if _reads_symbols(emission) or (emission == "auto" and not are_measurements(sequences)):
                corpus, symbols = encode_codes(sequences, None)
            else:
                corpus = encode_readings(sequences, None, _reads_counts(emission))
        self._note(corpus, samples, symbols, labels)
        return corpus._replace(order=getattr(samples, "order", None)), emission

    def _note(
        self, corpus: Corpus, samples: Samples, symbols: list[Any], labels: dict[int, list[Any]]
    ) -> None:
        """Check the training data, and keep their form."""
        if not (symbols or (corpus.values.ndim == 2 and np.isfinite(corpus.values).any())):
            raise ValueError("X holds no observations: every sample is empty or missing.")
        self._symbols_, self._labels_of_columns_ = symbols, labels
        self._n_channels_: int = corpus.values[0].size
        self._lengths_ = np.unique(np.diff(corpus.offsets), return_counts=True)
        table = next(filter(is_data_frame, samples), None)
        names = list(range(self._n_channels_)) if table is None else column_names(table)
        warn_of_float_symbols(symbols, len(corpus.values), "X")
        for position, own in labels.items():
            warn_of_float_symbols(own, len(corpus.values), f"Column {names[position]!r}")
        warn_of_misreading(
            corpus, symbols if self.emission == "auto" else [], self._is_series_, names
        )


def _encode_table(samples: Samples, plan: dict[Any, Any], labels: dict[int, list[Any]]) -> Corpus:
    are_counts = np.array(list(map(_reads_counts, plan.values())))
    return encode_readings(code_labels(samples, labels, len(plan)), len(plan), are_counts)


def _reads_symbols(emission: Any) -> bool:
    return _reads(emission) == "symbols"


def _reads_counts(emission: Any) -> bool:
    return _reads(emission) == "counts"


def _reads(emission: Any) -> str | None:
    return FAMILIES[emission].reads if isinstance(emission, str) and emission in FAMILIES else None
