"""Each estimator beside the program that users would otherwise run."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn import hmm

from benchmarks._measure import (
    isolated,
    seconds,
    show_bytes,
    show_ratio,
    show_time,
    sweep_seconds,
)
from benchmarks._pycfg import run_pycfg
from benchmarks._report import Measurement
from skstruct import AdaptorGrammarSegmenter, Grammar, InfiniteHMM, datasets

HEADER = ["work", "peer", "skstruct", "the peer", "ratio", "peak memory", "the peer's"]

_OBSERVATIONS = {"1,000 symbols": None, "2 channels": 2, "12 channels": 12}


def ihmm_rows() -> Iterator[list[str]]:
    """Compare a sweep over 100,000 steps with one pass of hmmlearn's EM."""
    for n_states in (10, 50):
        for name, n_channels in _OBSERVATIONS.items():
            (sweep, in_use), peak = isolated(_ihmm, n_states, n_channels)
            peer = Measurement(*isolated(_hmmlearn, n_states, n_channels))
            work = f"a sweep, {name}, {n_states} states ({in_use:.0f} in use)"
            yield _row(work, "hmmlearn", Measurement(sweep, peak), peer)


def adaptor_rows(pycfg: Path | None) -> Iterator[list[str]]:
    """Compare whole runs over the Brent corpus with py-cfg's, if its path is given."""
    brent = datasets.fetch_brent()
    for name, grammar in (
        ("unigram", Grammar.unigram()),
        ("collocation", Grammar.collocations()),
        ("syllables", Grammar.syllables(brent.vowels)),
    ):
        ours = Measurement(*isolated(_adaptor, grammar, brent.data, 100))
        peer = run_pycfg(pycfg, grammar, brent.data, 100) if pycfg else None
        yield _row(f"100 sweeps of `brent`, {name}", "py-cfg", ours, peer)


def _row(work: str, peer_name: str, ours: Measurement, peer: Measurement | None) -> list[str]:
    time, memory = show_time(ours.seconds), show_bytes(ours.peak_bytes)
    if peer is None:
        return [work, peer_name, time, "not run", "", memory, ""]
    ratio = show_ratio(peer.seconds / ours.seconds)
    return [
        work,
        peer_name,
        time,
        show_time(peer.seconds),
        ratio,
        memory,
        show_bytes(peer.peak_bytes),
    ]


def _planted(n_states: int, n_channels: int | None) -> np.ndarray:
    return datasets.make_sequences(
        1, length=100_000, n_states=n_states, n_symbols=1000, n_channels=n_channels, random_state=0
    ).data[0]


def _ihmm(n_states: int, n_channels: int | None) -> tuple[float, float]:
    # From just the planted number, so short a fit would lose some states.
    start = "auto" if n_channels is None else 2 * n_states
    emission = "categorical" if n_channels is None else "gaussian"
    model = InfiniteHMM(emission=emission, init_states=start, n_iter=40, random_state=0)
    sweep = sweep_seconds(model, [_planted(n_states, n_channels)], 40)
    return sweep, model.trace_["n_states"].mean()


def _hmmlearn(n_states: int, n_channels: int | None) -> float:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    steps = _planted(n_states, n_channels).reshape(100_000, -1)
    common: dict[str, Any] = {"implementation": "scaling", "tol": -np.inf, "random_state": 0}
    if n_channels is None:
        model = hmm.CategoricalHMM(n_states, **common)
    else:
        model = hmm.GaussianHMM(n_states, "full", **common)
    # Its convergence monitor keeps the constructor's n_iter, which must not be the lower limit.
    model.set_params(n_iter=1).fit(steps).set_params(init_params="")
    short, long = (seconds(lambda n=n: model.set_params(n_iter=n).fit(steps)) for n in (1, 4))
    assert model.monitor_.iter == 4
    return (long - short) / 3


def _adaptor(grammar: Grammar, sentences: list[str], n_sweeps: int) -> float:
    AdaptorGrammarSegmenter(grammar, n_iter=2).fit(sentences[:50])  # loads the kernels
    model = AdaptorGrammarSegmenter(grammar, n_iter=n_sweeps, random_state=0)
    return seconds(lambda: model.fit(sentences))
