"""The finer move for a long document, whose cuts miss most gaps: one boundary at a time."""

import numpy as np

from skstruct._core.random import draw_log_index
from skstruct._mallows._corpus import Entries
from skstruct._mallows._moves.tables import LogGamma, Tables, log_gamma
from skstruct._mallows._moves.visit import Paths, count_words
from skstruct._mallows._state import Layouts, Topics
from skstruct._numba.jit import kernel, subkernel


@subkernel
def _weigh_units(
    entries: Entries,
    document: int,
    start: int,
    direction: int,
    word_counts: np.ndarray,
    table: LogGamma,
    steps: np.ndarray,
) -> None:
    """Add to `steps` what each unit from `start` on brings to a segment that grows rightwards.

    With a direction of -1, subtract what it brings to one that grows leftwards.
    """
    first, last = entries.entry_offsets[document], entries.entry_offsets[document + 1] - 1
    word = count = -1
    for index in range(last - first + 1):
        entry = first + index if direction > 0 else last - index
        unit = entries.units[entry] - start
        if 0 <= unit < len(steps):
            if entries.words[entry] != word:
                word = entries.words[entry]
                count = word_counts[word]
            before = log_gamma(table, count)
            count += entries.counts[entry]
            steps[unit] += direction * (log_gamma(table, count) - before)


@kernel
def shift_boundaries(
    rng: np.random.Generator,
    entries: Entries,
    evidence: np.ndarray,
    layouts: Layouts,
    topics: Topics,
    tables: Tables,
    power: float,
    paths: Paths,
    document: int,
) -> None:
    """For each two topics with no units between them, draw how they share their own."""
    order, lengths, weights = layouts.orders[document], layouts.lengths[document], paths.weights
    count_words(entries, document, layouts, -1, topics, paths.labels)
    start = 0
    for place, left in enumerate(order):
        first = entries.unit_offsets[document] + start
        tokens = entries.token_offsets[first:]
        for right in order[place + 1 :]:
            size = lengths[left] + lengths[right]
            if size == 0:
                continue
            weights[0] = 0.0
            for unit in range(size):
                weights[unit + 1] = evidence[first + unit, left] - evidence[first + unit, right]
            for topic, direction in ((left, 1), (right, -1)):
                counts, steps = topics.word_counts[:, topic], weights[1 : size + 1]
                _weigh_units(entries, document, start, direction, counts, tables.word, steps)
            words = 0.0
            for length in range(size + 1):
                words += weights[length]
                on_left = topics.token_counts[left] + tokens[length] - tokens[0]
                on_right = topics.token_counts[right] + tokens[size] - tokens[length]
                totals = log_gamma(tables.total, on_left) + log_gamma(tables.total, on_right)
                weights[length] = (
                    power * (words - totals)
                    + length * (topics.log_weights[left] - topics.log_weights[right])
                    + tables.lengths[length]
                    + tables.lengths[size - length]
                )
            lengths[left] = draw_log_index(rng, weights, size + 1)
            lengths[right] = size - lengths[left]
            if lengths[right] > 0:
                break
        start += lengths[left]
    count_words(entries, document, layouts, 1, topics, paths.labels)
