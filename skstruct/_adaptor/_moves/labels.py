"""The move on the label of a table, which changes the subtree of all its customers at once."""

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._engines.automaton import FINAL
from skstruct._adaptor._engines.inside import Goal
from skstruct._adaptor._franchise.derivations import table_references
from skstruct._adaptor._franchise.packing import gather
from skstruct._adaptor._franchise.records import TABLES, Franchise
from skstruct._adaptor._moves.metropolis import Window
from skstruct._numba.jit import subkernel


def find_pinned(franchise: Franchise, sentences: np.ndarray, is_outside: np.ndarray) -> np.ndarray:
    """Tell for each table whether its label settles segments of these sentences.

    Such a label is left to the sentences' own moves, which heed what is known. No other label
    bears on which tables these are, so skipping them leaves the move exact.
    """
    is_pinned, rows = np.zeros(len(franchise.tables), bool), sentences
    while len(rows):
        tokens = gather(franchise.tokens, rows["label_start"], rows["label_size"])
        found = np.unique(table_references(tokens)[1])
        found = found[is_outside[franchise.tables["nonterminal"][found]] & ~is_pinned[found]]
        is_pinned[found], rows = True, franchise.tables[found]
    return is_pinned


def next_tables(franchise: Franchise, done: float) -> tuple[np.ndarray, float]:
    """Return the shared tables of the highest stage below `done`, and that stage.

    A table of one customer is left out, since it is drawn afresh with the tree that holds it.
    Relabelling changes only the tables of lower stages: those of a lesser depth or, in a recursion,
    the shorter ones and as long ones of lower rank. Listing each stage on reaching it therefore
    makes the choice independent of the labels.
    """
    tables, rows = franchise.tables[: franchise.used[TABLES]], franchise.nonterminals
    shared = np.flatnonzero(tables["customers"] > 1.0)
    owners = tables["nonterminal"][shared]
    within = tables["length"][shared].astype(np.int64) << 20 | rows["rank"][owners]
    stages = rows["depth"][owners].astype(np.int64) << 44 | within * rows["is_recursive"][owners]
    stage = int(stages.max(initial=0, where=stages < done))
    return shared[stages == stage], stage


@subkernel(inline=True)
def label_window(franchise: Franchise, corpus: np.ndarray, table: np.void) -> Window:
    """Return the whole of a table's label."""
    position, first = widen(table["text_start"]), table["label_start"]
    text = corpus[position : position + table["length"]]
    goal = Goal(text, widen(table["nonterminal"]), True, -1, FINAL, position)
    return Window(goal, franchise.tokens[first : first + table["label_size"]], 0.0)
