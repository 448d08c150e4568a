"""The move on a sentence's tree.

A long sentence would seldom be accepted whole, so it is cut into windows at random, and each is
resampled between the automaton states at its ends.
"""

import numpy as np

from skstruct._adaptor._dtypes import record, widen
from skstruct._adaptor._engines.automaton import FINAL
from skstruct._adaptor._engines.inside import Goal
from skstruct._adaptor._franchise.derivations import is_cut, referent
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._moves.metropolis import Window
from skstruct._numba.jit import subkernel

# The tree of some copies of a sentence: `label_size` tokens of the franchise, or none at the start.
SENTENCE = record(
    label_start="i8",
    copies="i8",
    sentence="i4",
    root="i4",
    label_size="i4",
    text_start="i4",
    length="i4",
    n_proposed="i4",
    n_accepted="i4",
    cut_rate="f8",
)


@subkernel(inline=True)
def sentence_window(franchise: Franchise, corpus: np.ndarray, sentence: np.void) -> Window:
    """Return the whole of a sentence."""
    position, first = widen(sentence["text_start"]), sentence["label_start"]
    text = corpus[position : position + sentence["length"]]
    goal = Goal(text, widen(sentence["root"]), False, -1, FINAL, position)
    tokens = franchise.tokens[first : first + sentence["label_size"]]
    return Window(goal, tokens, sentence["cut_rate"])


@subkernel(inline=True)
def cut_window(
    rng: np.random.Generator, franchise: Franchise, whole: Window
) -> tuple[Window, Window]:
    """Cut at each marked state by chance; return the first part and the rest."""
    (text, root, is_label, start, final, position), tokens, cut_rate = whole
    size, length, state = len(tokens), len(text), final
    n_read = 0
    for index in range(size if cut_rate > 0.0 else 0):
        token = tokens[index]
        if token >= 0:
            n_read += widen(franchise.rules[token]["n_children"] == 0)
        elif not is_cut(token):
            n_read += franchise.tables[referent(token)]["length"]
        elif rng.random() < cut_rate:
            size, length, state = index + 1, n_read, referent(token)
            break
    head = Goal(text[:length], root, is_label, start, state, position)
    tail = Goal(text[length:], root, is_label, state, final, position + length)
    return Window(head, tokens[:size], cut_rate), Window(tail, tokens[size:], cut_rate)
