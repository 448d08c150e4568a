"""Compile a grammar without centre embedding to a finite automaton with one path per tree.

A state stands for a stack of what is still to be derived. An edge consumes nothing, and carries
the weight of a rule, if any. An arc consumes the span of a hit of its nonterminal.
"""

from collections import defaultdict
from collections.abc import Container
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._dtypes import record

FINAL = 0
MAX_TRANSITIONS = 3_000_000
# An automaton can be exponentially larger than its grammar; then CKY is the faster engine.
MAX_GROWTH = 50
_ALWAYS_ALLOWED = 20_000

STATE = record(
    first_edge="i4",
    first_arc="i4",
    is_cut="?",
    level="i4",  # the most edges that can follow one another from here
    # Working memory for finding the states that a text can reach.
    seen="i8",
    next="i4",
    column="i4",
)
TRANSITION = record(target="i4", label="i4")

# A rule's number, its parent and its children, all of them nonterminals.
Branch = tuple[int, int, tuple[int, ...]]


class Automaton(NamedTuple):
    """The automaton of a grammar. Each state's transitions are consecutive."""

    states: np.ndarray
    edges: np.ndarray  # labelled with a rule, or -1
    arcs: np.ndarray  # labelled with a nonterminal
    label_roots: np.ndarray  # the start state for the label of each adapted nonterminal
    start: int


def build_automaton(
    branches: list[Branch],
    groups: list[int],
    is_adapted: list[bool],
    is_lexical: list[bool],
    awaiting: Container[int] | None = None,
) -> Automaton | None:
    """Return the automaton, or None if there is no small one.

    Nonterminals that derive each other are in the same one of `groups`. A grammar that was split
    from another is given the rules that are `awaiting` in that one, and no limit on its growth.
    """
    left_recursive, right_recursive = _find_sides(branches, groups)
    if left_recursive & right_recursive:
        return None

    limit = MAX_TRANSITIONS
    if awaiting is None:
        awaiting = find_awaited(branches, groups)
        size = len(groups) + sum(len(children) for _, _, children in branches)
        limit = min(limit, max(_ALWAYS_ALLOWED, MAX_GROWTH * size))
    builder = _Builder(branches, groups, is_adapted, is_lexical, awaiting)
    start = builder.entry(0, FINAL, False)
    roots = [builder.entry(n, FINAL, True) if a else -1 for n, a in enumerate(is_adapted)]
    if not builder.run(limit):
        return None

    states = np.zeros(len(builder.is_inside) + 1, STATE)
    edges, states["first_edge"] = _by_source(builder.edges, len(states))
    arcs, states["first_arc"] = _by_source(builder.arcs, len(states))
    states["level"] = _find_levels(builder.edges, len(states))
    # Within a fresh table there can be no cut, since the table must be opened in one move.
    states["is_cut"][arcs["target"]] = ~np.array(builder.is_inside)[arcs["target"]]
    return Automaton(states, edges, arcs, np.array(roots, np.int32), start)


def find_awaited(branches: list[Branch], groups: list[int]) -> dict[int, int]:
    """Return the last child of each rule that the automaton commits to before reading that child.

    It does so where no other rule shares the child. Nothing need then be remembered, so recursion
    becomes a loop and rules share their tails.
    """
    left_recursive, _ = _find_sides(branches, groups)
    ordered = sorted((parent, children, rule) for rule, parent, children in branches)
    awaited = {}
    for (parent, children, rule), following in zip(ordered, [*ordered[1:], (-1, (), -1)]):
        is_shared = following[0] == parent and following[1][: len(children)] == children
        if not is_shared and groups[children[-1]] not in left_recursive:
            awaited[rule] = children[-1]
    return awaited


def _find_sides(branches: list[Branch], groups: list[int]) -> tuple[set[int], set[int]]:
    """Return the groups that recur before the end of a rule, and those that do after its start."""
    left, right = set(), set()
    for _, parent, children in branches:
        for place, child in enumerate(children):
            if groups[child] == groups[parent] and place < len(children) - 1:
                left.add(groups[parent])
            if groups[child] == groups[parent] and place > 0:
                right.add(groups[parent])
    return left, right


def unary_order(branches: list[Branch], n_nonterminals: int) -> list[tuple[int, list[int]]]:
    """Return each nonterminal with the children of its unary rules, after all of those."""
    below: dict[int, list[int]] = {parent: [] for parent in range(n_nonterminals)}
    for _, parent, children in branches:
        if len(children) == 1:
            below[parent].append(children[0])
    return [(parent, below[parent]) for parent in TopologicalSorter(below).static_order()]


