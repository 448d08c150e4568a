"""The reading of names that users give."""

import numpy as np
import pandas as pd
import pytest

from skstruct import InfiniteHMM, MallowsTopicSegmenter


def fit(X, known, **parameters):
    return InfiniteHMM(n_iter=2, random_state=0, **parameters).fit(X, known=known)


@pytest.mark.parametrize(
    "known",
    [
        [2, None, 7, 2],
        np.array([2, -1, 7, 2]),
        np.array([[2], [np.nan], [7], [2]]),
        np.ma.masked_equal([2, 0, 7, 2], 0),
        ["2", "", " 7", "2"],
        np.array(["2", np.nan, "7", "2"]),
        np.array(["2", -1, "7", "2"]),
        pd.Series([2, None, 7, 2], index=[9, 8, 7, 6]),
        pd.Series([2, None, 7, 2], dtype="Int64"),
        pd.Series(["2", None, "7", "2"], dtype="category"),
        pd.DataFrame({"activity": [2, None, 7, 2]}),
    ],
)
def test_every_form_of_a_column_reads_alike(known):
    series = fit(list("abca"), known, layout="series")
    sequences = fit([[], list("abca")], [[], known])
    for model, labels in (series, series.labels_), (sequences, sequences.labels_[1]):
        assert list(model.names_[labels[[0, 2, 3]]]) == ["2", "7", "2"]
        assert not {"", "-1", "0", "nan", "None", "2.0"} & set(model.names_)


def test_samples_of_which_nothing_is_known():
    X = ["u", "v w", "u", "u"]
    model = fit(X, [None, ["b", "a"], np.nan, -1])
    assert list(model.names_[model.labels_[1]]) == ["b", "a"]
    np.testing.assert_equal(fit(X, [None, [None] * 2, None, None]).trace_, fit(X, None).trace_)


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ([None], "1 elements, but X has 2 samples"),
        ([None, ["a"]], r"known\[1\] has 1 names, but sample 1 has 2 steps. Give one"),
        ([None, "ab"], "a name for each step of sample 1"),
        ({1: ["a", "b"]}, "an element per sample"),
        ([None, ["a", ["b"]]], r"\['b'\] at step 1"),
        ([None, [("a", 0), "b"]], "at step 0"),
    ],
)
def test_a_mistake_is_named(known, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(["u", "v w"], known)


def test_a_made_up_name_is_never_the_users():
    X = ["apple\n\nberry"] * 3
    model = MallowsTopicSegmenter(2, n_iter=4, random_state=0)
    made_up = model.fit(X, known=[["first", None]] * 3).names_[1]
    names = model.fit(X, known=[[made_up, None]] * 3).names_
    assert names[0] == made_up != names[1]


def test_names_in_another_order_than_the_rows_are_refused():
    X, known = pd.Series(list("abab")), pd.Series(list("xyxy")).sort_values()
    model = InfiniteHMM(layout="series", n_iter=2, random_state=0)
    with pytest.raises(ValueError, match=r"known.loc\[X.index\]"):
        model.fit(X, known=known)
    model.fit(X, known=known.loc[X.index])
    assert list(model.names_[model.labels_]) == list("xyxy")
