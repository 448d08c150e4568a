"""The finite-state engine: one backward pass over a text, then a forward walk that draws a path.

Both work on a view: the states that can be reached from the start, numbered as the columns of the
chart so that each edge leads to a lower one.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record, widen
from skstruct._adaptor._engines.automaton import FINAL, Automaton
from skstruct._adaptor._engines.chart import (
    BEST,
    LINEAR,
    SAFE_RANGE,
    SHORT_TEXT,
    Chart,
    accumulate,
    share,
    to_chart,
)
from skstruct._adaptor._franchise.derivations import cut_token, table_token
from skstruct._adaptor._franchise.restaurants import rule_weight
from skstruct._numba.jit import subkernel

# In a larger automaton it pays to leave out, for each text, what its symbols rule out.
PRUNE_ABOVE = 500

# Unsigned indices spare the inner loops numba's check for negative ones.
_VIEW_EDGE = record(weight="f8", source="u4", target="u4", rule="i4")
_VIEW_ARC = record(source="u4", target="u4", nonterminal="i4", next="i4")
_COLUMN = record(state="i4", first_edge="i4", first_arc="i4")
_SYMBOL = record(present="i8", first_arc="i4", label_root="i4")
_HEADER = record(stamp="i8", start="i8", width="i8", sentence_root="i8", prunes="?")


class FiniteState(NamedTuple):
    """An automaton with the working memory of one thread."""

    states: np.ndarray
    edges: np.ndarray
    arcs: np.ndarray
    symbols: np.ndarray
    header: np.ndarray
    columns: np.ndarray
    view_edges: np.ndarray
    view_arcs: np.ndarray
    stack: np.ndarray


def new_finite_state(automaton: Automaton) -> FiniteState:
    """Give an automaton its working memory."""
    symbols = np.zeros(len(automaton.label_roots), _SYMBOL)
    symbols["first_arc"], symbols["label_root"] = -1, automaton.label_roots
    header = np.zeros(1, _HEADER)
    header["start"], header["sentence_root"] = -1, automaton.start
    header["prunes"] = len(automaton.states) > PRUNE_ABOVE
    return FiniteState(
        states=np.array(automaton.states),
        edges=np.array(automaton.edges),
        arcs=np.array(automaton.arcs),
        symbols=symbols,
        header=header,
        columns=np.zeros(len(automaton.states), _COLUMN),
        view_edges=np.empty(len(automaton.edges), _VIEW_EDGE),
        view_arcs=np.empty(len(automaton.arcs), _VIEW_ARC),
        stack=np.empty(len(automaton.states) + len(automaton.arcs) + 1, np.int32),
    )


@subkernel(inline=True)
def select_view(engine: FiniteState, hits: np.ndarray, root: int, start: int, final: int) -> int:
    """Make the view for a text and return its width.

    A `start` of -1 is that of the adapted nonterminal `root` or, if that is -1 too, of a sentence.
    """
    states, edges, arcs, symbols = engine.states, engine.edges, engine.arcs, engine.symbols
    header, columns, stack = engine.header[0], engine.columns, engine.stack
    if start < 0:
        start = header["sentence_root"] if root < 0 else symbols[root]["label_root"]
    if start == header["start"] and not header["prunes"]:
        return header["width"]
    for index in range(columns[header["width"]]["first_arc"]):
        symbols[engine.view_arcs[index]["nonterminal"]]["first_arc"] = -1
    header["stamp"] += 1
    stamp, prunes = header["stamp"], header["prunes"]
    if prunes:
        for hit in hits:
            symbols[hit["nonterminal"]]["present"] = stamp

    # Depth first along edges, from the bottom of the stack; targets of arcs wait at its far end.
    width = n_edges = depth = 0
    waiting = len(stack) - 1
    stack[waiting] = start
    while depth > 0 or waiting < len(stack):
        if depth == 0:
            found = stack[waiting]
            waiting += 1
        elif states[stack[depth - 1]]["cursor"] < states[stack[depth - 1] + 1]["first_edge"]:
            found = edges[states[stack[depth - 1]]["cursor"]]["target"]
            states[stack[depth - 1]]["cursor"] += 1
        else:
            depth -= 1
            state = stack[depth]
            columns[width]["state"], columns[width]["first_edge"] = state, n_edges
            is_live = state == final or state == FINAL or state == start
            for index in range(states[state]["first_edge"], states[state + 1]["first_edge"]):
                if states[edges[index]["target"]]["column"] >= 0:
                    edge = engine.view_edges[n_edges]
                    edge["source"], edge["rule"] = width, edges[index]["label"]
                    edge["target"] = states[edges[index]["target"]]["column"]
                    n_edges += 1
                    is_live = True
            for index in range(states[state]["first_arc"], states[state + 1]["first_arc"]):
                if not prunes or symbols[arcs[index]["label"]]["present"] == stamp:
                    waiting -= 1
                    stack[waiting] = arcs[index]["target"]
                    is_live = True
            states[state]["column"] = width if is_live else -1
            width += int(is_live)
            continue
        if states[found]["seen"] != stamp:
            states[found]["seen"], states[found]["cursor"] = stamp, states[found]["first_edge"]
            stack[depth] = found
            depth += 1

    n_arcs = 0
    for column in range(width):
        state = columns[column]["state"]
        columns[column]["first_arc"] = n_arcs
        for index in range(states[state]["first_arc"], states[state + 1]["first_arc"]):
            target, symbol = states[arcs[index]["target"]], symbols[arcs[index]["label"]]
            if target["seen"] == stamp and target["column"] >= 0:
                arc = engine.view_arcs[n_arcs]
                arc["source"], arc["target"] = column, target["column"]
                arc["nonterminal"], arc["next"] = arcs[index]["label"], symbol["first_arc"]
                symbol["first_arc"] = n_arcs
                n_arcs += 1
    columns[width]["first_edge"], columns[width]["first_arc"] = n_edges, n_arcs
    header["start"], header["width"] = start, width
    return width


@subkernel(fastmath={"reassoc"})
def _rescale(row: np.ndarray) -> float:
    """Bring a row near 1 if it has drifted; return the log of its divisor, or NaN if unsafe."""
    total, n_tiny = 0.0, 0
    for column in range(len(row)):
        total += row[column]
        n_tiny += (row[column] > 0.0) & (row[column] < 1.0 / SAFE_RANGE)
    if n_tiny > 0 or not 0.0 < total < SAFE_RANGE:
        return np.nan
    if 1e-30 < total < 1e30:
        return 0.0
    for column in range(len(row)):
        row[column] /= total
    return math.log(total)


@subkernel(inline=True)
def fill_backward(
    engine: FiniteState,
    rules: np.ndarray,
    nonterminals: np.ndarray,
    chart: Chart,
    length: int,
    final: int,
    mode: int,
    inverse_temperature: float,
) -> float:
    """Weigh the paths from each position and state to the end, and return the log total.

    It is NaN if the mode is LINEAR and floats could not hold the weights.
    """
    header, cells, log_scales = engine.header[0], chart.cells, chart.log_scales
    width, hits, first_hits = header["width"], chart.hits, chart.first_hits
    symbols, arcs = engine.symbols, engine.view_arcs
    if engine.states[final]["seen"] != header["stamp"]:
        return -np.inf
    edges = engine.view_edges[: engine.columns[width]["first_edge"]]
    for edge in edges:
        weight = 1.0
        if edge["rule"] >= 0:
            weight = rule_weight(rules, nonterminals, edge["rule"])
        edge["weight"] = to_chart(weight, mode, inverse_temperature)

    log_scale = 0.0
    for position in range(length, -1, -1):
        row = cells[position * width : (position + 1) * width]
        for column in range(len(row)):
            row[column] = 0.0 if mode == LINEAR else -np.inf
        if position == length:
            row[engine.states[final]["column"]] = to_chart(1.0, mode, 1.0)
        else:
            for index in range(first_hits[position], first_hits[position + 1]):
                hit = hits[index]
                weight, later = hit["weight"], cells[hit["stop"] * width :]
                if log_scales[hit["stop"]] != log_scale:
                    weight *= math.exp(min(log_scales[hit["stop"]] - log_scale, 700.0))
                number = symbols[hit["nonterminal"]]["first_arc"]
                while number >= 0:
                    arc = arcs[number]
                    source = arc["source"]
                    row[source] = accumulate(mode, row[source], weight, later[arc["target"]])
                    number = arc["next"]
        if mode == LINEAR:
            for edge in edges:
                row[edge["source"]] += edge["weight"] * row[edge["target"]]
            if length > SHORT_TEXT:
                log_scale += _rescale(row)
                if math.isnan(log_scale):
                    return np.nan
        else:
            for edge in edges:
                source = edge["source"]
                row[source] = accumulate(mode, row[source], edge["weight"], row[edge["target"]])
        log_scales[position] = log_scale

    total = cells[engine.states[header["start"]]["column"]]
    if mode != LINEAR:
        return total
    return math.log(total) + log_scale if 1.0 / SAFE_RANGE < total < SAFE_RANGE else np.nan


@subkernel(inline=True)
def draw_path(
    rng: np.random.Generator,
    engine: FiniteState,
    chart: Chart,
    length: int,
    final: int,
    mode: int,
    tokens: np.ndarray,
) -> int:
    """Write the tokens of a path drawn from the filled chart, and return their number.

    A customer's token names a dish, whose table is still to be picked.
    """
    header, columns, cells, hits = engine.header[0], engine.columns, chart.cells, chart.hits
    width, log_scales = header["width"], chart.log_scales
    column = widen(engine.states[header["start"]]["column"])
    size = position = 0
    while position < length or columns[column]["state"] != final:
        here, following = columns[column], columns[column + 1]
        total = cells[position * width + column]
        remaining = 0.5 if mode == BEST else rng.random()
        # Should rounding leave a remainder, the last option with any weight stands.
        choice, stop = -1, position
        for index in range(here["first_edge"], following["first_edge"]):
            edge = engine.view_edges[index]
            part = share(mode, total, edge["weight"], cells[position * width + edge["target"]])
            if part > 0.0:
                choice, column = edge["rule"], widen(edge["target"])
                remaining -= part
                if remaining < 0.0:
                    break
        if remaining >= 0.0 and position < length:
            for number in range(here["first_arc"], following["first_arc"]):
                arc = engine.view_arcs[number]
                for index in range(chart.first_hits[position], chart.first_hits[position + 1]):
                    hit = hits[index]
                    if hit["nonterminal"] == arc["nonterminal"] and remaining >= 0.0:
                        weight = hit["weight"]
                        shift = log_scales[hit["stop"]] - log_scales[position]
                        if shift != 0.0:
                            weight *= math.exp(min(shift, 700.0))
                        later = cells[hit["stop"] * width + arc["target"]]
                        part = share(mode, total, weight, later)
                        if part > 0.0:
                            choice, stop = hit["choice"], hit["stop"]
                            column = widen(arc["target"])
                            remaining -= part

        if choice >= 0:
            tokens[size] = choice
            size += 1
        elif stop > position:
            tokens[size] = table_token(~choice)
            size += 1
        position = stop
        if engine.states[columns[column]["state"]]["is_cut"]:
            tokens[size] = cut_token(columns[column]["state"])
            size += 1
    return size
