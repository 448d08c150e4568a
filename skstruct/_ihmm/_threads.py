"""Independent pieces of one sweep, side by side. Kernels release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# A light pass over this many steps is worth a thread's while.
STEPS_PER_PIECE = 2**17


def map_pieces(work: Callable[[Any], Any], pieces: Sequence[Any], n_threads: int) -> Iterator[Any]:
    """Yield the result of `work` on each piece. joblib would poll for longer than a piece takes."""
    if n_threads == 1 or len(pieces) == 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(work, pieces)


def run_pieces(work: Callable[[Any], None], pieces: Sequence[Any], n_threads: int) -> None:
    """Call `work` on each piece."""
    list(map_pieces(work, pieces, n_threads))
