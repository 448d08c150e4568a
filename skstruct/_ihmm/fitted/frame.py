"""The runs of states as a table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.reading.steps import as_sequences
from skstruct._input.tables import Samples


def run_columns(
    labels: np.ndarray, sureness: np.ndarray, steps: Corpus, names: np.ndarray
) -> dict[str, Any]:
    """Return the columns that every table has. `start` and `stop` count within each sequence."""
    starts = np.flatnonzero(steps.is_start[:-1] | (np.diff(labels, prepend=-1) != 0))
    sizes = np.diff(starts, append=len(labels))
    sample = steps.offsets.searchsorted(starts, "right") - 1
    return {
        "sample": sample,
        "label": labels[starts],
        "name": names[labels[starts]],
        "start": starts - steps.offsets[sample],
        "stop": starts - steps.offsets[sample] + sizes,
        "probability": np.minimum(np.add.reduceat(sureness, starts) / sizes, 1.0),
    }


def time_columns(runs: dict[str, Any], samples: list[Any], key_names: Any) -> dict[str, Any]:
    """Return each run's first and last timestamp, if every sequence that has a run has times."""
    numbers, firsts = np.unique(runs["sample"], return_index=True)
    indexes = [_time_index(samples[number], key_names) for number in numbers]
    if not indexes or any(index is None for index in indexes):
        return {}

    def times_at(places: np.ndarray) -> Any:
        first, *rest = (index[own] for index, own in zip(indexes, np.split(places, firsts[1:])))
        return first.append(rest)

    return {"first_time": times_at(runs["start"]), "last_time": times_at(runs["stop"] - 1)}


def _time_index(sample: Any, key_names: Any) -> Any:
    """Return the last index level that names no subject, unless it merely numbers the rows."""
    if not hasattr(sample, "iloc"):
        return None
    for level in reversed(range(sample.index.nlevels)):
        index = sample.index.get_level_values(level)
        if index.name is None or index.name not in key_names:
            return None if index.dtype.kind in "iu" and index.name is None else index
    return None


def texts_of_runs(
    runs: dict[str, Any], samples: list[Any], analyzer: Callable[[str], Any]
) -> list[str]:
    """Return each run's part of its string, or else its symbols with spaces between."""
    texts, sequences = [], as_sequences(samples, analyzer, True)
    places = [_places(sample, symbols) for sample, symbols in zip(samples, sequences)]
    for number, start, stop in zip(runs["sample"], runs["start"], runs["stop"]):
        if found := places[number]:
            texts.append(samples[number][found[start][0] : found[stop - 1][1]])
        else:
            symbols: Any = sequences[number][start:stop]
            symbols = symbols if isinstance(symbols, list) else symbols.ravel().tolist()
            texts.append(" ".join(str(s) for s in symbols if s is not None and s == s))
    return texts


def _places(sample: Any, symbols: Any) -> list[tuple[int, int]]:
    """Return where each symbol stands in a string, or nothing if the analyzer has changed any."""
    if not isinstance(sample, str):
        return []
    text, places, stop = _lower(sample), [], 0
    for symbol in symbols:
        start = text.find(_lower(symbol), stop) if isinstance(symbol, str) else -1
        if start < 0:
            return []
        stop = start + len(symbol)
        places.append((start, stop))
    return places


def _lower(text: str) -> str:
    """Keep the length: only the dotted capital I would grow."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()


def in_table_rows(runs: dict[str, Any], samples: Samples, steps: Corpus) -> dict[str, Any]:
    """Return the columns that differ for a series of subjects: their keys, and the table's rows."""
    if steps.order is None or samples.keys is None:
        return {}
    first_steps = steps.offsets[runs["sample"]]
    return {
        "sample": _keys_of(runs, samples.keys),
        "start": steps.order[first_steps + runs["start"]],
        "stop": steps.order[first_steps + runs["stop"] - 1] + 1,
    }


def by_index(runs: dict[str, Any], X: Any, given: list[Any]) -> dict[str, Any]:
    """Return the column that differs for sequences in pandas or in groups: their index or key."""
    if isinstance(given, Samples) and given.keys is not None:
        return {"sample": _keys_of(runs, given.keys)}
    return {"sample": X.index.to_flat_index()[runs["sample"]]} if hasattr(X, "iloc") else {}


def _keys_of(runs: dict[str, Any], keys: list[Any]) -> list[Any]:
    keys = [key[0] if isinstance(key, tuple) and len(key) == 1 else key for key in keys]
    return [keys[number] for number in runs["sample"]]
