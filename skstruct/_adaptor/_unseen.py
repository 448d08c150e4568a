"""Let the symbols that new data alone has be parsed by the classes that hold them."""

import numpy as np

from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._grammar.rules import classify
from skstruct._adaptor._text import Text, spell_spans
from skstruct._core.ragged import offsets_of


def admit_unseen(
    text: Text, grammar: Grammar, program: Program, franchise: Franchise
) -> tuple[Text, Franchise]:
    """Give unseen symbols terminals of their own, if some class does not hold them all."""
    terminals = text.corpus.terminals.copy()
    places = np.flatnonzero(terminals == len(program.rule_set.terminals))
    if len(places) == 0:
        return text, franchise
    symbols = spell_spans(text.in_one_spelling(), places, places + 1)
    distinct = {symbol: number for number, symbol in enumerate(dict.fromkeys(symbols))}
    holds = classify(grammar, program.rule_set, list(distinct))
    if holds.all():
        return text, franchise
    kinds, numbers = np.unique(holds, axis=0, return_inverse=True)
    terminals[places] += 2 + numbers.ravel()[[distinct[symbol] for symbol in symbols]]
    text = text._replace(corpus=text.corpus._replace(terminals=terminals))
    return text, _add_terminals(franchise, kinds)


def _add_terminals(franchise: Franchise, kinds: np.ndarray) -> Franchise:
    """Add a terminal for each kind of unseen symbol, with the rules of the classes that hold it.

    A terminal's rules are consecutive, so one terminal, never used, spans those in between.
    """
    first, stop = franchise.lexical_starts[-2:]
    added = [franchise.rules[first:stop][holds] for holds in kinds]
    starts = len(franchise.rules) + offsets_of(map(len, added))
    return franchise._replace(
        rules=np.concatenate([franchise.rules, *added], dtype=franchise.rules.dtype),
        lexical_starts=np.append(franchise.lexical_starts, starts),
    )
