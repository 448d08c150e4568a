"""Small jobs on arrays that have a slot per state."""

import math
from collections.abc import Callable

import numpy as np

from skstruct._core.threads import cut, run_pieces

# A block of this many bytes of likelihoods stays in the cache.
BLOCK_BYTES = 2**20
_CACHE_LINE = 64
# A random word times this is uniform.
WORD = 2.0**-32


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Return an empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return a copy in C order that starts on a cache line."""
    result = aligned(array.shape, dtype)
    result[...] = array
    return result


def pad_states(array: np.ndarray, width: int, fill: float = 0.0) -> np.ndarray:
    """Return a copy with `width` entries on the first axis, in the same memory order."""
    if len(array) == width:
        return array.copy(order="K")
    result = np.full_like(array, fill, shape=(width, *array.shape[1:]))
    result[: len(array)] = array[:width]
    return result


def sum_by_state(rows: np.ndarray, labels: np.ndarray, width: int) -> np.ndarray:
    """Return the sum of each state's rows."""
    return np.column_stack([np.bincount(labels, column, width) for column in rows.T])


def along_path(
    fill: Callable[[int, np.ndarray], object],
    labels: np.ndarray,
    width: int,
    dtype: type = np.float32,
    n_threads: int = 1,
) -> np.ndarray:
    """Return each row's entry for its own state, in the blocks that `fill(start, block)` fills."""

    def pick(rows: slice) -> np.ndarray:
        fill(rows.start, block := aligned((rows.stop - rows.start, width), dtype))
        return block.take(np.arange(0, block.size, width) + labels[rows])

    pieces = cut(len(labels), BLOCK_BYTES // (np.dtype(dtype).itemsize * width))
    return np.concatenate(run_pieces(pick, pieces, n_threads), dtype=np.float64)


def draw_words(rng: np.random.Generator, size: int) -> np.ndarray:
    """Draw at least this many random words of 32 bits, which cost far less than floats."""
    return rng.bit_generator.random_raw(size // 2 + 1).view(np.uint32)


def draw_log_gammas(rng: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """Draw the logs of Gamma variates, which themselves underflow for small shapes."""
    boosted = np.log(rng.standard_gamma(shapes + 1.0))
    return boosted - rng.standard_exponential(shapes.shape) / np.maximum(shapes, 1e-200)


def draw_dirichlets(rng: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """Draw a Dirichlet variate for each row."""
    logs = np.where(shapes > 0, draw_log_gammas(rng, shapes), -np.inf)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
