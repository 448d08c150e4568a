"""Floors on real documents. benchmarks/mallows.py gives the figures."""

import codecs

import numpy as np
import pytest

from skstruct import MallowsTopicSegmenter, metrics
from skstruct._core.ragged import runs
from skstruct.datasets import load_docstrings

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("name", "n_topics"), [("wikicities", 20), ("wikielements", 10)])
def test_articles(corpus, name, n_topics):
    articles = corpus(name)
    labels = MallowsTopicSegmenter(n_topics, random_state=0).fit_predict(articles.data)
    assert metrics.pk(articles.target, labels) < 0.21
    assert metrics.alignment_f(articles.target, labels) > 0.62


def test_articles_that_were_held_out(corpus):
    articles = corpus("wikielements")
    models = [MallowsTopicSegmenter(10, random_state=n).fit(articles.data[::2]) for n in range(3)]
    documents, target = articles.data[1::2], articles.target[1::2]
    assert np.mean([metrics.alignment_f(target, m.predict(documents)) for m in models]) > 0.58
    backwards = [
        [" ".join(units[start:stop]) for _, start, stop in runs(headings)][::-1]
        for units, headings in zip(documents, target)
    ]
    truth = [np.arange(len(sections))[::-1] for sections in backwards]
    assert np.mean([metrics.kendall_tau(truth, m.order(backwards)) for m in models]) > 0.55


def test_articles_in_a_language_with_other_function_words(corpus):
    articles = corpus("wikielements")
    documents = [[codecs.encode(unit, "rot13") for unit in units] for units in articles.data]
    model = MallowsTopicSegmenter(10, random_state=0).fit(documents)
    assert metrics.alignment_f(articles.target, model.labels_) > 0.6
    assert codecs.encode("the", "rot13") not in model.vectorizer_.vocabulary_


def test_five_known_articles_name_the_sections_of_the_rest(corpus):
    articles, accuracies = corpus("wikielements"), []
    for seed in range(3):
        chosen = np.random.default_rng(seed).choice(len(articles.data), 5, replace=False)
        known = [names if n in chosen else None for n, names in enumerate(articles.target)]
        model = MallowsTopicSegmenter(random_state=seed).fit(articles.data, known=known)
        found, truth = (np.delete(part, chosen) for part in (model.labels_, articles.target))
        accuracies.append(model.names_[np.concatenate(found)] == np.concatenate(truth).astype(str))
    assert np.concatenate(accuracies).mean() > 0.49


def test_docstrings_beat_an_equal_split():
    documents, target = load_docstrings(return_X_y=True)
    labels = MallowsTopicSegmenter(random_state=0).fit_predict(documents)
    equal = [np.arange(len(units)) * 10 // len(units) for units in documents]
    assert metrics.pk(target, labels) < metrics.pk(target, equal) - 0.05
    assert metrics.alignment_f(target, labels) > metrics.alignment_f(target, equal) + 0.05
