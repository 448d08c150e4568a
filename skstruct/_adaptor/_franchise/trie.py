"""The trie that leads from a yield to its dishes."""

import numpy as np

from skstruct._adaptor._dtypes import unsigned, widen
from skstruct._adaptor._franchise.records import DISHES, NODES, Franchise
from skstruct._adaptor._franchise.restaurants import add_place, seat
from skstruct._numba.jit import subkernel

TRIE_ROOT = -1


@subkernel(inline=True)
def find_slot(trie: np.ndarray, node: int, terminal: int) -> int:
    """Return the slot of a node's child, or the free one where it belongs."""
    mask = len(trie) - 1
    mixed = (widen(node) + 2) * 0x61C88647 + widen(terminal) * 0x3D4D51CB
    slot = (mixed ^ (mixed >> 17)) & mask
    while True:
        found = trie[unsigned(slot)]
        if found["parent"] == 0 or (found["parent"] == node + 2 and found["terminal"] == terminal):
            return slot
        slot = (slot + 1) & mask


@subkernel(inline=True)
def child_bit(terminal: int) -> int:
    """Return the bit that stands for a terminal in a node's `children`."""
    return 1 << (widen(terminal) & 31)


@subkernel
def index_table(franchise: Franchise, text: np.ndarray, number: int, customers: float) -> None:
    """Link a new table, whose yield is `text`, to its dish, and seat it."""
    dishes, trie, used = franchise.dishes, franchise.trie, franchise.used
    table = franchise.tables[number]
    node = TRIE_ROOT
    for terminal in text:
        child = find_slot(trie, node, terminal)
        if trie[child]["parent"] == 0:
            trie[child]["parent"], trie[child]["terminal"] = node + 2, terminal
            used[NODES] += 1
            if node != TRIE_ROOT:
                trie[node]["children"] |= child_bit(terminal)
        node = child

    found = trie[node]["dish"]
    while found != 0 and dishes[found]["nonterminal"] != table["nonterminal"]:
        found = dishes[found]["next"]
    if found == 0:
        found = used[DISHES]
        used[DISHES] += 1
        dish = dishes[found]
        dish["nonterminal"], dish["root"] = table["nonterminal"], number
        dish["next"] = trie[node]["dish"]
        trie[node]["dish"] = found
    table["dish"], table["place"] = found, add_place(franchise, dishes[found], number)
    seat(franchise, number, customers)
