"""What it costs to be told that an input is past a limit."""

import contextlib
import resource
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks._measure import clocked, isolated, show_bytes, show_time
from skstruct import AdaptorGrammarSegmenter, Grammar, InfiniteHMM, MallowsTopicSegmenter
from skstruct._input.files.text import read_file

HEADER = ["past the limit on", "refused in", "peak memory"]

_MEMORY_CAP = 2 * 2**30
_SECONDS_CAP = 30
_DOUBLING = "\n".join(f"A{n} -> A{n + 1} | A{n + 1} 'x' A{n + 1} 'y'" for n in range(40))


def _segment(grammar: str, text: str, unit: str = "Word") -> Any:
    return AdaptorGrammarSegmenter(grammar, unit=unit).fit([text])


def _series(X: np.ndarray, **parameters: Any) -> InfiniteHMM:
    return InfiniteHMM(layout="series", n_iter=1, init_states=1, **parameters).fit(X)


def _read_file(n_bytes: int) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(n_bytes)
        return read_file(Path(file.name)).content


_REFUSALS: dict[str, Callable[[], Any]] = {
    "a grammar's text": lambda: Grammar("S -> 'a'\n" * 2_000_000),
    "a grammar's rules": lambda: Grammar("S -> 'a'" + " | 'a'" * 500_000),
    "optional items in a rule": lambda: Grammar("S -> 'a'" + " 'b'?" * 100),
    "a grammar's nesting": lambda: Grammar(
        "".join(f"A{n} -> A{n + 1}\n" for n in range(5000)) + "A5000 -> 'a'"
    ),
    "the automaton, then CKY": lambda: _segment(f"{_DOUBLING}\nA40 -> 'a'", "a" * 5000, "A40"),
    "a sentence under CKY": lambda: _segment("@Word -> Word Word | .", "ab" * 5000),
    "a finite-state sentence": lambda: _segment("unigram", "ab" * 5_000_000),
    "a lexicon": lambda: AdaptorGrammarSegmenter(lexicon=["ab"] * 10**7).fit(["ab"]),
    "topics": lambda: MallowsTopicSegmenter(10**6).fit([["a", "b"]]),
    "vocabulary × topics": lambda: MallowsTopicSegmenter().fit([sparse.eye_array(2, 10**9)]),
    "a vector's size": lambda: MallowsTopicSegmenter().fit([np.full((10, 100_000), 0.5)]),
    "starting states": lambda: InfiniteHMM(init_states=10**6).fit([[0, 1]]),
    "channels": lambda: InfiniteHMM().fit([np.zeros((10, 100_000))]),
    "`window`": lambda: _series(np.sin(np.arange(3e6)), emission="pattern", window=5),
    "lags × channels": lambda: _series(np.eye(1000, 9), emission="autoregressive", lags=500),
    "lags × readings": lambda: _series(np.sin(np.arange(3e6)), emission="autoregressive", lags=500),
    "a forecast's steps": lambda: _series(np.eye(2)).forecast(np.eye(2), 10**9),
    "a forecast's numbers": lambda: _series(np.arange(2000), emission="categorical").forecast(
        [0], 10**5
    ),
    "`keep_draws`": lambda: InfiniteHMM(keep_draws=True, n_iter=10**5).fit([np.arange(10**6) % 5]),
    "a file's size": lambda: _read_file(10**10),
}


def rows() -> Iterator[list[str]]:
    """Time each refusal in a process whose memory and time are capped."""
    for name in _REFUSALS:
        duration, peak = isolated(_refuse, name)
        yield [name, show_time(duration), show_bytes(peak)]


def _refuse(name: str) -> float:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_CAP, _SECONDS_CAP))

    def attempt() -> None:
        with contextlib.suppress(ValueError):
            _REFUSALS[name]()
            raise AssertionError(f"An input past the limit on {name} was accepted.")

    return clocked(attempt)[1]
