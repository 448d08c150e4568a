"""Seating customers, and the weights of the PCFG that freezing the counts gives."""

import numpy as np

from skstruct._adaptor._dtypes import unsigned, widen
from skstruct._adaptor._franchise.records import SUBTOTALS, Franchise
from skstruct._numba.jit import subkernel

# The chance that a table is kept on offer when its one customer leaves and its yield repeats.
# Any value in (0, 1) is exact; at 0, two customers of one sentence never share a new table.
KEEP_CHANCE = 0.25


@subkernel(inline=True)
def rule_weight(rules: np.ndarray, nonterminals: np.ndarray, number: int) -> float:
    """Return the frozen probability of expanding afresh, and by this rule."""
    rule = rules[unsigned(number)]
    parent = nonterminals[unsigned(rule["parent"])]
    opening = parent["concentration"] + parent["discount"] * parent["uses"]
    total = (parent["prior"] + parent["uses"]) * (parent["concentration"] + parent["customers"])
    return (rule["prior"] + rule["count"]) * opening / total


@subkernel(inline=True)
def dish_weight(dish: np.void, discount: float) -> float:
    """Return the sum of the weights of a dish's tables, the kept ones included."""
    kept = dish["kept"] * (1.0 - discount) / KEEP_CHANCE
    return dish["customers"] - discount * dish["occupied"] + kept


@subkernel(inline=True)
def pick_table(
    rng: np.random.Generator, franchise: Franchise, kept: np.ndarray, number: int
) -> int:
    """Draw one of a dish's tables by weight."""
    dish, subtotals = franchise.dishes[number], franchise.subtotals
    table = dish["root"]
    if dish["size"] == 1:
        return table
    discount = franchise.nonterminals[dish["nonterminal"]]["discount"]
    kept_weight = (1.0 - discount) / KEEP_CHANCE
    remaining = rng.random() * dish_weight(dish, discount)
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
        row = dish["heap"] + place
        left, right = subtotals[unsigned(row)], subtotals[unsigned(row + 1)]
        if occupied > left["occupied"] + right["occupied"]:
            remaining -= customers - left["customers"] - right["customers"] - discount
            if remaining < 0.0 or occupied == 1:
                break
        weight = left["customers"] - discount * left["occupied"]
        if right["occupied"] > 0 and (left["occupied"] == 0 or remaining >= weight):
            remaining -= weight
            place += 1
        below = subtotals[unsigned(dish["heap"] + place)]
        table, customers, occupied = below["table"], below["customers"], below["occupied"]
    return table


@subkernel(inline=True)
def seat(franchise: Franchise, number: int, change: float) -> None:
    """Add customers to a table, or take one away; its restaurant's total is the caller's job."""
    table = franchise.tables[unsigned(number)]
    was_empty = table["customers"] == 0.0
    table["customers"] += change
    opened = widen(was_empty) - widen(table["customers"] == 0.0)
    dish = franchise.dishes[unsigned(table["dish"])]
    dish["customers"] += change
    dish["occupied"] += opened
    place = widen(table["place"])
    while place > 1:
        subtotal = franchise.subtotals[unsigned(dish["heap"] + place)]
        subtotal["customers"] += change
        subtotal["occupied"] += opened
        place >>= 1


@subkernel(inline=True)
def add_place(franchise: Franchise, dish: np.void, table: int) -> int:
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


@subkernel(inline=True)
def count_rule(rules: np.ndarray, nonterminals: np.ndarray, number: int, change: int) -> None:
    """Count a rule and, if its parent is adapted, the customer who opened its table."""
    rule = rules[unsigned(number)]
    rule["count"] += change
    parent = nonterminals[unsigned(rule["parent"])]
    parent["uses"] += change
    parent["customers"] += change * widen(parent["rank"] > 0)
