"""The counts of an adaptor grammar, and the weights of the PCFG that freezing them gives.

Each adapted nonterminal has a restaurant. Its tables with the same yield share a dish, which a
trie of yields leads to. Rows are only ever appended: an empty table stays behind with no weight,
until `_storage` repacks the arrays. Row 0 of the tables and of the dishes stands for none.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skstruct._numba.jit import subkernel

# The chance that a table is kept for a move when its one customer leaves and its yield repeats.
KEEP_CHANCE = 0.25

# How a chart combines weights: sums of probabilities, sums in logs, or maxima in logs.
LINEAR, LOG, BEST = 0, 1, 2
# Texts up to this length need no scaling, as long as their total stays within the safe range.
SHORT_TEXT = 32
SAFE_RANGE = 1e200

# The slots of `Franchise.used`.
TABLES, DISHES, NODES, TOKENS, SUBTOTALS = range(5)
_TRIE_ROOT = -1


# numba's `int` keeps a value 32 bits wide, and a callee is then compiled for both widths.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def record(**fields: str) -> np.dtype:
    """Return an aligned structured dtype."""
    return np.dtype(list(fields.items()), align=True)


# Fields named `added...` count within one pass over a derivation, and are otherwise zero.
RULE = record(
    prior="f8",
    count="i4",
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
)
TABLE = record(
    customers="f8",
    dish="i4",
    place="i4",
    nonterminal="i4",
    added="i4",
    length="i4",
    text_start="i4",
    next_of_length="i4",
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
# A nonterminal that covers a span in one step: by rule `choice`, or else from dish ~`choice`.
HIT = record(weight="f8", nonterminal="i4", stop="i4", choice="i4")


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
    first_of_length: np.ndarray
    used: np.ndarray


class Chart(NamedTuple):
    """Working memory that either engine needs for one text."""

    cells: np.ndarray
    log_scales: np.ndarray
    hits: np.ndarray
    first_hits: np.ndarray
    kept: np.ndarray  # the empty tables on offer, up to the first 0


@subkernel(inline=True)
def rule_weight(rules: np.ndarray, nonterminals: np.ndarray, number: int) -> float:
    """Return the frozen probability of expanding afresh, and by this rule."""
    rule = rules[number]
    parent = nonterminals[rule["parent"]]
    opening = parent["concentration"] + parent["discount"] * parent["uses"]
    total = (parent["prior"] + parent["uses"]) * (parent["concentration"] + parent["customers"])
    return (rule["prior"] + rule["count"]) * opening / total


@subkernel(inline=True)
def to_chart(weight: float, mode: int, power: float) -> float:
    """Raise a weight to the inverse temperature, in the form in which the chart holds it."""
    if mode != LINEAR:
        return power * math.log(weight)
    return weight if power == 1.0 else weight**power


@subkernel(inline=True)
def accumulate(mode: int, total: float, first: float, second: float) -> float:
    """Add the product of two values to a total."""
    if mode == LINEAR:
        return total + first * second
    term = first + second
    larger, smaller = max(total, term), min(total, term)
    if mode == BEST or smaller == -np.inf:
        return larger
    return larger + math.log1p(math.exp(smaller - larger))


@subkernel(inline=True)
def share(mode: int, total: float, first: float, second: float) -> float:
    """Return the part of a total that the product of two values makes up."""
    if mode == LINEAR:
        return first * second / total
    if mode == LOG:
        return math.exp(first + second - total)
    return 1.0 if first + second >= total else 0.0


@subkernel(inline=True)
def _find_slot(trie: np.ndarray, node: int, terminal: int) -> int:
    """Return the slot of a node's child, or the free one where it belongs."""
    mask = len(trie) - 1
    mixed = int(node + 2) * 0x61C88647 + int(terminal) * 0x3D4D51CB
    slot = (mixed ^ (mixed >> 17)) & mask
    while trie[slot]["parent"] != 0 and (
        trie[slot]["parent"] != node + 2 or trie[slot]["terminal"] != terminal
    ):
        slot = (slot + 1) & mask
    return slot


@subkernel(inline=True)
def _child_bit(terminal: int) -> int:
    return 1 << (widen(terminal) & 31)


@subkernel(inline=True)
def find_hits(
    franchise: Franchise, hits: np.ndarray, firsts: np.ndarray, text: np.ndarray, relabelled: int
) -> int:
    """List the lexical rules and cached yields that match, by start; return their number.

    That is -1 if they do not fit. The nonterminal `relabelled` may not take the whole text from
    its cache.
    """
    rules, nonterminals, trie = franchise.rules, franchise.nonterminals, franchise.trie
    dishes, lexical_starts = franchise.dishes, franchise.lexical_starts
    count = 0
    for start in range(len(text)):
        firsts[start] = count
        first_rule, stop_rule = lexical_starts[text[start]], lexical_starts[text[start] + 1]
        if count + stop_rule - first_rule > len(hits):
            return -1
        for rule in range(first_rule, stop_rule):
            hit = hits[count]
            hit["weight"] = rule_weight(rules, nonterminals, rule)
            hit["nonterminal"], hit["stop"], hit["choice"] = rules[rule]["parent"], start + 1, rule
            count += 1
        node, children = _TRIE_ROOT, -1
        for stop in range(start + 1, len(text) + 1):
            if not children & _child_bit(text[stop - 1]):
                break
            node = _find_slot(trie, node, text[stop - 1])
            if trie[node]["parent"] == 0:
                break
            barred = relabelled if stop - start == len(text) else -1
            number, children = trie[node]["dish"], widen(trie[node]["children"])
            # Weighing the empty dish 0 costs less than a branch that the processor cannot predict.
            while True:
                if count == len(hits):
                    return -1
                dish, hit = dishes[number], hits[count]
                restaurant = nonterminals[dish["nonterminal"]]
                weight = _dish_weight(dish, restaurant["discount"])
                hit["weight"] = weight / (restaurant["concentration"] + restaurant["customers"])
                hit["nonterminal"], hit["stop"], hit["choice"] = dish["nonterminal"], stop, ~number
                count += (dish["occupied"] + dish["kept"] > 0) & (dish["nonterminal"] != barred)
                number = dish["next"]
                if number == 0:
                    break
    firsts[len(text)] = count
    return count


