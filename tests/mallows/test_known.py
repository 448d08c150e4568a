"""Known units and keywords: what comes back, the errors, and scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skstruct import MallowsTopicSegmenter
from skstruct._mallows._text import words
from tests.mallows.helpers import is_contiguous, keyword_documents, tune
from tests.mallows.planted import make_notes
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit

NAMES = np.array(["start", "middle", "end"], dtype=object)
TRUTH = [NAMES[topics].tolist() for topics in TOPICS]
FIRST = [TRUTH[0], None, None, None, None]
RETURNING = [["start", "middle", "start", "end"], None, None, None, None]


def segmenter(n_components=3, **parameters):
    return MallowsTopicSegmenter(n_components, **{"n_iter": 8, "random_state": 0} | parameters)


def named(model, structures=None):
    structures = model.labels_ if structures is None else structures
    return [model.names_[labels].tolist() for labels in structures]


@pytest.mark.parametrize("n_components", [1, 3, "auto"])
def test_one_document_names_the_rest(n_components):
    model = segmenter(n_components).fit(DOCUMENTS, known=FIRST)
    assert model.names_.tolist() == NAMES.tolist()
    assert named(model) == named(model, model.predict(DOCUMENTS)) == TRUTH
    assert model.digression_ == 0


def test_single_units_name_their_topics_and_the_others_get_names_of_their_own():
    model = segmenter().fit(DOCUMENTS, known=[[-1, np.nan, None, "end"], *[None] * 4])
    assert model.names_[2] == "end"
    assert model.names_[0].startswith("t0w")
    assert [labels.tolist() for labels in model.labels_] == TOPICS


@pytest.mark.parametrize("parameters", [{}, {"dispersion": np.inf}, {"digression": 0.2}])
def test_what_is_known_comes_back_though_the_words_say_otherwise(parameters):
    known = [["a", "b", "b", "b"], [None, None, "a", None], None, None, None]
    model = segmenter(keep_draws=True, **parameters).fit(DOCUMENTS, known=known)
    for structures in (model.labels_, *model.draws_[0]):
        first, second, *_ = named(model, structures)
        assert (first, second[2]) == (known[0], "a")


def test_a_known_unit_needs_no_words():
    model = segmenter().fit([*DOCUMENTS, ["", "..."]], known=[*FIRST, ["end", "start"]])
    assert named(model)[-1] == ["end", "start"]


def test_sections_that_return_set_the_digression():
    model = segmenter().fit(DOCUMENTS, known=RETURNING)
    assert model.digression_ == 0.25
    assert named(model)[0] == RETURNING[0]


def test_with_digressions_a_topic_returns():
    topics = [0, 0, 1, 0, 1, 1, 2]
    documents = keyword_documents([*TOPICS, topics], unit_length=12)
    model = fit(documents, digression=0.1)
    assert model.labels_[-1].tolist() == model.predict(documents)[-1].tolist() == topics
    assert model.predict_proba(documents)[-1].argmax(axis=1).tolist() == topics
    assert not all(map(is_contiguous, model.sample(20, random_state=0)[1]))


@pytest.mark.parametrize(
    ("parameters", "known", "message"),
    [
        ({}, FIRST[:2], "2 elements, but X has 5 samples. Give one"),
        ({}, [None, ["a"], None, None, None], "sample 1 has 4 units. Give one"),
        ({"digression": 0}, RETURNING, "sample 0 the section 'start' returns.*digression='auto'"),
        (
            {"dispersion": np.inf},
            [list("aabb"), list("bbaa"), None, None, None],
            r"samples \[0, 1\] disagree.*dispersion='auto'",
        ),
    ],
)
def test_a_mistake_gets_its_sample_and_its_cure(parameters, known, message):
    with pytest.raises(ValueError, match=message):
        segmenter(**parameters).fit(DOCUMENTS, known=known)


def test_too_many_names_are_refused():
    with pytest.raises(ValueError, match="300 names"):
        segmenter().fit([["a"] * 300], known=[range(300)])


def test_in_prose_a_known_document_outweighs_the_others(monkeypatch):
    tune(monkeypatch, words, prose_vocabulary=10)
    model = segmenter().fit(DOCUMENTS, known=FIRST)
    copy = pickle.loads(pickle.dumps(model))
    assert named(model) == named(copy, copy.predict(DOCUMENTS)) == TRUTH
    # The known document has half of its units in the first section, and the others under a third.
    assert model.weights_[0] > np.mean(np.concatenate(TOPICS) == 0)


@pytest.mark.compiled
@pytest.mark.parametrize("n_words", [600, 3000])
def test_five_templated_notes_name_the_rest_better_than_a_classifier(n_words):
    notes, headings = make_notes(60, n_words, seed=1)
    lines, truth = sum(notes, []), np.concatenate(headings)
    places = np.concatenate([np.linspace(0, 1, len(note)) for note in notes])
    features = np.column_stack((TfidfVectorizer().fit_transform(lines).toarray(), places))
    for first in (0, 5, 10):
        known = [names if first <= n < first + 5 else None for n, names in enumerate(headings)]
        rest = np.repeat([names is None for names in known], list(map(len, notes)))
        model = MallowsTopicSegmenter(random_state=0).fit(notes, known=known)
        found = np.concatenate(named(model))
        plain = LogisticRegression(C=10).fit(features[~rest], truth[~rest])
        assert np.mean((found == truth)[rest]) > plain.score(features[rest], truth[rest]) + 0.03
        largest = max(np.mean(found == name) - np.mean(truth == name) for name in set(found))
        assert largest < 0.1  # no name swallows its neighbour


def test_in_prose_a_spare_topic_finds_a_section_that_no_known_document_has(monkeypatch):
    tune(monkeypatch, words, prose_vocabulary=10)
    model = segmenter().fit(DOCUMENTS, known=[None, None, None, TRUTH[3], None])
    (spare,) = set(model.names_) - {"start", "end"}
    assert named(model)[1] == ["start", spare, spare, "end"]


@pytest.mark.parametrize("vectorizer", [None, CountVectorizer(min_df=2, stop_words=["t2w1"])])
def test_keywords_name_topics_and_stay_in_the_vocabulary(vectorizer):
    keywords = {"end": ["T2W1", "t2w2", "unseen"], "start": "t0w1 t0w2"}
    model = fit(keywords=keywords, vectorizer=vectorizer)
    assert model.names_[[0, 2]].tolist() == ["start", "end"]
    assert {"t2w1", "unseen"} <= set(model.vectorizer_.vocabulary_)


def test_keywords_may_be_the_columns_of_tables():
    counter = CountVectorizer().fit(sum(DOCUMENTS, []))
    columns = counter.get_feature_names_out()
    frames = [pd.DataFrame(counter.transform(d).toarray(), columns=columns) for d in DOCUMENTS]
    assert fit(frames, keywords={"end": ["t2w1", "t2w2"]}).names_[2] == "end"
    with pytest.raises(ValueError, match="keywords needs texts"):
        fit([frame.to_numpy() for frame in frames], keywords={"end": ["t2w1"]})


def test_keywords_that_never_occur_get_a_warning():
    with pytest.warns(UserWarning, match="keywords of 'end'"):
        fit(keywords={"end": ["unseen"]})


def test_a_pipeline_passes_it_on():
    pipeline = make_pipeline(FunctionTransformer(), segmenter())
    labels = pipeline.fit_predict(DOCUMENTS, mallowstopicsegmenter__known=FIRST)
    assert named(pipeline[-1], labels) == TRUTH
    assert named(pipeline[-1], segmenter().fit_transform(DOCUMENTS, known=FIRST)) == TRUTH


@pytest.mark.parametrize("is_routed", [False, True])
def test_cross_validation_slices_it(is_routed):
    known = [TRUTH[0], None, None, None, ["x", "y", "z"]]
    with sklearn.config_context(enable_metadata_routing=is_routed):
        model = segmenter()
        if is_routed:
            model = make_pipeline(model.set_fit_request(known=True))
        result = cross_validate(
            model, DOCUMENTS, cv=2, params={"known": known}, return_estimator=True
        )
    names = [(fold[-1] if is_routed else fold).names_.tolist() for fold in result["estimator"]]
    assert names == [["x", "y", "z"], NAMES.tolist()]


def test_a_warm_start_takes_corrections_and_goes_on():
    model = segmenter(warm_start=True, keep_draws=True).fit(DOCUMENTS)
    assert named(model.fit(DOCUMENTS, known=FIRST)) == TRUTH
    corrected = [TRUTH[0], ["start", "start", "middle", "end"], None, None, None]
    for n_draws in (8, 16):
        model.fit(DOCUMENTS, known=corrected)
        assert named(model)[:2] == corrected[:2]
        assert [named(model, draw)[:2] for draw in model.draws_[0]] == [corrected[:2]] * n_draws
    assert len(model.fit(DOCUMENTS, known=[*corrected[:4], list("xyz")]).names_) == 6
