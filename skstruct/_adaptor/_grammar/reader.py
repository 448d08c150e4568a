"""Read the text form of a grammar, which extends NLTK's."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from skstruct._adaptor._grammar.productions import (
    ANY,
    NAME_PATTERN,
    PARAMETERS,
    Body,
    Item,
    PitmanYor,
    Productions,
    check_rule_length,
    check_text,
    error,
    numbered_lines,
    show,
)

# Each kind of quote, with all that stands before the closing one.
_OPENED = {quote: rf"{quote}[^{quote}\\\r\n]*(?:\\.[^{quote}\\\r\n]*)*" for quote in "'\"`"}
_QUOTED_OR_COMMENT = re.compile(
    "|".join([*(f"{opened}{quote}?" for quote, opened in _OPENED.items()), r"#[^\r\n]*"])
)
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<name>{NAME_PATTERN})
      | (?P<terminal>{_OPENED["'"]}'|{_OPENED['"']}")
      | (?P<quoted_name>(?!``){_OPENED["`"]}`)
      | (?P<pseudo_count>\[[^\]]*\])
      | (?P<parameters>\([^)]*\))
      | (?P<sign>->|[|@.+?*]|-(?!->))
      | (?P<start>%\s*start\b)
      | (?P<directive>%\s*(?:unit|literal)\b)
      | (?P<property>\\[pP](?:\{{[^}}]*\}}|[A-Z]))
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
    "-": "- may only follow a lone dot or Unicode class, as in 'Consonant -> . - Vowel'.",
    "parameters": "brackets do not group items. Give the group a nonterminal of its "
    "own, and put ? after an item that may be left out.",
    **dict.fromkeys("+?*", "each of + ? * must follow an item, and only one may."),
}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


_EXHAUSTED = _Token("exhausted", "", 0)


class _Stream:
    """Tokens, taken from the left. One of kind "end" follows each parent's rules."""

    def __init__(self, tokens: Iterator[_Token]) -> None:
        self._tokens = tokens
        self.next = next(tokens, _EXHAUSTED)

    def take(self, *kinds: str) -> _Token | None:
        if self.next.kind not in kinds:
            return None
        token, self.next = self.next, next(self._tokens, _EXHAUSTED)
        return token

    def expect(self, what: str, *kinds: str) -> _Token:
        if token := self.take(*kinds):
            return token
        found = show(self.next.text) if self.next.text else "the end of the line"
        raise error(self.next.line, f"expected {what}, but found {found}.")


def read_grammar(text: str) -> Productions:
    """Collect the rules of `text`, or raise a ValueError with the line and cause."""
    check_text(text, _count_rules)
    productions = Productions()
    start = None
    stream = _Stream(_join_lines(text))
    while stream.next is not _EXHAUSTED:
        if stream.take("start"):
            start = stream.expect("a nonterminal after %start", "name")
            stream.expect("nothing after the start symbol", "end")
        elif directive := stream.take("directive"):
            names = productions.declared[directive.text[1:].strip()]
            token: _Token | None = stream.expect(f"a nonterminal after {directive.text}", "name")
            while token:
                names[token.text], token = token.line, stream.take("name")
            stream.expect("only nonterminals on this line", "end")
        else:
            _read_rules(stream, productions)
    if start:
        if start.text not in productions.by_parent:
            raise error(start.line, f"the start {show(start.text)} has no rules.")
        productions.set_start(start.text)
    return productions


def _count_rules(text: str) -> int:
    bare = _QUOTED_OR_COMMENT.sub("", text)
    return bare.count("->") + bare.count("|")


def _join_lines(text: str) -> Iterator[_Token]:
    """End each line, unless it ends with a backslash or the next one starts with |."""
    last = None
    for number, line in numbered_lines(text):
        for token in _tokenize(line, number):
            if last and last.line < number and last.kind != "continuation" and token.kind != "|":
                yield _Token("end", "", last.line)
            if token.kind != "continuation":
                yield token
            last = token
    if last:
        yield _Token("end", "", last.line)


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
        elif kind == "property":
            yield _Token(kind, _checked_property(text, number), number)
        elif kind != "comment":
            yield _Token(kind, text, number)


