"""The text form: what it accepts, what it refuses, and its limits."""

from pathlib import Path

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct import Grammar
from skstruct._adaptor._grammar.rules import expand

WRITTEN = """\
# The first parent is the start symbol. @ marks an adapted nonterminal.
Sentence -> Colloc+
@Colloc(discount=0.3, concentration=10) -> Word+
@Word -> Consonant* Vowel Symbol? | 'a' [2.0]    # [w] is a pseudo-count
Vowel -> 'a' | "e" | '#'
Consonant -> . - Vowel
Symbol -> .
"""
PRINTED = """\
Sentence -> Colloc+
@Colloc(discount=0.3, concentration=10) -> Word+
@Word -> Consonant* Vowel Symbol? | 'a' [2]
Vowel -> 'a' | 'e' | '#'
Consonant -> . - Vowel
Symbol -> ."""


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        "\ufeff" + WRITTEN,
        WRITTEN.replace("\n", "\r\n"),
        WRITTEN.replace("\n", "\r"),
        WRITTEN.replace("\n", "  \n \n\n\t"),
        WRITTEN.replace("\n", "\n\ufeff"),
        WRITTEN.replace(" ", "\t"),
        WRITTEN.replace(" ", "\N{NO-BREAK SPACE}"),
        WRITTEN.replace(" -> ", "->").replace(" | ", "|").replace(" - ", "-"),
        WRITTEN.replace(" | ", "\n# a comment\n  | "),
        WRITTEN.replace(" -> ", " -> \\\n"),
        WRITTEN.replace(" | '#'", "") + "Vowel -> '#'",
        WRITTEN.replace("[2.0]", "| 'a' [ 1e0 ]"),
        WRITTEN.replace("discount=0.3, concentration=10", "concentration = 1e1, discount = .3,"),
        WRITTEN.replace(" | 'a' [", "\nWord -> 'a' ["),
        "%start Sentence\n" + WRITTEN.replace("Sentence -> Colloc+", "") + "Sentence -> Colloc+",
    ],
)
def test_ways_to_write_and_save_one_grammar(text):
    assert str(Grammar.from_string(text)) == PRINTED


def test_a_grammar_that_nltk_reads_means_the_same():
    text = """
        % start S
        NP/sg -> Det^1 N<x> [0.5] | 'I' [0.25] | "it's" [0.25]
        S -> NP/sg V-bar [1.0]
        V-bar -> 'saw' NP/sg [1.0]
        Det^1 -> 'the' [1.0]
        N<x> -> 'dog' [1.0]
    """
    theirs = nltk.PCFG.fromstring(text)
    ours = expand(Grammar(text), [])
    assert ours.names[0] == str(theirs.start())
    assert {
        (
            nltk.Nonterminal(ours.names[parent]),
            tuple(
                nltk.Nonterminal(ours.names[child]) if child >= 0 else ours.terminals[~child]
                for child in children
            ),
            pseudo_count,
        )
        for parent, children, pseudo_count in ours.rules
    } == {(rule.lhs(), rule.rhs(), rule.prob()) for rule in theirs.productions()}


def test_parameters_from_several_lines_are_merged():
    grammar = Grammar("@W(discount=0) -> 'a'\n@W(concentration=2) -> 'b'\n@W() -> 'c'")
    assert str(grammar) == "@W(discount=0, concentration=2) -> 'a' | 'b' | 'c'"


def test_long_lists_of_rules_wrap_and_read_back():
    grammar = Grammar("S -> " + " | ".join(f"'word{number}'" for number in range(100)))
    assert max(map(len, str(grammar).splitlines())) <= 88
    assert len(expand(Grammar(str(grammar)), []).rules) == 100


@pytest.mark.parametrize(
    ("written", "symbol"),
    [
        (r"'\''", "'"),
        (r"'\\'", "\\"),
        (r"'\n'", "\n"),
        (r"'\u0301'", "\u0301"),
        (r"'r\_'", "r\\_"),
        ("'\u2028'", "\u2028"),
        ("'\u201c'", "\u201c"),
        ("'-> | [1] # @'", "-> | [1] # @"),
    ],
)
def test_quoting(written, symbol):
    assert expand(Grammar(f"S -> {written}"), []).terminals == [symbol]


