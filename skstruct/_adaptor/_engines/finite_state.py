"""The finite-state engine: one backward pass over a text, then a forward walk that draws a path.

Both work on a view: the states that can be reached from the start, numbered as the columns of the
chart by level. So each edge leads to a lower column, and seldom waits for the edge before it.
A view of few columns follows all paths of edges once per text, and then has one vector per row.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record, unsigned, widen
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
from skstruct._numba.lanes import LANES, fill, load, spike, store

# In a larger automaton it pays to leave out, for each text, what its symbols rule out.
PRUNE_ABOVE = 500

# Unsigned indices spare the inner loops numba's check for negative ones.
_VIEW_EDGE = record(weight="f8", source="u4", target="u4", rule="i4")
_VIEW_ARC = record(source="u4", target="u4", nonterminal="i4", next="i4")
_COLUMN = record(state="i4", first_edge="i4", first_arc="i4")
_SYMBOL = record(present="i8", first_arc="i4", label_root="i4")
# The view is of all that `origin` leads to, and the text's paths begin at `start`.
_HEADER = record(
    stamp="i8", origin="i8", start="i8", n_columns="i8", width="i8", sentence_root="i8", prunes="?"
)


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
    closure: np.ndarray  # see `_close_edges`
    stack: np.ndarray
    levels: np.ndarray  # the first state of each that is still to get a column, or -1


def new_finite_state(automaton: Automaton) -> FiniteState:
    """Give an automaton its working memory."""
    symbols = np.zeros(len(automaton.label_roots), _SYMBOL)
    symbols["first_arc"], symbols["label_root"] = -1, automaton.label_roots
    header = np.zeros(1, _HEADER)
    header["origin"], header["sentence_root"] = -1, automaton.start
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
        closure=np.empty(LANES * LANES),
        stack=np.empty(len(automaton.edges) + len(automaton.arcs) + 1, np.int32),
        levels=np.full(automaton.states["level"].max() + 1, -1, np.int32),
    )


@subkernel(inline=True)
def select_view(engine: FiniteState, hits: np.ndarray, root: int, start: int, final: int) -> int:
    """Make the view for a text and return the width of its rows, at least one vector.

    A `start` of -1 is that of the adapted nonterminal `root` or, if that is -1 too, of a sentence.
    """
    states, edges, arcs, symbols = engine.states, engine.edges, engine.arcs, engine.symbols
    header, columns, stack, levels = engine.header[0], engine.columns, engine.stack, engine.levels
    origin = header["sentence_root"] if root < 0 else widen(symbols[root]["label_root"])
    start = header["start"] = origin if start < 0 else start
    if header["prunes"]:
        origin = start
    elif origin == header["origin"]:
        return header["width"]
    for index in range(columns[header["n_columns"]]["first_arc"]):
        symbols[engine.view_arcs[index]["nonterminal"]]["first_arc"] = -1
    header["stamp"] += 1
    stamp, prunes = header["stamp"], header["prunes"]
    if prunes:
        for hit in hits:
            symbols[hit["nonterminal"]]["present"] = stamp

    stack[0], depth, top = origin, 1, 0
    while depth > 0:
        depth -= 1
        number = stack[depth]
        state, following = states[number], states[number + 1]
        if state["seen"] != stamp:
            state["seen"], state["next"] = stamp, levels[state["level"]]
            levels[state["level"]], top = number, max(top, widen(state["level"]))
            for index in range(state["first_edge"], following["first_edge"]):
                stack[depth] = edges[index]["target"]
                depth += 1
            state["column"] = 0 if number == final or number == FINAL or number == start else -1
            for index in range(state["first_arc"], following["first_arc"]):
                if not prunes or symbols[arcs[index]["label"]]["present"] == stamp:
                    stack[depth], state["column"] = arcs[index]["target"], 0
                    depth += 1

    # A state gets a column if a path can end in it, or leave it.
    width = n_edges = 0
    for level in range(top + 1):
        while levels[level] >= 0:
            number = levels[level]
            state, first_edge = states[number], n_edges
            levels[level] = state["next"]
            for index in range(state["first_edge"], states[number + 1]["first_edge"]):
                edge, target = engine.view_edges[n_edges], states[edges[index]["target"]]["column"]
                if target >= 0:
                    edge["source"], edge["target"] = width, target
                    edge["rule"] = edges[index]["label"]
                    n_edges += 1
            if state["column"] == 0 or n_edges > first_edge:
                columns[width]["state"], columns[width]["first_edge"] = number, first_edge
                state["column"] = width
                width += 1

    n_arcs = 0
    for column in range(width):
        number = columns[column]["state"]
        columns[column]["first_arc"] = n_arcs
        for index in range(states[number]["first_arc"], states[number + 1]["first_arc"]):
            target, symbol = states[arcs[index]["target"]], symbols[arcs[index]["label"]]
            if target["seen"] == stamp and target["column"] >= 0:
                arc = engine.view_arcs[n_arcs]
                arc["source"], arc["target"] = column, target["column"]
                arc["nonterminal"], arc["next"] = arcs[index]["label"], symbol["first_arc"]
                symbol["first_arc"] = n_arcs
                n_arcs += 1
    columns[width]["first_edge"], columns[width]["first_arc"] = n_edges, n_arcs
    header["origin"], header["n_columns"], header["width"] = origin, width, max(width, LANES)
    return header["width"]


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
def _close_edges(edges: np.ndarray, closure: np.ndarray, n_columns: int) -> None:
    """Give each column a vector: the weight of all paths of edges to it, from each column."""
    for column in range(n_columns):
        store(closure, LANES * column, spike(closure, column, 1.0))
    for index in range(len(edges) - 1, -1, -1):
        edge = edges[index]
        source, target = LANES * widen(edge["source"]), LANES * widen(edge["target"])
        store(closure, target, load(closure, target) + load(closure, source) * edge["weight"])


@subkernel(fastmath={"contract"})
def _follow_edges(edges: np.ndarray, row: np.ndarray) -> None:
    """Add to each column what its edges lead to. A column's sum stays in a register."""
    source, total = unsigned(0), row[0]
    for edge in edges:
        if edge["source"] != source:
            row[source] = total
            source = unsigned(edge["source"])
            total = row[source]
        total += edge["weight"] * row[edge["target"]]
    row[source] = total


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
    symbols, arcs, closure = engine.symbols, engine.view_arcs, engine.closure
    if engine.states[final]["seen"] != header["stamp"]:
        return -np.inf
    edges = engine.view_edges[: engine.columns[header["n_columns"]]["first_edge"]]
    for edge in edges:
        weight = 1.0
        if edge["rule"] >= 0:
            weight = rule_weight(rules, nonterminals, widen(edge["rule"]))
        edge["weight"] = to_chart(weight, mode, inverse_temperature)

    is_small = mode == LINEAR and width == LANES
    if is_small:
        _close_edges(edges, closure, header["n_columns"])

    log_scale = 0.0
    for position in range(length, -1, -1):
        first = position * width
        row, lanes = cells[first : first + width], fill(cells, 0.0)
        if not is_small:
            for column in range(len(row)):
                row[column] = 0.0 if mode == LINEAR else -np.inf
        if position == length:
            row[engine.states[final]["column"]] = to_chart(1.0, mode, 1.0)
            if is_small:
                lanes = load(closure, LANES * engine.states[final]["column"])
        else:
            for index in range(first_hits[position], first_hits[position + 1]):
                hit = hits[unsigned(index)]
                weight, stop = hit["weight"], unsigned(hit["stop"])
                if log_scales[stop] != log_scale:
                    weight *= math.exp(min(log_scales[stop] - log_scale, 700.0))
                number = symbols[unsigned(hit["nonterminal"])]["first_arc"]
                while number >= 0:
                    arc = arcs[unsigned(number)]
                    source, later = arc["source"], cells[stop * unsigned(width) + arc["target"]]
                    if is_small:
                        lanes = lanes + load(closure, LANES * widen(source)) * (weight * later)
                    else:
                        row[source] = accumulate(mode, row[source], weight, later)
                    number = arc["next"]
        if is_small:
            store(cells, first, lanes)
        elif mode == LINEAR:
            _follow_edges(edges, row)
        else:
            for edge in edges:
                source = edge["source"]
                row[source] = accumulate(mode, row[source], edge["weight"], row[edge["target"]])
        if mode == LINEAR and length > SHORT_TEXT:
            log_scale += _rescale(row)
            if math.isnan(log_scale):
                return np.nan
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
