"""Rules for parameter values, and the error that names what is allowed."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    """One kind of value that a parameter accepts."""

    description: str
    accepts: Callable[[Any], bool]


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def integer(lowest: int, highest: int | None = None) -> Rule:
    """Accept an integer between the bounds, both included."""
    span = f">= {lowest}" if highest is None else f"from {lowest} to {highest:,}"
    top = np.iinfo(np.int64).max if highest is None else highest
    return Rule(
        f"an int {span}", lambda value: _is_number(value, Integral) and lowest <= value <= top
    )


def real(lowest: float, highest: float = math.inf, *, ends: str = "[)") -> Rule:
    """Accept a number in an interval; `ends` gives its two brackets."""

    def accepts(value: Any) -> bool:
        return (
            _is_number(value, Real)
            and (value >= lowest if ends[0] == "[" else value > lowest)
            and (value <= highest if ends[1] == "]" else value < highest)
        )

    return Rule(f"a float in {ends[0]}{lowest:g}, {highest:g}{ends[1]}", accepts)


def options(*choices: str) -> Rule:
    """Accept one of these strings."""
    return Rule(
        ", ".join(map(repr, choices)), lambda value: isinstance(value, str) and value in choices
    )


def instance(kind: Any, description: str) -> Rule:
    """Accept an instance of a type or union of types."""
    return Rule(description, lambda value: isinstance(value, kind))


def list_of(rule: Rule) -> Rule:
    """Accept a list, tuple, range or flat array of one or more values that the rule accepts."""

    def accepts(values: Any) -> bool:
        is_flat = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1
        return is_flat and len(values) > 0 and all(map(rule.accepts, values))

    return Rule(f"a list, each {rule.description}", accepts)


AUTO = options("auto")
BOOLEAN = instance(bool | np.bool_, "True or False")
CALLABLE = Rule("a callable", callable)
NONE = Rule("None", lambda value: value is None)
RANDOM_STATE = [
    NONE,
    integer(0),
    instance(np.random.RandomState | np.random.Generator, "a NumPy RandomState or Generator"),
]


def check_value(name: str, value: Any, rules: list[Rule]) -> None:
    """Raise a ValueError unless one of the rules accepts the value."""
    if not any(rule.accepts(value) for rule in rules):
        allowed = " or ".join(rule.description for rule in rules)
        raise ValueError(f"{name} must be {allowed}; got {value!r}.")


def check_values(values: Mapping[str, Any], rules: Mapping[str, list[Rule]]) -> None:
    """Check each value that has rules."""
    for name, allowed in rules.items():
        check_value(name, values[name], allowed)


def seed_sequence(random_state: Any) -> np.random.SeedSequence:
    """Turn any form of `random_state` into a source of independent seeds."""
    check_value("random_state", random_state, RANDOM_STATE)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return np.random.SeedSequence(int.from_bytes(random_state.bytes(16), "little"))
    return np.random.SeedSequence(None if random_state is None else int(random_state))


def make_generator(random_state: Any) -> np.random.Generator:
    """Turn any form of `random_state` into a generator."""
    return np.random.default_rng(seed_sequence(random_state))
