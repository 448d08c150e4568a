"""A small model and corpus for each estimator, for the tests that all three must pass."""

from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, datasets


class Case(NamedTuple):
    template: object
    texts: list
    target: np.ndarray
    grid: dict

    def model(self, **parameters):
        return clone(self.template).set_params(**parameters)

    def fit(self, **parameters):
        return self.model(**parameters).fit(self.texts)


def _documents():
    data = datasets.make_documents(12, n_topics=3, n_units=5, vocabulary_size=40, random_state=0)
    model = MallowsTopicSegmenter(3, n_iter=6, random_state=0)
    texts = ["\n\n".join(units) for units in data.data]
    return Case(model, texts, data.target, {"n_components": [2, 3]})


def _sequences():
    data = datasets.make_sequences(12, length=10, n_states=2, n_symbols=8, random_state=0)
    model = InfiniteHMM(n_iter=6, init_states=3, random_state=0)
    texts = [" ".join(f"s{symbol}" for symbol in sequence) for sequence in data.data]
    return Case(model, texts, data.target, {"stickiness": [0.0, 5.0]})


def _utterances():
    data = datasets.make_utterances(12, n_words=4, mean_length=2, random_state=0)
    model = AdaptorGrammarSegmenter("collocation", n_iter=6, sparse_output=False, random_state=0)
    return Case(model, data.data, data.target, {"grammar": ["unigram", "collocation"]})


CASES = {"mallows": _documents(), "ihmm": _sequences(), "adaptor": _utterances()}


def plain(structures):
    return [list(structure) for structure in structures]


def assert_same_fit(first, second):
    assert plain(first.labels_) == plain(second.labels_)
    np.testing.assert_equal(first.trace_, second.trace_)
