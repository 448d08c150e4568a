"""Sixteen floats as one value, for kernels that work on all states at once.

Loops over states are too short for the compiler to vectorize well, so the kernels say what they
want. LLVM maps sixteen lanes to whatever registers the CPU has. Each function below is written in
NumPy, which defines it and runs under NUMBA_DISABLE_JIT=1; `lanes_codegen` gives it machine code.
Lanes take +, -, * and /, with each other or with a scalar on the right. In NumPy, += changes
lanes in place, so two accumulators must not start as one value.
"""

from typing import Any

import numpy as np

from skstruct._numba.lanes_codegen import EXP_CUTOFF, LANES, compiled

Lanes = np.ndarray
Index = int | tuple[Any, ...]


def padded(n_states: int) -> int:
    """Round up to a whole number of vectors, at least one."""
    return max(1, -(-n_states // LANES)) * LANES


def _span(index: Index) -> tuple[Any, ...]:
    *leading, first = index if isinstance(index, tuple) else (index,)
    return (*leading, np.arange(first, first + LANES))


@compiled
def load(array: np.ndarray, index: Index) -> Lanes:
    """Read lanes along the last axis of a C-contiguous array. Counts become float32."""
    values = array[_span(index)]
    return values.astype(np.float32) if array.dtype == np.int32 else values


@compiled
def store(array: np.ndarray, index: Index, lanes: Lanes) -> None:
    """Write lanes along the last axis of a C-contiguous array of their type."""
    array[_span(index)] = lanes


@compiled
def fill(like: np.ndarray, value: Any) -> Lanes:
    """Return the value in every lane, in the type of an array or of other lanes."""
    return np.full(LANES, value, like.dtype)


@compiled
def convert(like: np.ndarray, lanes: Lanes) -> Lanes:
    """Return the lanes in the type of an array or of other lanes."""
    with np.errstate(over="ignore"):  # as in machine code, what is too large becomes infinite
        return lanes.astype(like.dtype)


@compiled
def spike(like: np.ndarray, lane: int, value: Any) -> Lanes:
    """Return the value in one lane, which may be out of range, and zero in the others."""
    return np.where(np.arange(LANES) == lane, value, 0).astype(like.dtype)


@compiled
def if_at_least(lanes: Lanes, threshold: Any, then: Any, otherwise: Any) -> Lanes:
    """Choose lane by lane. The last three arguments are lanes or scalars."""
    return np.where(lanes >= threshold, then, otherwise).astype(lanes.dtype)


@compiled
def maximum(lanes: Lanes, other: Any) -> Lanes:
    """Return the larger value in each lane."""
    return np.maximum(lanes, other)


@compiled
def total(lanes: Lanes) -> Any:
    """Return the sum of the lanes."""
    return lanes.sum()


@compiled
def largest(lanes: Lanes) -> Any:
    """Return the largest of the lanes."""
    return lanes.max()


@compiled
def running_total(lanes: Lanes) -> Lanes:
    """Return the cumulative sums of the lanes."""
    return lanes.cumsum()


@compiled
def exp(lanes: Lanes) -> Lanes:
    """Exponentiate values of at most zero. Results that could lead to denormals become zero."""
    return np.where(lanes >= EXP_CUTOFF[8 * lanes.itemsize], np.exp(lanes), 0).astype(lanes.dtype)


@compiled
def log(lanes: Lanes) -> Lanes:
    """Return the logarithm of positive, finite values."""
    return np.log(lanes)
