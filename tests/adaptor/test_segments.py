"""`to_frame`."""

import numpy as np
import pandas as pd
import pytest

from tests.adaptor.helpers import TEXTS, model

COLUMNS = ["sample", "label", "name", "start", "stop", "probability", "text"]


@pytest.fixture(scope="module")
def fitted():
    return model("%unit Word\nS -> Item+\nItem -> Word | '!'\n@Word -> \\p{L}+").fit(TEXTS)


def test_rows_are_the_segments(fitted):
    X = pd.Series(["dog! a", "", "\u0958"], index=["first", "empty", "split by composing"])
    with pytest.warns(UserWarning, match="cannot derive"):
        frame, segments = fitted.to_frame(X), fitted.segment(X)
    assert frame.columns.tolist() == COLUMNS
    for key, expected in zip(X.index, segments):
        rows = frame[frame["sample"] == key]
        assert rows[["start", "stop", "text"]].to_numpy().tolist() == [[*s[1:]] for s in expected]
    assert frame["label"].tolist() == [-(text in "!\u0958") for text in frame["text"]]
    assert frame["name"].isna().tolist() == (frame["label"] < 0).tolist()
    assert frame["probability"].iloc[-1] == 1
    assert fitted.to_frame([""]).shape == (0, len(COLUMNS))


def test_probabilities_are_those_of_whole_segments():
    """A word weighs 1/4, so `a a a`, `a aa` and `aa a` have the odds 1 : 4 : 4."""
    grammar = "S -> Word [1e12] | Word S [1e12]\nWord -> . [1e12] | . . [1e12]"
    fitted = model(grammar).fit(["aa"])
    frame = fitted.to_frame(["aaa"])
    shares = {"aa": 4 / 9, "a": 5 / 9}
    np.testing.assert_allclose(frame["probability"], frame["text"].map(shares), atol=0.05)
    assert frame["sample"].tolist() == [0, 0]
