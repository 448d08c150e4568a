"""Putting whole trees into the counts, and taking them out."""

import numpy as np

from skstruct._adaptor._franchise.derivations import is_cut, referent
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._franchise.restaurants import count_rule, seat
from skstruct._numba.jit import kernel, subkernel


@subkernel
def count_tree(franchise: Franchise, tokens: np.ndarray, change: int, stack: np.ndarray) -> None:
    """Add tokens to the counts, or take them out, with the label of any table that they fill or
    empty."""
    rules, nonterminals, tables = franchise.rules, franchise.nonterminals, franchise.tables
    for index in range(len(tokens)):
        stack[0], depth = tokens[index], 1
        while depth > 0:
            depth -= 1
            token = stack[depth]
            if token >= 0:
                count_rule(rules, nonterminals, token, change)
            elif not is_cut(token):
                table = tables[referent(token)]
                seat(franchise, referent(token), float(change))
                if table["customers"] > max(change, 0):
                    nonterminals[table["nonterminal"]]["customers"] += change
                    continue
                for step in range(table["label_size"]):
                    stack[depth] = franchise.tokens[table["label_start"] + step]
                    depth += 1


@kernel
def count_trees(franchise: Franchise, tokens: np.ndarray, change: int, stack: np.ndarray) -> None:
    """Do `count_tree` from Python."""
    count_tree(franchise, tokens, change, stack)
