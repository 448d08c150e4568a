"""The counts of an adaptor grammar, as arrays of records.

Each adapted nonterminal has a restaurant. Its tables with the same yield share a dish, which a
trie of yields leads to. Rows are only ever appended: an empty table stays behind with no weight,
until `packing` rebuilds the arrays. Row 0 of the tables and of the dishes stands for none.
"""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record

# The slots of `Franchise.used`.
TABLES, DISHES, NODES, TOKENS, SUBTOTALS = range(5)

# Fields named `added...` count within one pass over a derivation, and are otherwise zero.
RULE = record(
    prior="f8",
    count="i8",
    added="i4",
    parent="i4",
    n_children="i4",  # 0 for a rule that rewrites to a terminal
    terminal="i4",  # that terminal, or -1
    awaited="i4",  # the last child, if the rule's token comes before it; else -1
)
# An unadapted nonterminal has no customers, discount 0 and concentration 1. An adapted one has
# as many tables as uses of its rules.
NONTERMINAL = record(
    prior="f8",
    discount="f8",
    concentration="f8",
    uses="i8",
    customers="i8",
    added_uses="i4",
    added_customers="i4",
    rank="i4",  # 0 if unadapted; else above that of any nonterminal it can rewrite to
    depth="i2",  # the most adapted nonterminals that nest from here down; a recursion counts once
    is_recursive="?",
    holds_tables="?",  # whether an adapted nonterminal can occur below it
)
TABLE = record(
    customers="f8",
    dish="i4",
    place="i4",
    nonterminal="i4",
    added="i4",
    length="i4",
    text_start="i4",
    label_size="i4",
    label_start="i8",
)
# The tables of a dish form a binary tree, so that picking one takes logarithmic time. The root has
# place 1, and places 2p and 2p + 1 are below p. The sums over the subtree of any place but the root
# are in row `heap + place` of the subtotals, which keeps a walk within few cache lines.
DISH = record(
    customers="f8",
    occupied="i4",
    kept="i4",
    nonterminal="i4",
    next="i4",
    root="i4",
    size="i4",
    heap="i8",
)
SUBTOTAL = record(customers="f8", occupied="i4", table="i4")
# A dish moves its subtotals to twice as many rows whenever its tree gains a level.
SUBTOTALS_PER_TABLE = 4
# A node is its slot in an open-addressed hash table. `parent` is stored plus 2, so 0 is free.
# `children` has the bit of each child's terminal, modulo 32, which spares most failing searches.
TRIE_NODE = record(parent="i4", terminal="i4", dish="i4", children="u4")


class Room(NamedTuple):
    """Rows to allocate beyond those in use."""

    tables: int
    nodes: int
    tokens: int


class Franchise(NamedTuple):
    """All restaurants and rule counts. `tokens` holds the labels, and the sentences' trees."""

    rules: np.ndarray
    lexical_starts: np.ndarray  # the rules that rewrite to each terminal are consecutive
    nonterminals: np.ndarray
    tables: np.ndarray
    dishes: np.ndarray
    subtotals: np.ndarray
    trie: np.ndarray
    tokens: np.ndarray
    used: np.ndarray
