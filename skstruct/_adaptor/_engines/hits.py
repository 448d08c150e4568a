"""What the franchise can cover of a text in one step."""

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._franchise.restaurants import dish_weight, rule_weight
from skstruct._adaptor._franchise.trie import TRIE_ROOT, child_bit, find_slot
from skstruct._numba.jit import subkernel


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
        node, children = TRIE_ROOT, -1
        for stop in range(start + 1, len(text) + 1):
            if not children & child_bit(text[stop - 1]):
                break
            node = find_slot(trie, node, text[stop - 1])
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
                weight = dish_weight(dish, restaurant["discount"])
                hit["weight"] = weight / (restaurant["concentration"] + restaurant["customers"])
                hit["nonterminal"], hit["stop"], hit["choice"] = dish["nonterminal"], stop, ~number
                count += (dish["occupied"] + dish["kept"] > 0) & (dish["nonterminal"] != barred)
                number = dish["next"]
                if number == 0:
                    break
    firsts[len(text)] = count
    return count
