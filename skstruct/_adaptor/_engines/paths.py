"""The path through the automaton that a given derivation takes."""

import functools
from collections import defaultdict

from skstruct._adaptor._engines.automaton import FINAL, Automaton

_EMPTY = -1
# For each state that can be reached: the state before, and the marks of the states on the way.
_Steps = dict[int, tuple[int, tuple[int, ...]]]


class PathFinder:
    """Mark the states at which derivations may be cut, as `draw_path` would have.

    A token may lead to several states, so all are followed to the end, where one path is left.
    """

    def __init__(self, automaton: Automaton, n_rules: int) -> None:
        self._automaton, self._n_rules = automaton, n_rules
        self._targets = functools.cache(self._list_targets)
        self._advance = functools.cache(self._list_steps)

    def mark(self, tokens: list[int], labels: list[int]) -> list[int]:
        """Return a sentence's tokens with the marks.

        A token's label is its rule if that has children, else `n_rules` plus its nonterminal.
        """
        states, history = frozenset([self._automaton.start]), []
        for label in [None, *labels]:
            states, steps = self._advance(states, label)
            history.append(steps)
        state = FINAL
        backwards: list[int] = []
        for token, steps in zip([*reversed(tokens), None], reversed(history)):
            state, marks = steps[state]
            backwards += marks
            if token is not None:
                backwards.append(token)
        return backwards[::-1]

    def _list_steps(
        self, states: frozenset[int], label: int | None
    ) -> tuple[frozenset[int], _Steps]:
        """Follow a label, if any, and then empty edges. Marks are listed last first."""
        steps: _Steps = {}
        pending = [
            (target, source, () if label is None else self._mark_of(target))
            for source in states
            for target in ([source] if label is None else self._targets(source).get(label, ()))
        ]
        while pending:
            state, source, marks = pending.pop()
            steps[state] = source, marks
            for target in self._targets(state).get(_EMPTY, ()):
                pending.append((target, source, self._mark_of(target) + marks))
        return frozenset(steps), steps

    def _mark_of(self, state: int) -> tuple[int, ...]:
        return (~(2 * state + 1),) if self._automaton.states["is_cut"][state] else ()

    def _list_targets(self, state: int) -> dict[int, list[int]]:
        automaton, targets = self._automaton, defaultdict(list)
        here, following = automaton.states[state : state + 2]
        for target, rule in automaton.edges[here["first_edge"] : following["first_edge"]].tolist():
            targets[rule].append(target)
        for target, symbol in automaton.arcs[here["first_arc"] : following["first_arc"]].tolist():
            targets[self._n_rules + symbol].append(target)
        return targets
