"""Writing a grammar out as plain rules."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct import Grammar
from skstruct._adaptor._grammar.rules import expand


def named_rules(text, symbols=""):
    rules = expand(Grammar(text), list(symbols))
    names = [*rules.names, *reversed(rules.terminals)]
    return {
        f"{names[parent]}: {' '.join(names[child] for child in children)}": pseudo_count
        for parent, children, pseudo_count in rules.rules
    }


def test_plus_is_one_right_branching_helper_shared_by_all_uses():
    assert named_rules("S -> B+ 'x' B+ [3] | 'y' B*\nB -> 'b'") == {
        "S: B+ x B+": 3,
        "S: y B+": 1,
        "S: y": 1,
        "B: b": 1,
        "B+: B": 1,
        "B+: B B+": 1,
    }


def test_each_copy_of_an_optional_rule_has_its_pseudo_count_and_equal_ones_add():
    assert named_rules("S -> 'a' 'b'? 'b'? [0.5] | 'a' [2]") == {
        "S: a b b": 0.5,
        "S: a b": 1.0,
        "S: a": 2.5,
    }


def test_helpers_are_marked_and_not_adapted():
    rules = expand(Grammar("S -> W+\n@W(concentration=5) -> .+"), ["a"])
    assert rules.names == ["S", "W", "W+", ".+", "."]
    assert rules.is_helper == [False, False, True, True, True]
    assert rules.adapted == {1: (None, 5)}


def test_a_helper_never_takes_a_users_name():
    rules = expand(Grammar("S -> B+ `B+`\nB -> 'a'\n`B+` -> 'b'"), [])
    assert len(set(rules.names)) == len(rules.names) == 4


def test_the_grammars_own_terminals_follow_the_symbols():
    assert expand(Grammar("S -> 'z' 'a' | . - 'y'"), ["b", "a"]).terminals == list("bazy")


def test_what_the_start_cannot_reach_is_dropped():
    rules = expand(Grammar("S -> . - V\nV -> 'a'\n@Spare -> S S"), ["b"])
    assert (rules.names, rules.rules, rules.adapted) == (["S"], [], {})


@pytest.mark.parametrize(
    ("body", "members", "is_open"),
    [
        (".", "abcde", True),
        (". - 'c'", "abde", True),
        (". - Vowel", "bcd", True),
        (". - Vowel - 'b'", "cd", True),
        (". - Sonorant", "cd", True),
        (". - Consonant", "ae", False),
        (". - Consonant - 'a'", "e", False),
        (". - Consonant - NotA", "a", False),
        (". - Sonorant - 'c' - 'd'", "", True),
    ],
)
def test_classes(body, members, is_open):
    text = f"""
        S -> {body} [0.5]
        Vowel -> 'a' | 'e'
        Sonorant -> Vowel | 'b'
        Consonant -> . - Vowel
        NotA -> . - 'a'
    """
    rules = expand(Grammar(text), list("abcd"))
    ((parent, terminals, pseudo_count, found_open),) = rules.classes
    assert "".join(rules.terminals[terminal] for terminal in terminals) == members
    assert (parent, pseudo_count, found_open) == (0, 0.5, is_open)


def language(rules, max_length):
    """Give the strings that the start derives, by growing every nonterminal's set."""
    strings = {~number: {symbol} for number, symbol in enumerate(rules.terminals)}
    strings |= {number: set() for number in range(len(rules.names))}
    for parent, terminals, _, _ in rules.classes:
        strings[parent] |= {rules.terminals[terminal] for terminal in terminals}
    size = None
    while size != (size := sum(map(len, strings.values()))):
        for parent, children, _ in rules.rules:
            joined = {""}
            for child in children:
                pairs = itertools.product(joined, strings[child])
                joined = {left + right for left, right in pairs if len(left + right) <= max_length}
            strings[parent] |= joined
    return strings[0]


def all_strings(max_length):
    lengths = range(1, max_length + 1)
    return {"".join(letters) for n in lengths for letters in itertools.product("abc", repeat=n)}


AS_REGEX = {"'a'": "a", "'b'": "b", ".": ".", "NotA": "[^a]", "Pair": "(ab|c)"}
ITEMS = st.tuples(st.sampled_from(list(AS_REGEX)), st.sampled_from(["", "+", "?", "*"]))
BODIES = st.lists(ITEMS, min_size=1, max_size=4).filter(
    lambda items: any(repeat in "+" for _, repeat in items)
)


@given(st.lists(BODIES, min_size=1, max_size=3))
def test_operators_mean_what_they_do_in_a_regular_expression(bodies):
    text = " | ".join(" ".join(name + repeat for name, repeat in body) for body in bodies)
    regex = "|".join("".join(AS_REGEX[name] + repeat for name, repeat in body) for body in bodies)
    grammar = Grammar(f"S -> {text}\nNotA -> . - 'a'\nPair -> 'a' 'b' | 'c'")
    expected = {string for string in all_strings(4) if re.fullmatch(regex, string)}
    assert language(expand(grammar, list("abc")), 4) == expected


def test_a_syllabic_word_has_one_to_four_nuclei():
    grammar = Grammar(f"{Grammar.syllables('a')}\n%start Word")
    words = language(expand(grammar, list("ab")), 9)
    strings = {"".join(s) for n in range(1, 10) for s in itertools.product("ab", repeat=n)}
    assert words == {string for string in strings if 1 <= len(re.findall("a+", string)) <= 4}


PLAIN_BODIES = st.lists(st.sampled_from(["S", "A", "B", "'a'", "'a'"]), min_size=1, max_size=2)


@given(st.tuples(*[st.lists(PLAIN_BODIES, min_size=1, max_size=3)] * 3))
def test_exactly_the_unsound_grammars_are_refused(all_bodies):
    bodies = dict(zip("SAB", all_bodies))
    productive = {"'a'"}
    alone = {(name, body[0]) for name in bodies for body in bodies[name] if len(body) == 1}
    for _ in bodies:
        productive |= {name for name in bodies if any(productive >= set(b) for b in bodies[name])}
        alone |= {(top, bottom) for top, up in alone for down, bottom in alone if up == down}
    text = "\n".join(f"{name} -> {' '.join(body)}" for name in bodies for body in bodies[name])
    if len(productive) < 4:
        with pytest.raises(ValueError, match=f"'[{''.join({*bodies} - productive)}]' is unprod"):
            Grammar(text)
    elif any(top == bottom for top, bottom in alone):
        with pytest.raises(ValueError, match="unary cycle"):
            Grammar(text)
    else:
        assert language(expand(Grammar(text), []), 8)
