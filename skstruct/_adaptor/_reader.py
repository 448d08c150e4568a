"""Read the text form of a grammar, which extends NLTK's."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from skstruct._adaptor._productions import (
    ANY,
    NAME_PATTERN,
    Body,
    Item,
    PitmanYor,
    Productions,
    error,
    numbered_lines,
    show,
)

_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<name>{NAME_PATTERN})
      | (?P<terminal>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<quoted_name>`(?:[^`\\]|\\.)+`)
      | (?P<pseudo_count>\[[^\]]*\])
      | (?P<parameters>\([^)]*\))
      | (?P<sign>->|[|@.+?*]|-(?!->))
      | (?P<start>%\s*start\b)
      | (?P<continuation>\\$)
      | (?P<comment>\#.*)
      | (?P<stray>-->|.)
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"""\\([\\'"`nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})""")
_CONTROL_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t"}
_TYPOGRAPHIC_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u00b4"
_MISPLACED = {
    "->": "there is a second ->. Each parent's rules start on a line of their own.",
    "@": "@ belongs before the parent, not on the right-hand side.",
    "-": "- may only follow a lone dot, as in 'Consonant -> . - Vowel'.",
    "parameters": "brackets do not group items. Give the group a nonterminal of its "
    "own, and put ? after an item that may be left out.",
    **dict.fromkeys("+?*", "each of + ? * must follow an item, and only one may."),
}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


class _Statement:
    """The tokens of one parent's rules, taken from the left."""

    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens = [_Token("end", "", tokens[-1].line), *reversed(tokens)]

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def take(self, *kinds: str) -> _Token | None:
        return self._tokens.pop() if self._tokens[-1].kind in kinds else None

    def expect(self, what: str, *kinds: str) -> _Token:
        if token := self.take(*kinds):
            return token
        found = show(self.next.text) if self.next.text else "the end of the line"
        raise error(self.next.line, f"expected {what}, but found {found}.")


def read_grammar(text: str) -> Productions:
    """Collect the rules of `text`, or raise a ValueError with the line and cause."""
    productions = Productions()
    start = None
    for statement in _statements(text):
        if statement.take("start"):
            start = statement.expect("a nonterminal after %start", "name")
            statement.expect("nothing after the start symbol", "end")
        else:
            _read_rules(statement, productions)
    if start:
        if start.text not in productions.by_parent:
            raise error(start.line, f"the start {show(start.text)} has no rules.")
        productions.set_start(start.text)
    return productions


def _statements(text: str) -> Iterator[_Statement]:
    """Join each line to the last if that ends with a backslash or it starts with |."""
    pending: list[_Token] = []
    is_continued = False
    for number, line in numbered_lines(text):
        tokens = list(_tokenize(line, number))
        if not tokens:
            continue
        if pending and not is_continued and tokens[0].kind != "|":
            yield _Statement(pending)
            pending = []
        is_continued = tokens[-1].kind == "continuation"
        pending += tokens[:-1] if is_continued else tokens
    if pending:
        yield _Statement(pending)


def _tokenize(line: str, number: int) -> Iterator[_Token]:
    for match in _TOKEN.finditer(line):
        kind = str(match.lastgroup)
        text = match[kind]
        if kind == "stray":
            raise error(number, _explain_stray(text, line))
        if kind == "sign":
            yield _Token(text, text, number)
        elif kind == "terminal":
            yield _Token(kind, _unquote(text, number), number)
        elif kind == "quoted_name":
            yield _Token("name", _unquote(text, number), number)
        elif kind != "comment":
            yield _Token(kind, text, number)


def _unquote(quoted: str, line: int) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 1:
            return _CONTROL_CHARACTERS.get(code, code)
        if int(code[1:], 16) > sys.maxunicode:
            raise error(line, f"{match[0]} is not a Unicode character.")
        return chr(int(code[1:], 16))

    if len(quoted) == 2:
        raise error(line, "a terminal is empty. Every rule must derive a symbol.")
    return _ESCAPE.sub(unescape, quoted[1:-1])


def _explain_stray(text: str, line: str) -> str:
    if text == "-->":
        return "the arrow is -->, not ->. Grammar.from_pycfg reads py-cfg's format."
    if text in _TYPOGRAPHIC_QUOTES:
        return f"{text} is a typographic quote. Put terminals in straight ones: 'a'."
    if text in "'\"`\\" and re.search(r"""\\['"`]""", line):
        return r"a backslash escapes a quote. A backslash itself is written '\\'."
    if text in "'\"`[(":
        return f"{text} is not closed."
    name = unicodedata.name(text, "unnamed")
    return (
        f"{text!r} (U+{ord(text):04X}, {name}) has no meaning here. A rule looks "
        "like this: Parent -> Child 'terminal'"
    )


def _read_rules(statement: _Statement, productions: Productions) -> None:
    is_adapted = statement.take("@") is not None
    _, parent, line = statement.expect("a nonterminal to start the rule", "name")
    parameters = statement.take("parameters")
    if is_adapted:
        given = _read_parameters(parameters) if parameters else (None, None)
        productions.adapt(parent, given, line)
    elif parameters:
        raise error(line, f"{show(parent)} has parameters, but no @ to adapt it.")
    separator: _Token | None = statement.expect(f"-> after {show(parent)}", "->")
    while separator:
        line = statement.next.line
        body = _read_body(statement)
        count = statement.take("pseudo_count")
        if statement.next.kind in _MISPLACED:
            raise error(statement.next.line, _MISPLACED[statement.next.kind])
        pseudo_count = _read_number(count.text[1:-1], count.line) if count else 1.0
        separator = statement.take("|")
        if not separator:
            statement.expect("| or the end of the line", "end")
        productions.add(parent, body, pseudo_count, line)


def _read_body(statement: _Statement) -> Body:
    items = []
    while token := statement.take("name", "terminal", "."):
        repeat = statement.take("+", "?", "*")
        items.append(_item(token, repeat.text if repeat else ""))
    excluded = []
    while items == [ANY] and statement.take("-"):
        token = statement.expect("a nonterminal or terminal after -", "name", "terminal")
        excluded.append(_item(token, ""))
    if excluded and statement.next.kind in ("name", "terminal", ".", "+", "?", "*"):
        raise error(
            statement.next.line,
            "'. - B' must be a whole rule. Give it a nonterminal of its own.",
        )
    return Body(tuple(items), tuple(excluded))


def _item(token: _Token, repeat: str) -> Item:
    if token.kind == ".":
        return ANY._replace(repeat=repeat)
    return Item("nonterminal" if token.kind == "name" else "terminal", token.text, repeat)


def _read_parameters(token: _Token) -> PitmanYor:
    given: dict[str, float] = {}
    for argument in filter(str.strip, token.text[1:-1].split(",")):
        name, equals, value = map(str.strip, argument.partition("="))
        if name not in ("discount", "concentration") or name in given or not equals:
            raise error(
                token.line,
                f"{show(argument.strip())} is not a parameter, or is given twice. "
                "The form is @Name(discount=0.3, concentration=10).",
            )
        given[name] = _read_number(value, token.line)
    return given.get("discount"), given.get("concentration")


def _read_number(text: str, line: int) -> float:
    try:
        return float(text)
    except ValueError:
        raise error(line, f"expected a number such as 0.5, but found {show(text)}.") from None
