"""The topic model beside two programs for LDA, and beside itself on two cores."""

import functools
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks._documents import N_TOPICS, load
from benchmarks._measure import clocked, isolated, seconds, show_bytes, show_ratio, show_time
from skstruct import MallowsTopicSegmenter, datasets, metrics
from skstruct._core.ragged import offsets_of, split_flat

HEADER = ["corpus", "method", "time", "ratio", "Pk ↓", "F ↑", "peak memory"]
CORES_HEADER = ["work", "one core", "two cores", "ratio"]


def _mallows(documents: Any, n_topics: int) -> np.ndarray:
    return np.concatenate(MallowsTopicSegmenter(n_topics, random_state=0).fit_predict(documents))


def _scikit_learn(documents: Any, n_topics: int, stop_words: str | None = "english") -> np.ndarray:
    counts = CountVectorizer(stop_words=stop_words).fit_transform(chain.from_iterable(documents))
    return LatentDirichletAllocation(n_topics, random_state=0).fit_transform(counts).argmax(axis=1)


def _tomotopy(documents: Any, n_topics: int) -> np.ndarray:
    import tomotopy  # installed by hand: no test needs it

    model = tomotopy.LDAModel(k=n_topics, seed=0)
    analyze = CountVectorizer(stop_words="english").build_analyzer()
    for unit in chain.from_iterable(documents):
        model.add_doc(analyze(unit) or ["-"])  # it would skip an empty one
    model.train(200, workers=1)
    return np.array([unit.get_topic_dist().argmax() for unit in model.docs])


METHODS = {
    "skstruct": _mallows,
    "scikit-learn, all words": functools.partial(_scikit_learn, stop_words=None),
    "scikit-learn": _scikit_learn,
    "tomotopy": _tomotopy,
}


def _run(method: str, name: str) -> tuple[float, float, float]:
    (documents, target), fit = load(name), METHODS[method]
    fit(documents if fit is _mallows else documents[:10], 3)  # loads the code, and every kernel
    found, cost = clocked(lambda: fit(documents, N_TOPICS[name]))
    labels = split_flat(found, offsets_of(map(len, documents)))
    return cost, metrics.pk(target, labels), metrics.alignment_f(target, labels)


def rows() -> Iterator[list[Any]]:
    """Go from text to a topic for each paragraph. The peers drop stop words, which helps them."""
    for name in ("wikicities", "wikielements"):
        results = {method: isolated(_run, method, name) for method in METHODS}
        for method, ((cost, *quality), peak) in results.items():
            ratio = show_ratio(cost / results["skstruct"][0][0])
            yield [name, method, show_time(cost), ratio, *quality, show_bytes(peak)]


def cores_rows() -> Iterator[list[str]]:
    """Time one chain on 1,000 planted documents by the clock, as the least of three runs."""
    documents = datasets.make_documents(1000, n_topics=20, n_units=60, random_state=0).data
    model = MallowsTopicSegmenter(20, random_state=0)
    clone(model).set_params(n_iter=2).fit(documents)  # loads the kernels
    one, two = (
        seconds(lambda n=n: model.set_params(n_jobs=n).fit(documents), 3, time.perf_counter)
        for n in (1, 2)
    )
    yield ["a fit of 1,000 documents", show_time(one), show_time(two), f"{one / two:.2f}×"]
