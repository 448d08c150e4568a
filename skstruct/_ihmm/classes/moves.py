"""Gibbs sweeps for words, with all parameters summed out: single steps, then whole entries.

An entry is all the steps of one word in one state. Step by step, a sampler could hardly carry a
frequent word to another state.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches
from skstruct._core.random import draw_index
from skstruct._ihmm.chain.constraint import Naming
from skstruct._ihmm.chain.messages import redraw
from skstruct._ihmm.chain.moves.gibbs import (
    Path,
    keep_to_name,
    move_name,
    move_step,
    neighbours,
    open_path,
    transition_odds,
)
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.classes.family import Lexicons, Word, WordPrior
from skstruct._input.known import UNKNOWN
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import (
    LANES,
    Lanes,
    exp,
    fill,
    if_at_least,
    largest,
    load,
    log,
    maximum,
    spike,
    store,
    total,
)

_WEIGHTS_PER_CALL = 2**22
_EXACT_FACTORS = 6
# Counts come and go in the same floats as the prior's masses, which rounds the smallest away.
_LOWEST_MASS = 1e-12


class Lexicon(NamedTuple):
    """Where each word occurs, the tree, and the counts of words, entries and steps by state."""

    rows: np.ndarray
    offsets: np.ndarray
    leaves: np.ndarray
    leaf_sizes: np.ndarray
    parents: np.ndarray
    shares: np.ndarray
    counts: np.ndarray
    node_counts: np.ndarray
    sizes: np.ndarray
    prior: WordPrior
    state_cost: float
    entry_cost: float


class Bigrams(NamedTuple):
    """The states, and their transition counts plus the prior's: as they are, turned, and summed."""

    labels: np.ndarray
    is_start: np.ndarray
    is_open: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    leaving: np.ndarray


def make_lexicon(family: Word, counts: np.ndarray, prior: WordPrior) -> Lexicon:
    """Return a view of the counts, which the moves keep up to date."""
    tallies = family.tally(counts)
    return Lexicon(
        family.rows_by_word,
        family.word_offsets,
        family.leaves.astype(np.int64),
        family.leaf_sizes,
        family.parents.astype(np.int64),
        family.shares,
        counts.T,
        tallies.nodes.T.toarray(order="C"),
        tallies.sizes,
        prior,
        family.state_cost,
        family.entry_cost,
    )


def sweep_words(chain: Chain) -> None:
    """Draw the state of each step, and then that of each entry."""
    path, naming = open_path(chain), chain.naming()
    prior = cast(Lexicons, chain.latents).prior
    lexicon = make_lexicon(cast(Word, chain.family), chain.counts, prior)
    blanks = lexicon.rows[: lexicon.offsets[0]]
    for first, stop in _word_ranges(lexicon):
        uniforms = chain.rng.random(lexicon.offsets[stop] - lexicon.offsets[first])
        _draw_steps(first, stop, uniforms, path, lexicon, naming)
    if len(blanks):
        _draw_blank_steps(blanks, chain.rng.random(len(blanks)), path, naming)
    rows = chain.expected_rows()
    leaving = path.leaving + (path.alpha + path.stickiness)
    columns = np.ascontiguousarray(rows[:-1].T)
    bigrams = Bigrams(chain.labels, chain.is_start, path.is_open > 0, rows, columns, leaving)
    move_entries(bigrams, lexicon, naming, chain.rng)
    chain.recount()
    chain.resample_top_level()


def move_entries(
    bigrams: Bigrams,
    lexicon: Lexicon,
    naming: Naming | None,
    rng: np.random.Generator,
    inverse_temperature: float = 1.0,
) -> None:
    """Draw each entry's state among those that have no other entry for its word.

    Heat lets a test see the odds of classes that a frequent word would never take.
    """
    for first, stop in _word_ranges(lexicon):
        _draw_entries(first, stop, bigrams, lexicon, naming, inverse_temperature, rng)


