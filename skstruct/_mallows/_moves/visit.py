"""The moves on one document, whose words are out of the counts meanwhile."""

import math
from typing import NamedTuple

import numpy as np

from skstruct._core.random import draw_log_index
from skstruct._mallows._corpus import Entries
from skstruct._mallows._inference.segments import BACKWARD, FORWARD
from skstruct._mallows._logsum import IMPOSSIBLE, log_dot
from skstruct._mallows._moves.blocks import Blocks, choose_cuts, collect_words, weigh_segments
from skstruct._mallows._moves.tables import Tables
from skstruct._mallows._orders.changes import move_topic, weigh_exchange, weigh_places
from skstruct._mallows._state import Layouts, Topics
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import (
    LANES,
    convert,
    exp,
    fill,
    if_at_least,
    load,
    log,
    maximum,
    padded,
    running_total,
    store,
)

_SINGLE = np.zeros(0, dtype=np.float32)  # enough for a sum whose largest term is 1


class Effort(NamedTuple):
    """How much of each move a visit to a document makes."""

    n_cuts: int
    n_reinsertions: int
    n_exchanges: int


class Paths(NamedTuple):
    """Work space for one document."""

    forward: np.ndarray  # (n, cut): the first n topics cover the blocks before the cut
    backward: np.ndarray  # (n, cut): the last n topics cover the blocks after it
    edges: np.ndarray  # the cut at which each place of the order starts
    labels: np.ndarray  # per unit
    weights: np.ndarray  # per unit or per place


def allocate_paths(max_blocks: int, max_units: int, n_topics: int) -> Paths:
    """Make room for any one document."""
    return Paths(
        np.zeros((n_topics + 1, padded(max_blocks + 1))),
        np.zeros((n_topics + 1, padded(max_blocks + 1))),
        np.zeros(n_topics + 1, dtype=np.int64),
        np.zeros(max_units, dtype=np.int64),
        np.zeros(max(max_units + 1, n_topics)),
    )


@subkernel
def _extend(
    source: np.ndarray, segments: np.ndarray, size: int, direction: int, out: np.ndarray
) -> None:
    """Add a segment to the paths in `source`, and sum out the cut at which they meet."""
    for lane in range(0, size, LANES):
        first, stop = (0, min(size, lane + LANES)) if direction == FORWARD else (lane, size)
        ends = (running_total(fill(out, 1.0)) + (lane - 1)) * direction
        top, total = fill(out, -np.inf), fill(_SINGLE, 0.0)
        for cut in range(first, stop):
            weights = if_at_least(ends, direction * cut, load(segments, (cut, lane)), IMPOSSIBLE)
            top = maximum(top, weights + source[cut])
        for cut in range(first, stop):
            weights = if_at_least(ends, direction * cut, load(segments, (cut, lane)), IMPOSSIBLE)
            total = total + exp(convert(total, weights + source[cut] - top))
        store(out, lane, top + convert(out, log(total)))


@subkernel
def _reinsert_topics(
    rng: np.random.Generator,
    order: np.ndarray,
    dispersion: np.ndarray,
    count: int,
    segments: np.ndarray,
    size: int,
    paths: Paths,
) -> None:
    """Draw new places for `count` topics with the lengths summed out, and then the lengths."""
    forward, backward, weights = paths.forward, paths.backward, paths.weights
    last = len(order) - 1
    for cut in range(size):
        forward[0, cut] = 0.0 if cut == 0 else IMPOSSIBLE
        backward[0, cut] = 0.0 if cut == size - 1 else IMPOSSIBLE
    n_forward = n_backward = 0  # the rows that are still valid
    first_topic = int(rng.random() * len(order))
    for step in range(count):
        topic = (first_topic + step) % len(order)
        place = weigh_places(order, topic, dispersion, weights)
        move_topic(order, place, last)
        for row in range(min(n_forward, place), last):
            _extend(forward[row], segments[order[row]], size, FORWARD, forward[row + 1])
        for row in range(min(n_backward, last - place), last):
            _extend(
                backward[row], segments[order[last - 1 - row]], size, BACKWARD, backward[row + 1]
            )
        for place in range(len(order)):
            _extend(forward[place], segments[topic], size, FORWARD, forward[-1])
            weights[place] += log_dot(forward[-1, :size], backward[last - place])
        place = draw_log_index(rng, weights, len(order))
        move_topic(order, last, place)
        n_forward, n_backward = place, last - place

    for row in range(n_forward, last):
        _extend(forward[row], segments[order[row]], size, FORWARD, forward[row + 1])
    for place in range(last, 0, -1):
        stop = paths.edges[place + 1]
        for start in range(stop + 1):
            weights[start] = forward[place, start] + segments[order[place], stop, start]
        paths.edges[place] = draw_log_index(rng, weights, stop + 1)