def _checked_property(pattern: str, line: int) -> str:
    try:
        if re.fullmatch(r"\\[pP](\{\^?\w[\w &=:.-]*\}|[CLMNPSZ])", pattern, re.ASCII):
            return str(regex.compile(pattern).pattern)
    except (regex.error, OverflowError):  # it reads a name such as "inf" as a number
        pass
    raise error(
        line,
        f"{pattern[:60]} is not a Unicode class. Name a category, as in \\p{{L}}, \\p{{Nd}} or "
        "\\p{P}, or a script, as in \\p{Han}.",
    )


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


def _read_rules(stream: _Stream, productions: Productions) -> None:
    is_adapted = stream.take("@") is not None
    _, parent, line = stream.expect("a nonterminal to start the rule", "name")
    if parent[0].isdigit() and stream.next.kind in ("name", "."):
        raise error(line, "a number stands first. Grammar.from_pycfg reads py-cfg's format.")
    parameters = stream.take("parameters")
    if is_adapted:
        fixed, initial = _read_parameters(parameters) if parameters else [(None, None)] * 2
        productions.adapt(parent, fixed, line)
        productions.adapt(parent, initial, line, are_fixed=False)
    elif parameters:
        raise error(line, f"{show(parent)} has parameters, but no @ to adapt it.")
    separator = stream.expect(f"-> after {show(parent)}", "->")
    while separator.kind != "end":
        line = stream.next.line
        body = _read_body(stream)
        count = stream.take("pseudo_count")
        if stream.next.kind in _MISPLACED:
            raise error(stream.next.line, _MISPLACED[stream.next.kind])
        pseudo_count = _read_number(count.text[1:-1], count.line) if count else 1.0
        separator = stream.expect("| or the end of the line", "|", "end")
        productions.add(parent, body, pseudo_count, line)


def _read_body(stream: _Stream) -> Body:
    items = []
    while token := stream.take("name", "terminal", ".", "property"):
        repeat = stream.take("+", "?", "*")
        items.append(_item(token, repeat.text if repeat else ""))
        check_rule_length(len(items), token.line)
    excluded = []
    while Body(tuple(items)).is_class and stream.take("-"):
        token = stream.expect("a nonterminal or terminal after -", "name", "terminal", "property")
        excluded.append(_item(token, ""))
        check_rule_length(len(excluded), token.line)
    if excluded and stream.next.kind in ("name", "terminal", "property", ".", "+", "?", "*"):
        raise error(
            stream.next.line,
            "'. - B' must be a whole rule. Give it a nonterminal of its own.",
        )
    return Body(tuple(items), tuple(excluded))


def _item(token: _Token, repeat: str) -> Item:
    if token.kind == ".":
        return ANY._replace(repeat=repeat)
    if token.kind == "property":
        return Item("property", token.text, repeat)
    return Item("nonterminal" if token.kind == "name" else "terminal", token.text, repeat)


def _read_parameters(token: _Token) -> list[PitmanYor]:
    given: dict[str, float] = {}
    for argument in filter(str.strip, token.text[1:-1].split(",")):
        name, equals, value = map(str.strip, argument.partition("="))
        if name not in PARAMETERS or name in given or not equals:
            raise error(
                token.line,
                f"{show(argument.strip())} is not a parameter, or is given twice. "
                "The form is @Name(discount=0.3, concentration=10).",
            )
        given[name] = _read_number(value, token.line)
    values = [*map(given.get, PARAMETERS)]
    return [(values[0], values[1]), (values[2], values[3])]


def _read_number(text: str, line: int) -> float:
    try:
        return float(text)
    except ValueError:
        raise error(line, f"expected a number such as 0.5, but found {show(text)}.") from None