@given(st.text(st.characters(), min_size=1))
def test_any_symbol_is_a_terminal_that_reads_back(symbol):
    assert expand(Grammar(str(Grammar(f"S -> {symbol!r}"))), []).terminals == [symbol]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A 'a'", "expected -> after 'A', but found 'a'"),
        ("A", "expected -> after 'A', but found the end of the line"),
        ("-> 'a'", "expected a nonterminal to start the rule"),
        ("'A' -> 'a'", "expected a nonterminal to start the rule"),
        ("A --> 'a'", "Grammar.from_pycfg"),
        ("A--> 'a'", "Grammar.from_pycfg"),
        ("A \u2192 'a'", "RIGHTWARDS ARROW"),
        ("A -> 'a'\u200b", "ZERO WIDTH SPACE"),
        ("A -> \u2018a\u2019", "typographic quote"),
        ("A -> \u201ca\u201d", "typographic quote"),
        ("A\0 -> 'a'", "UTF-16"),
        ("A -> 'a", "' is not closed"),
        ("A -> 'a' [2", r"\[ is not closed"),
        (r"A -> 'r\' | 'l\'", "A backslash itself is written"),
        (r"A -> '\UFFFFFFFF'", "not a Unicode character"),
        ("A -> ''", "a terminal is empty"),
        ("A ->", "'A' has an empty rule"),
        ("A -> 'a' |", "'A' has an empty rule"),
        ("A -> 'a'? 'b'*", "'A' has an empty rule, since all of its items are optional"),
        ("A -> 'a' B -> 'b'", "second ->"),
        ("A -> @A 'a'", "@ belongs before the parent"),
        ("A -> ('a' 'b')+", "brackets do not group"),
        ("A -> 'a'+?", "only one may"),
        ("A -> + 'a'", "must follow an item"),
        ("A -> 'a' - 'b'", "may only follow a lone dot"),
        ("A -> . - 'a' 'b'", "must be a whole rule"),
        ("A -> . -", "expected a nonterminal or terminal after -"),
        ("A -> 'a' [2] 'b'", r"expected \| or the end of the line"),
        ("A -> 'a' [0,5]", "expected a number such as 0.5, but found '0,5'"),
        ("A -> 'a' [0]", "pseudo-count must be positive"),
        ("A -> 'a' [nan]", "pseudo-count must be positive"),
        ("A -> 'a' [1e30] | 'a' [1e30]", "repeated rule's pseudo-count"),
        ("A(discount=0.5) -> 'a'", "no @"),
        ("@A(0.5) -> 'a'", "'0.5' is not a parameter"),
        ("@A(discount=0, discount=0) -> 'a'", "given twice"),
        ("@A(discount=1) -> 'a'", r"discount must be in \[0, 1\)"),
        ("@A(concentration=0) -> 'a'", "concentration must be positive"),
        ("@S(discount=0.5) -> 'a'", "'S' has discount 0.5 here, but 0.1 on an earlier line"),
        ("%start B", "the start 'B' has no rules"),
        ("%start S A", "nothing after the start symbol"),
        ("A -> a", "'a' is undefined.*A terminal needs quotes"),
        ("A -> Vowels", "'Vowels' is undefined.*Did you mean 'Vowel'"),
        ("A -> . - B", "'B' is undefined"),
        ("A -> 'a' A", "'A' is unproductive"),
        ("A -> 'a' | A", "unary cycle: 'A -> A'"),
        ("A -> 'a' | A+", "unary cycle"),
        ("A -> 'a' | B 'b'?\nB -> A", "unary cycle: 'A -> B -> A'"),
        ("A -> . - B\nB -> 'b' 'b'", "'B' derives longer strings"),
        ("A -> . - B\nB -> C\nC -> 'c'+", "'C' derives longer strings"),
        ("A -> . - A", "'A' is defined by leaving itself out"),
        ("A -> . - B\nB -> .", "leaves 'A' no symbol"),
    ],
)
def test_errors_give_the_line_and_the_cause(line, cause):
    with pytest.raises(ValueError, match=f"^In line 4 of the grammar, .*{cause}"):
        Grammar(f"# first\r\n@S(discount=0.1) -> A 'x'\r\n\r\n{line}\r\nVowel -> 'e'")