@subkernel(inline=True)
def _dish_weight(dish: np.void, discount: float) -> float:
    kept = dish["kept"] * (1.0 - discount) / KEEP_CHANCE
    return dish["customers"] - discount * dish["occupied"] + kept


@subkernel(inline=True)
def pick_table(
    rng: np.random.Generator, franchise: Franchise, kept: np.ndarray, number: int, mode: int
) -> int:
    """Draw one of a dish's tables by weight. The best is the root, in a freshly packed dish."""
    dish, subtotals = franchise.dishes[number], franchise.subtotals
    table = dish["root"]
    if dish["size"] == 1 or mode == BEST:
        return table
    discount = franchise.nonterminals[dish["nonterminal"]]["discount"]
    kept_weight = (1.0 - discount) / KEEP_CHANCE
    remaining = rng.random() * _dish_weight(dish, discount)
    n_passed = index = 0
    while n_passed < dish["kept"]:
        if franchise.tables[kept[index]]["dish"] == number:
            n_passed += 1
            remaining -= kept_weight
            if remaining < 0.0 or (n_passed == dish["kept"] and dish["occupied"] == 0):
                return kept[index]
        index += 1
    place, levels = 1, widen(dish["size"])
    customers, occupied = dish["customers"], dish["occupied"]
    while levels > 1:
        place, levels = 2 * place, levels >> 1
        left, right = subtotals[dish["heap"] + place], subtotals[dish["heap"] + place + 1]
        if occupied > left["occupied"] + right["occupied"]:
            remaining -= customers - left["customers"] - right["customers"] - discount
            if remaining < 0.0 or occupied == 1:
                break
        weight = left["customers"] - discount * left["occupied"]
        if right["occupied"] > 0 and (left["occupied"] == 0 or remaining >= weight):
            remaining -= weight
            place += 1
        below = subtotals[dish["heap"] + place]
        table, customers, occupied = below["table"], below["customers"], below["occupied"]
    return table


@subkernel(inline=True)
def seat(franchise: Franchise, number: int, change: float) -> None:
    """Add customers to a table, or take one away; its restaurant's total is the caller's job."""
    table = franchise.tables[number]
    was_empty = table["customers"] == 0.0
    table["customers"] += change
    opened = int(was_empty) - int(table["customers"] == 0.0)
    dish = franchise.dishes[table["dish"]]
    dish["customers"] += change
    dish["occupied"] += opened
    place = widen(table["place"])
    while place > 1:
        subtotal = franchise.subtotals[dish["heap"] + place]
        subtotal["customers"] += change
        subtotal["occupied"] += opened
        place >>= 1


@subkernel(inline=True)
def _add_place(franchise: Franchise, dish: np.void, table: int) -> int:
    """Give a table a free place in a dish's tree, and return it."""
    dish["size"] += 1
    size, subtotals = widen(dish["size"]), franchise.subtotals
    if size & (size - 1) == 0:
        heap = franchise.used[SUBTOTALS] - 2
        franchise.used[SUBTOTALS] += 2 * size - 2
        for place in range(2, size):
            subtotals[heap + place] = subtotals[dish["heap"] + place]
        dish["heap"] = heap
    # The bits of the size, from the lowest, spell the way down, so subtrees grow evenly.
    place = 1
    while size > 1:
        place, size = 2 * place + (size & 1), size >> 1
    if place > 1:
        subtotals[dish["heap"] + place]["table"] = table
    return place


@subkernel
def index_table(franchise: Franchise, text: np.ndarray, number: int, customers: float) -> None:
    """Link a new table, whose yield is `text`, to its dish and its length, and seat it."""
    dishes, trie, used = franchise.dishes, franchise.trie, franchise.used
    table = franchise.tables[number]
    node = _TRIE_ROOT
    for terminal in text:
        child = _find_slot(trie, node, terminal)
        if trie[child]["parent"] == 0:
            trie[child]["parent"], trie[child]["terminal"] = node + 2, terminal
            used[NODES] += 1
            if node != _TRIE_ROOT:
                trie[node]["children"] |= _child_bit(terminal)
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
    table["dish"], table["place"] = found, _add_place(franchise, dishes[found], number)
    table["next_of_length"] = franchise.first_of_length[len(text)]
    franchise.first_of_length[len(text)] = number
    seat(franchise, number, customers)
