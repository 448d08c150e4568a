"""One front for the two engines. The one that is None is not compiled."""

import math

import numpy as np

from skstruct._adaptor._cky import Cky, draw_tree, fill_spans
from skstruct._adaptor._derivations import is_cut, referent, table_token
from skstruct._adaptor._finite_state import FiniteState, draw_path, fill_backward, select_view
from skstruct._adaptor._franchise import (
    LINEAR,
    LOG,
    Chart,
    Franchise,
    find_hits,
    pick_table,
    to_chart,
)
from skstruct._numba.jit import subkernel

# What `parse_text` returns in place of a log probability if the chart is too small.
TOO_LARGE = np.inf


@subkernel(inline=True)
def parse_text(
    rng: np.random.Generator,
    finite_state: FiniteState | None,
    cky: Cky | None,
    franchise: Franchise,
    chart: Chart,
    text: np.ndarray,
    relabelled: int,
    start: int,
    final: int,
    mode: int,
    power: float,
    n_draws: int,
    tokens: np.ndarray,
) -> tuple[float, int]:
    """Return the text's log probability, and the number of tokens in `n_draws` derivations.

    The text is a sentence if `relabelled` is -1, else the yield of a table of that nonterminal.
    In the automaton it leads from the state `start`, -1 for the root, to the state `final`.
    """
    rules, nonterminals, length = franchise.rules, franchise.nonterminals, len(text)
    n_hits = find_hits(franchise, chart.hits, chart.first_hits, text, relabelled)
    if n_hits < 0:
        return TOO_LARGE, 0
    hits, root = chart.hits[:n_hits], max(relabelled, 0)
    if finite_state is not None:
        width = select_view(finite_state, hits, relabelled, start, final)
        if width * (length + 1) > len(chart.cells):
            return TOO_LARGE, 0

    total, hit_power = np.nan, power
    while math.isnan(total):
        if mode != LINEAR or power != 1.0:
            for hit in hits:
                hit["weight"] = to_chart(hit["weight"], mode, hit_power)
        if finite_state is not None:
            total = fill_backward(
                finite_state, rules, nonterminals, chart, length, final, mode, power
            )
        if cky is not None:
            total = fill_spans(cky, rules, nonterminals, chart, length, root, mode, power)
        if math.isnan(total):
            mode, hit_power = LOG, 1.0

    size = 0
    for _ in range(n_draws if total > -np.inf else 0):
        if finite_state is not None:
            size += draw_path(rng, finite_state, chart, length, final, mode, tokens[size:])
        if cky is not None:
            size += draw_tree(rng, cky, chart, length, root, mode, tokens[size:])
    for index in range(size):
        if tokens[index] < 0 and not is_cut(tokens[index]):
            table = pick_table(rng, franchise, chart.kept, referent(tokens[index]), mode)
            tokens[index] = table_token(table)
    return total, size
