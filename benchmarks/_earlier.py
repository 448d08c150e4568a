"""This checkout beside an earlier one, each in a new process: start-up, and whole jobs."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._measure import show_bytes, show_time

STARTUP_HEADER = ["model", "first use", "later uses", "the earlier first use", "ratio"]
JOBS_HEADER = ["job", "time", "peak memory", "earlier", "its peak", "ratio"]

_HERE = Path(__file__).parents[1]
_TEXTS = '["the cat sat\\n\\non the mat", "the dog sat\\n\\non the log"] * 5'
_USES = {
    "MallowsTopicSegmenter": ("MallowsTopicSegmenter(2)", _TEXTS),
    "InfiniteHMM, symbols": ("InfiniteHMM()", _TEXTS),
    "InfiniteHMM, measurements": ("InfiniteHMM()", "[[0.1, 0.2, 0.0, 5.1, 5.3, 5.0]] * 5"),
    "AdaptorGrammarSegmenter": ("AdaptorGrammarSegmenter()", _TEXTS),
}
_FIRST_USE = """
import skstruct
X = {data}
model = skstruct.{model}.set_params(n_iter=20, random_state=0).fit(X)
model.predict(X), model.score(X)
"""
_TEXT_FIT = """
from skstruct import AdaptorGrammarSegmenter, datasets
X = datasets.fetch_ud_chinese().data[:{size}]
AdaptorGrammarSegmenter("text", random_state=0).fit(X)
"""
_COMMAND = """
from contextlib import suppress
from skstruct.__main__ import main
sys.argv[1:] = ["regimes", "{table}", "-q", "-o", "{table}.out", "--report", "{table}.html"]
with suppress(SystemExit):
    main()
"""
_TIMED = """
import resource, sys, time, sklearn
start = time.process_time()
{work}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def _run(work: str, checkout: Path, **variables: str) -> tuple[float, int]:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    command = [
        sys.executable,
        "-c",
        _TIMED.format(work=work),
    ]  # it imports from its directory
    seconds, peak = subprocess.check_output(command, env=environment, cwd=checkout).split()
    return float(seconds), int(peak)


def startup_rows(earlier: Path | None) -> Iterator[list[str]]:
    """Time importing skstruct and a tiny fit, predict and score, with a cold and a warm cache."""

    def uses(work: str, checkout: Path, count: int) -> list[float]:
        with tempfile.TemporaryDirectory() as cache:
            return [_run(work, checkout, NUMBA_CACHE_DIR=cache)[0] for _ in range(count)]

    for name, (model, data) in _USES.items():
        work = _FIRST_USE.format(model=model, data=data)
        cold, warm = uses(work, _HERE, 2)
        row = [name, show_time(cold), show_time(warm), "", ""]
        if earlier:
            (before,) = uses(work, earlier, 1)
            row[3:] = show_time(before), f"{cold / before:.2f}"
        yield row


def job_rows(earlier: Path | None) -> Iterator[list[str]]:
    """Time default jobs. A smaller one comes first, to compile the kernels."""
    with tempfile.TemporaryDirectory() as folder:
        tables = [_write_table(Path(folder), n_rows) for n_rows in (50_000, 1_000_000)]
        jobs = {
            '`"text"` on `ud_chinese`': [_TEXT_FIT.format(size=size) for size in (20, 1000)],
            "`regimes --report`, a million rows": [_COMMAND.format(table=t) for t in tables],
        }
        for name, works in jobs.items():
            costs = [[_run(work, one) for work in works][1] for one in (_HERE, earlier) if one]
            cells = [text for time, peak in costs for text in (show_time(time), show_bytes(peak))]
            yield [name, *cells, f"{costs[-1][0] / costs[0][0]:.2f}"]


def _write_table(folder: Path, n_rows: int) -> Path:
    rng, path = np.random.default_rng(0), folder / f"{n_rows}.csv"
    readings = 5 * (np.arange(n_rows) // 10_000 % 3)[:, None] + rng.normal(size=(n_rows, 2))
    times = pd.date_range("2024-01-01", periods=n_rows, freq="min", name="time")
    pd.DataFrame(readings.round(3), times, ["heat", "load"]).to_csv(path)
    return path
