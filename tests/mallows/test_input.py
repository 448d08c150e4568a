"""Documents in every form: texts and how they are split, lists of units, and count matrices."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.preprocessing import FunctionTransformer

from tests.mallows.helpers import plain
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit
from tests.mallows.text.helpers import read

MATRICES = [CountVectorizer().fit(sum(DOCUMENTS, [])).transform(d).toarray() for d in DOCUMENTS]


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.mark.parametrize(
    ("split", "text", "units"),
    [
        ("paragraph", "\ufeff a\nb \n \t\nc\r\n\r\n\r\nd\r\ne\n", ["a\nb", "c", "d\ne"]),
        ("line", "a\r\nb\rc\n\n d\u2028e", ["a", "b", "c", "d", "e"]),
        (
            "sentence",
            'Dr. J. Who is 3.5 m. "Why?" So\nit is\n\nEnd',
            ["Dr. J. Who is 3.5 m.", '"Why?"', "So\nit is", "End"],
        ),
        ("sentence", "你好。「好吗？」好", ["你好。", "「好吗？」", "好"]),
        (str.split, "\ufeffa b", ["a", "b"]),
    ],
)
def test_splitting(split, text, units):
    assert read(text, split=split) == units


@pytest.mark.parametrize(
    ("texts", "split"),
    [
        (["a\nb\nc\n\nd\n\ne", ""], "paragraph"),
        (["One. Two. Three.\n\nFour."], "paragraph"),
        (["title\n\na\nb\nc"], "line"),
        (["One. Two. Three."], "sentence"),
        (["a", "b", "c\nd"], "line"),
        ([["a", "b"]], "paragraph"),
    ],
)
@pytest.mark.filterwarnings("ignore::skstruct.exceptions.InputWarning")
def test_the_automatic_split(texts, split):
    assert fit(texts, 1, n_iter=1).split_ == split


def test_the_split_is_decided_once():
    model = fit(["\n".join(document) for document in DOCUMENTS])
    assert model.split_ == "line"
    assert len(model.set_params(split="sentence").predict(["a. b. c.\n\nd\ne"])[0]) == 3


@pytest.fixture(
    scope="module", params=["auto", "paragraph", "line", "sentence", str.split, str.splitlines]
)
def splitter(request):
    return fit(["a a.\n\nb b.\n\nc."] * 3, 2, split=request.param)


@given(text=st.text(st.sampled_from('ab .?"»*\n\r\t\f\u2029。」と🙂'), max_size=30))
def test_segments_are_slices_that_lose_only_whitespace(splitter, text):
    (segments,) = splitter.segment([text])
    assert all(text[s.char_start : s.char_stop] == s.text for s in segments)
    assert "".join("".join(s.text for s in segments).split()) == "".join(text.split())


@pytest.mark.parametrize("split", ["paragraph", lambda text: text.split("\n\n")])
def test_segments_point_into_the_text_as_it_was_given(split):
    a, b, c, d = DOCUMENTS[0]
    text = f"\ufeff{a}\r\n\r\n{b}\r\n\r\n{c}\r\n\r\n{d}"
    (segments,) = fit(split=split).segment([text])
    assert [segment[:4] for segment in segments] == [
        (0, 0, 2, f"{a}\r\n\r\n{b}"),
        (1, 2, 3, c),
        (2, 3, 4, d),
    ]
    assert (segments[1].char_start, segments[2].char_stop) == (text.index(c), len(text))


def test_segments_of_a_list_point_into_its_joined_units(model):
    assert model.segment(DOCUMENTS[:1])[0] == model.segment(["\n\n".join(DOCUMENTS[0])])[0]


def test_segments_have_no_offsets_where_there_is_no_text_to_point_into(model):
    assert model.segment(MATRICES[:1])[0][0] == (0, 0, 2, None, None, None)
    rewriting = fit(split=lambda text: text.lower().splitlines())
    assert rewriting.segment(["T0W1\nT0W2"])[0] == [(0, 0, 2, "t0w1\n\nt0w2", None, None)]


@pytest.mark.parametrize(
    "convert",
    [tuple, iter, np.array, pd.Series, pd.Categorical, pl.Series, pd.DataFrame, "\n\n".join],
)
def test_every_container_of_units_gives_the_same_score(model, convert):
    assert model.score(list(map(convert, DOCUMENTS))) == model.score(DOCUMENTS)


def read_only(matrix):
    return np.broadcast_to(matrix, matrix.shape)


def with_duplicates(matrix):
    rows, columns = np.indices(matrix.shape).reshape(2, -1).repeat(matrix.ravel(), axis=1)
    return sparse.coo_matrix((np.ones(len(rows)), (rows, columns)), shape=matrix.shape)


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda m, dtype=dtype: m.astype(dtype) for dtype in ("u1", ">i4", "f2", "f4", object)),
        *(np.asfortranarray, read_only, np.ndarray.tolist, np.ma.array, list),
        *(sparse.csr_matrix, sparse.csc_array, sparse.lil_array, with_duplicates),
        *(pl.DataFrame, lambda m: pd.DataFrame(m).astype("Int64")),
    ],
)
def test_every_form_of_counts_gives_the_score_of_the_text(model, convert):
    assert model.score(list(map(convert, MATRICES))) == model.score(DOCUMENTS)


def test_counts_are_fitted_as_their_text_is(model):
    on_counts = fit([*MATRICES, []])
    assert on_counts.vectorizer_ is None
    assert plain(on_counts.labels_) == [*TOPICS, []]
    np.testing.assert_array_equal(on_counts.components_, model.components_)


def test_texts_and_counts_can_be_predicted_together(model):
    assert plain(model.predict([MATRICES[0], DOCUMENTS[1], [], MATRICES[2]])) == [
        *TOPICS[:2],
        [],
        TOPICS[2],
    ]


@pytest.mark.parametrize(
    ("document", "error", "message"),
    [
        (["a", None], ValueError, "Unit 1 of sample 1 is missing"),
        ([3, 1, 2], TypeError, "Unit 0 of sample 1 is int"),
        (["a", b"b"], TypeError, "Unit 1 of sample 1 is bytes"),
        ([["a", "b"], ["c"]], TypeError, "Sample 1 must be"),
        ([["1", "2"]], TypeError, "Sample 1 must be"),
        (np.ones((2, 2, 2)), TypeError, "Sample 1 must be"),
        (np.ones((2, 2), dtype=complex), TypeError, "Sample 1 must be"),
        (np.ones((2, 3)), ValueError, "Sample 1 is a count matrix with 3 columns"),
        (np.array([[1, 1], [1, -1]]), ValueError, "-1.0 in unit 1 of sample 1"),
        (np.array([[0.5, 1]]), ValueError, "0.5 in unit 0 of sample 1"),
        (np.array([[np.inf, 1]]), ValueError, "inf in unit 0 of sample 1"),
        (np.array([[2**63, 1]], dtype=np.uint64), ValueError, "in unit 0 of sample 1"),
        (np.ma.array([[1, 1]], mask=[[0, 1]]), ValueError, "nan in unit 0 of sample 1"),
        (pd.DataFrame([[1, None]], dtype="Int64"), ValueError, "nan in unit 0 of sample 1"),
        (np.full((2, 2), 10**9), ValueError, "tokens; the limit"),
        ("text", ValueError, "Sample 1 is text"),
    ],
)
def test_a_bad_document_is_named(document, error, message):
    with pytest.raises(error, match=message):
        fit([np.ones((2, 2)), document])


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"vectorizer": TfidfVectorizer()}, ValueError, "vectorizer gave .* fractional"),
        ({"vectorizer": HashingVectorizer(norm=None)}, ValueError, "vectorizer gave the value -"),
        ({"vectorizer": FunctionTransformer(lambda _: [[1]])}, ValueError, "1 rows for 17 units"),
        ({"split": str.strip}, TypeError, "split must return a list .* sample 0"),
    ],
)
def test_a_bad_vectorizer_or_split_is_named(parameters, error, message):
    with pytest.raises(error, match=message):
        fit(["\n\n".join(document) for document in DOCUMENTS], **parameters)


@pytest.mark.parametrize("documents", [["", "?!"], [[]], [np.zeros((2, 3))]])
def test_a_corpus_with_no_words_is_refused(documents):
    with pytest.raises(ValueError, match="no words"):
        fit(documents)


def test_a_huge_vocabulary_is_refused_before_anything_is_allocated():
    document = sparse.csr_array(([1, 1], [0, 1], [0, 1, 2]), shape=(2, 10**12))
    with pytest.raises(ValueError, match="words in the vocabulary"):
        fit([document])
