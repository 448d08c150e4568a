"""A grammar as it was written: what both readers collect, and how it prints."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

MAX_TEXT_LENGTH = 10_000_000
MAX_RULES = 500_000
MAX_CHILDREN = 5_000_000
MAX_RULE_LENGTH = 1_000
MAX_OPTIONAL_ITEMS = 12
MIN_WEIGHT, MAX_WEIGHT = 1e-30, 1e30

# NLTK's names, except that an arrow ends one.
NAME_PATTERN = r"[\w/][\w/^<>]*(?:-(?!-?>)[\w/^<>]*)*"
_PLAIN_NAME = re.compile(NAME_PATTERN)
_LINE_WIDTH = 88

PitmanYor = tuple[float | None, float | None]
PARAMETERS = ("discount", "concentration", "initial_discount", "initial_concentration")


class Item(NamedTuple):
    """One element of a right-hand side, with its ``+``, ``?`` or ``*``, if any.

    The name of a property is all of its pattern.
    """

    kind: Literal["nonterminal", "terminal", "any", "property"]
    name: str
    repeat: str = ""

    @property
    def is_optional(self) -> bool:
        return self.repeat in ("?", "*")

    @property
    def is_class(self) -> bool:
        return self.kind in ("any", "property") and not self.repeat

    def __str__(self) -> str:
        if self.kind == "nonterminal":
            return format_name(self.name) + self.repeat
        return (repr(self.name) if self.kind == "terminal" else self.name) + self.repeat


ANY = Item("any", ".")


class Body(NamedTuple):
    """A right-hand side. Only a lone ``.`` or property has `excluded` items."""

    items: tuple[Item, ...]
    excluded: tuple[Item, ...] = ()

    @property
    def is_class(self) -> bool:
        return len(self.items) == 1 and self.items[0].is_class

    def nonterminals(self) -> list[str]:
        """List the nonterminals that are named, whether derived or excluded."""
        named = self.items + self.excluded
        return [item.name for item in named if item.kind == "nonterminal"]

    def __str__(self) -> str:
        return " - ".join([" ".join(map(str, self.items)), *map(str, self.excluded)])


class Production(NamedTuple):
    """What a grammar says of one right-hand side, and on which line."""

    pseudo_count: float
    line: int


class Productions:
    """Collect a grammar's rules by parent, refusing each bad one as it comes."""

    def __init__(self) -> None:
        self.by_parent: dict[str, dict[Body, Production]] = {}
        self.adapted: dict[str, PitmanYor] = {}
        self.initial: dict[str, PitmanYor] = {}  # where resampled parameters start
        # The nonterminals that each directive names, with its line.
        self.declared: dict[str, dict[str, int]] = {"unit": {}, "literal": {}}
        self._n_rules = 0
        self._n_children = 0

    def add(self, parent: str, body: Body, pseudo_count: float, line: int) -> None:
        """Add a rule. The pseudo-counts of a repeated one add up."""
        _check_weight("a pseudo-count", pseudo_count, line)
        bodies = self.by_parent.setdefault(parent, {})
        if earlier := bodies.get(body):
            pseudo_count += earlier.pseudo_count
            _check_weight("a repeated rule's pseudo-count", pseudo_count, line)
            line = earlier.line
        else:
            self._count_expansions(parent, body, line)
        bodies[body] = Production(pseudo_count, line)

    def adapt(self, parent: str, parameters: PitmanYor, line: int, are_fixed: bool = True) -> None:
        """Mark `parent` as adapted, with the fixed or initial discount and concentration given."""
        self.adapted.setdefault(parent, (None, None))
        values = self.adapted if are_fixed else self.initial
        discount, concentration = parameters
        if discount is not None and not 0 <= discount < 1:
            raise error(line, f"a discount must be in [0, 1), not {discount:g}.")
        if concentration is not None:
            _check_weight("a concentration", concentration, line)
        merged = []
        earlier = values.get(parent, (None, None))
        names = ("discount", "concentration")
        for name, old, new in zip(names, earlier, parameters, strict=True):
            if old is not None and new is not None and old != new:
                raise error(
                    line,
                    f"{show(parent)} has {name} {new:g} here, but {old:g} on an earlier line.",
                )
            merged.append(old if new is None else abs(new))  # -0.0 would print
        values[parent] = (merged[0], merged[1])

    def set_start(self, name: str) -> None:
        """Move `name` to the front, which makes it the start symbol."""
        self.by_parent = {name: self.by_parent[name], **self.by_parent}

    def _count_expansions(self, parent: str, body: Body, line: int) -> None:
        length = len(body.items)
        n_optional = sum(item.is_optional for item in body.items)
        if n_optional == length:
            cause = "since all of its items are optional" if length else "with no items"
            raise error(
                line,
                f"{show(parent)} has an empty rule, {cause}. Every rule must derive "
                "a symbol; put ? after a nonterminal where it may be left out.",
            )
        if n_optional > MAX_OPTIONAL_ITEMS:
            raise error(
                line,
                f"a rule of {show(parent)} has {n_optional} items with ? or *, each "
                f"of which doubles it; the limit is {MAX_OPTIONAL_ITEMS}. Move some "
                "into a nonterminal of their own.",
            )
        self._n_rules += 2**n_optional
        self._n_children += 2**n_optional * length + len(body.excluded)
        if self._n_rules > MAX_RULES or self._n_children > MAX_CHILDREN:
            raise error(
                line,
                "with ? and * written out, the grammar is past the limit of "
                f"{MAX_RULES:,} rules or {MAX_CHILDREN:,} items.",
            )

    def __iter__(self) -> Iterator[tuple[str, Body, Production]]:
        for parent, bodies in self.by_parent.items():
            for body, production in bodies.items():
                yield parent, body, production

    def __str__(self) -> str:
        lines = [
            " ".join([f"%{directive}", *map(format_name, names)])
            for directive, names in self.declared.items()
            if names
        ]
        for parent, bodies in self.by_parent.items():
            first, *others = (
                str(body) + (f" [{_format_number(count)}]" if count != 1 else "")
                for body, (count, _) in bodies.items()
            )
            lines.append(f"{self._format_parent(parent)} -> {first}")
            for other in others:
                if len(lines[-1]) + len(other) + 3 > _LINE_WIDTH:
                    lines.append("   ")
                lines[-1] += f" | {other}"
        return "\n".join(lines)

    def _format_parent(self, parent: str) -> str:
        if parent not in self.adapted:
            return format_name(parent)
        values = self.adapted[parent] + self.initial.get(parent, (None, None))
        pairs = zip(PARAMETERS, values, strict=True)
        given = ", ".join(f"{k}={_format_number(v)}" for k, v in pairs if v is not None)
        return f"@{format_name(parent)}" + (f"({given})" if given else "")


