"""The containers that users bring, and what is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from skstruct import InfiniteHMM
from tests.cases import assert_same_fit, plain

CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "dict values": lambda texts: dict(enumerate(texts)).values(),
    "object array": lambda texts: np.array(texts, dtype=object),
    "string array": np.array,
    "strided array": lambda texts: np.repeat(np.array(texts), 2)[::2],
    "column array": lambda texts: np.array(texts, dtype=object)[:, None],
    "shuffled index": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "nullable strings": lambda texts: pd.Series(texts, dtype="string"),
    "categorical": lambda texts: pd.Series(texts, dtype="category"),
    "pandas array": lambda texts: pd.array(texts, dtype="string"),
    "pandas column": lambda texts: pd.DataFrame({"text": texts}),
    "polars series": pl.Series,
    "polars column": lambda texts: pl.DataFrame({"text": texts}),
    "byte-order marks": lambda texts: ["\ufeff" + text for text in texts],
    "Windows line ends": lambda texts: [text.replace("\n", "\r\n") + "\r\n" for text in texts],
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_gives_the_result_of_the_plain_list(case, wrap):
    texts, make = case.texts[:3], lambda: case.model(n_iter=2)
    expected, model = make().fit(texts), make().fit(wrap(texts))
    assert_same_fit(model, expected)
    assert plain(model.predict(wrap(texts))) == plain(expected.predict(texts))


def test_an_empty_sample_gets_an_empty_structure_and_a_finite_score(case):
    texts = ["", *case.texts, " \n", []]
    model = case.model(output="features").fit(texts)
    for structures in (model.labels_, model.predict(texts)):
        assert [len(structures[position]) for position in (0, -2, -1)] == [0, 0, 0]
    assert np.isfinite(model.score_samples(texts)).all()
    assert np.isfinite(model.transform(texts)).all()
    assert plain(model.predict([""])) == [[]]


def test_one_sample_is_enough(case):
    assert np.isfinite(case.model().fit(case.texts[:1]).score(case.texts))


def test_samples_of_very_different_lengths(case):
    texts = [case.texts[0][:2], "\n\n".join(case.texts)]
    short, long = case.model().fit_predict(texts)
    assert 1 <= len(short) < len(long)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT])
def test_a_missing_text_is_refused_with_its_position(case, missing):
    texts = [*case.texts[:3], missing]
    with pytest.raises(ValueError, match="Sample 3 is missing"):
        case.model().fit(texts)
    with pytest.raises(ValueError, match="Sample 3 is missing"):
        case.fit().predict(pd.DataFrame({"text": texts}))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "X is empty"),
        (pd.DataFrame({"text": []}), "X is empty"),
        ("one text", r"pass \[text\]"),
        (None, "must be a list of samples"),
        (np.array(3), "must be a list of samples"),
        ({"data": ["a"]}, "X is a dict"),
        ({"a", "b"}, "X is a set"),
        (sparse.eye(3, format="csr"), "sparse"),
        (["a", b"b"], "Sample 1 is bytes"),
        ([Path("a.txt")], "Sample 0 is a path"),
        (["a", 7], "Sample 1 must be a string or a sequence"),
        (["a", {"b"}], "Sample 1 must be a string or a sequence"),
        (pd.DataFrame({"title": ["a"], "body": ["b"]}), r"2 columns, \['title', 'body'\]"),
    ],
)
def test_what_is_no_list_of_samples_is_refused_by_name(case, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        case.model().fit(X)


@pytest.mark.parametrize(
    "table",
    [
        np.array([[1, 2], [3, 4]]),
        np.array([[1, 2], [3, 4]], dtype=object),
        pd.DataFrame([[1, 2], [3, 4]], dtype="Int64"),
        pl.DataFrame({"a": [1, 3], "b": [2, 4]}),
        pl.Series([[1, 2], [3, 4]]),
        pd.DataFrame({"steps": [[1, 2], [3, 4]]}),
        [iter([1, 2]), pd.Series([3, 4], index=[9, 8])],
    ],
)
def test_a_table_of_numbers_holds_a_sample_per_row(table):
    model = InfiniteHMM(emission="categorical", n_iter=2, random_state=0).fit([[1, 2], [3, 4]])
    np.testing.assert_equal(model.score_samples(table), model.score_samples([[1, 2], [3, 4]]))
