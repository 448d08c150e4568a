"""From spans of steps, such as the runs of states, to the rows and times of the user's table."""

from typing import Any

import numpy as np

from skstruct._core.ragged import split_flat
from skstruct._input.symbols import as_symbols
from skstruct._input.tables import Table
from skstruct._input.timeline import Timeline


def find_runs(labels: np.ndarray, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last-plus-one step of each run, by sample and then by row.

    Absent steps neither make a run nor end one.
    """
    steps = np.flatnonzero(timeline.rows >= 0)
    sequences = timeline.offsets.searchsorted(steps, "right") - 1
    is_edge = np.ones(len(steps) + 1, bool)
    is_edge[1:-1] = (np.diff(labels[steps]) != 0) | (np.diff(sequences) != 0)
    starts, stops = steps[is_edge[:-1]], steps[is_edge[1:]] + 1
    order = np.lexsort((timeline.rows[starts], timeline.samples[sequences[is_edge[:-1]]]))
    return starts[order], stops[order]


def means_of_spans(
    values: np.ndarray, timeline: Timeline, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """Return the mean over those steps of each span that have rows."""
    has_row = timeline.rows >= 0
    sums, sizes = (_reduce(np.add, one, starts, stops) for one in (values * has_row, 1 * has_row))
    return sums / sizes


def span_rows(table: Table, starts: np.ndarray, stops: np.ndarray) -> dict[str, np.ndarray]:
    """Return each span's sample, and the rows `start:stop` that hold it, counted as X counts."""
    timeline, n_rows = table.timeline, len(table.timeline.steps)
    samples = timeline.samples[timeline.offsets.searchsorted(starts, "right") - 1]
    lowest, highest = np.where(timeline.rows < 0, n_rows, timeline.rows), timeline.rows.copy()
    np.maximum.at(highest, timeline.steps, np.arange(n_rows))  # a step may have copies of its row
    first = timeline.row_offsets[samples] * (table.subjects is None)
    return {
        "sample": samples,
        "start": _reduce(np.minimum, lowest, starts, stops) - first,
        "stop": _reduce(np.maximum, highest, starts, stops) + 1 - first,
    }


def span_columns(table: Table, starts: np.ndarray, stops: np.ndarray) -> dict[str, Any]:
    """Return `span_rows` with the samples' names, and the first and last time if there are any.

    Each span lies within one sequence, and holds a step that has a row.
    """
    columns: dict[str, Any] = span_rows(table, starts, stops)
    if (keys := table.keys) is not None:
        columns["sample"] = [keys[sample] for sample in columns["sample"]]
    if table.has_labels and table.index is not None:
        steps = np.flatnonzero(table.timeline.rows >= 0)
        rows = table.timeline.rows[steps]
        columns["first_time"] = table.index[rows[steps.searchsorted(starts)]]
        columns["last_time"] = table.index[rows[steps.searchsorted(stops) - 1]]
    return columns


def _reduce(how: np.ufunc, values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    order = np.argsort(starts)  # so that what lies between the spans is passed only once
    edges = np.column_stack((starts, stops))[order].ravel()
    return how.reduceat(np.append(values, 0), edges)[::2][np.argsort(order)]


def texts_of_spans(table: Table, starts: np.ndarray, stops: np.ndarray) -> list[str]:
    """Return each span's part of its string, or else its symbols with spaces between."""
    cells = np.fromiter(as_symbols(table.columns[0], 0), object)
    source, symbols, texts = table.source, table.timeline.arrange(cells, None), []
    places = list(map(_places, source.given, split_flat(cells, source.stack.offsets)))
    for start, stop, *rows in zip(starts, stops, *span_rows(table, starts, stops).values()):
        sample, first, last = rows
        if table.subjects is None and (found := places[sample]):
            texts.append(source.given[sample][found[first][0] : found[last - 1][1]])
        else:
            texts.append(" ".join(str(one) for one in symbols[start:stop] if one is not None))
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
