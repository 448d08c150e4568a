"""What a plain grid search chooses."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold, HalvingGridSearchCV

from skstruct import MallowsTopicSegmenter
from skstruct.datasets import make_documents
from tests.mallows.helpers import keyword_documents
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit
from tests.mallows.test_planless import BOOK

PLANTED, TARGET = make_documents(36, n_topics=4, n_units=12, random_state=0, return_X_y=True)


def choose(grid, documents=PLANTED, kind=GridSearchCV, n_components=4, **options):
    model = MallowsTopicSegmenter(n_components, n_iter=20, random_state=0)
    search = kind(model, grid, cv=2, refit=False, error_score="raise", **options)
    return next(iter(search.fit(documents).best_params_.values()))


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("planted", "grid"),
    [(4, [1, 2, 3, 4, 5, 8]), pytest.param(14, [12, 13, 14, 15, 17], marks=pytest.mark.slow)],
)
def test_the_planted_number_is_chosen(planted, grid):
    corpus = make_documents(36, n_topics=planted, n_units=2 * planted + 6, random_state=0)
    assert choose({"n_components": grid}, corpus.data) == planted


@pytest.mark.compiled
def test_a_halving_search_chooses_it_too():
    grid = {"n_components": [2, 3, 4, 8]}
    assert choose(grid, kind=HalvingGridSearchCV, factor=2, random_state=0) == 4


@pytest.mark.compiled
def test_groups_known_sections_and_weights_are_routed():
    known = [topics if n % 9 == 0 else None for n, topics in enumerate(TARGET)]
    with config_context(enable_metadata_routing=True):
        model = MallowsTopicSegmenter(random_state=0).set_fit_request(known=True)
        model.set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"n_components": [9, 4]}, cv=GroupKFold(2))
        search.fit(PLANTED, groups=np.arange(36) % 2, known=known, sample_weight=np.arange(36))
    assert search.best_params_ == {"n_components": 4}
    assert sorted(search.best_estimator_.names_) == list("0123")


@pytest.mark.compiled
def test_neither_a_smaller_vocabulary_nor_counting_twice_wins():
    whole, twice = CountVectorizer(), CountVectorizer(analyzer=lambda unit: unit.split() * 2)
    smaller = [CountVectorizer(max_features=size) for size in (5, 30)]
    assert choose({"vectorizer": [*smaller, whole]}) is whole
    once, doubled = (fit(PLANTED[:24], 4, vectorizer=v).score(PLANTED[24:]) for v in (whole, twice))
    assert doubled == pytest.approx(once, rel=0.05)


@pytest.mark.compiled
def test_the_planted_split_order_and_digression_are_chosen():
    texts = ["\n\n".join(map("\n".join, zip(units[::2], units[1::2]))) for units in PLANTED]
    assert choose({"split": ["paragraph", "line"]}, texts) == "line"
    assert choose({"dispersion": [0.0, 1.0, np.inf]}) == 1.0
    assert choose({"digression": [0.3, 0.0]}) == 0.0
    returning = keyword_documents([[0, 0, 0, 1, 1, 0, 1, 2, 2, 1, 2]] * 8)
    assert choose({"digression": [0.0, 0.3]}, returning, n_components=3) == 0.3


@pytest.mark.parametrize("parameters", [{}, {"digression": 0.1}, {"vectorizer": CountVectorizer()}])
def test_a_text_without_the_sections_scores_low(parameters):
    model = fit(**parameters)
    mixed = [" ".join(units) for units in zip(*map(str.split, DOCUMENTS[0]))]
    assert model.score([["ein anderer Text", "ohne diese Wörter"]]) == 0
    assert model.score([mixed]) < model.score(DOCUMENTS[:1]) / 10


def test_vectors_alone_are_scored():
    rng = np.random.default_rng(0)
    vectors = [5 * np.eye(3)[own] + rng.normal(size=(len(own), 3)) for own in TOPICS * 2]
    scores = [fit(vectors, n_topics).score(vectors) for n_topics in (1, 2, 3, 6)]
    assert np.argmax(scores) == 2
    assert abs(scores[0]) < 0.5


def test_a_document_with_no_plan_gains_only_if_its_subject_changes():
    model, shuffled = fit([BOOK], "auto"), list(np.random.default_rng(0).permutation(BOOK))
    assert model.score([shuffled]) == 0 < model.score([BOOK])
    assert model.score([shuffled, BOOK, []], sample_weight=[0, 1, 1]) == model.score([BOOK]) / 2
