"""Independent pieces of one sweep, side by side. Kernels release the GIL."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs

from skstruct._core.chains import checkpoint

# A light pass over this many steps is worth a thread's while.
STEPS_PER_PIECE = 2**16


def threads_per_chain(n_jobs: int | None, n_chains: int) -> int:
    """Return each chain's share of the workers."""
    return max(1, effective_n_jobs(n_jobs) // int(n_chains))


def cut(n_steps: int, size: int = STEPS_PER_PIECE) -> list[slice]:
    """Return ranges of at most `size` steps."""
    return [slice(start, min(start + size, n_steps)) for start in range(0, n_steps, size)]


def run_pieces(work: Callable[[Any], Any], pieces: Sequence[Any], n_threads: int) -> list[Any]:
    """Return the result of `work` on each piece.

    The caller is one of the threads. If it waited instead, it would wake for each piece and take a
    worker's core. joblib would poll for longer than a piece takes.
    """
    results: list[Any] = [None] * len(pieces)
    waiting = deque(range(len(pieces)))

    def work_on() -> None:
        while True:
            checkpoint()
            try:
                number = waiting.popleft()
            except IndexError:
                return
            results[number] = work(pieces[number])

    n_others = min(n_threads, len(pieces)) - 1
    if n_others < 1:
        work_on()
        return results
    with ThreadPoolExecutor(n_others) as pool:
        try:
            others = [pool.submit(work_on) for _ in range(n_others)]
            work_on()
        finally:
            waiting.clear()  # after Ctrl-C, the others end with their present piece
    for other in others:
        other.result()
    return results
