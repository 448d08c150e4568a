"""Independent pieces of one sweep, side by side. Kernels release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_pieces(work: Callable[[Any], None], pieces: Sequence[Any], n_threads: int) -> None:
    """Call `work` on each piece. joblib would poll for longer than a piece takes."""
    if n_threads == 1 or len(pieces) == 1:
        for piece in pieces:
            work(piece)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(work, pieces))
