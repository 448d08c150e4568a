"""The kernel that takes the move through the sentences, or through the tables."""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._automaton import FINAL
from skstruct._adaptor._cky import Cky
from skstruct._adaptor._derivations import is_cut, referent
from skstruct._adaptor._finite_state import FiniteState
from skstruct._adaptor._franchise import (
    DISHES,
    NODES,
    TABLES,
    TOKENS,
    Chart,
    Franchise,
    record,
    widen,
)
from skstruct._adaptor._moves import REJECTED, UNCHANGED, Scratch, move
from skstruct._numba.jit import kernel, subkernel

# Why the kernel returned, unless it is a move's reason for leaving a sentence with no tree.
DONE, PAUSED, FULL = 0, 1, 2

# A sentence's tree is `label_size` tokens of the franchise; it has none at the start.
SENTENCE = record(
    label_start="i8",
    label_size="i4",
    text_start="i4",
    length="i4",
    n_proposed="i4",
    n_accepted="i4",
    cut_rate="f8",
)
# Where a pass has got to: `queue[index:stop]` is still to do, then the tables of a length and rank.
CURSOR = record(index="i8", stop="i8", length="i8", rank="i8")


class Pass(NamedTuple):
    """What one call of the kernel is to do."""

    relabels: bool
    is_exact: bool
    power: float
    budget: int  # symbols to do before pausing
    max_rank: int
    # The rows that one more text may need.
    spare_tables: int
    spare_nodes: int
    spare_tokens: int


@subkernel
def _list_tables(
    rng: np.random.Generator,
    franchise: Franchise,
    cursor: np.ndarray,
    queue: np.ndarray,
    max_rank: int,
) -> None:
    """Queue the next tables to relabel, if there are any, in random order.

    Relabelling opens and deletes only shorter tables, or as long ones of lower rank. Listing
    each group on reaching it therefore makes the order independent of the labels.
    """
    place, tables = cursor[0], franchise.tables
    place["index"] = place["stop"] = 0
    while place["stop"] == 0 and place["length"] > 0:
        number = franchise.first_of_length[place["length"]]
        while number != 0:
            table = tables[number]
            rank = franchise.nonterminals[table["nonterminal"]]["rank"]
            if table["customers"] > 0.0 and rank == place["rank"]:
                other = int(rng.random() * (place["stop"] + 1))
                queue[place["stop"]] = queue[other]
                queue[other] = number
                place["stop"] += 1
            number = table["next_of_length"]
        place["rank"] -= 1
        if place["rank"] <= 0:
            place["length"], place["rank"] = place["length"] - 1, max_rank


@subkernel
def _next_window(
    rng: np.random.Generator, franchise: Franchise, tokens: np.ndarray, cut_rate: float
) -> tuple[int, int, int]:
    """Cut at each marked state by chance; return the first part's size, length and last state."""
    length = 0
    for index in range(len(tokens)):
        token = tokens[index]
        if token >= 0:
            length += int(franchise.rules[token]["n_children"] == 0)
        elif not is_cut(token):
            length += franchise.tables[referent(token)]["length"]
        elif rng.random() < cut_rate:
            return index + 1, length, referent(token)
    return len(tokens), length, FINAL


@kernel
def run_pass(
    rng: np.random.Generator,
    finite_state: FiniteState | None,
    cky: Cky | None,
    franchise: Franchise,
    proposer: Franchise,
    chart: Chart,
    scratch: Scratch,
    corpus: np.ndarray,
    sentences: np.ndarray,
    cursor: np.ndarray,
    queue: np.ndarray,
    rewritten: np.ndarray,
    job: Pass,
) -> int:
    """Resample sentences or labels from the cursor on, and return the reason for stopping.

    A long sentence would seldom be accepted whole, so it is cut into windows at random, and
    each is resampled between the automaton states at its ends.
    """
    place, used, budget = cursor[0], franchise.used, job.budget
    while budget > 0:
        if (
            max(used[TABLES], used[DISHES]) + job.spare_tables > len(franchise.tables)
            or 2 * (used[NODES] + job.spare_nodes) > len(franchise.trie)
            or used[TOKENS] + job.spare_tokens > len(franchise.tokens)
        ):
            return FULL
        if job.relabels and place["index"] == place["stop"]:
            _list_tables(rng, franchise, cursor, queue, job.max_rank)
        if place["index"] == place["stop"]:
            return DONE
        table = franchise.tables[queue[place["index"]] if job.relabels else 0]
        sentence = sentences[0 if job.relabels else queue[place["index"]]]
        if job.relabels:
            label_start, label_size = table["label_start"], table["label_size"]
            position, length = widen(table["text_start"]), widen(table["length"])
            relabelled, cut_rate = widen(table["nonterminal"]), 0.0
        else:
            label_start, label_size = sentence["label_start"], sentence["label_size"]
            position, length = widen(sentence["text_start"]), widen(sentence["length"])
            relabelled, cut_rate = -1, sentence["cut_rate"]
        budget -= length

        tokens = franchise.tokens[label_start : label_start + label_size]
        size = n_proposed = n_accepted = 0
        start, final = -1, -1
        while final != FINAL:
            n_tokens, final = len(tokens), FINAL
            if cut_rate > 0.0 and label_size > 0:
                n_tokens, length, final = _next_window(rng, franchise, tokens, cut_rate)
            outcome = UNCHANGED
            if length > 0:
                outcome = move(
                    rng,
                    finite_state,
                    cky,
                    franchise,
                    proposer,
                    chart,
                    scratch,
                    corpus[position : position + length],
                    position,
                    tokens[:n_tokens],
                    relabelled,
                    start,
                    final,
                    cut_rate,
                    job.power,
                    job.is_exact,
                )
                if outcome < REJECTED and label_size == 0:
                    return outcome
                n_proposed += 1
                n_accepted += int(outcome >= UNCHANGED)
            for token in scratch.after[:outcome] if outcome > 0 else tokens[:n_tokens]:
                rewritten[size] = token
                size += 1
            tokens, position, start = tokens[n_tokens:], position + length, final

        if size > label_size:
            label_start = used[TOKENS]
            used[TOKENS] += size
        for index in range(size):
            franchise.tokens[label_start + index] = rewritten[index]
        if job.relabels:
            table["label_start"], table["label_size"] = label_start, size
        else:
            sentence["label_start"], sentence["label_size"] = label_start, size
            sentence["n_proposed"], sentence["n_accepted"] = n_proposed, n_accepted
        place["index"] += 1
    return PAUSED
