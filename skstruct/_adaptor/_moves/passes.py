"""The kernel that takes the move through the sentences, or through the tables."""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._franchise.records import NODES, TABLES, TOKENS, Franchise, Room
from skstruct._adaptor._moves.copies import resample_copies
from skstruct._adaptor._moves.labels import label_window
from skstruct._adaptor._moves.metropolis import CHANGED, UNCHANGED, Mover
from skstruct._adaptor._moves.sentences import cut_window, sentence_window
from skstruct._numba.jit import kernel, subkernel

# Why the kernel returned, unless it is the outcome of a move that left a sentence with no tree.
DONE, PAUSED, FULL = range(-3, 0)


class Pass(NamedTuple):
    """What the kernel is to do, and how far it has got."""

    relabels: bool  # whether the queue holds tables, or sentences
    queue: np.ndarray
    cursor: np.ndarray  # holds the place in the queue of what is next
    budget: int  # symbols to do before pausing
    spare: Room  # the rows that one more text may need


@subkernel(inline=True)
def _has_room(franchise: Franchise, spare: Room) -> bool:
    used = franchise.used
    return (
        used[TABLES] + spare.tables <= len(franchise.tables)  # there are no more dishes
        and 2 * (used[NODES] + spare.nodes) <= len(franchise.trie)
        and used[TOKENS] + spare.tokens <= len(franchise.tokens)
    )


@subkernel(inline=True)
def _store(franchise: Franchise, start: int, size: int, tokens: np.ndarray) -> int:
    """Write tokens in place of so many others, or elsewhere if they do not fit; return where."""
    if len(tokens) > size:
        start = franchise.used[TOKENS]
        franchise.used[TOKENS] += len(tokens)
    for index in range(len(tokens)):
        franchise.tokens[start + index] = tokens[index]
    return start


@kernel
def run_pass(
    rng: np.random.Generator,
    franchise: Franchise,
    mover: Mover,
    corpus: np.ndarray,
    sentences: np.ndarray,
    job: Pass,
) -> int:
    """Resample sentences or labels from the cursor on, and return the reason for stopping."""
    # Windows hold views that nobody counted, so they must stay among subkernels.
    return _work_through(rng, franchise, mover, corpus, sentences, job)


@subkernel(inline=True)
def _work_through(
    rng: np.random.Generator,
    franchise: Franchise,
    mover: Mover,
    corpus: np.ndarray,
    sentences: np.ndarray,
    job: Pass,
) -> int:
    """Sentences and labels share this loop, so that the move is compiled only once."""
    cursor, budget, scratch = job.cursor, job.budget, mover.scratch
    while budget > 0:
        if cursor[0] == len(job.queue):
            return DONE
        if not _has_room(franchise, job.spare):
            return FULL
        number = job.queue[cursor[0]]
        if job.relabels:
            rest, n_copies = label_window(franchise, corpus, franchise.tables[number]), 1
        else:
            rest = sentence_window(franchise, corpus, sentences[number])
            n_copies = sentences[number]["copies"]
        budget, n_tokens_before = budget - len(rest.goal.text), len(rest.tokens)

        size = n_proposed = n_accepted = 0
        while len(rest.goal.text) > 0 or len(rest.tokens) > 0:
            window, rest = cut_window(rng, franchise, rest)
            tokens = window.tokens
            if len(window.goal.text) > 0:
                outcome, n_tokens = resample_copies(rng, franchise, mover, window, n_copies)
                if outcome == CHANGED:
                    tokens = scratch.after[:n_tokens]
                elif len(tokens) == 0:
                    return outcome
                n_proposed += 1
                n_accepted += widen(outcome == CHANGED or outcome == UNCHANGED)
            for token in tokens:
                scratch.rewritten[size] = token
                size += 1

        tokens = scratch.rewritten[:size]
        if job.relabels:
            table = franchise.tables[number]
            table["label_start"] = _store(franchise, table["label_start"], n_tokens_before, tokens)
            table["label_size"] = size
        else:
            sentence = sentences[number]
            start = _store(franchise, sentence["label_start"], n_tokens_before, tokens)
            sentence["label_start"], sentence["label_size"] = start, size
            sentence["n_proposed"], sentence["n_accepted"] = n_proposed, n_accepted
        cursor[0] += 1
    return PAUSED
