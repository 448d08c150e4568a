"""Check a grammar as a whole, and work out which symbols each ``. - B`` holds."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skstruct._adaptor._grammar.productions import Body, Item, Productions, error, show

MAX_NESTING = 200
MAX_CLASS_MEMBERS = 20_000_000


class SymbolSet(NamedTuple):
    """The `listed` symbols or, if `is_open`, every symbol but those.

    One that rests on a Unicode class is right only about the symbols that it was worked out for.
    """

    is_open: bool
    listed: frozenset[str]
    is_partial: bool = False

    def complement(self) -> "SymbolSet":
        return self._replace(is_open=not self.is_open)


def check_soundness(productions: Productions) -> None:
    """Raise a ValueError unless `productions` define a distribution over trees."""
    if not productions.by_parent:
        raise ValueError("The grammar has no rules.")
    _check_defined(productions)
    _check_productive(productions)
    _check_unary_cycles(productions)
    _check_nesting(productions)
    members = class_members(productions, ())
    for parent, body, (_, line) in productions:
        if body.is_class and members(body) == SymbolSet(False, frozenset()):
            raise error(line, f"{show(str(body))} leaves {show(parent)} no symbol.")


def class_members(productions: Productions, symbols: Sequence[str]) -> Callable[[Body], SymbolSet]:
    """Give a function from each right-hand side that is a class to its symbols.

    A symbol has the Unicode classes of its first character.
    """
    members: dict[Body, SymbolSet] = {}
    symbols_of: dict[str, SymbolSet] = {}
    n_listed = 0

    def of_item(item: Item) -> SymbolSet:
        if item.kind == "terminal":
            return SymbolSet(False, frozenset([item.name]))
        if item.kind == "property":
            matches = regex.compile(item.name).match
            return SymbolSet(False, frozenset(filter(matches, symbols)), is_partial=True)
        return SymbolSet(True, frozenset()) if item.kind == "any" else symbols_of[item.name]

    def of_body(body: Body) -> SymbolSet:
        if not body.is_class:
            return of_item(body.items[0])
        if body not in members:
            others = of_item(body.items[0]).complement()
            members[body] = union([others, *map(of_item, body.excluded)]).complement()
        return members[body]

    def union(sets: Iterable[SymbolSet]) -> SymbolSet:
        nonlocal n_listed
        included: set[str] = set()
        missing, is_partial = None, False
        for is_open, listed, is_part in sets:
            is_partial |= is_part
            n_listed += len(listed)
            check_class_size(n_listed)
            if is_open:
                missing = listed if missing is None else missing & listed
            else:
                included |= listed
        if missing is None:
            return SymbolSet(False, frozenset(included), is_partial)
        return SymbolSet(True, missing - included, is_partial)

    for name in _excluded_nonterminals(productions):
        symbols_of[name] = union(map(of_body, productions.by_parent[name]))
    return of_body


def check_class_size(n_members: int) -> None:
    """Refuse rules with a dot that stand for too many plain rules."""
    if n_members > MAX_CLASS_MEMBERS:
        raise ValueError(
            "The grammar's rules with a dot, times the symbols of each, are past the "
            f"limit of {MAX_CLASS_MEMBERS:,}."
        )


def _excluded_nonterminals(productions: Productions) -> list[str]:
    """List the nonterminals that some ``. - B`` rests on, each after its own parts."""
    pending = [
        (name, line)
        for _, body, (_, line) in productions
        if body.is_class
        for name in body.nonterminals()
    ]
    parts: dict[str, list[str]] = {}
    while pending:
        name, line = pending.pop()
        if name in parts:
            continue
        bodies = productions.by_parent[name]
        if any(len(body.items) > 1 or body.items[0].repeat for body in bodies):
            raise error(
                line,
                f"only single symbols can be taken from the dot, but {show(name)} "
                "derives longer strings.",
            )
        parts[name] = [part for body in bodies for part in body.nonterminals()]
        pending += [(part, line) for part in parts[name]]
    return _in_order(parts, productions, "is defined by leaving itself out")


def _check_defined(productions: Productions) -> None:
    defined = productions.by_parent
    for _, body, (_, line) in productions:
        for name in body.nonterminals():
            if name not in defined:
                close = difflib.get_close_matches(name[:60], defined, n=1, cutoff=0.7)
                hint = f"Did you mean {show(close[0])}? " if close else ""
                raise error(
                    line,
                    f"the nonterminal {show(name)} is undefined: it has no rules. "
                    f"{hint}A terminal needs quotes.",
                )
    for directive, names in productions.declared.items():
        for name, line in names.items():
            if name not in defined:
                raise error(line, f"%{directive} names {show(name)}, which has no rules.")


def _check_productive(productions: Productions) -> None:
    waiting: defaultdict[str, list[tuple[str, set[str]]]] = defaultdict(list)
    ready = []
    for parent, body, _ in productions:
        needed = {item.name for item in _required(body) if item.kind == "nonterminal"}
        for name in needed:
            waiting[name].append((parent, needed))
        if not needed:
            ready.append(parent)
    productive = set()
    while ready:
        name = ready.pop()
        productive.add(name)
        for parent, needed in waiting.pop(name, []):
            needed.remove(name)
            if not needed:
                ready.append(parent)
    if not waiting and len(productive) == len(productions.by_parent):
        return
    # Walk down to a nonterminal that is at fault itself, not just through a child.
    blocker = {parent: name for name in sorted(waiting) for parent, _ in waiting[name]}
    name = next(name for name in productions.by_parent if name not in productive)
    seen = set()
    while name not in seen:
        seen.add(name)
        name = blocker[name]
    raise error(
        _first_line(productions, name),
        f"the nonterminal {show(name)} is unproductive: none of its derivations "
        "ends. It needs a rule that does not lead back to it.",
    )


def _check_unary_cycles(productions: Productions) -> None:
    only_children = defaultdict(list)
    for parent, body, _ in productions:
        child, *others = _required(body)
        if not others and child.kind == "nonterminal":
            only_children[parent].append(child.name)
    _in_order(only_children, productions, "derives just itself, in a unary cycle")


def _check_nesting(productions: Productions) -> None:
    """Limit the longest chain of nonterminals, where a recursive group counts once."""
    index = {name: number for number, name in enumerate(productions.by_parent)}
    edges = np.array(
        [
            (index[parent], index[child])
            for parent, body, _ in productions
            for child in body.nonterminals()
        ],
        dtype=np.int32,
    ).reshape(-1, 2)
    graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(index), len(index)))
    _, group = connected_components(graph, connection="strong")
    below = defaultdict(set)
    for upper, lower in group[edges].tolist():
        if upper != lower:
            below[upper].add(lower)
    depth: dict[int, int] = {}
    for upper in TopologicalSorter(below).static_order():
        depth[upper] = 1 + max((depth[lower] for lower in below[upper]), default=0)
        if depth[upper] > MAX_NESTING:
            name = next(name for name in index if group[index[name]] == upper)
            raise error(
                _first_line(productions, name),
                f"nonterminals are nested past the limit of {MAX_NESTING} levels "
                f"under {show(name)}.",
            )


def _in_order(parts: Mapping[str, list[str]], productions: Productions, fault: str) -> list[str]:
    """Sort nonterminals so that each follows its `parts`, or report the cycle."""
    try:
        return list(TopologicalSorter(parts).static_order())
    except CycleError as cycle:
        names = cycle.args[1][::-1]
        raise error(
            _first_line(productions, names[0]),
            f"{show(names[0])} {fault}: {show(' -> '.join(names))}.",
        ) from None


def _required(body: Body) -> list[Item]:
    return [item for item in body.items if not item.is_optional]


def _first_line(productions: Productions, name: str) -> int:
    return next(iter(productions.by_parent[name].values())).line
