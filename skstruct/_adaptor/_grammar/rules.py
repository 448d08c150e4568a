"""Turn a `Grammar` into the plain, numbered context-free grammar that is sampled."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._grammar.productions import Body, Item, PitmanYor, Productions
from skstruct._adaptor._grammar.soundness import SymbolSet, check_class_size, class_members


class Rule(NamedTuple):
    """A plain rule. A child >= 0 is a nonterminal; a child < 0 is terminal ~child."""

    parent: int
    children: tuple[int, ...]
    pseudo_count: float


class SymbolClass(NamedTuple):
    """One rule ``parent -> terminal``, of `pseudo_count`, for each of `terminals`.

    If `is_open`, a symbol outside `RuleSet.terminals` may belong too, and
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
        Which of them stand for ``B+``, or for a class among other items. Trees
        leave them out.
    adapted : dict of int to (float or None, float or None)
        The adapted nonterminals, with any discount and concentration given.
    rules : list of Rule
        No two have the same parent and children.
    classes : list of SymbolClass
    terminals : list of str
        The symbols given, then the grammar's other terminals.
    initial : dict of int to (float or None, float or None)
        Where the resampled parameters of adapted nonterminals start, if that is given.
    open_bodies : list of Body
        What was written for each open class, in their order.
    """

    names: list[str]
    is_helper: list[bool]
    adapted: dict[int, PitmanYor]
    rules: list[Rule]
    classes: list[SymbolClass]
    terminals: list[str]
    initial: dict[int, PitmanYor]
    open_bodies: list[Body]


def expand(grammar: Grammar, symbols: Sequence[str]) -> RuleSet:
    """Write out `grammar` for a corpus whose distinct symbols are `symbols`."""
    productions = grammar._productions
    reachable = _reachable(productions)
    written = [
        (parent, body, pseudo_count)
        for parent in reachable
        for body, (pseudo_count, _) in productions.by_parent[parent].items()
    ]
    terminals = dict.fromkeys([*symbols, *named_terminals(grammar)])
    check_class_size(len(terminals) * sum(body.is_class for _, body, _ in written))
    expansion = _Expansion(productions, reachable, list(terminals))
    for parent, body, pseudo_count in written:
        number = expansion.number(Item("nonterminal", parent))
        if body.is_class:
            expansion.add_class(number, body, pseudo_count)
        else:
            expansion.add_rules(number, body, pseudo_count)
    classes = sorted(expansion.classes, key=lambda pair: pair[0].parent)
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
        classes=[members for members, _ in classes],
        terminals=list(terminals),
        initial={
            number: productions.initial[name]
            for number, name in enumerate(reachable)
            if name in productions.initial
        },
        open_bodies=[body for members, body in classes if members.is_open],
    )


def classify(grammar: Grammar, rule_set: RuleSet, unseen: Sequence[str]) -> np.ndarray:
    """Tell for each of these symbols, none a terminal, which of the open classes hold it."""
    members = class_members(grammar._productions, unseen)
    rows = [
        _holds(members(body), dict(zip(unseen, itertools.count()))) for body in rule_set.open_bodies
    ]
    return np.array(rows, bool).reshape(-1, len(unseen)).T


def named_terminals(grammar: Grammar) -> list[str]:
    """List the terminals that the grammar spells out."""
    items = (item for _, body, _ in grammar._productions for item in body.items + body.excluded)
    return [item.name for item in items if item.kind == "terminal"]


def _holds(members: SymbolSet, numbers: dict[str, int]) -> np.ndarray:
    belongs = np.full(len(numbers), members.is_open)
    belongs[[numbers[name] for name in members.listed & numbers.keys()]] ^= True
    return belongs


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

    def __init__(
        self, productions: Productions, nonterminals: list[str], terminals: list[str]
    ) -> None:
        self._members = class_members(productions, terminals)
        self._literals = productions.declared["literal"].keys() & terminals
        self.names = list(nonterminals)
        self.pseudo_counts: dict[tuple[int, tuple[int, ...]], float]
        self.pseudo_counts = defaultdict(float)
        self.classes: list[tuple[SymbolClass, Body]] = []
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
            if item.kind == "nonterminal" and item.name in self._literals and not repeat:
                choices[-1].append((~self._terminals[item.name],))
        for chosen in itertools.product(*choices):
            children = tuple(itertools.chain.from_iterable(chosen))
            self.pseudo_counts[parent, children] += pseudo_count

    def add_class(self, parent: int, body: Body, pseudo_count: float) -> None:
        members = self._members(body)
        terminals = np.flatnonzero(_holds(members, self._terminals))
        is_open = members.is_open or members.is_partial
        self.classes.append((SymbolClass(parent, terminals, pseudo_count, is_open), body))

    def _add_helper(self, item: Item) -> None:
        helper = self._nonterminals[item] = len(self.names)
        name = str(item)
        while Item("nonterminal", name) in self._nonterminals:
            name += "'"
        self.names.append(name)
        if item.is_class:
            self.add_class(helper, Body((item,)), 1.0)
        else:
            child = self.number(item._replace(repeat=""))
            self.pseudo_counts[helper, (child,)] = 1.0
            self.pseudo_counts[helper, (child, helper)] = 1.0
