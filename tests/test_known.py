"""The reading of names that users give."""

import numpy as np
import pandas as pd
import pytest

from skstruct import InfiniteHMM
from skstruct._input.known import complete_names, read_known, read_known_rows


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
    for found in (read_known_rows(known, 4), read_known([[], known], [0, 4], "step")):
        assert found.names == ["2", "7"]
        assert found.codes.tolist() == [0, -1, 1, 0]


def test_samples_of_which_nothing_is_known():
    found = read_known([None, ["b", "a"], np.nan, -1], [1, 2, 1, 1], "unit")
    assert found.codes.tolist() == [-1, 1, 0, -1, -1]
    assert read_known([None, [None]], [3, 1], "unit") is None
    assert read_known(None, [3], "unit") is read_known_rows(None, 3) is None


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
        read_known(known, [1, 2], "step")


def test_a_made_up_name_is_never_the_users():
    assert complete_names(["b", None, "b"], ["a", "b", "c"]).tolist() == ["b", "b_", "b"]


def test_names_in_another_order_than_the_rows_are_refused():
    X, known = pd.Series(list("abab")), pd.Series(list("xyxy")).sort_values()
    model = InfiniteHMM(layout="series", n_iter=2, random_state=0)
    with pytest.raises(ValueError, match=r"known.loc\[X.index\]"):
        model.fit(X, known=known)
    model.fit(X, known=known.loc[X.index])
    assert list(model.names_[model.labels_]) == list("xyxy")
