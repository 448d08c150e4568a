"""Putting whole trees into the counts, and taking them out."""

import math

import numpy as np

from skstruct._adaptor._franchise.derivations import is_cut, referent
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._franchise.restaurants import count_rule, seat
from skstruct._numba.jit import kernel, subkernel

# Above this, differences of log-gamma values lose too many digits.
LARGE = 1e7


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


@subkernel
def _log_rising(start: float, count: int) -> float:
    if start > LARGE:  # Stirling's series
        return count * (math.log(start) - 1.0) + (start + count - 0.5) * math.log1p(count / start)
    return math.lgamma(start + count) - math.lgamma(start)


@subkernel
def count_copies(franchise: Franchise, tokens: np.ndarray, change: int) -> float:
    """Add copies of a tree that is counted, or take out all but one at the most.

    Return the log probability of those copies, given all else.
    """
    rules, nonterminals = franchise.rules, franchise.nonterminals
    log_probability, removed = 0.0, min(change, 0)
    for token in tokens:
        if token >= 0:
            parent = nonterminals[rules[token]["parent"]]
            weight = rules[token]["prior"] + (rules[token]["count"] + removed)
            total = parent["prior"] + (parent["uses"] + removed)
            count_rule(rules, nonterminals, token, change)
        elif is_cut(token):
            continue
        else:
            table = franchise.tables[referent(token)]
            parent = nonterminals[table["nonterminal"]]
            weight = (table["customers"] + removed) - parent["discount"]
            total = parent["concentration"] + (parent["customers"] + removed)
            seat(franchise, referent(token), float(change))
            parent["customers"] += change
        log_probability += _log_rising(weight, abs(change)) - _log_rising(total, abs(change))
    return log_probability


@kernel
def count_sentences(franchise: Franchise, rows: np.ndarray, sign: int, stack: np.ndarray) -> None:
    """Add all copies of these sentences' trees to the counts, or take them out."""
    for row in rows:
        tokens = franchise.tokens[row["label_start"] : row["label_start"] + row["label_size"]]
        if sign < 0 and row["copies"] > 1:
            count_copies(franchise, tokens, 1 - row["copies"])
        count_tree(franchise, tokens, sign, stack)
        if sign > 0 and row["copies"] > 1:
            count_copies(franchise, tokens, row["copies"] - 1)
