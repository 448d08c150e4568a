"""Probabilities and deviations where the model is wrong about the words, as it is in prose."""

import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from skstruct import MallowsTopicSegmenter
from skstruct._core.ragged import runs
from skstruct._mallows import _pilot
from skstruct._mallows._text import words
from tests.mallows.helpers import tune
from tests.mallows.planted import make_notes
from tests.mallows.test_estimator import DOCUMENTS, TOPICS


def count_topics(texts):
    return [[text.count(f"t{topic}") + 0.1 * len(text) % 1 for topic in range(3)] for text in texts]


@pytest.mark.parametrize(
    ("n_known", "embedder"), [(0, None), (1, None), (2, count_topics), (5, None)]
)
def test_clear_sections_stay_the_likeliest(monkeypatch, n_known, embedder):
    tune(monkeypatch, words, prose_vocabulary=10)
    tune(monkeypatch, _pilot, n_iter=12)
    known = [topics if n < n_known else None for n, topics in enumerate(TOPICS)]
    model = MallowsTopicSegmenter(3, embedder=embedder, n_iter=8, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(DOCUMENTS, known=known)))
    probabilities = np.concatenate(model.predict_proba([*DOCUMENTS, []]))
    assert probabilities.argmax(axis=1).tolist() == sum(TOPICS, [])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert 0.8 < probabilities.max(axis=1).mean() < 1
    (start, _, middle, _), end = DOCUMENTS[0], " ".join(units[-1] for units in DOCUMENTS)
    usual, short, moved = model.deviations([DOCUMENTS[0], [middle, end], [end, start, middle]])
    assert (usual[:2], short[:2], moved[:2]) == (([], []), ([0], []), ([], [2]))


def calibration_errors(documents, headings):
    """Yield the expected calibration error of three draws, and the surest fifth's gain."""
    for seed in range(3):
        chosen = np.random.default_rng(seed).choice(len(documents), 5, replace=False)
        known = [names if n in chosen else None for n, names in enumerate(headings)]
        model = MallowsTopicSegmenter(random_state=seed).fit(list(documents), known=known)
        rest = [n for n in range(len(documents)) if n not in chosen]
        table = np.concatenate(model.predict_proba([documents[n] for n in rest]))
        truth, sureness = np.concatenate([headings[n] for n in rest]), table.max(axis=1)
        is_right = model.names_[table.argmax(axis=1)] == truth.astype(str)
        gaps = np.bincount((10 * sureness).astype(int), sureness - is_right)
        surest = is_right[sureness >= np.quantile(sureness, 0.8)]
        yield np.abs(gaps).sum() / len(truth), surest.mean() - is_right.mean()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["notes", "wikielements"])
def test_five_known_documents_give_probabilities_that_mean_what_they_say(corpus, name):
    data = make_notes(80, 3000, 2) if name == "notes" else (corpus(name).data, corpus(name).target)
    error, gain = np.mean(list(calibration_errors(*data)), axis=0)
    assert error < 0.1
    assert gain > 0.15


@pytest.fixture(scope="module")
def articles(corpus):
    data = corpus("wikielements").data
    return data, MallowsTopicSegmenter(random_state=0).fit(data)


@pytest.mark.slow
def test_an_independent_fit_agrees_on_what_is_given_nine_in_ten(articles):
    data, model = articles
    table = np.concatenate(model.predict_proba(data))
    others = np.concatenate(MallowsTopicSegmenter(random_state=1).fit_predict(data))
    is_sure = table.max(axis=1) >= 0.9
    overlap = contingency_matrix(table.argmax(axis=1)[is_sure], others[is_sure])
    assert overlap[linear_sum_assignment(-overlap)].sum() > 0.9 * is_sure.sum()
    assert is_sure.mean() > 0.25


@pytest.mark.slow
def test_few_whole_articles_lack_a_section_and_most_that_lose_their_longest(corpus, articles):
    (data, model), target = articles, corpus("wikielements").target
    usual = {
        h for h in np.unique(np.concatenate(target)) if np.mean([h in t for t in target]) > 2 / 3
    }
    whole, shortened = [], []
    for units, headings in zip(data, target):
        if usual <= set(headings):
            _, start, stop = max(runs(headings), key=lambda run: (run[0] in usual, run[2] - run[1]))
            whole.append(units)
            shortened.append([*units[:start], *units[stop:]])
    assert np.mean([bool(d.missing) for d in model.deviations(whole)]) <= 0.15
    assert np.mean([bool(d.missing) for d in model.deviations(shortened)]) >= 0.7
