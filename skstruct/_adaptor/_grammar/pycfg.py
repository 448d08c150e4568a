"""Read the grammar files of py-cfg, Mark Johnson's adaptor grammar program."""

import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from skstruct._adaptor._grammar.productions import (
    Body,
    Item,
    Productions,
    check_rule_length,
    check_text,
    error,
    numbered_lines,
    show,
)

_COMMENT_SIGNS = ("#", "%", "//")
# py-cfg reads bytes, so any other space is a symbol.
_SPACES = " \t\v\f"
_FORM = "[weight [discount [concentration]]] Parent --> Child ..."


class _Rule(NamedTuple):
    line: int
    parent: str
    children: list[str]
    weight: float = 1.0
    discount: float | None = None
    concentration: float | None = None


def read_pycfg(text: str, resample: bool) -> Productions:
    """Collect the rules of `text`, or raise a ValueError with the line and cause."""
    check_text(text, lambda text: text.count("-->"))
    rules, comments = [], []
    for number, line in numbered_lines(text, _SPACES):
        if line.isspace():
            continue
        if line.lstrip().startswith(_COMMENT_SIGNS):
            comments.append((number, line))
        else:
            rules.append(_read_rule(line, number))
    parents = {rule.parent for rule in rules}
    _refuse_unclear_comments(rules, comments, parents)

    # Of a parent's parameters, the last that is given holds.
    discounts = {rule.parent: rule for rule in rules if rule.discount is not None}
    concentrations = {rule.parent: rule for rule in rules if rule.concentration is not None}
    only_terminals, ambiguous = _find_namesakes(rules, parents)
    productions = Productions()
    for rule in rules:
        is_terminal = rule.line in only_terminals
        items = tuple(
            Item("nonterminal" if child in parents and not is_terminal else "terminal", child)
            for child in rule.children
        )
        productions.add(rule.parent, Body(items), rule.weight or 1.0, rule.line)
        last = discounts.get(rule.parent, rule)
        if last.discount != 1:
            productions.adapt(rule.parent, (last.discount, None), last.line, not resample)
            last = concentrations.get(rule.parent, rule)
            productions.adapt(rule.parent, (None, last.concentration), last.line, not resample)
    productions.declared["literal"] = ambiguous
    return productions


def _find_namesakes(rules: list[_Rule], parents: set[str]) -> tuple[set[int], dict[str, int]]:
    """Find the terminals that are spelt like a parent, among rules that list an alphabet.

    Return the lines where a nonterminal would derive just itself, and the names that may be either.
    """
    unary = [rule for rule in rules if len(rule.children) == 1]
    alphabets = {rule.parent for rule in unary if rule.children[0] not in parents}
    unary = [rule for rule in unary if rule.children[0] in parents]
    sizes = Counter(rule.parent for rule in rules)
    suspects = [r for r in unary if r.parent in alphabets or r.children == [r.parent]]
    only_terminals: set[int] = set()
    while True:
        graph: TopologicalSorter[str] = TopologicalSorter()
        for rule in unary:
            graph.add(rule.parent, *(rule.children * (rule.line not in only_terminals)))
        try:
            graph.prepare()
        except CycleError as cycle:
            steps = set(zip(cycle.args[1][1:], cycle.args[1]))
            on_cycle = [r for r in suspects if (r.parent, r.children[0]) in steps]
            if on_cycle:
                chosen = max(on_cycle, key=lambda rule: sizes[rule.parent])
                only_terminals |= {r.line for r in on_cycle if r.parent == chosen.parent}
                continue
        return only_terminals, {
            r.children[0]: r.line for r in suspects if r.line not in only_terminals
        }


def _read_rule(line: str, number: int) -> _Rule:
    left, arrow, right = line.partition("-->")
    if not arrow:
        hint = " Grammar.from_string reads rules with ->." if "->" in line else ""
        raise error(
            number,
            f"{show(line)} has no -->. A rule is '{_FORM}', and a comment starts with #.{hint}",
        )
    if "-->" in right:
        raise error(number, "there is a second -->. Each rule has a line of its own.")
    fields = left.split()
    if not fields or _number(fields[-1]) is not None:
        raise error(number, f"no parent stands before -->. A rule is '{_FORM}'.")
    *written, parent = fields
    numbers = [value for value in map(_number, written) if value is not None]
    if len(numbers) < len(written) or len(numbers) > 3:
        raise error(
            number,
            f"{show(' '.join(written))} stands before the parent {show(parent)}, "
            f"where only three numbers such as 0.5 may. A rule is '{_FORM}'.",
        )
    children = re.findall(f"[^{_SPACES}]+", right)
    check_rule_length(len(children), number)
    return _Rule(number, parent, children, *numbers)


def _number(text: str) -> float | None:
    # float() alone would also take nonterminals such as Inf, the infinitive.
    if text.isalpha():
        return None
    try:
        return float(text)
    except ValueError:
        return None


def _refuse_unclear_comments(
    rules: list[_Rule], comments: list[tuple[int, str]], parents: set[str]
) -> None:
    """Refuse what could be either a comment or symbols, since # and % are both."""
    uses = Counter(child for rule in rules for child in _before_comment(rule.children))
    for number, line in comments:
        left, arrow, _ = line.partition("-->")
        if arrow and left.strip() in uses:
            raise error(
                number,
                f"this may be a comment or a rule of {show(left.strip())}. Remove a "
                "comment; put the weight 1 before a rule.",
            )
    for rule in rules:
        tail = rule.children[len(_before_comment(rule.children)) :]
        if any(
            sum(map(str.isalpha, word)) > 1 and word not in uses and word not in parents
            for word in tail
        ):
            raise error(
                rule.line,
                f"{show(' '.join(tail))} looks like a comment, but after --> these "
                "are ordinary symbols. Put a comment on a line of its own.",
            )


def _before_comment(children: list[str]) -> list[str]:
    for position, child in enumerate(children[1:], start=1):
        if child.startswith(_COMMENT_SIGNS):
            return children[:position]
    return children
