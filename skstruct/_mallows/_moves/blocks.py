"""The exact weight of every segment that a document could have, given the other documents.

A long document is first cut into a few blocks: at its present boundaries, and at each other gap
with a probability p. Given the cuts, a segmentation on them has its posterior weight times 1 / p
for each boundary, so moves on the blocks are exact, and a segment can have any length.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._mallows._corpus import Entries
from skstruct._mallows._moves.tables import LogGamma, Tables, log_gamma
from skstruct._mallows._state import Topics
from skstruct._numba.jit import subkernel
from skstruct._numba.lanes import LANES, convert, fill, load, log, padded, store

# A word's many pairs of blocks have few distinct counts between them, so look-ups are kept.
_SLOTS = 64
# Up to this many tokens of a word, sixteen logarithms at once beat the look-ups.
_FEW_TOKENS = 12
_WORK_PER_CALL = 40_000_000  # pairs of blocks times topics


class Blocks(NamedTuple):
    """Work space for one document."""

    cuts: np.ndarray  # the unit at which each block starts
    cut_weights: np.ndarray  # -log p
    of_unit: np.ndarray
    members: np.ndarray  # the blocks that hold one word
    seen: np.ndarray  # how often that word occurs before each of them
    looked_up: np.ndarray  # (slot, lane): log gamma of that word's counts plus `held`; last, plus 0
    held: np.ndarray
    increments: np.ndarray  # (last block, first block, topic), summed over a segment's pairs
    rows: np.ndarray  # (block, topic): running sums
    segments: np.ndarray  # (topic, cut, cut): log weights, symmetric
    progress: np.ndarray  # the number of blocks, and of the entries that are in `increments`


def allocate_blocks(max_blocks: int, max_units: int, n_topics: int) -> Blocks:
    """Make room for any one document."""
    return Blocks(
        np.zeros(max_blocks + 1, dtype=np.int64),
        np.zeros(max_blocks + 1),
        np.zeros(max_units, dtype=np.int64),
        np.zeros(max(max_blocks, _FEW_TOKENS), dtype=np.int64),
        np.zeros(max_blocks + 1, dtype=np.int64),
        np.zeros((_SLOTS + 1, LANES)),
        np.zeros(_SLOTS, dtype=np.int64),
        np.zeros((max_blocks, max_blocks, padded(n_topics))),
        np.zeros((max_blocks + 1, padded(n_topics))),
        np.zeros((n_topics, max_blocks + 1, padded(max_blocks + 1))),
        np.zeros(2, dtype=np.int64),
    )


@subkernel
def choose_cuts(
    rng: np.random.Generator,
    order: np.ndarray,
    lengths: np.ndarray,
    n_units: int,
    n_cuts: int,
    blocks: Blocks,
    edges: np.ndarray,
) -> int:
    """Cut at about `n_cuts` random gaps, and put each segment's first cut in `edges`.

    Return the number of blocks, or 0 in the rare event that there is no room for them. Half of
    the cuts fall in a window of random place and scale, so that short segments are found too.
    """
    sparse_rate = dense_rate = 1.0
    window_start = window_stop = 0.0
    if n_units > n_cuts:
        width = 0.5 * n_cuts * (2.0 * n_units / n_cuts) ** rng.random()
        window_stop = (n_units + width) * rng.random()
        window_start = window_stop - width
        sparse_rate = 0.5 * n_cuts / n_units
        dense_rate = min(1.0, sparse_rate + 0.5 * n_cuts / width)
    n_blocks = unit = 0
    for place in range(len(order)):
        edges[place] = n_blocks
        stop = unit + lengths[order[place]]
        while unit < stop:
            blocks.of_unit[unit] = n_blocks
            unit += 1
            rate = dense_rate if window_start <= unit < window_stop else sparse_rate
            if unit == stop or rng.random() < rate:
                n_blocks += 1
                if n_blocks == len(blocks.cuts):
                    return 0
                blocks.cuts[n_blocks] = unit
                blocks.cut_weights[n_blocks] = -math.log(rate)
    edges[len(order)] = n_blocks
    return n_blocks


@subkernel(inline=True)
def _look_up(table: LogGamma, counts: np.ndarray, added: int, out: np.ndarray) -> None:
    for topic in range(len(counts)):
        out[topic] = log_gamma(table, counts[topic] + added)


@subkernel(inline=True)
def _add_rare_word(topics: Topics, word: int, n_tokens: int, prior: float, blocks: Blocks) -> None:
    """Do as `_add_word` does, with a member for each token. Most words have very few."""
    members, increments, n_topics = blocks.members, blocks.increments, len(topics.token_counts)
    for lane in range(0, n_topics, LANES):
        weights = load(topics.flat_counts, word * n_topics + lane) + prior
        before = fill(increments, 0.0)
        for distance in range(n_tokens):
            logs = convert(increments, log(weights + distance))
            step, before = logs - before, logs
            for first in range(n_tokens - distance):
                cell = members[first + distance], members[first], lane
                store(increments, cell, load(increments, cell) + step)


@subkernel(inline=True)
def _add_word(counts: np.ndarray, n_members: int, table: LogGamma, blocks: Blocks) -> None:
    """Add one word's share to `increments`: the second difference of its log rising factorial."""
    members, seen, earlier, increments = blocks.members, blocks.seen, blocks.rows, blocks.increments
    looked_up, held = blocks.looked_up, blocks.held
    for lane in range(0, len(counts), LANES):
        own = counts[lane : lane + LANES]
        _look_up(table, own, 0, looked_up[_SLOTS])
        for slot in range(min(seen[n_members] + 1, _SLOTS)):
            held[slot] = -1  # 0 is a count too: that of units which digress
        for last in range(n_members):
            store(earlier, (last, 0), load(looked_up, (_SLOTS, 0)))
            later_gain = fill(earlier, 0.0)
            for first in range(last, -1, -1):
                inside = seen[last + 1] - seen[first]
                slot = inside % _SLOTS
                if held[slot] != inside:
                    held[slot] = inside
                    _look_up(table, own, inside, looked_up[slot])
                value, cell = load(looked_up, (slot, 0)), (members[last], members[first], lane)
                gain = value - load(earlier, (first, 0))
                store(increments, cell, load(increments, cell) + (gain - later_gain))
                store(earlier, (first, 0), value)
                later_gain = gain


