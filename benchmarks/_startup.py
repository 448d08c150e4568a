"""What a new process pays before its first result."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks._measure import show_time

HEADER = ["model", "first use", "later uses"]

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


def rows() -> Iterator[list[str]]:
    """Time importing skstruct and a tiny fit, predict and score, with a cold and a warm cache."""
    for name, (model, data) in _USES.items():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _PROGRAM.format(model=model, data=data)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
            cold, *warm = (float(subprocess.check_output(command, env=environment)) for _ in "123")
        yield [name, show_time(cold), show_time(min(warm))]
