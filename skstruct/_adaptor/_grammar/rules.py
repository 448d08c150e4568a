"""Turn a `Grammar` into the plain, numbered context-free grammar that is sampled."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._grammar.productions import ANY, Body, Item, PitmanYor, Productions
from skstruct._adaptor._grammar.soundness import SymbolSet, check_class_size, class_members


class Rule(NamedTuple):
    """A plain rule. A child >= 0 is a nonterminal; a child < 0 is terminal ~child."""

    parent: int
    children: tuple[int, ...]
    pseudo_count: float


class SymbolClass(NamedTuple):
    """One rule ``parent -> terminal``, of `pseudo_count`, for each of `terminals`.

    If `is_open`, a symbol outside `RuleSet.terminals` would belong too, and
    `terminals` may be empty. A terminal may also be in another rule of `parent`.
    """

    parent: int
    terminals: np.ndarray
    pseudo_count: float
    is_open: bool


class RuleSet(NamedTuple):
    """A grammar without ``+ ? *``, empty rules, unary cycles or useless nonterminals.

    Attributes
    ----------
    names : list of str
        The nonterminals that the start, number 0, can reach.
    is_helper : list of bool
        Which of them stand for ``B+``, or for a dot among other items. Trees
        leave them out.
    adapted : dict of int to (float or None, float or None)
        The adapted nonterminals, with any discount and concentration given.
    rules : list of Rule
        No two have the same parent and children.
    classes : list of SymbolClass
    terminals : list of str
        The symbols given, then the grammar's other terminals.
    """

    names: list[str]
    is_helper: list[bool]
    adapted: dict[int, PitmanYor]
    rules: list[Rule]
    classes: list[SymbolClass]
    terminals: list[str]


def expand(grammar: Grammar, symbols: Sequence[str]) -> RuleSet:
    """Write out `grammar` for a corpus whose distinct symbols are `symbols`."""
    productions = grammar._productions
    reachable = _reachable(productions)
    written = [
        (parent, body, pseudo_count)
        for parent in reachable
        for body, (pseudo_count, _) in productions.by_parent[parent].items()
    ]
    terminals = dict.fromkeys(symbols) | dict.fromkeys(
        item.name
        for _, body, _ in productions
        for item in body.items + body.excluded
        if item.kind == "terminal"
    )
    check_class_size(len(terminals) * sum(body.is_class for _, body, _ in written))
    expansion = _Expansion(reachable, list(terminals))
    members = class_members(productions)
    for parent, body, pseudo_count in written:
        number = expansion.number(Item("nonterminal", parent))
        if body.is_class:
            expansion.add_class(number, members[body], pseudo_count)
        else:
            expansion.add_rules(number, body, pseudo_count)
    return RuleSet(
        names=expansion.names,
        is_helper=[number >= len(reachable) for number in range(len(expansion.names))],
        adapted={
            number: productions.adapted[name]
            for number, name in enumerate(reachable)
            if name in productions.adapted
        },
        rules=sorted(
            (Rule(*rule, count) for rule, count in expansion.pseudo_counts.items()),
            key=lambda rule: rule.parent,
        ),
        classes=sorted(expansion.classes, key=lambda members: members.parent),
        terminals=list(terminals),
    )


def _reachable(productions: Productions) -> list[str]:
    pending = [next(iter(productions.by_parent))]
    found = set(pending)
    while pending:
        for body in productions.by_parent[pending.pop()]:
            if not body.is_class:
                children = set(body.nonterminals()) - found
                found |= children
                pending += children
    return [name for name in productions.by_parent if name in found]


class _Expansion:
    """Number the items of a grammar, and make helpers for them as they are met."""

    def __init__(self, nonterminals: list[str], terminals: list[str]) -> None:
        self.names = list(nonterminals)
        self.pseudo_counts: dict[tuple[int, tuple[int, ...]], float]
        self.pseudo_counts = defaultdict(float)
        self.classes: list[SymbolClass] = []
        self._terminals = {name: number for number, name in enumerate(terminals)}
        self._nonterminals = {
            Item("nonterminal", name): number for number, name in enumerate(self.names)
        }

    def number(self, item: Item) -> int:
        """Give the child that stands for `item`, which is not optional."""
        if item.kind == "terminal" and not item.repeat:
            return ~self._terminals[item.name]
        if item not in self._nonterminals:
            self._add_helper(item)
        return self._nonterminals[item]

    def add_rules(self, parent: int, body: Body, pseudo_count: float) -> None:
        choices = []
        for item in body.items:
            repeat = "+" if item.repeat in ("+", "*") else ""
            child = self.number(Item(item.kind, item.name, repeat))
            choices.append([(child,), ()] if item.is_optional else [(child,)])
        for chosen in itertools.product(*choices):
            children = tuple(itertools.chain.from_iterable(chosen))
            self.pseudo_counts[parent, children] += pseudo_count

    def add_class(self, parent: int, members: SymbolSet, pseudo_count: float) -> None:
        belongs = np.full(len(self._terminals), members.is_open)
        belongs[[self._terminals[name] for name in members.listed]] ^= True
        self.classes.append(
            SymbolClass(parent, np.flatnonzero(belongs), pseudo_count, members.is_open)
        )

    def _add_helper(self, item: Item) -> None:
        helper = self._nonterminals[item] = len(self.names)
        name = str(item)
        while Item("nonterminal", name) in self._nonterminals:
            name += "'"
        self.names.append(name)
        if item == ANY:
            self.add_class(helper, SymbolSet(True, frozenset()), 1.0)
        else:
            child = self.number(item._replace(repeat=""))
            self.pseudo_counts[helper, (child,)] = 1.0
            self.pseudo_counts[helper, (child, helper)] = 1.0