@subkernel
def collect_words(
    entries: Entries, document: int, topics: Topics, table: LogGamma, blocks: Blocks
) -> bool:
    """Go on filling `increments`, and tell whether that is done. It pauses to let Ctrl-C in.

    The document's own words must be out of the counts.
    """
    members, seen, n_topics = blocks.members, blocks.seen, len(topics.token_counts)
    n_blocks, n_done = blocks.progress[0], blocks.progress[1]
    for last in range(n_blocks if n_done == 0 else 0):
        for first in range(last + 1):
            for lane in range(0, n_topics, LANES):
                store(blocks.increments, (last, first, lane), fill(blocks.increments, 0.0))
    first, stop = entries.entry_offsets[document] + n_done, entries.entry_offsets[document + 1]
    n_tokens = work = 0
    for last in range(first, stop):
        word = entries.words[last]
        n_tokens += entries.counts[last]
        if last + 1 < stop and entries.words[last + 1] == word:
            continue
        n_members = 0
        for entry in range(first, last + 1):
            block = blocks.of_unit[entries.units[entry]]
            if n_tokens <= _FEW_TOKENS:
                for _ in range(entries.counts[entry]):
                    members[n_members] = block
                    n_members += 1
                continue
            if n_members == 0 or members[n_members - 1] != block:
                members[n_members] = block
                seen[n_members + 1] = seen[n_members]
                n_members += 1
            seen[n_members] += entries.counts[entry]
        if n_tokens <= _FEW_TOKENS:
            _add_rare_word(topics, word, n_tokens, table.offset, blocks)
        else:
            _add_word(topics.word_counts[word], n_members, table, blocks)
        first, n_tokens = last + 1, 0
        work += n_members * n_members * n_topics
        if work > _WORK_PER_CALL:
            blocks.progress[1] = first - entries.entry_offsets[document]
            return False
    blocks.progress[1] = 0
    return True


@subkernel
def weigh_segments(
    entries: Entries,
    evidence: np.ndarray,
    document: int,
    n_blocks: int,
    topics: Topics,
    tables: Tables,
    power: float,
    blocks: Blocks,
) -> None:
    """Fill `blocks.segments`, once the words are collected.

    `evidence` is any other log likelihood, of shape (all units, topics).
    """
    n_topics = len(topics.token_counts)
    cuts, first_unit = blocks.cuts, entries.unit_offsets[document]
    for block in range(n_blocks):
        for unit in range(first_unit + cuts[block], first_unit + cuts[block + 1]):
            for topic in range(n_topics):
                blocks.increments[block, block, topic] += evidence[unit, topic]

    tokens, words, gains = entries.token_offsets[first_unit:], blocks.rows, blocks.rows[-1]
    for stop in range(1, n_blocks + 1):
        for topic in range(n_topics):
            words[stop - 1, topic] = log_gamma(tables.total, topics.token_counts[topic])
            gains[topic] = 0.0
        for start in range(stop - 1, -1, -1):
            for lane in range(0, n_topics, LANES):
                gain = load(gains, lane) + load(blocks.increments, (stop - 1, start, lane))
                store(gains, lane, gain)
                store(words, (start, lane), load(words, (start, lane)) + gain)
            size, length = tokens[cuts[stop]] - tokens[cuts[start]], cuts[stop] - cuts[start]
            shared = blocks.cut_weights[stop] + tables.lengths[length]
            for topic in range(n_topics):
                total = log_gamma(tables.total, topics.token_counts[topic] + size)
                blocks.segments[topic, stop, start] = power * (words[start, topic] - total) + (
                    length * topics.log_weights[topic] + shared
                )
    for topic in range(n_topics):
        for stop in range(1, n_blocks + 1):
            for start in range(stop):
                blocks.segments[topic, start, stop] = blocks.segments[topic, stop, start]
