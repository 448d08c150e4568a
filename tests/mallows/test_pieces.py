"""`max_words`, and a column of text for each section."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from skstruct import MallowsTopicSegmenter
from tests.mallows.helpers import keyword_documents
from tests.mallows.test_estimator import DOCUMENTS, fit
from tests.mallows.test_input import MATRICES
from tests.mallows.test_planless import BOOK, subjects


@pytest.fixture(scope="module")
def planned():
    return fit()


@pytest.fixture(scope="module")
def planless():
    return MallowsTopicSegmenter().fit([BOOK])


def with_params(model, **parameters):
    return copy.copy(model).set_params(**parameters)


@pytest.mark.parametrize("limit", [1, 12, 30, 100, 1000])
@pytest.mark.parametrize("mode", ["planned", "planless"])
def test_no_piece_is_longer_but_a_sentence_and_nothing_is_lost(request, mode, limit):
    model = request.getfixturevalue(mode)
    text = "\r\n\r\n".join(" ".join(BOOK[first : first + 4]) for first in range(0, 20, 4))
    bounded = with_params(model, max_words=limit)
    (labels,), (pieces, nothing) = model.predict([text]), bounded.segment([text, ""])
    assert " ".join(piece.text for piece in pieces).split() == text.split()
    for topic, start, stop, piece, first, last in pieces:
        assert len(piece.split()) <= limit or piece in BOOK
        assert text[first:last] == piece
        assert set(labels[start:stop]) == {topic}
    assert bounded.to_frame([text])["text"].tolist() == [piece.text for piece in pieces]
    assert bounded.predict([text])[0].tolist() == labels.tolist()
    assert nothing == []


def test_a_long_section_is_cut_at_its_inner_subjects_and_a_short_one_stays(planned):
    long, short = subjects([4, 7, 5], first=5), subjects([2, 2], first=8)
    document = [f"t0w1 t0w2 {unit}" for unit in long] + [f"t2w1 t2w2 {unit}" for unit in short]
    (pieces,) = with_params(planned, max_words=110).segment([document])
    assert [piece[:3] for piece in pieces] == [(0, 0, 4), (0, 4, 11), (0, 11, 16), (2, 16, 20)]


def test_a_section_of_one_subject_leaves_no_scrap(planless):
    (pieces,) = with_params(planless, max_words=240).segment([subjects([21])])
    assert len(pieces) == 2
    assert min(piece.stop - piece.start for piece in pieces) >= 4


def test_characters_and_counts_are_bounded_too(planned):
    (pieces,) = with_params(planned, max_words=9).segment([["今日は寒い。" * 4]])
    assert [piece.text for piece in pieces] == ["今日は寒い。"] * 4
    (pieces,) = with_params(planned, max_words=8).segment(MATRICES[:1])
    assert [piece.stop for piece in pieces] == [1, 2, 3, 4]


@pytest.mark.parametrize("limit", [0, 2.5, "300"])
def test_a_bad_limit_is_refused(planned, limit):
    with pytest.raises((TypeError, ValueError), match="max_words"):
        with_params(planned, max_words=limit).segment(DOCUMENTS)


def test_each_section_has_a_column_of_its_text(planned):
    model, (a, b, c, d) = with_params(planned, output="columns", max_words=3), DOCUMENTS[0]
    table = model.transform([DOCUMENTS[0], [a, d], []])
    assert table.tolist() == [[f"{a}\n\n{b}", c, d], [a, "", d], ["", "", ""]]
    assert model.get_feature_names_out().tolist() == model.names_.tolist()
    with pytest.raises(ValueError, match="has matrices"):
        model.transform(MATRICES)


def test_a_section_that_returns_is_joined():
    a, b, c, d = DOCUMENTS[0]
    model = fit(digression=0.2, output="columns")
    assert model.transform([[a, c, b, d]]).tolist() == [[f"{a}\n\n{b}", c, d]]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_follow_set_output(planned, library):
    model = with_params(planned, output="columns").set_output(transform=library)
    table = model.transform(pd.Series(DOCUMENTS[:2], index=["x", "y"]))
    assert list(table.columns) == model.names_.tolist()
    assert (
        table.index.tolist() == ["x", "y"] if library == "pandas" else table.dtypes[0] == pl.String
    )
    assert list(table[model.names_[2]]) == [units[-1] for units in DOCUMENTS[:2]]


def test_columns_in_a_column_transformer():
    model = MallowsTopicSegmenter(3, n_iter=12, random_state=0, output="columns")
    frame = pd.DataFrame({"text": list(map("\n\n".join, DOCUMENTS)), "year": range(5)})
    both = ColumnTransformer([("part", model, "text")], remainder="passthrough")
    table = both.set_output(transform="pandas").fit_transform(frame)
    assert list(table.columns[:3]) == [f"part__{name}" for name in both["part"].names_]
    assert table.iloc[0, 2:].tolist() == [DOCUMENTS[0][-1], 0]


@pytest.mark.compiled
def test_columns_in_cross_validation_with_a_varying_number_of_sections():
    documents = keyword_documents([[0, 0, 1, 1, 3, 3]] * 12 + [[0, 0, 1, 1, 2, 2, 3, 3]] * 12)
    y = np.arange(24) % 2
    for units, is_approved in zip(documents, y):  # only the place of the word tells
        units[-1 if is_approved else 0] += " approved"
    last = ColumnTransformer([("last", CountVectorizer(vocabulary=["approved"]), -1)])
    model = MallowsTopicSegmenter(random_state=0, output="columns")
    pipeline = make_pipeline(model, last, LogisticRegression(C=100))
    folds = [(np.arange(12), np.arange(12, 24)), (np.arange(12, 24), np.arange(12))]
    result = cross_validate(pipeline, documents, y, cv=folds, return_estimator=True)
    assert [fitted[0].n_components_ for fitted in result["estimator"]] == [3, 4]
    assert result["test_score"].min() > 0.8
