"""The engine for any other grammar: inside probabilities of all spans, then a draw from the top.

The chart holds each span twice, by start and by stop, so that a sum over split points is the dot
product of two contiguous rows.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record
from skstruct._adaptor._engines.automaton import Branch, unary_order
from skstruct._adaptor._engines.chart import (
    BEST,
    LINEAR,
    LOG,
    SAFE_RANGE,
    SHORT_TEXT,
    Chart,
    accumulate,
    share,
    to_chart,
)
from skstruct._adaptor._franchise.derivations import table_token
from skstruct._adaptor._franchise.restaurants import rule_weight
from skstruct._numba.jit import subkernel

# `right` is -1 in a unary step. `rule` is -1 in a step that builds the prefix of a longer rule.
_STEP = record(weight="f8", parent="i4", left="i4", right="i4", rule="i4")
_SYMBOL = record(first_step="i4", stop_step="i4")
_SPAN = record(symbol="i4", start="i4", stop="i4")


class Cky(NamedTuple):
    """A binarised grammar, with the working memory of one thread."""

    steps: np.ndarray  # grouped by parent, each after the parents that it needs in the same span
    symbols: np.ndarray  # the nonterminals, then the prefixes of rules
    stack: np.ndarray


def binarize(branches: list[Branch], n_nonterminals: int) -> Cky:
    """Split long rules into binary steps, which rules with the same prefix share."""
    prefixes: dict[tuple[int, int], int] = {}
    by_parent = defaultdict(list)
    for rule, parent, children in branches:
        left = children[0]
        for child in children[1:-1]:
            left = prefixes.setdefault((left, child), n_nonterminals + len(prefixes))
        by_parent[parent].append((0.0, parent, left, children[-1] if children[1:] else -1, rule))
    for (left, right), prefix in prefixes.items():
        by_parent[prefix].append((0.0, prefix, left, right, -1))

    steps: list[tuple[float, int, int, int, int]] = []
    symbols = np.zeros(n_nonterminals + len(prefixes), _SYMBOL)
    for parent in [*prefixes.values(), *dict(unary_order(branches, n_nonterminals))]:
        symbols[parent] = len(steps), len(steps) + len(by_parent[parent])
        steps += by_parent[parent]
    return Cky(np.array(steps, _STEP), symbols, np.empty(0, _SPAN))


def new_cky(grammar: Cky, max_length: int) -> Cky:
    """Give a binarised grammar its working memory."""
    return Cky(np.array(grammar.steps), np.array(grammar.symbols), np.empty(max_length + 1, _SPAN))


@subkernel(fastmath={"reassoc", "contract"})
def _sum_products(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@subkernel
def _sum_log_products(first: np.ndarray, second: np.ndarray, mode: int) -> float:
    largest = -np.inf
    for index in range(len(first)):
        largest = max(largest, first[index] + second[index])
    if mode != LOG or largest == -np.inf:
        return largest
    total = 0.0
    for index in range(len(first)):
        difference = first[index] + second[index] - largest
        if difference > -40.0:
            total += math.exp(difference)
    return largest + math.log(total)


@subkernel
def fill_spans(
    engine: Cky,
    rules: np.ndarray,
    nonterminals: np.ndarray,
    chart: Chart,
    length: int,
    root: int,
    mode: int,
    inverse_temperature: float,
) -> float:
    """Weigh each symbol over each span, and return the log total of the text's root.

    It is NaN if the mode is LINEAR and floats could not hold the weights.
    """
    side, n_symbols, log_scales = length + 1, len(engine.symbols), chart.log_scales
    by_start, by_stop = chart.cells, chart.cells[n_symbols * side * side :]
    for step in engine.steps:
        weight = rule_weight(rules, nonterminals, step["rule"]) if step["rule"] >= 0 else 1.0
        step["weight"] = to_chart(weight, mode, inverse_temperature)

    # Each symbol is divided by the weight of its likeliest rule, which keeps long spans near 1.
    is_scaled = mode == LINEAR and length > SHORT_TEXT
    log_scales[length] = 0.0
    for start in range(length - 1, -1, -1):
        hits = chart.hits[chart.first_hits[start] : chart.first_hits[start + 1]]
        likeliest = 0.0
        for hit in hits:
            if hit["choice"] >= 0:
                likeliest = max(likeliest, hit["weight"])
        log_scales[start] = log_scales[start + 1]
        if is_scaled and likeliest > 0.0:
            log_scales[start] += math.log(likeliest)

        for symbol in range(n_symbols):
            row = by_start[(symbol * side + start) * side :]
            for stop in range(start + 1, side):
                row[stop] = 0.0 if mode == LINEAR else -np.inf
        for hit in hits:
            cell = (hit["nonterminal"] * side + start) * side + hit["stop"]
            scale = _hit_scale(log_scales, start, hit["stop"], mode)
            by_start[cell] = accumulate(mode, by_start[cell], hit["weight"], scale)

        for stop in range(start + 1, side):
            for step in engine.steps:
                left = (step["left"] * side + start) * side
                if step["right"] < 0:
                    below = by_start[left + stop]
                else:
                    right = (step["right"] * side + stop) * side
                    first = by_start[left + start + 1 : left + stop]
                    second = by_stop[right + start + 1 : right + stop]
                    if mode == LINEAR:
                        below = _sum_products(first, second)
                    else:
                        below = _sum_log_products(first, second, mode)
                cell = (step["parent"] * side + start) * side + stop
                by_start[cell] = accumulate(mode, by_start[cell], step["weight"], below)
            for symbol in range(n_symbols):
                value = by_start[(symbol * side + start) * side + stop]
                by_stop[(symbol * side + stop) * side + start] = value
                if is_scaled and value != 0.0 and not 1.0 / SAFE_RANGE < value < SAFE_RANGE:
                    return np.nan

    total = by_start[root * side * side + length]
    if mode != LINEAR:
        return total
    return math.log(total) + log_scales[0] if 1.0 / SAFE_RANGE < total < SAFE_RANGE else np.nan


@subkernel(inline=True)
def _hit_scale(log_scales: np.ndarray, start: int, stop: int, mode: int) -> float:
    return math.exp(min(log_scales[stop] - log_scales[start], 700.0)) if mode == LINEAR else 0.0


@subkernel
def draw_tree(
    rng: np.random.Generator,
    engine: Cky,
    chart: Chart,
    length: int,
    root: int,
    mode: int,
    tokens: np.ndarray,
) -> int:
    """Write the tokens of a tree drawn from the filled chart, and return their number.

    A customer's token names a dish, whose table is still to be picked.
    """
    cells, stack, side = chart.cells, engine.stack, length + 1
    stack[0]["symbol"], stack[0]["start"], stack[0]["stop"] = root, 0, length
    size, depth = 0, 1
    while depth > 0:
        depth -= 1
        symbol, start, stop = stack[depth]["symbol"], stack[depth]["start"], stack[depth]["stop"]
        total = cells[(symbol * side + start) * side + stop]
        remaining = 0.5 if mode == BEST else rng.random()
        # Should rounding leave a remainder, the last option with any weight stands.
        choice, chosen, middle = -1, -1, stop
        for hit in chart.hits[chart.first_hits[start] : chart.first_hits[start + 1]]:
            if hit["nonterminal"] == symbol and hit["stop"] == stop and remaining >= 0.0:
                scale = _hit_scale(chart.log_scales, start, stop, mode)
                part = share(mode, total, hit["weight"], scale)
                if part > 0.0:
                    choice = hit["choice"]
                    remaining -= part
        for index in range(
            engine.symbols[symbol]["first_step"], engine.symbols[symbol]["stop_step"]
        ):
            step = engine.steps[index]
            is_unary = step["right"] < 0
            split = stop if is_unary else start + 1
            while remaining >= 0.0 and split < stop + int(is_unary):
                below = cells[(step["left"] * side + start) * side + split]
                if not is_unary:
                    right = cells[(step["right"] * side + split) * side + stop]
                    below = below * right if mode == LINEAR else below + right
                part = share(mode, total, step["weight"], below)
                if part > 0.0:
                    choice, chosen, middle = step["rule"], index, split
                    remaining -= part
                split += 1

        if choice >= 0:
            tokens[size] = choice
            size += 1
        elif chosen < 0:
            tokens[size] = table_token(~choice)
            size += 1
        if chosen >= 0:
            step = engine.steps[chosen]
            stack[depth]["symbol"], stack[depth]["stop"] = step["left"], middle
            depth += 1
            if middle < stop:
                span = stack[depth]
                span["symbol"], span["start"], span["stop"] = step["right"], middle, stop
                depth += 1

    # Parents came before their children, and right before left.
    for index in range(size // 2):
        tokens[index], tokens[size - 1 - index] = tokens[size - 1 - index], tokens[index]
    return size
