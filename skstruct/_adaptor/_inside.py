"""One front for the two engines. The one that is None is not compiled."""

import math

import numpy as np

from skstruct._adaptor._cky import Cky, draw_tree, fill_spans
from skstruct._adaptor._finite_state import FiniteState, draw_path, fill_backward, select_view
from skstruct._adaptor._franchise import LOG, Chart, Franchise
from skstruct._jit import subkernel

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
    if finite_state is not None:
        rules, lexical_starts = franchise.rules, franchise.lexical_starts
        width = select_view(finite_state, rules, lexical_starts, text, relabelled, start, final)
        if width * (len(text) + 1) > len(chart.cells):
            return TOO_LARGE, 0
    total = np.nan
    while math.isnan(total):
        if finite_state is not None:
            total = fill_backward(
                finite_state, franchise, chart, text, relabelled, final, mode, power
            )
        if cky is not None:
            total = fill_spans(cky, franchise, chart, text, relabelled, mode, power)
        if math.isnan(total):
            mode = LOG
    size = 0
    for _ in range(n_draws if total > -np.inf else 0):
        free = tokens[size:]
        if finite_state is not None:
            size += draw_path(
                rng, finite_state, franchise, chart, text, relabelled, final, mode, power, free
            )
        if cky is not None:
            size += draw_tree(rng, cky, franchise, chart, text, relabelled, mode, power, free)
    return total, size
