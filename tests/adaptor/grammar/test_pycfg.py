"""Reading py-cfg's grammar files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct import Grammar
from skstruct._adaptor._grammar.rules import expand

FILE = """\
1 1 Words --> Word
1 1 Words --> Word Words
Word --> Phons
1 1 Phons --> Phon
Phons --> Phon Phons
1 1 Phon --> aa
1 1 Phon --> #
1 1 Phon --> %
1 1 Phon --> (
"""
MEANT = Grammar(
    """
    Words -> Word | Word Words
    @Word -> Phons
    Phons -> Phon | Phon Phons
    Phon -> 'aa' | '#' | '%' | '('
    """
)


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE,
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", " \n\n"),
        FILE.replace(" ", "\t"),
        FILE.replace("--> ", "-->"),
        FILE.replace(" -->", "-->"),
        FILE.replace("1 1 ", "0 1.0 0 "),
        FILE.replace("\n", "\n# a comment\n"),
        FILE.replace("\n", "\n  % a comment\n// another\n"),
        FILE + "# Word --> Phon\n#1 1 Phon --> b\n#Word --> Phon",
    ],
)
def test_ways_to_write_and_save_one_file(text):
    assert Grammar.from_pycfg(text) == MEANT


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("W --> a", "@W -> 'a'"),
        ("2.5 W --> a", "@W -> 'a' [2.5]"),
        ("0 0 W --> a", "@W(discount=0) -> 'a'"),
        ("1e-2 .3 100 W --> a", "@W(discount=0.3, concentration=100) -> 'a' [0.01]"),
        ("1 0.5 W --> a\n1 1 W --> b", "W -> 'a' | 'b'"),
        ("1 1 W --> a\n1 0.5 W --> b\nW --> c", "@W(discount=0.5) -> 'a' | 'b' | 'c'"),
        ("1 0.1 5 W --> a\n1 0.5 W --> b", "@W(discount=0.5, concentration=5) -> 'a' | 'b'"),
        ("W --> \u3000\n\u3000\nW --> a\xa0b \u3000", "@W -> '\u3000' | 'a\xa0b' '\u3000'"),
        ("W --> N N\n1 1 N --> N", "@W -> N N\nN -> 'N'"),
        ("S --> P\nS --> P S\n1 1 P --> a\nP --> S", "@S -> P | P S\nP -> 'a' | 'S'"),
        ("W --> a\nW --> D\nD --> b b", "%literal D\n@W -> 'a' | D\n@D -> 'b' 'b'"),
        ("W --> a\n2 W --> a", "@W -> 'a' [3]"),
        ("1 1 S --> Inf 1 'a' | ->\n1 1 Inf --> .", "S -> Inf '1' \"'a'\" '|' '->'\nInf -> '.'"),
        ("1 1 S --> # W # W #\n1 1 W --> a # % b", "S -> '#' W '#' W '#'\nW -> 'a' '#' '%' 'b'"),
        ("1 1 S --> aa # bb\nS --> bb", "S -> 'aa' '#' 'bb' | 'bb'"),
        ("1 1 S --> # a\n1 1 # --> b", "S -> `#` 'a'\n`#` -> 'b'"),
    ],
)
def test_meaning(text, meant):
    assert Grammar.from_pycfg(text) == Grammar(meant)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("the phonemes", "'the phonemes' has no -->"),
        ("W -> a", "Grammar.from_string"),
        ("W \u2013> a", "has no -->"),
        ("W -->", "'W' has an empty rule"),
        ("--> a", "no parent"),
        ("1 1 --> a", "no parent"),
        ("W --> a W --> b", "second -->"),
        ("0,5 W --> a", "'0,5' stands before the parent 'W'"),
        ("1 0 1 1 W --> a", "only three numbers"),
        ("-1 W --> a", "pseudo-count must be positive"),
        ("1 2 W --> a", "discount must be"),
        ("1 0.5 0 W --> a", "concentration must be positive"),
        ("W --> a # the first vowel", "'# the first vowel' looks like a comment"),
        ("W --> a %vowel", "'%vowel' looks like a comment"),
        ("# --> a", "may be a comment or a rule of '#'"),
        ("W --> W a", "'W' is unproductive"),
    ],
)
def test_errors_give_the_line_and_the_cause(line, cause):
    with pytest.raises(ValueError, match=f"^In line 3 of the grammar, .*{cause}"):
        Grammar.from_pycfg(f"1 0.1 S --> # W\n\n{line}\n")


TOKENS = st.text(st.sampled_from("`\\'\"+@|(-") | st.characters(), min_size=1, max_size=4).filter(
    lambda token: token.split() == [token] and "\0" not in token and "-->" not in token
)


@given(TOKENS, TOKENS)
def test_any_names_survive_printing(name, symbol):
    parent, symbol = f"N{name}.", f"t{symbol}"
    grammar = Grammar.from_pycfg(f"{parent} --> {symbol}\n{parent} --> {parent} {parent}")
    rules = expand(Grammar(str(grammar)), [])
    assert (rules.names, rules.terminals) == ([parent], [symbol])
