"""Independent pieces of one sweep, side by side. Kernels release the GIL."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs


def threads_per_chain(n_jobs: int | None, n_chains: int) -> int:
    """Return each chain's share of the workers."""
    return max(1, effective_n_jobs(n_jobs) // int(n_chains))


def map_pieces(
    work: Callable[[Any], Any], pieces: Sequence[Any], n_threads: int
) -> Generator[Any, None, None]:
    """Yield the result of `work` on each piece. joblib would poll for longer than a piece takes."""
    if n_threads == 1 or len(pieces) == 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(work, pieces)
