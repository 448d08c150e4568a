"""The move on the label of a table, which changes the subtree of all its customers at once."""

import math

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._engines.automaton import FINAL
from skstruct._adaptor._engines.inside import Goal
from skstruct._adaptor._franchise.derivations import table_references
from skstruct._adaptor._franchise.packing import gather
from skstruct._adaptor._franchise.records import Franchise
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


@subkernel
def list_tables(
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
            owner = franchise.nonterminals[table["nonterminal"]]
            is_due = table["customers"] > 0.0 and owner["rank"] == place["rank"]
            if is_due and 0 < owner["thins_above"] < place["length"]:
                is_due = math.sqrt(rng.random()) * place["length"] < owner["thins_above"]
            if is_due:
                other = widen(rng.random() * (place["stop"] + 1))
                queue[place["stop"]] = queue[other]
                queue[other] = number
                place["stop"] += 1
            number = table["next_of_length"]
        place["rank"] -= 1
        if place["rank"] <= 0:
            place["length"], place["rank"] = place["length"] - 1, max_rank


@subkernel(inline=True)
def label_window(franchise: Franchise, corpus: np.ndarray, table: np.void) -> Window:
    """Return the whole of a table's label."""
    position, first = widen(table["text_start"]), table["label_start"]
    text = corpus[position : position + table["length"]]
    goal = Goal(text, widen(table["nonterminal"]), True, -1, FINAL, position)
    return Window(goal, franchise.tokens[first : first + table["label_size"]], 0.0)