def _find_levels(edges: list[tuple[int, int, int]], n_states: int) -> list[int]:
    levels, n_left, sources = [0] * n_states, [0] * n_states, defaultdict(list)
    for source, target, _ in edges:
        sources[target].append(source)
        n_left[source] += 1
    done = [state for state in range(n_states) if n_left[state] == 0]
    for target in done:  # it grows, and in order of level
        for source in sources.get(target, ()):
            n_left[source] -= 1
            if n_left[source] == 0:
                levels[source] = levels[target] + 1
                done.append(source)
    return levels


def _by_source(
    transitions: list[tuple[int, int, int]], n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    columns = np.array(transitions, np.int32).reshape(-1, 3)
    columns = columns[np.argsort(columns[:, 0], kind="stable")]
    result = np.zeros(len(columns), TRANSITION)
    result["target"], result["label"] = columns[:, 1], columns[:, 2]
    return result, np.searchsorted(columns[:, 0], np.arange(n_rows))


class _Builder:
    """Connect pairs of states by the derivations of a nonterminal, until none are left to do."""

    def __init__(
        self,
        branches: list[Branch],
        groups: list[int],
        is_adapted: list[bool],
        is_lexical: list[bool],
        awaiting: Container[int],
    ) -> None:
        self.is_inside = [True]
        self.edges: list[tuple[int, int, int]] = []
        self.arcs: list[tuple[int, int, int]] = []
        self._groups, self._is_adapted, self._is_lexical = groups, is_adapted, is_lexical
        self._left_recursive, self._right_recursive = _find_sides(branches, groups)
        self._awaited = awaiting
        self._entries: dict[tuple[int, int, bool], int] = {}
        self._pending: list[tuple[int, int, int, bool]] = []
        self._members = defaultdict(list)
        for nonterminal, group in enumerate(groups):
            self._members[group].append(nonterminal)
        self._branches = defaultdict(list)
        for rule, parent, children in branches:
            self._branches[parent].append((rule, children))

    def entry(self, nonterminal: int, target: int, is_inside: bool) -> int:
        """Return the state from which exactly this nonterminal leads to the target."""
        key = (nonterminal, target, is_inside)
        if key not in self._entries:
            self._entries[key] = self._new_state(is_inside)
            self._pending.append((nonterminal, self._entries[key], target, is_inside))
        return self._entries[key]

    def run(self, max_transitions: int) -> bool:
        """Build all that is pending, and tell whether it fits."""
        while self._pending:
            if len(self.edges) + len(self.arcs) + len(self._pending) > max_transitions:
                return False
            self._connect(*self._pending.pop())
        return True

    def _new_state(self, is_inside: bool) -> int:
        self.is_inside.append(is_inside)
        return len(self.is_inside) - 1

    def _connect(self, nonterminal: int, source: int, target: int, is_inside: bool) -> None:
        group = self._groups[nonterminal]
        if group not in self._left_recursive:
            self._add_rules(nonterminal, source, target, is_inside, {})
            return
        # Left recursion is read bottom-up, with a state for having completed each member.
        members = self._members[group]
        is_inside = is_inside or any(self._is_adapted[member] for member in members)
        completed = {member: self._new_state(is_inside) for member in members}
        for member in members:
            self._add_rules(member, source, completed[member], is_inside, completed)
        self.edges.append((completed[nonterminal], target, -1))

    def _add_rules(
        self, parent: int, source: int, target: int, is_inside: bool, completed: dict[int, int]
    ) -> None:
        if self._is_adapted[parent] or self._is_lexical[parent]:
            self.arcs.append((source, target, parent))
        is_inside = is_inside or self._is_adapted[parent]
        after = {(source, member): state for member, state in completed.items()}
        for rule, children in self._branches[parent]:
            state = source
            for child in children[:-1] if rule in self._awaited else children:
                if (state, child) not in after:
                    after[state, child] = self._new_state(is_inside)
                    self._call(child, state, after[state, child], is_inside)
                state = after[state, child]
            if rule in self._awaited:
                self.edges.append((state, self.entry(children[-1], target, is_inside), rule))
            else:
                self.edges.append((state, target, rule))

    def _call(self, child: int, source: int, target: int, is_inside: bool) -> None:
        if self._groups[child] in self._right_recursive:
            self.edges.append((source, self.entry(child, target, is_inside), -1))
        else:
            self._pending.append((child, source, target, is_inside))
