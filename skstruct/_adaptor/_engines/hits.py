"""What the franchise can cover of a text in one step."""

import numpy as np

from skstruct._adaptor._dtypes import unsigned, widen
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
    n_looked_up = len(text) if relabelled < 0 or nonterminals[relabelled]["holds_tables"] else 0
    count = 0
    for start in range(len(text)):
        firsts[start] = count
        first_rule = lexical_starts[unsigned(text[start])]
        stop_rule = lexical_starts[unsigned(text[start] + 1)]
        if count + stop_rule - first_rule > len(hits):
            return -1
        for rule in range(first_rule, stop_rule):
            hit = hits[unsigned(count)]
            hit["weight"], hit["stop"] = rule_weight(rules, nonterminals, rule), start + 1
            hit["nonterminal"], hit["choice"] = rules[unsigned(rule)]["parent"], rule
            count += 1
        node, children, stop = TRIE_ROOT, -1, start
        while stop < n_looked_up and children & child_bit(text[unsigned(stop)]):
            node = find_slot(trie, node, text[unsigned(stop)])
            found = trie[unsigned(node)]
            if found["parent"] == 0:
                break
            stop += 1
            barred = relabelled if stop - start == len(text) else -1
            number, children = found["dish"], widen(found["children"])
            # Weighing the empty dish 0 costs less than a branch that the processor cannot predict.
            while True:
                if count == len(hits):
                    return -1
                dish, hit = dishes[unsigned(number)], hits[unsigned(count)]
                restaurant = nonterminals[unsigned(dish["nonterminal"])]
                weight = dish_weight(dish, restaurant["discount"])
                hit["weight"] = weight / (restaurant["concentration"] + restaurant["customers"])
                hit["nonterminal"], hit["stop"], hit["choice"] = dish["nonterminal"], stop, ~number
                count += (dish["occupied"] + dish["kept"] > 0) & (dish["nonterminal"] != barred)
                number = dish["next"]
                if number == 0:
                    break
    firsts[len(text)] = count
    return count
