"""Tables of counts, hashed counts, and what other libraries call a document."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from skstruct.exceptions import InputWarning
from tests.mallows.helpers import plain
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit

COUNTER = CountVectorizer().fit(sum(DOCUMENTS, []))
FRAMES = [
    pd.DataFrame(COUNTER.transform(units).toarray(), columns=COUNTER.get_feature_names_out())
    for units in DOCUMENTS
]
REORDERED = [frame.iloc[:, ::-1] for frame in FRAMES]


@pytest.mark.parametrize("documents", [[FRAMES[0], *REORDERED[1:]], DOCUMENTS])
def test_columns_are_matched_by_name(documents):
    model = fit(documents)
    assert plain(model.labels_) == plain(model.predict(REORDERED)) == TOPICS
    assert model.names_[1].startswith("t1w")
    with pytest.raises(ValueError, match="columns of sample 1 .*reindex"):
        model.predict([FRAMES[0], FRAMES[1].iloc[:, 1:]])


def test_a_mostly_empty_vocabulary_gives_the_same_topics():
    model = fit(vectorizer=HashingVectorizer(n_features=2**12, norm=None, alternate_sign=False))
    assert plain(model.labels_) == plain(model.predict(DOCUMENTS)) == TOPICS
    assert model.components_.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([" ".join(units).split() for units in DOCUMENTS[:2]], "list of tokens"),
        ([[(0, 2), (3, 1), (7, 1)], [(1, 1), (3, 4)]], "gensim"),
    ],
)
def test_the_forms_of_other_libraries_get_a_warning(documents, message):
    with pytest.warns(UserWarning, match=message):
        fit(documents, n_iter=2)


TURNS = [
    f"{remark} {'It is. ' * (n % 3)}" for n, remark in enumerate(["Yes.", "Why?", "Go on."] * 4)
]


@pytest.mark.parametrize(
    "parts",
    [
        TURNS,
        [f"{'ABC'[n % 3]}nn: {turn} So. Well." for n, turn in enumerate(TURNS)],
        [f"W{n} w{n + 1}. W{n + 1} w{n + 2}. The end." for n in range(12)],
    ],
)
def test_the_parts_of_one_document_get_a_warning(parts):
    for n_components in (2, "auto"):
        with pytest.warns(InputWarning, match="one more pair of brackets"):
            fit(parts, n_components, n_iter=2)


@pytest.mark.filterwarnings("error")
def test_short_documents_that_are_sorted_by_subject_get_none():
    fit([f"S{n // 20} w{n}. S{n // 20} v{n}. The end." for n in range(40)], 2, n_iter=2)


def test_floats_that_are_whole_numbers_stay_counts():
    model = fit([frame.to_numpy(np.float64) for frame in FRAMES])
    assert model.components_.shape == (3, FRAMES[0].shape[1])