@subkernel
def _exchange_topics(
    rng: np.random.Generator,
    order: np.ndarray,
    dispersion: np.ndarray,
    count: int,
    segments: np.ndarray,
    edges: np.ndarray,
) -> None:
    """Propose `count` times that two topics take each other's units, which may be none."""
    for _ in range(count):
        one, other = int(rng.random() * len(order)), int(rng.random() * len(order))
        left, right = min(one, other), max(one, other)
        early, late = order[left], order[right]
        gain = weigh_exchange(order, left, right, dispersion)
        gain += segments[late, edges[left], edges[left + 1]]
        gain -= segments[early, edges[left], edges[left + 1]]
        gain += segments[early, edges[right], edges[right + 1]]
        gain -= segments[late, edges[right], edges[right + 1]]
        if rng.random() < math.exp(min(gain, 0.0)):
            order[left], order[right] = late, early


@subkernel
def _place_absent_topics(
    rng: np.random.Generator,
    order: np.ndarray,
    lengths: np.ndarray,
    dispersion: np.ndarray,
    weights: np.ndarray,
) -> None:
    for topic in range(len(order)):
        if lengths[topic] == 0:
            place = weigh_places(order, topic, dispersion, weights)
            move_topic(order, place, draw_log_index(rng, weights, len(order)))


@subkernel
def count_words(
    entries: Entries, document: int, layouts: Layouts, sign: int, topics: Topics, labels: np.ndarray
) -> None:
    """Add a document's words to the counts, or with a sign of -1 take them out."""
    unit, tokens = 0, entries.token_offsets[entries.unit_offsets[document] :]
    for topic in layouts.orders[document]:
        for _ in range(layouts.lengths[document, topic]):
            labels[unit] = topic
            topics.token_counts[topic] += sign * (tokens[unit + 1] - tokens[unit])
            unit += 1
    for entry in range(entries.entry_offsets[document], entries.entry_offsets[document + 1]):
        topic = labels[entries.units[entry]]
        topics.word_counts[entries.words[entry], topic] += sign * entries.counts[entry]


@kernel
def visit_documents(
    rng: np.random.Generator,
    entries: Entries,
    evidence: np.ndarray,
    layouts: Layouts,
    topics: Topics,
    tables: Tables,
    power: float,
    paths: Paths,
    blocks: Blocks,
    effort: Effort,
    first: int,
    stop: int,
) -> int:
    """Resample a range of documents. The likelihood is raised to `power`, which anneals it.

    Return the document to go on with: a long visit pauses, and the next call finishes it.
    """
    dispersion, edges = topics.dispersion, paths.edges
    for document in range(first, stop):
        order, lengths = layouts.orders[document], layouts.lengths[document]
        n_units = entries.unit_offsets[document + 1] - entries.unit_offsets[document]
        if blocks.progress[1] == 0:
            count_words(entries, document, layouts, -1, topics, paths.labels)
            blocks.progress[0] = choose_cuts(
                rng, order, lengths, n_units, effort.n_cuts, blocks, edges
            )
        n_blocks = blocks.progress[0]
        if n_blocks > 0:
            if not collect_words(entries, document, topics, tables.word, blocks):
                return document
            weigh_segments(entries, evidence, document, n_blocks, topics, tables, power, blocks)
            _exchange_topics(rng, order, dispersion, effort.n_exchanges, blocks.segments, edges)
            _reinsert_topics(
                rng, order, dispersion, effort.n_reinsertions, blocks.segments, n_blocks + 1, paths
            )
            for place in range(len(order)):
                lengths[order[place]] = blocks.cuts[edges[place + 1]] - blocks.cuts[edges[place]]
        _place_absent_topics(rng, order, lengths, dispersion, paths.weights)

        count_words(entries, document, layouts, 1, topics, paths.labels)
    return stop
