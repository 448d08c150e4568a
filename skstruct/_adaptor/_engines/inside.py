"""One front for the two engines. The one that is None is not compiled."""

import math
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import widen
from skstruct._adaptor._engines.automaton import FINAL
from skstruct._adaptor._engines.chart import BEST, LINEAR, LOG, Chart, to_chart
from skstruct._adaptor._engines.cky import Cky, draw_tree, fill_spans
from skstruct._adaptor._engines.finite_state import (
    FiniteState,
    draw_path,
    fill_backward,
    select_view,
)
from skstruct._adaptor._engines.guide import Guide, restrict_hits, scan_tables
from skstruct._adaptor._engines.hits import find_hits
from skstruct._adaptor._franchise.derivations import is_cut, referent, table_token
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._franchise.restaurants import pick_table
from skstruct._numba.jit import kernel, subkernel

# What `parse_text` returns in place of a log probability if the chart is too small.
TOO_LARGE = np.inf


class Goal(NamedTuple):
    """What to derive: a text from a nonterminal, or part of a sentence between two states."""

    text: np.ndarray
    root: int  # 0 is the start symbol
    is_label: bool  # whether the root must expand afresh
    start: int  # the automaton's states at the two ends; -1 and FINAL for a whole text
    final: int
    position: int  # where the text is in the corpus


@subkernel(inline=True)
def parse_text(
    rng: np.random.Generator,
    finite_state: FiniteState | None,
    cky: Cky | None,
    guide: Guide | None,
    franchise: Franchise,
    chart: Chart,
    goal: Goal,
    mode: int,
    inverse_temperature: float,
    n_draws: int,
    tokens: np.ndarray,
) -> tuple[float, int]:
    """Return the goal's log probability, and the number of tokens in `n_draws` derivations."""
    text, root, is_label, start, final, position = goal
    rules, nonterminals, length = franchise.rules, franchise.nonterminals, len(text)
    hits, first_hits, is_guided = chart.hits, chart.first_hits, False
    if guide is not None:
        known = guide.known[position : position + length]
        if len(known) > 0:
            hits, first_hits, is_guided = guide.hits, guide.first_hits, True
    n_hits = find_hits(franchise, hits, first_hits, text, root if is_label else -1)
    if guide is not None:
        if is_guided and n_hits >= 0:
            n_hits = restrict_hits(franchise, guide, chart, known)
    if n_hits < 0:
        return TOO_LARGE, 0
    hits = chart.hits[:n_hits]
    if finite_state is not None:
        width = select_view(finite_state, hits, root if is_label or root > 0 else -1, start, final)
        if width * (length + 1) > len(chart.cells):
            return TOO_LARGE, 0

    total, hit_exponent = np.nan, inverse_temperature
    while math.isnan(total):
        if mode != LINEAR or inverse_temperature != 1.0:
            for hit in hits:
                hit["weight"] = to_chart(hit["weight"], mode, hit_exponent)
        if finite_state is not None:
            total = fill_backward(
                finite_state, rules, nonterminals, chart, length, final, mode, inverse_temperature
            )
        if cky is not None:
            total = fill_spans(
                cky, rules, nonterminals, chart, length, root, mode, inverse_temperature
            )
        if math.isnan(total):
            mode, hit_exponent = LOG, 1.0

    size = 0
    for _ in range(n_draws if total > -np.inf else 0):
        if finite_state is not None:
            size += draw_path(rng, finite_state, chart, length, final, mode, tokens[size:])
        if cky is not None:
            size += draw_tree(rng, cky, chart, length, root, mode, tokens[size:])
    if guide is not None:
        if is_guided:
            _pick_agreeing_tables(rng, franchise, guide, chart.kept, known, tokens[:size])
            return total, size
    for index in range(size):
        if tokens[index] < 0 and not is_cut(tokens[index]):
            dish = referent(tokens[index])
            table = widen(franchise.dishes[dish]["root"])  # the heaviest, once freshly packed
            if mode != BEST:
                table = pick_table(rng, franchise, chart.kept, dish)
            tokens[index] = table_token(table)
    return total, size


@subkernel
def _pick_agreeing_tables(
    rng: np.random.Generator,
    franchise: Franchise,
    guide: Guide,
    kept: np.ndarray,
    known: np.ndarray,
    tokens: np.ndarray,
) -> None:
    """Replace the dishes of one guided derivation by tables."""
    position, n_dishes = 0, len(franchise.dishes)
    for index in range(len(tokens)):
        if tokens[index] >= 0:
            position += widen(franchise.rules[tokens[index]]["n_children"] == 0)
        elif not is_cut(tokens[index]):
            dish = referent(tokens[index]) % n_dishes
            stop = position + franchise.tables[franchise.dishes[dish]["root"]]["length"]
            if referent(tokens[index]) < n_dishes:
                table = widen(pick_table(rng, franchise, kept, dish))
            else:
                span = known[position:stop]
                total, _ = scan_tables(franchise, guide, kept, dish, span, np.inf)
                _, table = scan_tables(franchise, guide, kept, dish, span, rng.random() * total)
            tokens[index], position = table_token(table), stop


class Engines(NamedTuple):
    """One thread's means of parsing. Exactly one of the two engines is set."""

    finite_state: FiniteState | None
    cky: Cky | None
    chart: Chart


@kernel
def parse_sentences(
    rng: np.random.Generator,
    engines: Engines,
    franchise: Franchise,
    terminals: np.ndarray,
    offsets: np.ndarray,
    mode: int,
    n_draws: int,
    tokens: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Write each sentence's log probability and derivations; return the number of tokens."""
    finite_state, cky, chart = engines
    size = 0
    for index in range(len(totals)):
        goal = Goal(terminals[offsets[index] : offsets[index + 1]], 0, False, -1, FINAL, 0)
        totals[index], n_tokens = parse_text(
            rng, finite_state, cky, None, franchise, chart, goal, mode, 1.0, n_draws, tokens[size:]
        )
        size += n_tokens
    return size
