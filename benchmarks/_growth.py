"""How cost grows with the data and the cores, and what prediction costs."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks._measure import (
    isolated,
    seconds,
    show_bytes,
    show_ratio,
    show_time,
    sweep_seconds,
)
from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, datasets

MODELS = ["MallowsTopicSegmenter", "InfiniteHMM, symbols", "InfiniteHMM, 2 channels"]
MODELS += ["AdaptorGrammarSegmenter"]

USE_HEADER = ["model", "sweep", "predict", "score", "fit", "two chains on two cores"]
SCALING_HEADER = ["model", "fit; sweep", "10× the samples", "10× the length", "extra memory"]
LARGE_HEADER = ["model", "sweep", "fit of 4 sweeps", "peak memory"]


def use_rows() -> Iterator[list[str]]:
    """Time prediction against sweeps, and parallel chains against serial ones, on real data."""
    for name in MODELS:
        (sweep, predict, score, fit, speed_up), _ = isolated(_use, name)
        in_sweeps = [f"{show_time(cost)}, {cost / sweep:.1f} sweeps" for cost in (predict, score)]
        yield [name, show_time(sweep), *in_sweeps, show_time(fit), f"{speed_up:.2f}×"]


def scaling_rows() -> Iterator[list[str]]:
    """Time a fit and one more sweep on 100,000 tokens, and on ten times as many in two ways."""
    for name in MODELS:
        (base, base_peak), *larger = (
            isolated(_fit_and_sweep, name, n_samples, length)
            for n_samples, length in ((200, 500), (2000, 500), (200, 5000))
        )
        extra = " and ".join(show_bytes(peak - base_peak) for _, peak in larger)
        ratios = ["; ".join(map(show_ratio, np.divide(times, base))) for times, _ in larger]
        yield [name, "; ".join(map(show_time, base)), *ratios, extra]


def large_rows() -> Iterator[list[str]]:
    """Fit ten million tokens."""
    for name in MODELS:
        (sweep, fit), peak = isolated(_large, name)
        yield [name, show_time(sweep), show_time(fit), show_bytes(peak)]


def _real(name: str) -> tuple[Any, Any]:
    if name == MODELS[0]:
        return MallowsTopicSegmenter(20), datasets.fetch_wikicities().data
    if name == MODELS[1]:
        return InfiniteHMM(n_iter=400), datasets.fetch_ud_english().data
    if name == MODELS[2]:
        return InfiniteHMM(n_iter=200), _planted(name, 200, 500)[1]
    return AdaptorGrammarSegmenter(n_iter=100), datasets.fetch_brent().data


def _planted(name: str, n_samples: int, length: int) -> tuple[Any, Any]:
    """Return a model, and samples of about `length` words, steps or characters each."""
    if name == MODELS[0]:
        data = datasets.make_documents(
            n_samples, n_topics=10, n_units=length // 20, unit_length=20, random_state=0
        )
        return MallowsTopicSegmenter(10), data.data
    if name == MODELS[3]:
        data = datasets.make_utterances(
            n_samples, n_words=1000, mean_length=length / 4, random_state=0
        )
        return AdaptorGrammarSegmenter(), data.data
    n_channels = 2 if name == MODELS[2] else None
    data = datasets.make_sequences(
        n_samples, length=length, n_states=10, n_symbols=1000, n_channels=n_channels, random_state=0
    )
    return InfiniteHMM(init_states=10), data.data


def _use(name: str) -> tuple[float, ...]:
    model, X = _real(name)
    model.set_params(random_state=0)
    clone(model).set_params(n_iter=4).fit(X).score(X)  # loads the kernels
    fit = seconds(lambda: model.fit(X))
    predict, score = seconds(lambda: model.predict(X), 2), seconds(lambda: model.score(X), 2)
    speed_up = np.median([_two_chains(model, X, 1) / _two_chains(model, X, 2) for _ in range(5)])
    return sweep_seconds(clone(model), X, 20, repeats=2), predict, score, fit, speed_up


def _two_chains(model: Any, X: Any, n_jobs: int) -> float:
    pair = clone(model).set_params(n_chains=2, n_jobs=n_jobs)
    return seconds(lambda: pair.fit(X), clock=time.perf_counter)


def _fit_and_sweep(name: str, n_samples: int, length: int) -> tuple[float, float]:
    model, X = _planted(name, n_samples, length)
    clone(model).set_params(n_iter=4).fit(X[:2])  # loads the kernels
    fit = seconds(lambda: model.set_params(n_iter=100, warm_start=True, random_state=0).fit(X))
    n_sweeps = max(10, 5_000_000 // (n_samples * length))
    return fit, sweep_seconds(model.set_params(n_iter=1), X, n_sweeps, repeats=2)


def _large(name: str) -> tuple[float, float]:
    model, X = _planted(name, 20_000, 500)
    clone(model).set_params(n_iter=4).fit(X[:20])  # loads the kernels
    short, long = (
        seconds(lambda n=n: model.set_params(n_iter=n, burn_in=2, random_state=0).fit(X))
        for n in (4, 10)
    )
    return (long - short) / 6, short
