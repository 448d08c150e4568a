"""What a new process pays before its first result."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks._measure import show_time

HEADER = ["model", "first use", "later uses", "the earlier first use", "ratio"]

_TEXTS = '["the cat sat\\n\\non the mat", "the dog sat\\n\\non the log"] * 5'
_USES = {
    "MallowsTopicSegmenter": ("MallowsTopicSegmenter(2)", _TEXTS),
    "InfiniteHMM, symbols": ("InfiniteHMM()", _TEXTS),
    "InfiniteHMM, measurements": ("InfiniteHMM()", "[[0.1, 0.2, 0.0, 5.1, 5.3, 5.0]] * 5"),
    "AdaptorGrammarSegmenter": ("AdaptorGrammarSegmenter()", _TEXTS),
}
_PROGRAM = """
import time, sklearn
start = time.process_time()
import skstruct
X = {data}
model = skstruct.{model}.set_params(n_iter=20, random_state=0).fit(X)
model.predict(X), model.score(X)
print(time.process_time() - start)
"""


def _uses(program: str, checkout: Path, count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-c", program]  # which imports from its directory first
        return [
            float(subprocess.check_output(command, env=environment, cwd=checkout))
            for _ in range(count)
        ]


def rows(earlier: Path | None) -> Iterator[list[str]]:
    """Time importing skstruct and a tiny fit, predict and score, with a cold and a warm cache."""
    for name, (model, data) in _USES.items():
        program = _PROGRAM.format(model=model, data=data)
        cold, *warm = _uses(program, Path(__file__).parents[1], 3)
        row = [name, show_time(cold), show_time(min(warm)), "", ""]
        if earlier:
            (before,) = _uses(program, earlier, 1)
            row[3:] = show_time(before), f"{cold / before:.2f}"
        yield row
