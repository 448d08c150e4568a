"""`sample_weight` and `lexicon`."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.adaptor.helpers import TEXTS, model


def test_weights_of_one_change_nothing():
    np.testing.assert_equal(
        model().fit(TEXTS, sample_weight=np.ones(7)).trace_, model().fit(TEXTS).trace_
    )


@pytest.mark.parametrize("weight", [3, 10**11])
def test_every_copy_is_counted(weight):
    weights = pd.Series([weight, 1, 2, 1, weight, 1, 1], index=TEXTS)
    fitted = model(n_iter=12, warm_start=True).fit(TEXTS, sample_weight=weights)
    for _ in range(2):
        n_symbols = sum(len(word) * count for word, count in fitted.lexicon_["Word"].items())
        assert n_symbols == weights @ [*map(len, TEXTS)]
        assert ["".join(segments) for segments in fitted.labels_] == TEXTS
        assert np.isfinite(fitted.trace_["log_joint"]).all()
        fitted = pickle.loads(pickle.dumps(fitted)).fit(TEXTS, sample_weight=weights)
    with pytest.raises(ValueError, match="differs"):
        fitted.fit(TEXTS, sample_weight=weights + 1)


def test_a_sample_of_weight_zero_is_only_predicted():
    X, weights = ["zebra", *TEXTS], [0, *[1] * 7]
    fitted = model(keep_draws=True, n_chains=2).fit(X, sample_weight=weights)
    without = model(n_chains=2).fit(TEXTS)
    np.testing.assert_equal(fitted.trace_, without.trace_)
    assert fitted.labels_[0] == fitted.draws_[0][0][0] == without.predict(["zebra"])[0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2], r"sample_weight\[1\] is -2, but a weight is a count: not negative"),
        (np.array([np.nan, 1]), r"sample_weight\[0\] is nan"),
        ([1, "2"], r"sample_weight\[1\] is '2'"),
        ([1, 0.5], r"sample_weight\[1\] is 0.5.* Round"),
        ([1], "one count for each of the 2 samples"),
        ([0, 0], "zero for every sample"),
        (1e13, "Scale the weights down"),
        (Counter(ab=1, ba=2), r"counts.values\(\)"),
    ],
)
def test_bad_weight_is_named(weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model().fit(["ab", "ba"], sample_weight=weights)


@pytest.mark.parametrize(
    "lexicon",
    [
        {"Word": ["zebra", "yak", "zebra"]},
        {"Word": {"yak": 1, "zebra": 2.0, "gnu": 0}},
        {"Word": pd.Series({"zebra": 2, "yak": 1})},
        {"Word": [("zebra", 2), "yak\n", ""]},
        {"Word": pd.DataFrame({"word": ["zebra", "yak"], "count": [2, 1]})},
        pd.DataFrame({"word": ["\ufeffzebra", "yak\r", "zebra"]}),
        np.array([["zebra"], ["yak"], ["zebra"]]),
        {"zebra": 2, "yak": 1},
        ["zebra", "zebra", list("yak")],
    ],
)
def test_forms_of_a_lexicon(lexicon):
    fitted = model(lexicon=lexicon, warm_start=True).fit(TEXTS)
    fitted = pickle.loads(pickle.dumps(fitted)).fit(TEXTS)
    assert [fitted.lexicon_["Word"].get(word) for word in ("zebra", "yak", "gnu")] == [2, 1, None]
    assert fitted.predict(["zebrayak"])[0] == ["zebra", "yak"]
    assert len(fitted.labels_) == len(TEXTS)


def test_a_lexicon_of_phrases():
    fitted = model(lexicon=["New York"]).fit([["to", "be"], ["or", "not"]])
    assert fitted.predict([["New", "York"]])[0] == ["New York"]


@pytest.mark.parametrize(
    ("lexicon", "message"),
    [
        ({"End": ["b", "bab"]}, "cannot derive 'bab', an entry of lexicon, from End"),
        ({"End": {"b": -1}}, "The weight of 'b' in lexicon is -1"),
        ({"End": {"b": "x"}}, "The weight of 'b' in lexicon is 'x'"),
        ({"S": ["ab"]}, "the key 'S', which is not an adapted nonterminal.*Stem, End"),
        ({"End": "b"}, r"lexicon\['End'\] must be a list"),
        ({"End": iter(["b"])}, r"lexicon\['End'\] must be a list"),
        ({"End": pd.DataFrame([["b", 1, "noun"]])}, "has 3 columns. Select"),
        ({"End": range(5_000_001)}, "5,000,001 entries, and the limit is 5,000,000"),
        ({"End": [None]}, r"The entry None of lexicon\['End'\]"),
        (["b"], "must say whose entries these are"),
        ("words.txt", "lexicon must be"),
    ],
)
def test_bad_lexicon_is_named(lexicon, message):
    grammar = "%unit Stem End\nS -> Stem End?\n@Stem -> .+\n@End -> 'b'+"
    with pytest.raises((ValueError, TypeError), match=message):
        model(grammar, lexicon=lexicon).fit(["ab", "ba"])
