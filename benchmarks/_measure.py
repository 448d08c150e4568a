"""Timing work on one core, each piece in a process of its own so that peak memory is its own."""

import itertools
import multiprocessing
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def isolated(function: Callable[..., Any], *args: Any) -> tuple[Any, int]:
    """Call a function in a new process. Return its result and that process's peak bytes."""
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, function, args).result()


def _call(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, int]:
    result = function(*args)
    if sys.platform == "darwin":
        return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, that would be at least the parent's peak.
    return result, 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def clocked(
    work: Callable[[], Any], clock: Callable[[], float] = time.process_time
) -> tuple[Any, float]:
    """Return the work's result, and the seconds that it took."""
    start = clock()
    return work(), clock() - start


def seconds(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> float:
    """Return the least time that the work took in so many runs."""
    return min(clocked(work, clock)[1] for _ in range(repeats))


def timed(work: Callable[[], Any]) -> tuple[float, float]:
    """Return the seconds that the work takes, and the longest that Ctrl-C would have waited."""
    moments = [time.process_time()]
    signal.signal(signal.SIGPROF, lambda *_: moments.append(time.process_time()))
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    work()
    signal.setitimer(signal.ITIMER_PROF, 0)
    moments.append(time.process_time())
    return moments[-1] - moments[0], max(b - a for a, b in itertools.pairwise(moments))


def sweep_seconds(model: Any, X: Any, n_sweeps: int, repeats: int = 3) -> float:
    """Fit, then return the time of one further sweep, with its statistics and summaries.

    Taking the difference between a short and a long warm start leaves out reading the input.
    """
    model.set_params(warm_start=True).fit(X)
    model.set_params(n_iter=1).fit(X)  # resuming may need kernels of its own
    short, long = (
        seconds(lambda n=n: model.set_params(n_iter=n).fit(X), repeats) for n in (1, 1 + n_sweeps)
    )
    return (long - short) / n_sweeps


def show_time(duration: float) -> str:
    """Format seconds to three digits."""
    return f"{duration:.3g} s" if duration >= 0.9995 else f"{1000 * duration:.3g} ms"


def show_bytes(size: int) -> str:
    """Format bytes as megabytes."""
    return f"{size / 1e6:,.0f} MB"


def show_ratio(ratio: float) -> str:
    """Format a ratio."""
    return f"{ratio:.1f}\N{MULTIPLICATION SIGN}"
