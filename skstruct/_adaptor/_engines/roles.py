"""Compile the guided engine: the grammar with its nonterminals split by role."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._corpus import KNOWN, NO, UNKNOWN, YES
from skstruct._adaptor._engines.automaton import Automaton, Branch, build_automaton
from skstruct._adaptor._engines.chart import HIT
from skstruct._adaptor._engines.cky import binarize
from skstruct._adaptor._engines.guide import OUTSIDE, ROLE, Guide
from skstruct._adaptor._engines.inside import Engines
from skstruct._adaptor._engines.program import MAX_HITS, Program, find_groups, new_engines
from skstruct._adaptor._franchise.derivations import NODE

_Role = tuple[int, int, int]


class GuidedProgram(NamedTuple):
    """A program whose engine is over roles. Its rules, and so its tokens, are the plain ones."""

    program: Program
    roles: np.ndarray
    is_unit: np.ndarray
    has_gaps: bool

    def plain_automaton(self) -> Automaton | None:
        """Return the automaton, with nonterminals in place of roles on its arcs."""
        automaton = self.program.automaton
        if automaton is None:
            return None
        arcs = automaton.arcs.copy()
        arcs["label"] = self.roles["nonterminal"][arcs["label"]]
        return automaton._replace(arcs=arcs)


def compile_guided(program: Program, is_unit: np.ndarray) -> GuidedProgram:
    """Compile for the same kind of engine as `program` has."""
    roles, branches = _split_by_role(program.branches, is_unit.tolist())
    owners, rules = roles["nonterminal"], program.rules
    is_lexical = np.isin(owners, rules["parent"][rules["terminal"] >= 0])
    if program.automaton is None:
        program = program._replace(cky=binarize(branches, len(roles)))
    else:
        is_adapted = (program.nonterminals["rank"][owners] > 0).tolist()
        awaiting = set(np.flatnonzero(rules["awaited"] >= 0).tolist())
        groups = find_groups(branches, len(roles))
        automaton = build_automaton(branches, groups, is_adapted, is_lexical.tolist(), awaiting)
        if automaton is None:
            raise ValueError(
                "This grammar is too large to be kept to known segments. Name fewer nonterminals "
                "in unit, or simplify the rules below them."
            )
        program = program._replace(automaton=automaton)
    return GuidedProgram(
        program, roles, is_unit, bool((roles["unit"][is_lexical] == OUTSIDE).any())
    )


def new_guided(
    guided: GuidedProgram, known: np.ndarray, lexical_starts: np.ndarray, max_length: int
) -> tuple[Engines, Guide]:
    """Allocate one thread's working memory for guided texts up to a length."""
    engines = new_engines(guided.program, lexical_starts, max_length)
    chart, n_nodes = engines.chart, max_length * guided.program.nodes_per_symbol + 1
    first_roles = np.searchsorted(guided.roles["nonterminal"], np.arange(len(guided.is_unit) + 1))
    hits = np.empty(min(MAX_HITS, len(chart.hits) * int(np.diff(first_roles).max())), HIT)
    guide = Guide(
        known=np.array(known),
        roles=np.array(guided.roles),
        first_roles=first_roles.astype(np.int64),
        is_unit=np.array(guided.is_unit),
        has_gaps=guided.has_gaps,
        hits=chart.hits,
        first_hits=np.empty_like(chart.first_hits),
        flat=np.empty(n_nodes, np.int32),
        stack=np.empty(n_nodes, NODE),
        nodes=np.empty(n_nodes, NODE),
    )
    return engines._replace(chart=chart._replace(hits=hits)), guide


def no_guide() -> Guide:
    """Return the guide of free texts. It has the same type, so that a move compiles only once."""
    dtypes = KNOWN, ROLE, np.int64, bool, HIT, np.int64, np.int32, NODE, NODE
    known, roles, first_roles, is_unit, *memory = (np.zeros(0, dtype) for dtype in dtypes)
    return Guide(known, roles, first_roles, is_unit, False, *memory)


def _split_by_role(branches: list[Branch], is_unit: list[bool]) -> tuple[np.ndarray, list[Branch]]:
    """Return the roles that the start can reach, its own first, and the rules over them."""

    def role_of(child: int, unit: int, starts: int) -> _Role:
        if unit != OUTSIDE:
            return child, unit, starts
        return (child, child, YES) if is_unit[child] else (child, OUTSIDE, UNKNOWN)

    by_parent = defaultdict(list)
    for rule, parent, children in branches:
        by_parent[parent].append((rule, children))
    start = role_of(0, OUTSIDE, UNKNOWN)
    found, pending, split = {start}, [start], []
    while pending:
        parent_role = parent, unit, starts = pending.pop()
        for rule, children in by_parent[parent]:
            below = [role_of(c, unit, NO if place else starts) for place, c in enumerate(children)]
            split.append((rule, parent_role, below))
            pending += sorted(set(below) - found)
            found.update(below)
    roles = [start, *sorted(found - {start})]
    numbers = {role: number for number, role in enumerate(roles)}
    return np.array(roles, ROLE), [
        (rule, numbers[parent_role], tuple(numbers[role] for role in below))
        for rule, parent_role, below in split
    ]
