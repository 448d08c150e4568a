"""The form of a stored model, and its checks before a kernel can read an array out of bounds."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

_KINDS = {"int": "iu", "float": "f", "bool": "b"}
_PAIRS = "__pairs__"


def pack_dicts(value: Any) -> Any:
    """List the items of dicts with keys such as tuples: skops writes keys as JSON does."""
    if type(value) not in (dict, Counter):
        return value
    items = [(key, pack_dicts(item)) for key, item in value.items()]
    if set(map(type, value)) <= {str, np.str_} or set(map(type, value)) == {int}:
        return type(value)(dict(items))
    return {_PAIRS: items}


def unpack_dicts(value: Any) -> Any:
    """Undo `pack_dicts`."""
    if type(value) is not dict:
        return value
    is_packed = isinstance(value.get(_PAIRS), list)
    items = value[_PAIRS] if is_packed else value.items()
    return {key: unpack_dicts(item) for key, item in items}


def require(holds: Any, fault: str) -> None:
    """Refuse the model unless this holds."""
    if not holds:
        raise ValueError(fault)


def check_array(
    name: str,
    value: Any,
    kind: str,
    shape: tuple[int | None, ...],
    lowest: float = -np.inf,
    highest: float = np.inf,
) -> None:
    """Refuse all but a finite "int", "float" or "bool" array within the bounds, both included.

    None in the shape stands for any length.
    """
    is_array = isinstance(value, np.ndarray)
    require(is_array and value.dtype.kind in _KINDS[kind], f"{name} is not an array of {kind}s")
    require(
        value.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, value.shape)),
        f"{name} has shape {value.shape}, where {str(shape).replace('None', 'any')} is expected",
    )
    if value.size:
        ends = value.min(), value.max()
        require(np.isfinite(ends).all(), f"{name} holds NaN or infinity")
        require(
            lowest <= ends[0] and ends[1] <= highest,
            f"{name} holds values outside [{lowest:g}, {highest:g}]",
        )


def check_covariances(name: str, value: Any, shape: tuple[int | None, ...]) -> None:
    """Refuse all but positive definite matrices in the last two axes."""
    check_array(name, value, "float", shape)
    try:
        np.linalg.cholesky(value)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} is not positive definite") from None


@contextlib.contextmanager
def reported_as_damage(model: str) -> Iterator[None]:
    """Say that the stored model is at fault, also where a part is missing or of another type."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"This stored {model} is damaged: {fault}. Load another copy, or fit it again."
        ) from error
