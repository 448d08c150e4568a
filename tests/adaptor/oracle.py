"""The posterior of an adaptor grammar by brute force. It shares no code with the sampler.

A grammar is a dict from each nonterminal to its (children, pseudo-count) pairs, the start first.
A child that is no key is a terminal. `adapted` maps nonterminals to (discount, concentration).
"""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple


class State(NamedTuple):
    probability: float
    uses: tuple  # (parent, children) for each use of a rule
    tables: tuple  # (nonterminal, yield or None while unfinished, customers)
    parts: tuple = ()  # (outermost unit or None, yield) for what the present sentence has so far
    table_parts: tuple = ()  # (table, its parts) for each finished table


def grammar_text(rules, adapted):
    lines = []
    for parent, alternatives in rules.items():
        head = parent
        if parent in adapted:
            head = "@{}(discount={}, concentration={})".format(parent, *adapted[parent])
        bodies = [
            " ".join(child if child in rules else repr(child) for child in children) + f" [{prior}]"
            for children, prior in alternatives
        ]
        lines.append(f"{head} -> {' | '.join(bodies)}")
    return "\n".join(lines)


def enumerate_states(rules, adapted, sentences, fault=1.0, units=(), allows=None):
    """Yield every way to generate the sentences, customer by customer.

    `fault` scales one weight: that of a table's second customer or, with no adapted nonterminal,
    that of a rule's second use. A sentence may be a pair of its root and its text.
    `allows(number, parts)` tells whether a sentence may have these parts.
    """

    def generate(symbol, text, state):
        for done in derive(symbol, text, state._replace(parts=())):
            parts = ((symbol, text),) if symbol in units else done.parts
            yield done._replace(parts=state.parts + parts)

    def derive(symbol, text, state):
        if symbol not in rules:
            if text == symbol:
                yield state._replace(parts=((None, text),))
            return
        if symbol not in adapted:
            yield from expand(symbol, text, state)
            return
        discount, concentration = adapted[symbol]
        sizes = [size for owner, _, size in state.tables if owner == symbol]
        total = sum(sizes) + concentration
        for index, (owner, spelling, size) in enumerate(state.tables):
            if (owner, spelling) == (symbol, text):
                chance = (size - discount) / total * (fault if size == 1 else 1.0)
                tables = replaced(state.tables, index, (symbol, text, size + 1))
                parts = dict(state.table_parts)[index]
                yield state._replace(
                    probability=state.probability * chance, tables=tables, parts=parts
                )
        chance = (concentration + discount * len(sizes)) / total
        opened = state._replace(
            probability=state.probability * chance, tables=(*state.tables, (symbol, None, 1))
        )
        for done in expand(symbol, text, opened):
            yield done._replace(
                tables=replaced(done.tables, len(state.tables), (symbol, text, 1)),
                table_parts=(*done.table_parts, (len(state.tables), done.parts)),
            )

    def expand(symbol, text, state):
        total = sum(prior for _, prior in rules[symbol])
        total += sum(parent == symbol for parent, _ in state.uses)
        for children, prior in rules[symbol]:
            count = state.uses.count((symbol, children))
            chance = (prior + count) / total * (fault if count == 1 and not adapted else 1.0)
            uses = (*state.uses, (symbol, children))
            used = state._replace(probability=state.probability * chance, uses=uses)
            yield from in_turn(children, text, used)

    def in_turn(children, text, state):
        if len(children) == 1:
            yield from generate(children[0], text, state)
            return
        for split in range(1, len(text) - len(children) + 2):
            for middle in generate(children[0], text[:split], state):
                yield from in_turn(children[1:], text[split:], middle)

    states = [State(1.0, (), ())]
    for number, sentence in enumerate(sentences):
        root, text = (next(iter(rules)), sentence) if isinstance(sentence, str) else sentence
        states = [new for old in states for new in generate(root, text, old._replace(parts=()))]
        states = [state for state in states if allows is None or allows(number, state.parts)]
    return states


def agrees(parts, known):
    """Tell whether a sentence's parts give these segments, in the form that `fit` takes them."""
    segments, start = {}, 0
    for is_gap, group in itertools.groupby(parts, lambda part: part[0] is None):
        for unit, text in [(None, "".join(text for _, text in group))] if is_gap else group:
            segments[start], start = (unit, text), start + len(text)
    start = 0
    for segment in known:
        unit, text = ("any", segment) if isinstance(segment, str) else segment
        found = segments.get(start)
        if not found or (unit and (found[1] != text or unit not in ("any", found[0]))):
            return False
        start += len(text)
    return True


def replaced(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def describe(state):
    """What the tests compare: the tables, and how often each rule is used."""
    return tuple(sorted(state.tables)), tuple(sorted(Counter(state.uses).items()))


def posterior(rules, adapted, sentences, fault=1.0, **known):
    weights = defaultdict(float)
    for state in enumerate_states(rules, adapted, sentences, fault, **known):
        weights[describe(state)] += state.probability
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def log_joints(rules, adapted, sentences):
    """The description determines the joint probability, by exchangeability."""
    states = enumerate_states(rules, adapted, sentences)
    return {describe(state): math.log(state.probability) for state in states}


def total_variation(first, second):
    return sum(abs(first.get(key, 0) - second.get(key, 0)) for key in {*first, *second}) / 2


def frozen_parses(rules, subtrees, unit, symbol, text):
    """List (probability, unit spans) for every parse under fixed weights.

    `rules` has probabilities in place of pseudo-counts, and `subtrees` lists the cached
    (nonterminal, yield, probability, unit spans).
    """

    def parses(symbol, text):
        if symbol not in rules:
            return [(1.0, ())] if text == symbol else []
        found = [(p, spans) for owner, y, p, spans in subtrees if (owner, y) == (symbol, text)]
        for children, weight in rules[symbol]:
            found += [(weight * p, spans) for p, spans in in_turn(children, text)]
        return [(p, ((0, len(text)),)) for p, _ in found] if symbol == unit else found

    def in_turn(children, text):
        if len(children) == 1:
            return parses(children[0], text)
        return [
            (p * q, left + tuple((a + split, b + split) for a, b in right))
            for split in range(1, len(text) - len(children) + 2)
            for p, left in parses(children[0], text[:split])
            for q, right in in_turn(children[1:], text[split:])
        ]

    return parses(symbol, text)
