"""The values that the estimator's parameters allow, and what they mean for a given grammar."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._grammar.rules import RuleSet
from skstruct._adaptor._hyperparameters import MAX_CONCENTRATION, MIN_CONCENTRATION
from skstruct._adaptor._sampler import Settings
from skstruct._adaptor._settings import TUNING
from skstruct._adaptor._spelling import graphemes
from skstruct._core.parameters import (
    AUTO,
    BOOLEAN,
    CALLABLE,
    NONE,
    Rule,
    check_value,
    instance,
    options,
    real,
)
from skstruct._core.warn import warn
from skstruct.exceptions import ParameterWarning

_PITMAN_YOR = {
    "discount": [AUTO, real(0, 1)],
    "concentration": [AUTO, real(MIN_CONCENTRATION, MAX_CONCENTRATION, ends="[]")],
}
_BY_NONTERMINAL = instance(Mapping, "a dict of such values by nonterminal")


def _is_names(value: Any) -> bool:
    return (
        isinstance(value, tuple | list) and bool(value) and all(isinstance(n, str) for n in value)
    )


def _is_lexicon(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


RULES = {
    "unit": [instance(str, "the name of a nonterminal"), Rule("a tuple of names", _is_names)],
    "analyzer": [options("char", "word", "grapheme"), CALLABLE],
    "whitespace": [options("split", "drop")],
    "separator": [NONE, instance(str, "a string")],
    "lexicon": [NONE, Rule("a dict from nonterminals to strings", _is_lexicon)],
    "discount": [*_PITMAN_YOR["discount"], _BY_NONTERMINAL],
    "concentration": [*_PITMAN_YOR["concentration"], _BY_NONTERMINAL],
    "exact": [BOOLEAN],
    "init": [options("batch", "incremental")],
    "temperature": [AUTO, real(1, 1000, ends="[]")],
    "sparse_output": [BOOLEAN],
}


def list_names(names: Any) -> str:
    """List the first few names, for a message."""
    return ", ".join(list(names)[:12]) + ", ..." * (len(names) > 12) or "none"


def named_nonterminals(unit: Any, *by_nonterminal: Any) -> set[str]:
    """Return the nonterminals that `unit` names, and the keys of those parameters that have any."""
    names = {unit} - {"auto"} if isinstance(unit, str) else set(unit)
    return names.union(*(value for value in by_nonterminal if isinstance(value, Mapping)))


def name_units(unit: Any, grammar: Grammar) -> list[str]:
    """Return the nonterminals that the parameter `unit` stands for."""
    if not isinstance(unit, str):
        return list(unit)
    if unit == "auto" and "auto" not in grammar.nonterminals:
        return list(grammar.units) or ["Word"]
    return [unit]


def warn_if_nothing_splits(rule_set: RuleSet, is_unit: np.ndarray) -> None:
    """Warn if every tree has a unit over its whole sentence, though others could be chosen."""
    below: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)
    for parent, children, _ in rule_set.rules:
        below[parent].append(children)
    pending, above = [0], {0}
    while pending:
        parent = pending.pop()
        for children in () if is_unit[parent] else below[parent]:
            if len(children) > 1 or children[0] < 0:
                return
            pending += set(children) - above
            above.update(children)
    named = [n for n, is_helper in enumerate(rule_set.is_helper) if not is_helper]
    whole = [rule_set.names[n] for n in named if n in above and is_unit[n]]
    others = [rule_set.names[n] for n in named if n not in above]
    if whole and others:
        warn(
            f"unit {list_names(whole)} covers each whole sentence, so nothing is split. Set unit, "
            f"or %unit in the grammar, to some of: {list_names(others)}.",
            ParameterWarning,
        )


def warn_of_long_terminals(program: Program) -> None:
    """Warn if a grammar for a corpus of characters has a terminal that is no character."""
    for terminal in program.rule_set.terminals:
        if len(graphemes(terminal)) > 1:
            warn(
                f"The grammar's terminal {terminal!r} can never match, since the symbols of X are "
                f"single characters. Write {' '.join(map(repr, graphemes(terminal)))}, or pass "
                "lists of symbols, or set analyzer='word'. If it is a nonterminal, give it rules.",
                ParameterWarning,
            )
            return


def mark_units(units: list[str], grammar: Grammar, program: Program) -> np.ndarray:
    """Tell for each nonterminal whether its yields are segments."""
    rule_set, known = program.rule_set, set(grammar.nonterminals)
    names = [name for name, is_helper in zip(rule_set.names, rule_set.is_helper) if not is_helper]
    numbers = {name: number for number, name in enumerate(names)}
    for unit in units:
        if unit not in numbers:
            problem = (
                "cannot be reached from the start" if unit in known else "is not in the grammar"
            )
            raise ValueError(f"unit {unit!r} {problem}. Choose from {list_names(names)}.")
    is_unit = np.zeros(len(program.nonterminals), bool)
    is_unit[[numbers[unit] for unit in units]] = True
    return is_unit


def usual_n_iter(grammar: Grammar, n_symbols: int) -> int:
    """Return the sweeps for `n_iter="auto"`."""
    # Their sweeps cost several times as much, and more of them gain little.
    # Their units mark them even if they were edited, or stored by an earlier release.
    if grammar.units == Grammar.morphemes().units:
        return min(60, max(20, 4_000_000 // n_symbols))
    if grammar.units == Grammar.text().units:
        return min(60, max(20, 50_000_000 // n_symbols))
    return min(500, max(50, 100_000_000 // n_symbols))


def read_settings(
    given: Mapping[str, Any], grammar: Grammar, program: Program, is_unit: np.ndarray
) -> Settings:
    """Return the settings of a chain, given the estimator's parameters."""
    discounts, concentrations = (
        _fixed_values(name, given[name], grammar, program) for name in _PITMAN_YOR
    )
    temperature = given["temperature"]
    if temperature == "auto":
        is_shallow = program.nesting is not None and program.nesting <= TUNING.most_annealed_levels
        temperature = TUNING.temperature if is_shallow else 1.0
    exact, init = bool(given["exact"]), given["init"]
    start = init, float(temperature), grammar.units == Grammar.morphemes().units
    return Settings(program, is_unit, discounts, concentrations, exact, *start)


def _fixed_values(
    parameter: str, value: Any, grammar: Grammar, program: Program
) -> dict[int, float | None]:
    """Return each adapted nonterminal's discount or concentration; None if it is resampled."""
    rule_set = program.rule_set
    by_name = value if isinstance(value, Mapping) else dict.fromkeys(grammar.adapted, value)
    adapted = set(grammar.adapted)
    for name, given in by_name.items():
        if name not in adapted:
            raise ValueError(
                f"{parameter} has the key {name!r}, which is not an adapted nonterminal. Those "
                f"are: {list_names(grammar.adapted)}."
            )
        check_value(f"{parameter}[{name!r}]", given, _PITMAN_YOR[parameter])
    values = {}
    for number, (discount, concentration) in rule_set.adapted.items():
        given = discount if parameter == "discount" else concentration
        given = by_name.get(rule_set.names[number], "auto") if given is None else given
        values[number] = None if given == "auto" else float(given)
    return values
