"""The Metropolis-Hastings move, on part of a sentence or on the label of a table.

The move takes a text's customers out, proposes a derivation from the frozen PCFG, and corrects
for freezing. A frozen PCFG cannot seat two customers at one new table. So a table that two
customers left empty is kept on offer, and, for the move to be reversible, so is by chance one that
a single customer left, if its yield repeats in the text.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._engines.chart import LINEAR
from skstruct._adaptor._engines.guide import Guide, has_wrong_gap
from skstruct._adaptor._engines.inside import Engines, Goal, parse_text
from skstruct._adaptor._franchise.derivations import (
    NODE,
    TOKENS_PER_NODE,
    are_equal,
    find_nodes,
    is_cut,
    referent,
    table_token,
)
from skstruct._adaptor._franchise.records import TABLES, TOKENS, Franchise
from skstruct._adaptor._franchise.restaurants import KEEP_CHANCE, count_rule, seat
from skstruct._adaptor._franchise.trie import index_table
from skstruct._numba.jit import subkernel

# The outcomes of a move. The last two are the reasons why nothing could be proposed.
CHANGED, UNCHANGED, REJECTED, UNDERIVABLE, CHART_TOO_SMALL = range(5)
# In a longer text any yield that would fit twice is taken to repeat, which is as exact.
_MAX_SEARCH = 2_000


class Scratch(NamedTuple):
    """Working memory for moves."""

    is_adapted: np.ndarray
    before: np.ndarray  # the present derivation, with the labels of deleted tables written out
    after: np.ndarray  # the proposed one
    rewritten: np.ndarray  # a whole tree, as its windows are done
    integers: np.ndarray
    deleted: np.ndarray  # up to the first 0
    stack: np.ndarray
    nodes: np.ndarray


class Window(NamedTuple):
    """What one move resamples: a label, a sentence, or part of one."""

    goal: Goal
    tokens: np.ndarray  # its present derivation
    cut_rate: float


class Mover(NamedTuple):
    """How moves are made, and with what."""

    engines: Engines
    guide: Guide | None  # None if nothing is known of any sentence
    scratch: Scratch
    proposer: Any  # the chain's own franchise, except in a batch start
    is_exact: bool
    inverse_temperature: float


def new_scratch(is_adapted: np.ndarray, n_nodes: int) -> Scratch:
    """Allocate for trees of fewer nodes than this."""
    before, after, rewritten, integers = np.empty((4, TOKENS_PER_NODE * n_nodes), np.int32)
    return Scratch(
        is_adapted,
        before,
        after,
        rewritten,
        integers,
        deleted=np.zeros(n_nodes, np.int32),
        stack=np.empty(n_nodes, NODE),
        nodes=np.empty(n_nodes, NODE),
    )


@subkernel
def _repeats(text: np.ndarray, start: int, stop: int) -> bool:
    """Tell whether a span's yield occurs twice in the text without overlap."""
    length = stop - start
    if 2 * length > len(text) or len(text) > _MAX_SEARCH:
        return 2 * length <= len(text)
    # Most yields are ruled out by three of their symbols, in a loop that has no branch.
    middles, lasts, n_likely = text[length // 2 :], text[length - 1 :], 0
    head, middle, last = text[start], middles[start], lasts[start]
    for other in range(len(lasts)):
        n_likely += (text[other] == head) & (middles[other] == middle) & (lasts[other] == last)
    if n_likely < 2:
        return False
    first = -1
    for other in range(len(text) - length + 1):
        matched = 0
        while matched < length and text[other + matched] == text[start + matched]:
            matched += 1
        if matched == length:
            if first < 0:
                first = other
            elif other >= first + length:
                return True
    return False


@subkernel(inline=True)
def _remove(
    rng: np.random.Generator,
    franchise: Franchise,
    scratch: Scratch,
    kept: np.ndarray,
    text: np.ndarray,
    tokens: np.ndarray,
    is_exact: bool,
) -> tuple[int, int]:
    """Take a derivation out of the counts, and write it to `scratch.before`.

    Return its size there, and how many of the deleted tables could have been kept.
    """
    rules, nonterminals, tables = franchise.rules, franchise.nonterminals, franchise.tables
    stack, before = scratch.integers, scratch.before
    size = position = n_kept = n_deleted = n_repeating = 0
    for outer in range(len(tokens)):
        stack[0], depth = tokens[outer], 1
        while depth > 0:
            depth -= 1
            token = stack[depth]
            if token >= 0:
                count_rule(rules, nonterminals, token, -1)
                position += widen(rules[token]["n_children"] == 0)
            elif not is_cut(token):
                table = tables[referent(token)]
                stop = position + table["length"]
                seat(franchise, referent(token), -1.0)
                if table["customers"] == 0.0:
                    is_kept = is_exact and table["added"] > 0
                    if is_exact and not is_kept and _repeats(text, position, stop):
                        is_kept = rng.random() < KEEP_CHANCE
                        n_repeating += widen(not is_kept)
                    if not is_kept:
                        scratch.deleted[n_deleted] = referent(token)
                        n_deleted += 1
                        for index in range(table["label_size"] - 1, -1, -1):
                            stack[depth] = franchise.tokens[table["label_start"] + index]
                            depth += 1
                        continue
                    kept[n_kept] = referent(token)
                    n_kept += 1
                    franchise.dishes[table["dish"]]["kept"] += 1
                table["added"] = 1
                nonterminals[table["nonterminal"]]["customers"] -= 1
                position = stop
            before[size] = token
            size += 1
    kept[n_kept] = scratch.deleted[n_deleted] = 0
    for index in range(size):
        if before[index] < 0 and not is_cut(before[index]):
            tables[referent(before[index])]["added"] = 0
    return size, n_repeating


@subkernel(inline=True)
def _add(franchise: Franchise, tokens: np.ndarray) -> None:
    """Count the rules and customers of a derivation; the caller seats its fresh tables."""
    for token in tokens:
        if token >= 0:
            count_rule(franchise.rules, franchise.nonterminals, token, 1)
        elif not is_cut(token):
            seat(franchise, referent(token), 1.0)
            nonterminal = franchise.tables[referent(token)]["nonterminal"]
            franchise.nonterminals[nonterminal]["customers"] += 1


@subkernel
def _log_importance(
    franchise: Franchise, kept: np.ndarray, tokens: np.ndarray, cut_rate: float
) -> float:
    """Return the log of a derivation's true probability over its frozen weight.

    The true one includes the chances of keeping the kept tables, and of leaving it uncut.
    """
    rules, nonterminals, tables = franchise.rules, franchise.nonterminals, franchise.tables
    ratio, log_ratio = 1.0, 0.0
    for token in tokens:
        if is_cut(token):
            ratio *= 1.0 - cut_rate
            continue
        if token >= 0:
            rule = rules[token]
            parent = nonterminals[rule["parent"]]
            weight, total = rule["prior"] + rule["count"], parent["prior"] + parent["uses"]
            opening = parent["concentration"] + parent["discount"] * parent["uses"]
            true = (weight + rule["added"]) * (opening + parent["discount"] * parent["added_uses"])
            true, frozen = true * total, weight * opening * (total + parent["added_uses"])
            rule["added"] += 1
            parent["added_uses"] += 1
        else:
            table = tables[referent(token)]
            parent = nonterminals[table["nonterminal"]]
            frozen = table["customers"] - parent["discount"]
            true = frozen + table["added"]
            if table["customers"] == 0.0:
                frozen = (1.0 - parent["discount"]) / KEEP_CHANCE
                true = true if table["added"] > 0 else 1.0
            table["added"] += 1
        total = parent["concentration"] + parent["customers"]
        ratio *= true * total / (frozen * (total + parent["added_customers"]))
        parent["added_customers"] += widen(parent["rank"] > 0)
        if not 1e-100 < ratio < 1e100:
            ratio, log_ratio = 1.0, log_ratio + math.log(ratio)

    for number in kept:
        if number == 0:
            break
        if tables[number]["added"] < 2:
            log_ratio += math.log(KEEP_CHANCE) if tables[number]["added"] == 1 else -np.inf
    for token in tokens:
        if token >= 0:
            rules[token]["added"] = 0
            parent = nonterminals[rules[token]["parent"]]
            parent["added_uses"] = parent["added_customers"] = 0
        elif not is_cut(token):
            tables[referent(token)]["added"] = 0
            nonterminals[tables[referent(token)]["nonterminal"]]["added_customers"] = 0
    return log_ratio + math.log(ratio)


@subkernel
def _open_tables(
    franchise: Franchise,
    scratch: Scratch,
    text: np.ndarray,
    text_start: int,
    size: int,
    n_nodes: int,
) -> int:
    """Give the first fresh nodes of the proposal tables; return the size of what remains of it."""
    after, following, used = scratch.after, scratch.integers, franchise.used
    for index in range(size):
        following[index] = index + 1
    for node in scratch.nodes[:n_nodes]:
        number = used[TABLES]
        used[TABLES] += 1
        table = franchise.tables[number]
        table["nonterminal"], table["label_start"] = node["nonterminal"], used[TOKENS]
        table["text_start"], table["length"] = (
            text_start + node["start"],
            node["stop"] - node["start"],
        )
        index = node["first_token"]
        while index < node["stop_token"]:
            franchise.tokens[used[TOKENS]] = after[index]
            used[TOKENS] += 1
            index = following[index]
        table["label_size"] = used[TOKENS] - table["label_start"]
        index_table(franchise, text[node["start"] : node["stop"]], number, 1.0)
        after[node["first_token"]] = table_token(number)
        following[node["first_token"]] = node["stop_token"]
    n_left = index = 0
    while index < size:
        after[n_left] = after[index]
        n_left += 1
        index = following[index]
    return n_left


@subkernel(inline=True)
def resample(
    rng: np.random.Generator, franchise: Franchise, mover: Mover, window: Window
) -> tuple[int, int]:
    """Make the move; return its outcome and, if CHANGED, the size of `scratch.after`.

    A label is treated as a fresh expansion of its nonterminal, which scales the probability of
    all its derivations alike.
    """
    (finite_state, cky, chart), guide, scratch, proposer, is_exact, inverse_temperature = mover
    goal, tokens, cut_rate = window
    text, tables, kept, after = goal.text, franchise.tables, chart.kept, scratch.after
    n_before, n_repeating = _remove(rng, franchise, scratch, kept, text, tokens, is_exact)
    total, n_after = parse_text(
        rng, finite_state, cky, guide, proposer, chart, goal, LINEAR, inverse_temperature, 1, after
    )
    before, after = scratch.before[:n_before], after[:n_after]

    outcome, n_nodes = CHANGED, 0
    if n_after == 0:
        outcome = UNDERIVABLE if total < 0.0 else CHART_TOO_SMALL
    elif are_equal(before, after):
        outcome = UNCHANGED
    elif has_wrong_gap(franchise, guide, after, goal.position, len(text)):
        outcome = REJECTED
    else:
        nodes = scratch.nodes
        n_nodes = find_nodes(
            franchise.rules, tables, after, scratch.is_adapted, scratch.stack, nodes, False
        )
        n_nodes -= widen(goal.is_label)
        if is_exact:
            for node in nodes[:n_nodes]:
                n_repeating -= widen(_repeats(text, widen(node["start"]), widen(node["stop"])))
            log_ratio = _log_importance(franchise, kept, after, cut_rate)
            log_ratio -= _log_importance(franchise, kept, before, cut_rate)
            log_ratio -= n_repeating * math.log(1.0 - KEEP_CHANCE)
            if log_ratio < 0.0 and rng.random() >= math.exp(inverse_temperature * log_ratio):
                outcome = REJECTED

    for number in kept:
        if number == 0:
            break
        franchise.dishes[tables[number]["dish"]]["kept"] = 0
    _add(franchise, after if outcome == CHANGED else before)
    if outcome == CHANGED:
        return outcome, _open_tables(franchise, scratch, text, goal.position, n_after, n_nodes)
    for number in scratch.deleted:
        if number == 0:
            break
        seat(franchise, widen(number), 1.0)
    return outcome, 0