def _word_ranges(lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    for first, stop in batches(lexicon.offsets, _WEIGHTS_PER_CALL // len(lexicon.sizes)):
        checkpoint()
        yield first, stop


@subkernel
def _count_entries(lexicon: Lexicon, word: int, change: int) -> None:
    """Add the word's entries to the tree's counts, or take them away."""
    for state in range(len(lexicon.sizes)):
        node = lexicon.leaves[word] if lexicon.counts[word, state] else -1
        while node >= 0:
            lexicon.node_counts[node, state] += change
            node = lexicon.parents[node]


@subkernel
def _weigh_new_entry(lexicon: Lexicon, word: int, out: np.ndarray) -> None:
    """Fill in the weight of a new entry for the word in each state, beside the old entries'."""
    discount, concentration, spelling = lexicon.prior
    counts = lexicon.node_counts
    for lane in range(0, len(out), LANES):
        node = lexicon.leaves[word]
        numerator = load(counts, (0, lane)) * discount + concentration
        denominator = fill(out, lexicon.leaf_sizes[node])
        while node > 0:
            numerator *= load(counts, (node, lane)) + spelling * lexicon.shares[node]
            node = lexicon.parents[node]
            denominator *= load(counts, (node, lane)) + spelling
        store(out, lane, numerator / denominator)


@kernel
def _draw_steps(
    first: int,
    stop: int,
    uniforms: np.ndarray,
    path: Path,
    lexicon: Lexicon,
    naming: Naming | None,
) -> None:
    """Redraw the steps of a range of words. One that occurs once is moved as an entry."""
    counts, sizes, offsets = lexicon.counts, lexicon.sizes, lexicon.offsets
    discount, concentration, _ = lexicon.prior
    width = len(sizes)
    exact, fresh = np.empty(width), np.empty(width, np.float32)
    entry_odds = math.exp(-lexicon.entry_cost)
    state_odds = entry_odds * math.exp(-lexicon.state_cost)
    weights, short_sizes = np.empty(width, np.float32), sizes.astype(np.int32)
    for word in range(first, stop):
        if offsets[word + 1] - offsets[word] < 2:
            continue
        _count_entries(lexicon, word, -1)
        _weigh_new_entry(lexicon, word, exact)
        for state in range(width):
            fresh[state] = exact[state] * (
                entry_odds if lexicon.node_counts[0, state] else state_odds
            )
        for index in range(offsets[word], offsets[word + 1]):
            step = int(lexicon.rows[index])
            before, old, after = neighbours(path, step)
            if not path.is_open[old]:
                continue
            sums = fill(weights, 0)
            for lane in range(0, width, LANES):
                numerator, denominator = transition_odds(path, before, old, after, lane)
                own = spike(sums, old - lane, 1)
                others = load(counts, (word, lane)) - own
                numerator *= if_at_least(others, 1, others - discount, load(fresh, lane))
                lanes = numerator / (denominator * (load(short_sizes, lane) - own + concentration))
                store(weights, lane, lanes)
                sums += lanes
            if naming is not None:
                sums = keep_to_name(naming, step, old, weights)
            new = redraw(weights, sums, old, uniforms[index - offsets[first]])
            if new != old:
                move_step(path, naming, step, new)
                counts[word, old] -= 1
                counts[word, new] += 1
                short_sizes[old] -= 1
                short_sizes[new] += 1
        _count_entries(lexicon, word, 1)
    for state in range(width):
        sizes[state] = short_sizes[state]


@kernel
def _draw_blank_steps(
    steps: np.ndarray, uniforms: np.ndarray, path: Path, naming: Naming | None
) -> None:
    """Redraw the steps whose word is missing."""
    weights = np.empty(len(path.masses), np.float32)
    for index in range(len(steps)):
        step = int(steps[index])
        before, old, after = neighbours(path, step)
        if not path.is_open[old]:
            continue
        sums = fill(weights, 0)
        for lane in range(0, len(weights), LANES):
            numerator, denominator = transition_odds(path, before, old, after, lane)
            store(weights, lane, numerator / denominator)
            sums += numerator / denominator
        if naming is not None:
            sums = keep_to_name(naming, step, old, weights)
        move_step(path, naming, step, redraw(weights, sums, old, uniforms[index]))


class Entry(NamedTuple):
    """An entry's steps, and how often each state comes before and after them.

    `loops[0]` counts the moves from one of its steps to the next, which the others leave out.
    """

    steps: np.ndarray
    before: np.ndarray
    after: np.ndarray
    neighbours: np.ndarray
    loops: np.ndarray


@kernel
def _draw_entries(
    first: int,
    stop: int,
    bigrams: Bigrams,
    lexicon: Lexicon,
    naming: Naming | None,
    inverse_temperature: float,
    rng: np.random.Generator,
) -> None:
    labels, offsets, counts, width = (
        bigrams.labels,
        lexicon.offsets,
        lexicon.counts,
        len(lexicon.sizes),
    )
    steps = np.empty(offsets[stop] - offsets[first], np.int64)
    sides = np.zeros((3, width + 1), np.int64)
    entry = Entry(steps, sides[0], sides[1], sides[2], np.zeros(1, np.int64))
    fresh, scores, visited = np.empty(width), np.empty(width), np.full(width, -1)
    for word in range(first, stop):
        _count_entries(lexicon, word, -1)
        _weigh_new_entry(lexicon, word, fresh)
        for index in range(offsets[word], offsets[word + 1]):
            old = int(labels[lexicon.rows[index]])
            if visited[old] == word or not bigrams.is_open[old]:
                continue
            size = counts[word, old]
            n_neighbours = _gather(bigrams, lexicon.rows[index:], size, entry)
            _shift(bigrams, entry, n_neighbours, old, -1)
            counts[word, old] = 0
            lexicon.sizes[old] -= size
            _score(bigrams, lexicon, entry, n_neighbours, size, fresh, scores)
            for state in range(width):
                if counts[word, state] or not bigrams.is_open[state]:
                    scores[state] = -1e300
            if naming is not None:
                _close_other_names(naming, steps[:size], old, scores)
            new = _draw(scores, inverse_temperature, rng)
            if lexicon.sizes[old] == lexicon.sizes[new] == 0:
                new = old  # a class of one word keeps its slot, by which the summary knows it
            _shift(bigrams, entry, n_neighbours, new, 1)
            counts[word, new], visited[new] = size, word
            lexicon.sizes[new] += size
            for step in steps[: size if new != old else 0]:
                labels[step] = new
                if naming is not None:
                    move_name(naming, step, old, new)
            for other in entry.neighbours[:n_neighbours]:
                entry.before[other] = entry.after[other] = 0
        _count_entries(lexicon, word, 1)


@subkernel
def _gather(bigrams: Bigrams, rows: np.ndarray, size: int, entry: Entry) -> int:
    """Fill in the entry of the first of a word's rows. Return how many states neighbour it."""
    labels, is_start = bigrams.labels, bigrams.is_start
    found = index = 0
    while found < size:
        entry.steps[found] = rows[index]
        found += labels[rows[index]] == labels[rows[0]]
        index += 1
    n_neighbours = entry.loops[0] = 0
    for index in range(size):
        step = entry.steps[index]
        if is_start[step]:
            n_neighbours = _note(entry, entry.before, len(bigrams.is_open), n_neighbours)
        elif index > 0 and entry.steps[index - 1] == step - 1:
            entry.loops[0] += 1
        else:
            n_neighbours = _note(entry, entry.before, labels[step - 1], n_neighbours)
        if not (is_start[step + 1] or (index + 1 < size and entry.steps[index + 1] == step + 1)):
            n_neighbours = _note(entry, entry.after, labels[step + 1], n_neighbours)
    return n_neighbours


@subkernel(inline=True)
def _note(entry: Entry, side: np.ndarray, state: int, n_neighbours: int) -> int:
    if entry.before[state] + entry.after[state] == 0:
        entry.neighbours[n_neighbours] = state
        n_neighbours += 1
    side[state] += 1
    return n_neighbours


@subkernel
def _shift(bigrams: Bigrams, entry: Entry, n_neighbours: int, state: int, sign: int) -> None:
    """Add an entry's transitions to a state, or take them away."""
    rows, columns, loops = bigrams.rows, bigrams.columns, sign * entry.loops[0]
    rows[state, state] += loops
    columns[state, state] += loops
    bigrams.leaving[state] += loops
    for other in entry.neighbours[:n_neighbours]:
        rows[other, state] += sign * entry.before[other]
        if other < len(columns):
            columns[state, other] += sign * entry.before[other]
            rows[state, other] += sign * entry.after[other]
            columns[other, state] += sign * entry.after[other]
            bigrams.leaving[state] += sign * entry.after[other]


@subkernel
def _score(
    bigrams: Bigrams,
    lexicon: Lexicon,
    entry: Entry,
    n_neighbours: int,
    size: int,
    fresh: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill in the log joint density, less a constant, with the entry in each state."""
    loops = n_leaving = entry.loops[0]
    for other in entry.neighbours[:n_neighbours]:
        n_leaving += entry.after[other]
    for lane in range(0, len(scores), LANES):
        sizes = load(lexicon.sizes, lane)
        lanes = log(load(fresh, lane)) - if_at_least(sizes, 1, 0, lexicon.state_cost)
        lanes -= _log_rising(sizes + lexicon.prior.concentration, size)
        if n_leaving:
            lanes -= _log_rising(load(bigrams.leaving, lane), n_leaving)
        for other in entry.neighbours[:n_neighbours]:
            if entry.before[other]:
                lanes += _log_rising(load(bigrams.rows, (other, lane)), entry.before[other])
            if entry.after[other]:
                lanes += _log_rising(load(bigrams.columns, (other, lane)), entry.after[other])
        store(scores, lane, lanes)
    # Both sides and the loops meet on the diagonal, where the sum above took them one at a time.
    for index in range(len(scores) if loops else n_neighbours):
        state = index if loops else entry.neighbours[index]
        before, after = entry.before[state], entry.after[state]
        if loops or (before and after):
            mass = max(bigrams.rows[state, state], _LOWEST_MASS)
            scores[state] += math.lgamma(mass + before + after + loops) + math.lgamma(mass)
            scores[state] -= math.lgamma(mass + before) + math.lgamma(mass + after)


@subkernel(inline=True)
def _log_rising(masses: Lanes, count: int) -> Lanes:
    """Return log(masses (masses + 1) ...) for `count` factors; past a few, by Stirling's series."""
    masses = maximum(masses, _LOWEST_MASS)
    product = masses
    for factor in range(1, min(count, _EXACT_FACTORS)):
        product = product * (masses + factor)
    if count <= _EXACT_FACTORS:
        return log(product)
    low, high = masses + _EXACT_FACTORS, masses + count
    ends = log(high) * (high - 0.5) - log(low) * (low - 0.5) - (count - _EXACT_FACTORS)
    return log(product) + ends + (low - high) / (low * high * 12)


@subkernel
def _close_other_names(naming: Naming, steps: np.ndarray, old: int, scores: np.ndarray) -> None:
    name = UNKNOWN
    for step in steps:
        name = max(name, naming.of_rows[step])
    for state in range(len(scores) if name != UNKNOWN else 0):
        if state != old and naming.counts[state] > 0 and naming.of_states[state] != name:
            scores[state] = -1e300


@subkernel
def _draw(scores: np.ndarray, inverse_temperature: float, rng: np.random.Generator) -> int:
    best, sums = fill(scores, -1e300), fill(scores, 0)
    for lane in range(0, len(scores), LANES):
        best = maximum(best, load(scores, lane))
    peak = largest(best)
    for lane in range(0, len(scores), LANES):
        weights = exp((load(scores, lane) - peak) * inverse_temperature)
        store(scores, lane, weights)
        sums += weights
    return draw_index(rng, scores, len(scores), total(sums))
