"""Answers that numba would work out again for each line that it compiles."""

import functools
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import models, register_model

_ANSWERS: dict[Any, Any] = {}


def _recall(key: Any, work_out: Callable[..., Any], *arguments: Any) -> Any:
    if key not in _ANSWERS:
        _ANSWERS[key] = work_out(*arguments)
    return _ANSWERS[key]


def remember_sizes(measure: Callable[[Any], int]) -> Callable[[Any], int]:
    """Measure each LLVM type once. numba parses a module to measure each variable."""
    return lambda kind: _recall(str(kind), measure, kind)


class _RememberingFunction(types.Function):
    """The type of a function, which is asked at each call, and again when the call is lowered."""

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        key = self, *arguments, *dict(keywords).items()
        return _recall(key, super().get_call_type, context, arguments, keywords)


register_model(_RememberingFunction)(models.OpaqueModel)


@functools.cache
class TypingMemory:
    """A typing context that works out `a + b`, `a[b]` or `max(a, b)` once for given types."""

    def __init__(self, typing: Any, is_fastmath: bool) -> None:
        self._typing = typing
        # `max` is compiled with its caller's options, and fast math must not reach other callers.
        self._modules = ("_operator",) if is_fastmath else ("_operator", "builtins")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._typing, name)

    def resolve_value_type(self, value: Any) -> Any:
        kind = self._typing.resolve_value_type(value)
        if type(kind) is types.Function and getattr(value, "__module__", None) in self._modules:
            return _recall(value, _RememberingFunction, kind.templates)
        return kind

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        resolve = self._typing.resolve_function_type
        if getattr(function, "__module__", None) != "_operator":
            return resolve(function, arguments, keywords)
        return _recall((function, *arguments), resolve, function, arguments, keywords)

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        key = "get at", value, repr(index)
        return _recall(key, self._typing.resolve_static_getitem, value, index)

    def resolve_static_setitem(self, target: Any, index: Any, value: Any) -> Any:
        key = "set at", target, repr(index), value
        return _recall(key, self._typing.resolve_static_setitem, target, index, value)

    def resolve_setitem(self, target: Any, index: Any, value: Any) -> Any:
        key = "set", target, index, value
        return _recall(key, self._typing.resolve_setitem, target, index, value)
