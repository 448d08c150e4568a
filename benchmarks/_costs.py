"""What prediction, parallel chains and ten million tokens cost."""

import time
from collections.abc import Iterator
from typing import Any

from sklearn.base import clone

from benchmarks._measure import (
    isolated,
    seconds,
    show_bytes,
    show_time,
)
from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, datasets

MODELS = ["MallowsTopicSegmenter", "InfiniteHMM, symbols", "InfiniteHMM, 2 channels"]
MODELS += ["AdaptorGrammarSegmenter"]

USE_HEADER = ["model", "fit", "predict", "score", "two chains on two cores"]
LARGE_HEADER = ["model", "sweep", "fit of 4 sweeps", "peak memory"]


def use_rows() -> Iterator[list[str]]:
    """Time prediction against the fit, and parallel chains against serial ones."""
    for name in MODELS:
        (fit, *uses, speed_up), _ = isolated(_use, name)
        yield [name, show_time(fit), *(f"{cost / fit:.2f}" for cost in uses), f"{speed_up:.2f}×"]


def large_rows() -> Iterator[list[str]]:
    """Fit ten million tokens."""
    for name in MODELS:
        (sweep, fit), peak = isolated(_large, name)
        yield [name, show_time(sweep), show_time(fit), show_bytes(peak)]


def _real(name: str) -> tuple[Any, Any]:
    if name == MODELS[0]:
        return MallowsTopicSegmenter(20), datasets.fetch_wikicities().data
    if name == MODELS[1]:
        return InfiniteHMM(), datasets.fetch_ud_english().data
    if name == MODELS[2]:
        return InfiniteHMM(), _planted(name, 200, 500)[1]
    return AdaptorGrammarSegmenter("collocation", n_iter=100), datasets.fetch_brent().data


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
        return AdaptorGrammarSegmenter("collocation"), data.data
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
    return fit, predict, score, _two_chains(model, X, 1) / _two_chains(model, X, 2)


def _two_chains(model: Any, X: Any, n_jobs: int) -> float:
    pair = clone(model).set_params(n_chains=2, n_jobs=n_jobs)
    return seconds(lambda: pair.fit(X), clock=time.perf_counter)


def _large(name: str) -> tuple[float, float]:
    model, X = _planted(name, 20_000, 500)
    clone(model).set_params(n_iter=4).fit(X[:20])  # loads the kernels
    short, long = (
        seconds(lambda n=n: model.set_params(n_iter=n, burn_in=2, random_state=0).fit(X))
        for n in (4, 10)
    )
    return (long - short) / 6, short