def check_text(text: object, count_rules: Callable[[str], int]) -> None:
    """Refuse what is no string, or is too large, before the slow work of reading it."""
    if not isinstance(text, str):
        raise TypeError(
            f"A grammar is read from a string, not from {type(text).__name__}. For a "
            "file, pass pathlib.Path(path).read_text(encoding='utf-8')."
        )
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(
            f"The grammar has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}."
        )
    if (n_rules := count_rules(text)) > MAX_RULES:
        raise ValueError(f"The grammar has {n_rules:,} rules; the limit is {MAX_RULES:,}.")


def check_rule_length(n_items: int, line: int) -> None:
    """Refuse a right-hand side that is too long."""
    if n_items > MAX_RULE_LENGTH:
        raise error(line, f"a rule is past the limit of {MAX_RULE_LENGTH:,} items.")


def numbered_lines(text: str, spaces: str | None = None) -> Iterator[tuple[int, str]]:
    """Give the lines of a grammar that are not blank, numbered as in an editor."""
    # Not str.splitlines, which also breaks at characters that may be terminals.
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        if "\0" in line:
            raise error(number, "there is a NUL character. Is the file in UTF-16?")
        # Files that were joined have byte-order marks in their midst.
        if line := line.removeprefix("\ufeff").strip(spaces):
            yield number, line


def error(line: int, cause: str) -> ValueError:
    """Make the error for a fault on one line of a grammar."""
    return ValueError(f"In line {line} of the grammar, {cause}")


def show(text: str) -> str:
    """Quote a piece of a grammar for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def format_name(name: str) -> str:
    """Write a nonterminal's name, in backticks if it is not a plain one."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    escaped = (r"\`" if char == "`" else repr(char)[1:-1] for char in name)
    return f"`{''.join(escaped)}`"


def _format_number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _check_weight(what: str, value: float, line: int) -> None:
    if not MIN_WEIGHT <= value <= MAX_WEIGHT:
        raise error(
            line,
            f"{what} must be positive, from {MIN_WEIGHT:g} to {MAX_WEIGHT:g}, not {value:g}.",
        )