def test_an_error_in_a_continued_rule_has_its_own_line():
    with pytest.raises(ValueError, match="line 3 .* 'B' is undefined"):
        Grammar("S -> 'a'\n | 'b'\n | B")


@pytest.mark.parametrize("read", [Grammar.from_string, Grammar.from_pycfg])
def test_no_rules(read):
    with pytest.raises(ValueError, match="no rules"):
        read("\n# nothing\n")


@pytest.mark.parametrize("read", [Grammar.from_string, Grammar.from_pycfg])
@pytest.mark.parametrize("value", [b"S -> 'a'", Path("grammar.txt"), None])
def test_only_strings_are_read(read, value):
    with pytest.raises(TypeError, match="read_text"):
        read(value)


def chain(depth):
    return "".join(f"N{level} -> N{level + 1} 'a'\n" for level in range(1, depth)) + (
        f"N{depth} -> 'a'"
    )


def doubling(n_rules, n_optional, n_required=1):
    items = " 'a'?" * n_optional
    return "\n".join(f"S -> {f'{str(rule)!r} ' * n_required}{items}" for rule in range(n_rules))


@pytest.mark.parametrize(
    ("write", "allowed", "refused", "message"),
    [
        (lambda n: "S -> 'a'".ljust(n), 10**7, 10**7 + 1, "limit is 10,000,000"),
        (lambda n: "S ->" + " 'a'" * n, 1000, 1001, "limit of 1,000 items"),
        (lambda n: doubling(1, n), 12, 13, "doubles it; the limit is 12"),
        (lambda n: doubling(n, 8), 1953, 1954, "500,000 rules"),
        (lambda n: doubling(n, 12, 100), 10, 11, "5,000,000 items"),
        (chain, 200, 201, "200 levels under 'N1'"),
    ],
)
def test_limits_are_where_the_docs_say(write, allowed, refused, message):
    assert Grammar(write(allowed)).nonterminals
    with pytest.raises(ValueError, match=message):
        Grammar(write(refused))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (Grammar.from_string, "S -> 'a'" + "|" * 500_000, "500,001 rules; the limit"),
        (Grammar.from_pycfg, "S --> a\n" * 500_001, "500,001 rules; the limit"),
        (Grammar.from_string, "S ->" + " A" * 2000 + " $", "limit of 1,000 items"),
        (Grammar.from_pycfg, "S -->" + " a" * 1001 + "\n$", "limit of 1,000 items"),
    ],
    ids=["rules", "py-cfg rules", "items", "py-cfg items"],
)
def test_what_is_too_large_is_refused_before_the_rest_is_read(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_bars_in_quotes_and_comments_do_not_count_as_rules():
    bars = "|" * 500_000
    assert Grammar(f"S -> '{bars}' # {bars}").nonterminals == ("S",)


def test_recursion_does_not_count_as_nesting():
    assert len(Grammar(chain(3000) + " | N1 'b'").nonterminals) == 3000


def test_dots_times_symbols_are_limited():
    grammar = Grammar.topics(1000, 1)
    with pytest.raises(ValueError, match="limit of 20,000,000"):
        expand(grammar, [str(number) for number in range(20_001)])


PIECES = [*"SAB'\"`|@.-+?*#[]()\\ \n", "->", " -> ", "'a'", "[2]", "(discount=0.5)", "%start "]
PIECES += ["%unit ", "\n%unit S", "%literal ", r"\p{L}", r" - \P{Han}", r"\pN", r"\p{", "}", "^"]
PIECES += ["(initial_discount=0.5)", "\u3000", "\u0301"]


@given(st.lists(st.tuples(st.integers(0, len(WRITTEN)), st.sampled_from(PIECES)), max_size=3))
def test_a_damaged_grammar_reads_back_or_is_refused_with_a_line(edits):
    text = WRITTEN
    for position, piece in edits:
        text = text[:position] + piece + text[position + 1 :]
    try:
        printed = str(Grammar(text))
    except ValueError as error:
        if not str(error).startswith("In line "):
            raise
    else:
        assert str(Grammar(printed)) == printed
